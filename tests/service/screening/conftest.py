from tests.service.admin.conftest import account, admin, quick_parts, token
from tests.service.recruitment.conftest import api, client_of_stand_in, make_world, prolific, waits

__all__ = [
    "account",
    "admin",
    "api",
    "client_of_stand_in",
    "make_world",
    "prolific",
    "quick_parts",
    "token",
    "waits",
]
