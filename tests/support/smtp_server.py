"""A real SMTP server on 127.0.0.1 for tests.

with SmtpServer("starttls", login=("ann", "secret")) as server:
    run_the_program(server.url, server.ca_file)
    (delivery,) = server.deliveries
    data = delivery.attachments["report.xlsx"]
"""

import asyncio
import email
import email.policy
import logging
import tempfile
import threading
import warnings

from aiosmtpd.smtp import SMTP, AuthResult
from certificate import server_context

logging.getLogger("mail.log").disabled = True
warnings.filterwarnings("ignore", module="aiosmtpd")


class Delivery:
    """A message that has arrived, or with `data` alone, the bytes of an .eml file."""

    def __init__(self, data, sender=None, recipients=(), encrypted=False, user=None):
        self.data = data
        self.sender = sender
        self.recipients = list(recipients)
        self.encrypted = encrypted
        self.user = user
        self.message = email.message_from_bytes(data, policy=email.policy.default)
        self.attachments = {
            part.get_filename(): part.get_payload(decode=True)
            for part in self.message.iter_attachments()
        }


class SmtpServer:
    """`security` is "plain", "starttls" or "tls". A `login` (user, password) is then required.

    It refuses the recipient nobody@..., and after reading it, any message from spam@.... It
    takes a message from mute@... and hangs up without a reply.
    """

    def __init__(self, security="plain", login=None):
        self.security = security
        self.login = login
        self.deliveries = []
        self.logins = []

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        context, self.ca_file = server_context(self._folder.name)
        self._loop = asyncio.new_event_loop()

        def session():
            return SMTP(
                self,
                hostname="localhost",
                tls_context=context if self.security == "starttls" else None,
                authenticator=self._authenticate,
                auth_required=self.login is not None,
                auth_require_tls=False,
                loop=self._loop,
            )

        self._server = self._loop.run_until_complete(
            self._loop.create_server(
                session, "127.0.0.1", 0, ssl=context if self.security == "tls" else None
            )
        )
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"{'smtps' if self.security == 'tls' else 'smtp'}://127.0.0.1:{self.port}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._folder.cleanup()

    async def _close(self):
        self._server.close()
        sessions = asyncio.all_tasks() - {asyncio.current_task()}
        for each in sessions:
            each.cancel()
        await asyncio.gather(*sessions, return_exceptions=True)

    def _authenticate(self, server, session, envelope, mechanism, data):
        given = (data.login.decode(), data.password.decode())
        self.logins.append(given)
        return AuthResult(success=given == self.login, handled=False, auth_data=given[0])

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return f"550 no mailbox {address}"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if envelope.mail_from.startswith("spam@"):
            return "554-this looks like spam\r\n554 see our rules"
        encrypted = server.transport.get_extra_info("ssl_object") is not None
        self.deliveries.append(
            Delivery(
                envelope.original_content,
                envelope.mail_from,
                envelope.rcpt_tos,
                encrypted,
                session.auth_data,
            )
        )
        if envelope.mail_from.startswith("mute@"):
            server.transport.abort()
        return "250 OK"
