"""A threaded HTTP/1.1 server on loopback that can also leave a request unanswered."""

import contextlib
import gzip
import json
import selectors
import socket
import ssl
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler

HOST = "127.0.0.1"


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


def json_response(status, content, headers=None):
    headers = {"Content-Type": "application/json; charset=utf-8", **(headers or {})}
    return Response(status, json.dumps(content).encode("utf-8"), headers)


def text_response(status, text, headers=None):
    headers = {"Content-Type": "text/plain; charset=utf-8", **(headers or {})}
    return Response(status, text.encode("utf-8"), headers)


class LoopbackServer:
    """Calls `answer(request)` for each request; None as the answer closes the connection."""

    def __init__(self, answer, tls_context=None):
        self.answer = answer
        self._tls_context = tls_context
        self._listener = socket.create_server((HOST, 0), backlog=128)
        self._listener.setblocking(False)
        self.port = self._listener.getsockname()[1]
        # Closing one end wakes the accepting thread, so stopping needs no polling.
        self._stop_sender, self._stop_receiver = socket.socketpair()
        self._connections = {}
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def stop(self):
        self._stop_sender.close()
        self._acceptor.join()
        self._stop_receiver.close()
        self._listener.close()
        for connection, thread in self._connections.copy().items():
            # The plain method, because TLS's own discards state that the thread is still using.
            with contextlib.suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)
            thread.join()

    def _accept(self):
        with selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            selector.register(self._stop_receiver, selectors.EVENT_READ)
            while all(key.fileobj is self._listener for key, _ in selector.select()):
                # The client may have gone between knocking and being let in.
                with contextlib.suppress(OSError):
                    self._admit(*self._listener.accept())

    def _admit(self, connection, address):
        connection.setblocking(True)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._tls_context:
            # The handshake waits for the first read, so a slow client blocks only its own thread.
            connection = self._tls_context.wrap_socket(
                connection, server_side=True, do_handshake_on_connect=False
            )
        thread = threading.Thread(target=self._serve, args=(connection, address), daemon=True)
        self._connections[connection] = thread
        thread.start()

    def _serve(self, connection, address):
        try:
            # Tests kill clients and let them time out, at any point of an exchange.
            with connection, contextlib.suppress(ConnectionError, ssl.SSLError):
                _Handler(connection, address, self)
        finally:
            del self._connections[connection]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        request = Request(self.command, self.path, self.headers, self._read_body())
        response = self.server.answer(request)
        if response is None:
            self.close_connection = True
            return
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, str(value))
        self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        self.wfile.write(response.body)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, format, *args):
        pass

    def _read_body(self):
        if self.headers.get("Transfer-Encoding", "").lower() == "chunked":
            body = b"".join(self._read_chunks())
        else:
            body = self._read_exactly(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip"):
            return gzip.decompress(body)
        return body

    def _read_chunks(self):
        while size := int(self._read_line().partition(b";")[0], 16):
            yield self._read_exactly(size)
            self._read_line()
        while self._read_line():
            pass

    def _read_line(self):
        line = self.rfile.readline()
        if not line.endswith(b"\n"):
            raise ConnectionError("The client left in the middle of its request.")
        return line.strip()

    def _read_exactly(self, size):
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionError("The client left in the middle of its request.")
        return data
