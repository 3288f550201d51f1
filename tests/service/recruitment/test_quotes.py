import pytest

from ciphe.adapters.prolific.transport import ProlificError
from ciphe.service.recruitment import quotes
from ciphe.settings import ProlificSettings, SurveySettings
from tests.prolific_stand_in import Died
from tests.service.recruitment.test_publishing import made_by_hand


def test_the_quote_is_what_the_workspace_is_charged_whatever_the_accounts_fee(make_world, prolific):
    prolific.fee, prolific.vat = 0.428, 0.2
    world, funds = make_world(seats=10, terms=ProlificSettings(reward=5)), prolific.funds
    quote = world.quote()
    assert (quote.cost, quote.cost_at_most, prolific.studies) == (7568, 9839, {})
    assert (world.publish().overview().money.at_most, funds - prolific.funds) == (9839, 7568)


def test_a_study_to_link_is_quoted_at_its_own_cost(make_world, prolific):
    prolific.fee = 0.5
    world = make_world(terms=ProlificSettings(content_warning="sensitive"))
    quote = quotes.to_link(world.db, world.api, world.name, made_by_hand(world)["id"])
    assert (quote.cost, quote.cost_at_most) == (270, 675)
    assert "no content warning" in quote.warnings[0]


def test_without_a_projection_the_quote_says_that_it_uses_the_accounts_fees(make_world, prolific):
    world = make_world(terms=ProlificSettings(reward=3))
    prolific.fail("GET", "/cost/", 404)
    quote = world.quote()
    assert (quote.cost, "your account's fees" in quote.warnings[0], prolific.studies) == (800, True, {})


@pytest.mark.parametrize("outcome", [Died(), 500])
def test_the_draft_of_an_interrupted_quote_is_cleared_by_the_next(make_world, prolific, outcome):
    world = make_world()
    prolific.fail("POST", "/studies/$", outcome, after=True)
    with pytest.raises((Died, ProlificError)):
        world.quote()
    assert [study["status"] for study in prolific.studies.values()] == ["UNPUBLISHED"]
    assert [world.publish().remote] == list(prolific.studies.values())


def test_the_content_warning_and_devices_are_shown_and_published(make_world, prolific, run):
    make_world(
        terms=ProlificSettings(
            devices=("desktop",), content_warning="sensitive", content_warning_details="War"
        )
    )
    shown = run("prolific", "publish", "news", "--yes").stderr
    assert "Devices     desktop\nContent     marked as sensitive" in shown
    assert (prolific.study["content_warnings"], prolific.study["content_warning_details"]) == (
        ["sensitive"],
        "War",
    )
    assert (prolific.arrive(device="mobile"), prolific.arrive()["status"]) == (None, "ACTIVE")


def test_publishing_asks_for_the_terms_that_the_consent_lacks(make_world):
    assert "Set survey.retention_months and survey.legal_basis" in make_world().quote().warnings[0]
    assert not make_world(survey=SurveySettings(retention_months=6, legal_basis="consent")).quote().warnings


def test_a_project_is_found_on_any_page_of_any_workspace(make_world, prolific):
    for number in range(101):
        prolific.workspaces.append({"id": f"w{number}", "title": f"Lab {number}"})
        prolific.projects[f"w{number}"] = []
    prolific.projects["w100"] = [
        {"id": f"p{n}", "title": f"Project {n}", "type": "PRIVATE"} for n in range(201)
    ]
    assert make_world(terms=ProlificSettings(project="Project 200")).quote().project.id == "p200"


def test_a_list_that_falls_short_of_its_count_is_an_error(api, prolific):
    prolific.misreport("/workspaces/$", lambda reply: reply | {"meta": {"count": 5}}, times=9)
    with pytest.raises(ProlificError, match="never ends"):
        api.projects()


def test_disabled_webhooks_are_found_and_replaced(world, prolific, run):
    assert "disabled" not in run("prolific", "webhooks", "news").stderr
    next(iter(prolific.subscriptions.values()))["is_enabled"] = False
    assert "disabled on Prolific have been replaced" in run("prolific", "webhooks", "news").stderr
    assert [each["is_enabled"] for each in prolific.subscriptions.values()] == [True, True]
