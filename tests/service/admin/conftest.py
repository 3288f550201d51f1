import pytest

from ciphe.service.admins import accounts
from ciphe.service.jobs import child, runner
from tests.service.admin.visitor import NAME, PASSWORD, Visitor
from tests.service.builders import make_study
from tests.service.recruitment.conftest import api, client_of_stand_in, make_world, prolific, waits, world

__all__ = ["api", "client_of_stand_in", "make_world", "prolific", "waits", "world"]


@pytest.fixture(autouse=True)
def quick_parts(request, monkeypatch):
    """Unless a test asks for `own_processes`, jobs run in this process, and passwords get a cheap hash."""
    if "own_processes" in request.fixturenames:
        return

    monkeypatch.setattr(runner, "_spawn", lambda request, descriptors, reply: child.answer(request, reply))
    monkeypatch.setattr(accounts, "_SCRYPT", "scrypt:256:8:1")
    monkeypatch.setattr(accounts, "_NOBODY", "scrypt:256:8:1$salt$none")


@pytest.fixture
def own_processes():
    pass


@pytest.fixture
def account(db):
    with db.write() as session:
        return accounts.add(session, NAME, accounts.hashed(PASSWORD))


@pytest.fixture
def admin(app, account):
    visitor = Visitor(app)
    assert visitor.log_in().status == 200
    return visitor


@pytest.fixture
def token(db, account):
    with db.write() as session:
        return {"Authorization": f"Bearer {accounts.issue_token(session, account, 'tests')}"}


@pytest.fixture
def study(db):
    return make_study(db, seats=4)
