"""HTTP and HTTPS servers on 127.0.0.1 that play the replies a test gives them."""

import gzip
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from certificate import server_context
from python_peer import serve


def whole(body, head=b""):
    return b"HTTP/1.1 200 OK\r\n%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        web = self.server.web
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        web.requests.append((f"{self.server.label} {self.command} {self.path}", self.headers, body))
        reply = web.replies.pop(0) if len(web.replies) > 1 else web.replies[0]
        kind, _, rest = reply.partition(" ")
        if kind == "hang":
            self.rfile.read(1)
        elif kind == "gzip":
            packed = gzip.compress(b"n\n" + b"1\n" * int(rest))
            self.wfile.write(whole(packed, b"Content-Encoding: gzip\r\n"))
        elif kind in ("members", "cut"):
            packed = gzip.compress(b"n\n1\n") + gzip.compress(b"2\n")
            body = packed[:-8] if kind == "cut" else packed
            self.wfile.write(whole(body, b"Content-Encoding: gzip\r\n"))
        elif kind == "capped":
            self.wfile.write(whole(self.capped_page(rest).encode()))
        elif kind != "drop":
            self.wfile.write(reply.encode())
        self.close_connection = kind in ("hang", "drop") or "Connection: close" in reply

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = answer

    def capped_page(self, form):
        """Rows 1 to 7, and at most three to a page whatever is asked."""
        query = {key: int(value[0]) for key, value in parse_qs(urlsplit(self.path).query).items()}
        size = min(query["limit"], 3)
        first = query["offset"] if "offset" in query else (query["page"] - 1) * size
        rows = range(1, 8)[first : first + size]
        if form == "csv":
            return "n\n" + "".join(f"{n}\n" for n in rows)
        listed = ",".join(f'{{"n":{n}}}' for n in rows)
        return f'{{"errors":[],"data":{{"rows":[{listed}]}},"total":7,"pages":3}}'

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def handle_error(self, *_):
        """Clients hang up on purpose."""


class Web:
    """The servers are "home" and "other", "tls", and "misnamed" with another host's certificate."""

    def __init__(self, folder):
        self.folder = folder
        self.ca_files = {}
        self.play()

    def start(self, label):
        server = Server(("127.0.0.1", 0), Handler)
        server.web, server.label = self, label
        name = {"tls": "IP:127.0.0.1", "misnamed": "DNS:elsewhere.test"}.get(label)
        if name:
            context, self.ca_files[label] = server_context(self.folder, name)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return f"{'https' if name else 'http'}://127.0.0.1:{server.server_port}"

    def closed_port(self):
        """It stays ours, but nothing listens on it."""
        self.closed = Server(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.closed.server_bind()
        return f"http://127.0.0.1:{self.closed.server_port}"

    def ca_file(self, label):
        return self.ca_files[label]

    def play(self, *replies):
        """The last reply is repeated."""
        self.replies = list(replies)
        self.requests = []

    def seen(self, *names):
        """A line for each request, with the headers of these names and the body."""
        return "".join(
            " ".join(filter(None, [line, *(headers.get(name) for name in names), body])) + "\n"
            for line, headers, body in self.requests
        )

    def header_pattern(self, name):
        """For each request, the position of the first one with the same value in this header."""
        values = [headers[name] for _, headers, _ in self.requests]
        return " ".join(str(values.index(value)) if value else "-" for value in values)


with tempfile.TemporaryDirectory() as scratch:
    serve(Web(scratch))
