import pytest

from ciphe.adapters.prolific.client import Client
from tests.prolific_stand_in import TOKEN, Contract, StandIn, mocked


@pytest.fixture
def prolific():
    """The stand-in. A request or reply that breaks Prolific's API description fails the test.

    Without the description nothing is held to it, which test_contract.py reports as a skip.
    """
    stand_in = StandIn(Contract.if_present())
    yield stand_in
    assert not (stand_in.contract and stand_in.contract.breaches)


@pytest.fixture
def waits():
    """The seconds for which the client would have slept."""
    return []


@pytest.fixture
def api(prolific, waits, monkeypatch):
    """A client of the stand-in. The environment leads there too."""
    with mocked(prolific) as url:
        monkeypatch.setenv("PROLIFIC_API_URL", url)
        monkeypatch.setenv("PROLIFIC_API_TOKEN", TOKEN)
        yield Client(TOKEN, url, sleep=waits.append)
