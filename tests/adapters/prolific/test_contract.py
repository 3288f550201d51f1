"""The check that holds our calls and the stand-in's replies to Prolific's API description."""

import pytest

from tests.prolific_stand_in import Contract
from tests.prolific_stand_in.api import Call
from tests.prolific_stand_in.contract import DESCRIPTION

pytestmark = pytest.mark.skipif(
    not DESCRIPTION.is_file(),
    reason="the Prolific contract check is off in every test that uses the stand-in: "
    "it needs ../shared/formats/prolific/openapi.yaml",
)


def test_every_call_to_the_stand_in_is_held_to_the_description(api, prolific):
    api._http.call("GET", "/workspaces/", query={"colour": "red"})
    assert prolific.contract.breaches.pop() == "GET /api/v1/workspaces/ takes no colour"


@pytest.mark.parametrize(
    ("call", "status", "reply"),
    [
        (("GET", "/nowhere/", {}, None), 200, {}),
        (("GET", "/submissions/", {}, None), 200, {"results": []}),
        (("GET", "/submissions/", {"study": "s", "size": "9"}, None), 200, {"results": []}),
        (("GET", "/submissions/", {"study": "s"}, None), 200, {"results": [{"id": "x"}]}),
        (("POST", "/study-cost-calculator/", {}, {"reward": 1}), 200, {"total_cost": 1}),
        (("PATCH", "/studies/s/", {}, {"places": 1}), 400, {"error": {}}),
    ],
)
def test_the_contract_notices_a_breach(call, status, reply):
    contract = Contract()
    contract.check(Call(*call, url=""), status, reply)
    assert contract.breaches
