"""Runs SMTP servers for mail_test.cpp, and says what Python's parser finds in each message."""

import contextlib
import io
from pathlib import Path

import openpyxl
from python_peer import serve
from smtp_server import Delivery, SmtpServer


def describe(delivery):
    message = delivery.message
    lines = delivery.data.split(b"\r\n")
    assert delivery.data.isascii() and lines[-1] == b""
    assert not any(b"\n" in line or b"\r" in line for line in lines)
    # A media type cannot be folded, and a workbook's is one past the 78 that RFC 5322 advises.
    assert all(len(line) <= 78 or line.endswith(b".spreadsheetml.sheet") for line in lines)
    assert message["Date"].datetime.tzinfo and message["Message-ID"]
    text = ""
    for name, value in message.items():
        assert not value.defects, value.defects
        if hasattr(value, "addresses"):
            value = "; ".join(f"{each.display_name}|{each.addr_spec}" for each in value.addresses)
        if name not in ("Date", "Message-ID", "MIME-Version", "Content-Type"):
            text += f"{name}: {value}\n"
    for part in message.walk():
        assert not part.defects, part.defects
        text += f"[{' '.join(filter(None, [part.get_content_type(), part.get_filename()]))}]\n"
        if not part.is_multipart():
            text += part.get_payload(decode=True).decode(errors="backslashreplace")
    return text


class PostOffice(contextlib.ExitStack):
    def start(self, security, *login):
        self.server = self.enter_context(SmtpServer(security, login or None))
        return self.server.url

    def ca_file(self):
        return self.server.ca_file

    def logins(self):
        return " ".join(user for user, _ in self.server.logins)

    def envelopes(self):
        return "".join(
            f"{each.sender} to {' '.join(each.recipients)}, "
            f"{'encrypted' if each.encrypted else 'plain'}, user {each.user}\n"
            for each in self.server.deliveries
        )

    def last(self):
        return describe(self.server.deliveries[-1])

    def cells(self, name):
        workbook = openpyxl.load_workbook(io.BytesIO(self.server.deliveries[-1].attachments[name]))
        return " ".join(f"{cell.data_type}:{cell.value}" for row in workbook.active for cell in row)

    def read(self, path):
        return describe(Delivery(Path(path).read_bytes()))


with PostOffice() as office:
    serve(office)
