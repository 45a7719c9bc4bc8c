"""Serves the current folder on loopback as a symbol server, prints its port, and logs each request.

The first part of a path picks how it behaves, and the rest is the file. With a certificate and a key it speaks TLS.
"""

import contextlib
import gzip
import http.server
import os
import ssl
import sys
import threading
import time
import urllib.parse


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body) if length is None else length))
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)
        self.wfile.flush()

    def wait_for_hang_up(self):
        self.connection.settimeout(240)
        with contextlib.suppress(ConnectionError):
            self.rfile.read()
        open("hung-up", "w").close()

    def do_GET(self):
        with open("requests.log", "a") as log:
            print(self.path, self.headers.get("Authorization", ""), file=log)
        # A proxy is asked for whole URLs.
        _, mode, rest = urllib.parse.urlsplit(self.path).path.split("/", 2)
        path = os.path.join("store", urllib.parse.unquote(rest))
        body = open(path, "rb").read() if os.path.isfile(path) else None
        if mode == "error":
            self.answer(500)
        elif mode == "html":
            self.answer(200, b"\n<!DOCTYPE html><title>Sign in</title>")
        elif mode in ("loop", "redirect"):
            self.answer(302, Location=f"/{'loop' if mode == 'loop' else 'plain'}/{rest}")
        elif mode == "local":
            self.answer(302, Location="file://" + os.path.abspath(path))
        elif mode == "silent":
            self.wait_for_hang_up()
        elif body is None:
            self.answer(404)
        elif mode == "gzip":
            self.answer(200, gzip.compress(body), Content_Encoding="gzip")
        elif mode == "half":
            self.answer(200, body[:len(body) // 2], len(body))
        elif mode == "huge":
            self.answer(200, body, 16 << 30)
            self.wait_for_hang_up()
        elif mode == "cut":
            self.answer(200, body[:len(body) // 2])
        elif mode == "drip":
            self.answer(200, body[:100], len(body))
            for byte in body[100:]:
                self.wfile.write(bytes([byte]))
                time.sleep(0.1)
        elif mode == "together":
            self.server.barrier.wait(20)
            self.answer(200, body)
        else:
            self.answer(200, body)


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
server.barrier = threading.Barrier(2)
server.handle_error = lambda *_: None
if len(sys.argv) > 1:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*sys.argv[1:])
    server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.stdin.read()
