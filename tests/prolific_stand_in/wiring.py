"""Two ways to reach the stand-in: in place of the network, or on a loopback port."""

import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import responses


@contextmanager
def mocked(stand_in):
    """Yield the API's address. While this lasts, `requests` opens no connection to anywhere."""
    url = "https://prolific.test/api/v1"
    with responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        for method in ("GET", "POST", "PATCH", "DELETE"):
            mock.add_callback(
                method,
                re.compile(re.escape(url) + "/.*"),
                lambda request: stand_in.answer(request.method, request.url, request.headers, request.body),
                content_type="application/json",
            )
        yield url


@contextmanager
def served(stand_in, port=0):
    """Yield the API's address on 127.0.0.1. A browser can also /take-part, and come back with its code."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            url = f"http://127.0.0.1:{self.server.server_port}{self.path}"
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.path.startswith("/api/"):
                status, headers, text = stand_in.answer(self.command, url, self.headers, content)
            else:
                with stand_in.lock:
                    status, headers, text = _participant_page(stand_in, url, self.headers.get("Cookie", ""))
            self.send_response(status)
            for name, value in {"Content-Length": len(text.encode()), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

        do_GET = do_POST = do_PATCH = do_DELETE = answer

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/api/v1"
        finally:
            server.shutdown()


def _participant_page(stand_in, url, cookies):
    parts, text = urlsplit(url), {"Content-Type": "text/plain"}
    if parts.path == "/take-part":
        if submission := stand_in.studies and stand_in.arrive():
            return (
                302,
                {"Location": stand_in.link(submission), "Set-Cookie": f"submission={submission['id']}"},
                "",
            )
        return 409, text, "No place is free."
    if parts.path == "/submissions/complete" and (found := re.search(r"submission=(\w+)", cookies)):
        submission = stand_in.submissions[found[1]]
        stand_in.submit(submission, parse_qs(parts.query)["cc"][0])
        return 200, text, f"Your submission is {submission['status']}."
    return 404, text, "Not found."
