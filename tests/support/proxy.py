"""A reverse proxy as one is usually set up: it ends TLS, strips a prefix and rewrites no answer."""

import http.client
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.programs import program

_OWN_HEADERS = {"host", "connection", "transfer-encoding", "content-length"}


@contextmanager
def behind_tls(url, prefix, folder):
    """The public address of the server at `url`, and a context that trusts its certificate."""

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith(f"{prefix}/"):
                self.send_error(404)
                return
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {k: v for k, v in self.headers.items() if k.lower() not in _OWN_HEADERS}
            with closing(http.client.HTTPConnection(url.removeprefix("http://"))) as upstream:
                upstream.request(self.command, self.path.removeprefix(prefix), body, headers)
                answer = upstream.getresponse()
                self.send_response_only(answer.status)
                for name, value in answer.getheaders():
                    if name.lower() not in _OWN_HEADERS:
                        self.send_header(name, value)
                self.send_header("content-length", len(content := answer.read()))
                self.end_headers()
                self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    key, certificate = folder / "key.pem", folder / "certificate.pem"
    make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=proxy -addext subjectAltName=IP:127.0.0.1"
    openssl = program("openssl", "install your system's openssl package")
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([openssl, *make.split(), *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as proxy:
        proxy.socket = tls.wrap_socket(proxy.socket, True, do_handshake_on_connect=False)
        # A browser drops the connections that it opened and did not need.
        proxy.handle_error = lambda *_: None
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            trust = ssl.create_default_context(cafile=certificate)
            yield f"https://127.0.0.1:{proxy.server_port}{prefix}", trust
        finally:
            proxy.shutdown()
