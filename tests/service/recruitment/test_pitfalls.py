"""Mistakes that other recruiting tools have made, each named with its public report."""

import pytest
from sqlalchemy import event, exc
from sqlalchemy.orm import Session

from ciphe.adapters.prolific.client import API_URL
from ciphe.adapters.prolific.transport import ProlificError
from ciphe.service.demo.walker import Walker
from ciphe.service.study import links
from ciphe.service.study.links import filled_in
from tests.service import builders


def start(walker, url):
    """Consent, read the instructions, and return the first page of documents."""
    return walker.submit(walker.submit(walker.open(url)))


def take_part(app, url, **typed):
    walker = Walker(app)
    return walker.answer_all(start(walker, url), lambda page: builders.typed(page, **typed))


def link(world, submission):
    return world.prolific.link(submission).removeprefix("https://survey.test")


def prolifics_preview(world):
    return filled_in(links.prolific("", world.study), "a" * 24, world.remote["id"], "0x1y2z3w4v5u")


@pytest.mark.parametrize("status", ["RETURNED", "TIMED-OUT", "REJECTED"])
def test_a_return_frees_the_seat_and_adds_no_place(world, status):
    """Dallinger 5725."""
    leaver, _ = world.arrive(), world.arrive()
    world.lapse(leaver, status)
    world.sync()
    assert (world.person(world.arrive()).seat, world.places) == (world.person(leaver).seat, 2)


def test_the_sync_reads_every_page(world, prolific):
    """Dallinger 9601."""
    for _ in range(205):
        prolific.add_submission("RETURNED")
    last = world.finish()
    world.sync(2)
    assert last["status"] == "APPROVED"


def test_a_full_last_page_is_not_followed_by_another_request(world, prolific):
    """Dallinger 9606."""
    for _ in range(100):
        prolific.add_submission("RETURNED")
    assert (world.sync().error, len(prolific.called("GET", "/submissions/"))) == (None, 1)


@pytest.mark.parametrize("study_id", ["", None])
def test_nothing_is_polled_without_a_study_id(make_world, prolific, study_id):
    """Dallinger 9283."""
    world = make_world()
    world.sync()
    with pytest.raises(ProlificError):
        world.api.submissions(study_id)
    assert prolific.calls == []


def test_a_timed_out_finisher_is_shown_as_owed_and_never_as_approved(world):
    """Dallinger 9392."""
    late = world.answer(world.lapse(world.arrive()))
    standing = world.sync(2)
    assert [each.submission for each in standing.owed] == [late["id"]]
    assert (world.person(late).progress, world.person(late).payment) == ("finished", "timed_out")
    assert standing.money.spent == 0


def test_a_listed_and_a_single_submission_read_alike(world):
    """Dallinger 6220."""
    person = world.finish()
    single = world.api.submission(person["id"])
    assert world.api.submissions(world.remote["id"]) == [single]
    assert (single.participant_id, single.code) == (person["participant"], world.codes.completion_code)


def test_prolifics_preview_causes_no_call_about_it(world, app, prolific):
    """Dallinger 3732."""
    assert "preview" in take_part(app, prolifics_preview(world)).html.lower()
    prolific.calls.clear()
    standing = world.sync()
    assert (standing.error, standing.unpaid, {call.method for call in prolific.calls}) == (None, [], {"GET"})


def test_a_preview_can_be_repeated(world, walker):
    """Dallinger 5696."""
    for url in [links.preview("", world.study, "FT"), prolifics_preview(world)] * 2:
        page = start(walker, url)
        assert page.documents
        walker.answer_all(page, builders.typed)


def test_both_of_prolifics_hosts_can_be_changed(world, app, prolific, configure, run):
    """Dallinger 6604."""
    configure(PROLIFIC_APP_URL="https://app.moved.test")
    done = take_part(app, link(world, prolific.arrive()))
    assert f"https://app.moved.test/submissions/complete?cc={world.codes.completion_code}" in done.html
    prolific.calls.clear()
    assert run("prolific", "sync", "news").exit_code == 0
    assert prolific.calls
    assert not prolific.calls[0].url.startswith(API_URL)


def test_a_stranger_keeps_no_seat(world, walker, db):
    """Mephisto 1089."""
    walker.submit(walker.open(builders.link(world.study, 1, "9" * 24)))
    assert world.quota().open == 2
    stranger = builders.consent(db, world.study, 2, prolific_study=world.remote["id"])
    assert world.quota().open == 1
    builders.answer(db, stranger, excluded=())
    assert (world.sync().unpaid, world.quota().open, world.places) == ([], 2, 2)


def test_the_code_appears_only_once_the_last_page_is_stored(world, walker, prolific):
    """jsPsych 2050."""
    page = start(walker, link(world, prolific.arrive()))

    def refuse(session):
        raise exc.OperationalError("COMMIT", None, Exception("disk full"))

    event.listen(Session, "before_commit", refuse)
    lost = walker.submit(page, builders.typed(page))
    event.remove(Session, "before_commit", refuse)
    assert (lost.status, world.codes.completion_code in page.html + lost.html) == (503, False)
    assert world.codes.completion_code in walker.submit(page, builders.typed(page)).html


def test_endless_failures_stop_at_the_cap(world, prolific):
    """Dallinger 429."""
    while submission := prolific.arrive():
        world.submit(world.answer(world.arrive(submission), fails=True))
        world.sync()
    assert (world.places, len(prolific.submissions), world.overview().stalled) == (5, 5, True)


def test_coming_back_resumes_the_seat_and_shows_the_code_again(world, app, prolific):
    """Dallinger 407."""
    url = link(world, prolific.arrive())
    first = start(Walker(app), url)
    walker = Walker(app)
    again = walker.open(url)
    assert again.documents == first.documents != {}
    walker.answer_all(again, builders.typed)
    assert world.codes.completion_code in Walker(app).open(url).html
    assert (world.quota().filled, world.quota().open) == (1, 1)


def test_a_paid_failure_does_not_count_towards_its_condition(make_world):
    """psiTurk 258."""
    world = make_world(conditions=("FT", "UF"), seats=1).publish()
    _, failure = world.finish(), world.finish(fails=True)
    world.sync(2)
    assert failure["status"] == "APPROVED"
    assert world.person(world.arrive()).condition == world.person(failure).condition


def test_previews_touch_no_quota_and_buy_no_place(world, app):
    """psiTurk 295."""
    for excluded in [(), ("0",)]:
        take_part(app, prolifics_preview(world), excluded=excluded)
    assert (world.sync().places, world.quota().open, world.quota().failed) == (2, 2, 0)
