import json

import pytest

from tests.service import builders
from tests.service.recruitment.test_orders import MESSAGE


@pytest.mark.parametrize("typed", ["n\n", "\n", ""])
def test_publish_spends_nothing_without_a_yes(make_world, prolific, run, typed):
    make_world()
    result = run("prolific", "publish", "news", input=typed)
    assert (result.exit_code, prolific.studies) == (1, {})
    assert "At most     £" in result.stderr


def test_publish_prints_the_studys_id_and_refuses_a_repeat(make_world, prolific, run):
    make_world()
    assert run("prolific", "publish", "news", input="y\n").stdout.split()[-1] == prolific.study["id"]
    assert "already published" in run("prolific", "publish", "news", "--yes").stderr


def test_without_a_token_only_the_advice_works(make_world, configure, run, db):
    builders.finish(db, make_world().study, 1, excluded=())
    configure(PROLIFIC_API_TOKEN="")
    assert "PROLIFIC_API_TOKEN" in run("prolific", "publish", "news").stderr
    assert "3 in all: 2 for the seats, and 1 more" in run("prolific", "status", "news").stdout
    assert run("prolific", "ids", "news").stdout == builders.prolific_ids(1)[0] + "\n"


def test_status_says_what_needs_a_decision_and_how_to_act(world, run):
    world.lapse(world.answer(world.arrive(), fails=True))
    quitter = world.submit(world.arrive(), "NOCODE")
    run("prolific", "allowance", "news", 0)
    shown = run("prolific", "sync", "news").stdout
    assert "ciphe prolific allowance news 2" in shown
    assert "ciphe prolific pay-owed news" in shown
    assert (
        f"{quitter['participant']}  {world.person(quitter).pseudonym}, awaiting review, code NOCODE" in shown
    )
    standing = json.loads(run("prolific", "status", "news", "--format", "json").stdout)
    assert (standing["stalled"], standing["unfinished"][0]["submission"]) == (True, quitter["id"])


def test_sync_fails_when_prolific_refuses_the_token(world, run, configure):
    configure(PROLIFIC_API_TOKEN="wrong")
    result = run("prolific", "sync", "news")
    assert (result.exit_code, "does not accept the token" in result.stderr) == (1, True)


def test_commands_that_spend_or_reject_ask_first(world, run):
    late, quitter = world.answer(world.lapse(world.arrive())), world.submit(world.arrive(), "NOCODE")
    world.sync()
    commands = [
        ["allowance", "news", 9],
        ["bonus", "news", quitter["id"], "0.5", "--reason", "trouble"],
        ["pay-owed", "news"],
        ["reject", "news", quitter["id"], "--category", "no_data", "--message", MESSAGE],
    ]

    def outcome():
        return (
            world.sync().allowance,
            quitter["bonus_payments"],
            len(late["bonus_payments"]),
            quitter["status"],
        )

    assert [run("prolific", *words, input="n\n").exit_code for words in commands] == [1] * 4
    assert outcome() == (3, [], 0, "AWAITING REVIEW")
    assert [run("prolific", *words, input="y\n").exit_code for words in commands] == [0] * 4
    assert outcome() == (9, [50], 1, "REJECTED")


def test_a_refused_order_fails_its_command_and_can_be_settled(world, run, prolific):
    quitter = world.submit(world.arrive(), "NOCODE")
    world.sync()
    prolific.fail("POST", "request-return", 400)
    result = run("prolific", "request-return", "news", quitter["id"], "--reason", "No answers")
    number = world.overview().orders[0].id
    assert (result.exit_code, f"ciphe prolific settle news {number}" in result.stderr) == (1, True)
    run("prolific", "settle", "news", number, "again")
    assert run("prolific", "approve", "news", quitter["participant"]).stderr == "Done.\n"
    assert (len(prolific.messages), quitter["status"]) == (1, "APPROVED")


def test_hold_resume_and_webhooks_take_effect(world, run):
    world.remote["status"] = "PAUSED"
    assert "ciphe prolific resume news" in run("prolific", "sync", "news").stdout
    for words in (["hold", "news", 24], ["resume", "news"], ["webhooks", "news"]):
        run("prolific", *words)
    standing = world.sync()
    assert (standing.review_hours, standing.status, standing.webhooks) == (24, "active", True)
