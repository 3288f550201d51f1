"""Admins: their passwords, their logged-in browsers and their API tokens."""

import hashlib
import re
import secrets
from contextlib import suppress
from datetime import timedelta
from typing import NewType

from sqlalchemy import delete, exc, exists, select
from sqlalchemy.orm import Session, joinedload
from werkzeug.security import check_password_hash, generate_password_hash

from ciphe.errors import CipheError
from ciphe.service import clock
from ciphe.service.errors import Conflict, NotFound
from ciphe.service.people import states
from ciphe.service.storage.admin_models import Admin, ApiToken, Login
from ciphe.service.storage.base import Base
from ciphe.service.storage.models import ServerValue
from ciphe.service.study import links

PASSWORD_LENGTH = 12
LOGIN_LIFE = timedelta(days=14)
DEMO_ADMIN = "demo"

# Of OWASP's equally strong settings, the one that takes 16 MB, so that web workers stay small.
_SCRYPT = "scrypt:16384:8:5"
_NOBODY = f"{_SCRYPT}$salt$no-password-has-this-hash"
_NAME = re.compile(r"[\w.@+-]{1,80}")
_NOT_PEOPLE = {
    name.lower() for name in (states.PARTICIPANT, states.PROLIFIC, states.SCREENING, states.SERVICE)
}
_FIRST_ACCOUNT = "first account"

PasswordHash = NewType("PasswordHash", str)


def hashed(password: str) -> PasswordHash:
    """Hash a password, which is slow, so do it outside a transaction. Raises CipheError for a short one."""
    if len(password) < PASSWORD_LENGTH:
        raise CipheError(f"Choose a password of at least {PASSWORD_LENGTH} characters. A few words will do.")
    return PasswordHash(generate_password_hash(password, _SCRYPT))


def is_password(admin: Admin | None, password: str) -> bool:
    """Check a password. It takes as long for an unknown name, so the time does not tell which exist."""
    return check_password_hash(admin.password_hash if admin else _NOBODY, password)


def normal_name(name: str) -> str:
    return name.strip().lower()


def add(session: Session, name: str, password: PasswordHash) -> Admin:
    """Add an admin. Raises CipheError for an unusable name, and Conflict for one that is taken."""
    name = normal_name(name)
    if not _NAME.fullmatch(name):
        raise CipheError("An admin's name is up to 80 letters, digits or . @ + - _, without spaces.")
    if name in _NOT_PEOPLE:
        raise CipheError(
            f"A study's record uses “{name}” for changes that no admin made. Choose another name."
        )
    add_unless_present(session, Admin(name=name, password_hash=password, created_at=clock.now()))
    admin = get(session, name)
    if admin.password_hash != password:
        raise Conflict(f"There is already an admin called “{name}”.")
    session.execute(delete(ServerValue).filter_by(name=_FIRST_ACCOUNT))
    return admin


def for_demo(session: Session) -> tuple[str, str]:
    """Return the name and a new random password of the demo's account, making the account if needed."""
    password = secrets.token_urlsafe(PASSWORD_LENGTH)
    if admin := find(session, DEMO_ADMIN):
        set_password(session, admin, hashed(password))
    else:
        add(session, DEMO_ADMIN, hashed(password))
    return DEMO_ADMIN, password


def find(session: Session, name: str) -> Admin | None:
    return session.scalar(select(Admin).filter_by(name=normal_name(name)))


def get(session: Session, name: str) -> Admin:
    """Return an admin. Raises NotFound, naming the admins that there are."""
    admin = find(session, name)
    if admin is None:
        names = ", ".join(each.name for each in every(session)) or "none"
        raise NotFound(f"There is no admin called “{name}”. The admins are: {names}.")
    return admin


def every(session: Session) -> list[Admin]:
    return list(session.scalars(select(Admin).order_by(Admin.name)))


def any_exist(session: Session) -> bool:
    return bool(session.scalar(select(exists(select(Admin.id)))))


def set_password(session: Session, admin: Admin, password: PasswordHash) -> None:
    """Change the password, and log the admin out everywhere."""
    admin.password_hash = password
    session.execute(delete(Login).filter_by(admin_id=admin.id))


def remove(session: Session, admin: Admin) -> None:
    """Delete the account with its logins and tokens. Its name stays in the studies' records."""
    session.delete(admin)


def colleague(session: Session, name: str, of: str) -> Admin:
    """Return another admin, whom the admin `of` may remove. Raises NotFound or Conflict."""
    # Two admins who removed each other at once would leave nobody.
    session.execute(select(Admin.id).order_by(Admin.id).with_for_update())
    admin = get(session, name)
    if admin is get(session, of):
        raise Conflict("You cannot remove your own account. Ask a colleague to.")
    return admin


def first_account_link(session: Session) -> str | None:
    """Return the link at which the first account is made, or `None` once there is one. Needs a write."""
    if any_exist(session):
        return None
    return f"{links.base(session)}/admin/setup/{_shared_secret(session, _FIRST_ACCOUNT)}"


def check_first_account_link(session: Session, secret: str, *, lock: bool = False) -> None:
    """Raise NotFound for a link that is wrong or has been used."""
    stored = session.get(ServerValue, _FIRST_ACCOUNT, with_for_update=lock or None)
    if stored is None or not secrets.compare_digest(stored.value.encode(), secret.encode()):
        raise NotFound(
            "This link has been used, or was not copied whole. Log in, or ask whoever runs the server."
        )


def signing_key(session: Session) -> str:
    """Return the key that signs admins' cookies, the same on every server. Needs a write."""
    return _shared_secret(session, "signing key")


def log_in(session: Session, checked: Admin) -> str | None:
    """Return a secret for the browser, or `None` if the password has changed since it was checked."""
    unchanged = select(Admin.id).filter_by(id=checked.id, password_hash=checked.password_hash)
    if session.scalar(unchanged.with_for_update()) is None:
        return None
    secret = secrets.token_urlsafe(32)
    session.execute(delete(Login).where(Login.created_at < clock.now() - LOGIN_LIFE))
    session.add(Login(digest=digest(secret), admin_id=checked.id, created_at=clock.now()))
    return secret


def logged_in(session: Session, secret: str) -> Admin | None:
    fresh = Login.created_at >= clock.now() - LOGIN_LIFE
    return session.scalar(select(Admin).join(Login).where(Login.digest == digest(secret), fresh))


def log_out(session: Session, secret: str) -> None:
    session.execute(delete(Login).filter_by(digest=digest(secret)))


def issue_token(session: Session, admin: Admin, label: str) -> str:
    """Return a new API token, in place of any with that label. It cannot be shown again."""
    token = f"ciphe_{secrets.token_urlsafe(32)}"
    session.execute(delete(ApiToken).filter_by(admin_id=admin.id, label=label))
    session.add(ApiToken(digest=digest(token), admin_id=admin.id, label=label, created_at=clock.now()))
    return token


def tokens(session: Session, admin: Admin) -> list[ApiToken]:
    return list(session.scalars(select(ApiToken).filter_by(admin_id=admin.id).order_by(ApiToken.created_at)))


def revoke_token(session: Session, admin: Admin, label: str) -> None:
    """Delete an admin's token. Raises NotFound."""
    if label not in (token.label for token in tokens(session, admin)):
        raise NotFound(f"The admin “{admin.name}” has no token called “{label}”.")
    session.execute(delete(ApiToken).filter_by(admin_id=admin.id, label=label))


def token_holder(session: Session, token: str) -> Admin | None:
    stored = session.get(ApiToken, digest(token), options=[joinedload(ApiToken.admin)])
    return stored.admin if stored else None


def digest(secret: str) -> str:
    """Hash a secret. A fast hash is enough, since ours are long and random."""
    return hashlib.sha256(secret.encode()).hexdigest()


def add_unless_present(session: Session, row: Base) -> None:
    """Insert a row, unless its key is taken, even by a rival that commits first."""
    with suppress(exc.IntegrityError), session.begin_nested():
        session.add(row)


def _shared_secret(session: Session, name: str) -> str:
    if session.get(ServerValue, name) is None:
        add_unless_present(session, ServerValue(name=name, value=secrets.token_urlsafe(32)))
    return session.get_one(ServerValue, name).value
