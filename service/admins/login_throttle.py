"""Slows down guessing at passwords, on all servers together.

Guesses at a name are counted in buckets, so that a stranger's guesses do not hold up its owner. A browser
that has logged in before has a bucket to itself. All others are hashed by address into a few shared buckets,
whose numbers say next to nothing about who is in them. `limits` cannot keep counts in an SQL database.
"""

import hmac
import math
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ciphe.errors import CipheError
from ciphe.service import clock
from ciphe.service.admins import accounts
from ciphe.service.storage.admin_models import LoginAttempts

FREE_ATTEMPTS = 5
WAIT = timedelta(minutes=1)
FORGET_AFTER = timedelta(minutes=15)
SHARED_BUCKETS = 16


class Throttled(CipheError):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"There have been too many tries. Wait {seconds} seconds, then try again.")


def shared_bucket(key: str, address: str) -> str:
    return str(hmac.digest(key.encode(), address.encode(), "sha256")[0] % SHARED_BUCKETS)


def count_attempt(session: Session, name: str, bucket: str) -> None:
    """Count a guess before it is checked, so that guesses sent together count too. Raises Throttled."""
    now, key = clock.now(), _key(name, bucket)
    old = select(LoginAttempts.key).where(LoginAttempts.last_at < now - FORGET_AFTER)
    session.execute(delete(LoginAttempts).where(LoginAttempts.key.in_(old.with_for_update(skip_locked=True))))
    while (attempts := session.get(LoginAttempts, key, with_for_update=True)) is None:
        accounts.add_unless_present(session, LoginAttempts(key=key, count=0, last_at=now))
    if attempts.count >= FREE_ATTEMPTS and now < attempts.last_at + WAIT:
        raise Throttled(math.ceil((attempts.last_at + WAIT - now).total_seconds()))
    attempts.count += 1
    attempts.last_at = now


def forgive(session: Session, name: str, bucket: str) -> None:
    session.execute(delete(LoginAttempts).filter_by(key=_key(name, bucket)))


def _key(name: str, bucket: str) -> str:
    return accounts.digest(f"{bucket} {accounts.normal_name(name)}")
