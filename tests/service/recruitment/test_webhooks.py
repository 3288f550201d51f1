import json

import pytest

from ciphe.service.recruitment import sync, webhooks


@pytest.fixture
def deliver(world, hooks, prolific):
    """Post an event, and return the status and whether a sync followed."""
    webhooks.enable(world.db, world.api, world.name, "ada")

    def deliver(body, **headers):
        world.sync()
        prolific.calls.clear()
        reply = hooks.post(webhooks.PATH, data=body, headers=prolific.webhook_headers(body) | headers)
        sync.sync_due(world.db, world.api)
        return reply.status_code, bool(prolific.calls)

    return deliver


def test_an_existing_secret_is_never_replaced_and_enabling_twice_subscribes_once(world, prolific):
    prolific.secret = "another integration's"
    for _ in range(2):
        webhooks.enable(world.db, world.api, world.name, "ada")
    assert prolific.secret == "another integration's"
    assert [s["target_url"] for s in prolific.subscriptions.values()] == [
        "https://survey.test" + webhooks.PATH
    ] * 2


def test_an_event_cues_a_sync_and_its_content_is_not_believed(world, deliver):
    person = world.arrive()
    assert deliver(json.dumps({"resource_id": person["id"], "status": "RETURNED"}).encode()) == (204, True)
    assert deliver(json.dumps({"resource_id": world.remote["id"]}).encode()) == (204, True)
    assert world.person(person).progress == "active"


@pytest.mark.parametrize("signature", ["", "AAAA", "é"])
def test_a_wrong_signature_is_refused(world, deliver, signature):
    body = json.dumps({"resource_id": world.remote["id"]}).encode()
    assert deliver(body, **{"X-Prolific-Request-Signature": signature}) == (403, False)


@pytest.mark.parametrize("body", [b'{"resource_id": "elsewhere"}', b"[]", b"\xff", b""])
def test_an_event_about_nothing_of_ours_is_taken_and_ignored(deliver, body):
    assert deliver(body) == (204, False)


def test_the_server_accepts_no_event_before_webhooks_are_enabled(world, app, prolific):
    prolific.secret = ""
    assert app.test_client().post(webhooks.PATH, headers=prolific.webhook_headers(b"")).status_code == 403
