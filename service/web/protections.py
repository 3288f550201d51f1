"""Security headers, and limits on the size and rate of requests."""

from flask import Flask, Response, abort, current_app, request
from limits import RateLimitItem
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from werkzeug.middleware.proxy_fix import ProxyFix

from service import config

MAX_REQUEST_BYTES = 100_000
"""A page's answers take under 25 kB, even with a full comment. Views that take uploads raise it."""

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",  # Links hold Prolific ids and invitations.
    "Cache-Control": "no-store",
    "X-Robots-Tag": "noindex",
}


def install(app: Flask) -> None:
    behind_https = (config.public_url() or "").startswith("https:")
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, BEHIND_HTTPS=behind_https)
    app.extensions["rates"] = FixedWindowRateLimiter(MemoryStorage())
    # We never speak TLS, so an https address means a proxy. Without one, anyone could forge their address.
    app.wsgi_app = ProxyFix(app.wsgi_app, x_for=int(behind_https), x_proto=1)  # type: ignore[method-assign]
    app.before_request(_refuse_nul)
    app.after_request(_add_headers)


def is_https() -> bool:
    return bool(current_app.config["BEHIND_HTTPS"]) or request.is_secure


def limit_rate(limit: RateLimitItem, action: str) -> None:
    """Answer 429 once this address has passed `limit`. Workers count in memory, so no address is stored."""
    if not current_app.extensions["rates"].hit(limit, action, request.remote_addr or ""):
        abort(429, retry_after=limit.get_expiry())


def _refuse_nul() -> None:
    # PostgreSQL cannot even compare text that holds one.
    if "\x00" in request.path or b"%00" in request.query_string:
        abort(404)


def _add_headers(response: Response) -> Response:
    present = {name for name, _ in response.headers}
    response.headers.extend([header for header in HEADERS.items() if header[0] not in present])
    if is_https():
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    return response
