"""A JSON webhook on loopback, for Apprise to send to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver(ThreadingHTTPServer):
    SECRET = "s3cret-path"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Hook)
        self.messages, self.status = [], 200
        self.address = f"json://127.0.0.1:{self.server_port}/{self.SECRET}"


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def receiving():
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=(0.05,)).start()
        try:
            yield receiver
        finally:
            receiver.shutdown()
