"""A model provider on loopback, so that with_openai.py and with_anthropic.py need no key."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


def stand_in(answer: dict) -> dict[str, str]:
    """Give `answer` to every request, and return the settings that point a client here."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *_: object) -> None:
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return {"base_url": f"http://127.0.0.1:{server.server_port}", "api_key": "none"}
