import pytest

from tests.service.admin.conftest import account, admin, quick_parts, token
from tests.service.recruitment.conftest import api, make_world, prolific, waits

__all__ = ["account", "admin", "api", "make_world", "prolific", "quick_parts", "token", "waits"]


@pytest.fixture(autouse=True)
def embedded_once(embeddings_kept):
    pass
