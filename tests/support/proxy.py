"""A CONNECT or SOCKS proxy on loopback that knows one made-up host, and the stand-in behind it."""

import contextlib
import selectors
import socket
import socketserver
import ssl
import threading

from tests.support.github import GitHubStandIn
from tests.support.loopback import HOST

NAME = "github.test"


class NamedStandIn(GitHubStandIn):
    """Its certificate is for NAME."""

    def _tls_context(self):
        import trustme

        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(NAME).configure_cert(context)
        return context


class _Tunnel(socketserver.StreamRequestHandler):
    granted = b"HTTP/1.1 200 OK\r\n\r\n"

    def admit(self):
        head = b"".join(iter(lambda: self.rfile.readline().strip(), b""))
        self.server.heads.append(head.decode())
        if not (known := head.startswith(f"CONNECT {NAME}:443 ".encode())):
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")
        return known

    def handle(self):
        if not self.admit():
            return
        with (
            contextlib.suppress(OSError),
            socket.create_connection((HOST, self.server.target)) as far,
            selectors.DefaultSelector() as selector,
        ):
            self.wfile.write(self.granted)
            selector.register(self.connection, selectors.EVENT_READ, far)
            selector.register(far, selectors.EVENT_READ, self.connection)
            while True:
                for key, _ in selector.select():
                    if not (data := key.fileobj.recv(1 << 16)):
                        return
                    key.data.sendall(data)


class _SocksTunnel(_Tunnel):
    granted = b"\5\0\0\1" + bytes(6)

    def admit(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        target = self.rfile.read(self.rfile.read(5)[4] + 2)
        self.server.heads.append(target[:-2].decode())
        return target == NAME.encode() + (443).to_bytes(2)


@contextlib.contextmanager
def connect_proxy(port, scheme="http"):
    """Tunnels NAME to `port` on loopback. It has a `url`, and the `heads` that it was sent."""
    tunnel = _Tunnel if scheme == "http" else _SocksTunnel
    with socketserver.ThreadingTCPServer((HOST, 0), tunnel) as server:
        server.daemon_threads = True
        server.target, server.heads = port, []
        server.url = f"{scheme}://{HOST}:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
