"""A scripted search API on a real loopback socket. It can misbehave down to the byte."""

import json
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Seen:
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def http_reply(body, status=200, headers=None):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    fields = {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
    return f"HTTP/1.1 {status} Scripted\r\n{head}\r\n".encode() + body


class ScriptedUpstream:
    """`script(seen, handler)` returns the bytes to send, or None to hang up."""

    def __init__(self, tls=None):
        self.seen = []
        self.closing = threading.Event()
        self.reply({"results": []})
        upstream = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            served = 0

            def answer(self):
                seen = Seen(self.path, self.headers, self.rfile.read(int(self.headers.get("Content-Length") or 0)))
                upstream.seen.append(seen)
                reply = upstream.script(seen, self)
                self.served += 1
                if reply is None:
                    self.close_connection = True
                else:
                    self.wfile.write(reply)

            do_GET = do_POST = do_CONNECT = answer

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

            def handle_error(self, *arguments):
                pass  # the proxy hangs up on purpose in several tests

        self._server = Server(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        # A name, since HTTP clients keep no cookies for an address.
        self.url = f"{'https' if tls else 'http'}://localhost:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def reply(self, body, status=200, headers=None):
        self.script = lambda seen, handler: http_reply(body, status, headers)

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
