"""Who gets into the dashboard: its cookie, its guard, and the check that a form came from its own pages."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from flask import Flask, Request, abort, g, redirect, request, url_for
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user
from flask_wtf.csrf import validate_csrf
from wtforms import ValidationError

from ciphe.service.admins import accounts
from ciphe.service.storage.database import Database
from ciphe.service.web import context, protections, transfer
from ciphe.service.web.guards import declare

PREFIX = "/admin"

View = Callable[..., ResponseReturnValue]


@dataclass(eq=False)
class User(UserMixin):  # type: ignore[misc]
    id: str
    """The secret of this browser's login, by which Flask-Login finds it again."""
    name: str


class _AdminSessions(SecureCookieSessionInterface):
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """Read the cookie on the dashboard only. The survey has one of its own."""
        return super().open_session(app, request) if request.path.startswith(PREFIX) else None

    def get_cookie_secure(self, app: Flask) -> bool:
        return protections.is_https()


def install(app: Flask, database: Database) -> None:
    with database.write() as session:
        app.secret_key = accounts.signing_key(session)
    app.session_interface = _AdminSessions()
    app.config.update(
        SESSION_COOKIE_NAME="admin",
        SESSION_COOKIE_PATH=PREFIX,
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=accounts.LOGIN_LIFE,
        WTF_CSRF_TIME_LIMIT=None,
    )
    logins = LoginManager(app, add_context_processor=False)
    logins.session_protection = None  # It would compare addresses, and a phone's changes all day.
    logins.user_loader(_load_user)


def _load_user(secret: str) -> User | None:
    with context.database().read() as session:
        admin = accounts.logged_in(session, secret)
        return User(secret, admin.name) if admin else None


def as_admin(view: View) -> View:
    @wraps(view)
    def guarded(**arguments: Any) -> ResponseReturnValue:
        if not current_user.is_authenticated:
            wanted = request.full_path.rstrip("?") if request.method == "GET" else None
            return redirect(url_for("admin.log_in", next=wanted), 303)
        g.admin = current_user.name
        if request.method == "POST":
            if request.mimetype == "multipart/form-data":
                transfer.allow_large()
            check_form()
        return view(**arguments)

    return declare(guarded, "admin")


def check_form() -> None:
    """Answer 400 to a form that another site posted, or that holds text which PostgreSQL cannot."""
    try:
        validate_csrf(request.form.get("csrf_token"))
    except ValidationError:
        abort(400)
    if any("\0" in value for _, value in request.form.items(multi=True)):
        abort(400)
