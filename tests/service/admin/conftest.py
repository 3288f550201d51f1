import zlib

import numpy as np
import pytest
from jinja2 import FileSystemBytecodeCache

from ciphe import embeddings
from service import accounts
from service.jobs import child, runner
from tests.service.admin.visitor import NAME, PASSWORD, Visitor
from tests.service.builders import make_study
from tests.service.recruitment.conftest import api, make_world, prolific, waits, world

__all__ = ["api", "make_world", "prolific", "waits", "world"]


@pytest.fixture(autouse=True)
def quick_parts(request, monkeypatch):
    """Unless a test asks for `real_parts`, jobs run in this process, with a toy model and a cheap hash."""
    if "real_parts" in request.fixturenames:
        return

    def encode(names, model):
        vectors = [np.random.default_rng(zlib.crc32(name.encode())).normal(size=8) for name in names]
        return [(vector / np.linalg.norm(vector)).astype("<f4").tobytes() for vector in vectors]

    monkeypatch.setattr(runner, "_spawn", lambda request, descriptors, reply: child.answer(request, reply))
    monkeypatch.setattr(embeddings, "_encode", encode)
    monkeypatch.setattr(accounts, "_SCRYPT", "scrypt:256:8:1")
    monkeypatch.setattr(accounts, "_NOBODY", "scrypt:256:8:1$salt$none")


@pytest.fixture
def app(app, tmp_path_factory):
    """Compiling the templates anew for each test would take most of its time."""
    app.jinja_env.bytecode_cache = FileSystemBytecodeCache(str(tmp_path_factory.getbasetemp()))
    return app


@pytest.fixture
def real_parts():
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
