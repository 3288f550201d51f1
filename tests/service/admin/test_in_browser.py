"""The dashboard in Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from ciphe.design import ClusterKey, Corpus, Document
from ciphe.judgments import Verdict
from ciphe.service.admins import accounts
from ciphe.service.demo.walker import Walker
from ciphe.service.people import invitations, participants, retakes
from ciphe.service.recruitment import orders
from ciphe.service.results import current_scores
from ciphe.settings import ProlificSettings, ScreeningSettings, SurveySettings
from tests.service.admin.test_uploads import answers, documents
from tests.service.admin.visitor import NAME, PASSWORD, STUDY
from tests.service.browser import PHONE, assert_accessible
from tests.service.builders import answer, consent, fetch, finish, make_study, typed
from tests.service.imports.builders import answers_file, pages, store

HOSTILE = "<img src=x onerror=alert(1)>{{7*7}}" + "W" * 60


def log_in(tab):
    tab.goto("/")
    tab.get_by_label("Name").fill(NAME)
    tab.get_by_label("Password").fill(PASSWORD)
    press(tab, "Log in")
    tab.get_by_role("heading", name="Studies").wait_for()


def press(tab, name):
    tab.get_by_role("button", name=name).click()


def follow(tab, name):
    tab.get_by_role("link", name=name, exact=True).first.click()


def choose(tab, file):
    tab.get_by_label("Files", exact=True).set_input_files(
        {"name": file[0], "mimeType": "", "buffer": file[1]}
    )


@pytest.mark.parametrize("scripts", [True, False], ids=["with scripts", "without scripts"])
def test_an_admin_runs_an_expert_panel_without_a_terminal(app, db, open_browser, scripts):
    tab = open_browser(java_script_enabled=scripts)
    with db.write() as session:
        link = accounts.first_account_link(session)
    tab.goto("/admin" + link.partition("/admin")[2])
    tab.get_by_label("Name").fill(NAME)
    tab.get_by_label("Password", exact=True).fill(PASSWORD)
    tab.get_by_label("Password again").fill(PASSWORD)
    press(tab, "Make the account")

    follow(tab, "New study")
    choose(tab, documents())
    for label, value in (("Samples per cluster", "1"), ("Judgments per sample", "3"), ("Control pages", "0")):
        tab.get_by_label(label).fill(value)
    press(tab, "Check the files")
    expect(tab.get_by_text("75 documents in 3 clusters")).to_be_visible(timeout=20_000)
    expect(tab.get_by_text("Choose the same files again")).to_have_count(0 if scripts else 1)
    if not scripts:
        choose(tab, documents())
    press(tab, "Create the study")
    tab.get_by_text("The study is created").wait_for()

    follow(tab, "Invite people")
    tab.get_by_label("Names").fill("Ann\nBo\nCy")
    press(tab, "Make their links")
    tab.get_by_text("Invited 3 people").wait_for()
    links = ["/i/" + link.partition("/i/")[2] for link in tab.locator(".copyable code").all_inner_texts()]
    for link in links:
        expert = Walker(app)
        expert.answer_all(expert.submit(expert.submit(expert.open(link))), typed)

    follow(tab, "Overview")
    follow(tab, "Review")  # All three were too quick. The newest comes first.
    tab.get_by_text("Ask for a retake").click()
    tab.get_by_role("checkbox", name="2").check()
    tab.get_by_label("Why").fill("Please read the titles again")
    press(tab, "Reopen these pages")
    expect(tab.locator("#own-link")).to_contain_text(links[2])
    expert.answer_all(expert.submit(expert.open(links[2])), lambda page: typed(page, name="On reflection"))
    tab.reload()
    expect(tab.locator("#page-2")).to_contain_text("On reflection")
    tab.get_by_label("Accept").check()
    tab.get_by_label("Reason").fill("The retake is careful")
    press(tab, "Record the verdict")
    tab.get_by_text("Their answers count").wait_for()

    follow(tab, "Next flagged participant")
    tab.get_by_text("Withdraw them").click()
    press(tab, "Withdraw")
    press(tab, "Erase their answers")
    tab.get_by_role("status").filter(has_text="answers are erased").wait_for()

    follow(tab, "Downloads")
    with tab.expect_download() as download:
        press(tab, "Judgments: JSON Lines")
    judgments = Path(download.value.path()).read_text()
    assert judgments.count("\n") == 6 and "On reflection" in judgments and "Cy" not in judgments


def test_the_study_page_refreshes_and_leaves_the_focus_alone(db, account, open_browser):
    study = make_study(db, seats=4, screening=ScreeningSettings(min_seconds_per_page=60))
    decided, watched = finish(db, study, 1), finish(db, study, 2)
    tab = open_browser(permissions=["clipboard-read", "clipboard-write"])
    tab.clock.install()
    log_in(tab)
    follow(tab, "news")
    tab.locator("[data-copies=study-link]").click()
    expect(tab.locator("#working")).to_have_text("Copied")
    assert tab.evaluate("navigator.clipboard.readText()").endswith("SESSION_ID={{%SESSION_ID%}}")
    link = tab.locator(f"#flagged-{watched.pseudonym} a.button")
    link.focus()

    def refresh():
        with tab.expect_response(lambda response: "x-refresh" in response.request.headers):
            tab.clock.fast_forward(31_000)

    with db.write() as session:
        participants.decide(session, fetch(session, decided), Verdict.FAILED, "test", "careless")
    finish(db, study, 3)
    answer(db, consent(db, study, 4), upto=1)
    refresh()
    expect(tab.locator("#at-work")).to_contain_text("1 of 3 pages")
    expect(link).to_be_focused()
    refreshed = tab.locator("#overview").inner_text()
    tab.reload()
    assert tab.locator("#overview").inner_text() == refreshed

    with db.write() as session:
        accounts.set_password(session, fetch(session, account), accounts.hashed(PASSWORD))
    tab.clock.fast_forward(31_000)
    expect(tab.locator("#working")).to_contain_text("out of date")


def test_every_page_is_accessible_on_a_phone_and_hostile_text_stays_text(
    db, account, make_world, open_browser
):
    hostile = {ClusterKey(None, HOSTILE): [Document(f"d{n}", HOSTILE, "Text") for n in range(10)]}
    world = make_world(
        seats=5,
        documents=Corpus(hostile),
        terms=ProlificSettings(allowance=0),
        survey=SurveySettings(contact=HOSTILE),
        screening=ScreeningSettings(no_exclusions="fail"),
    ).publish()
    reviewed = answer(db, world.person(world.arrive()), name=HOSTILE)
    world.lapse(world.answer(world.arrive()))
    world.finish(fails=True)
    unfinished = world.submit(world.arrive(), HOSTILE)
    world.arrive()
    world.sync()
    store(db, answers_file(pages(world.study, HOSTILE), name="<img src=x>.jsonl"))
    with world.db.write() as session:
        study = fetch(session, world.study)
        invitations.invite(session, study, HOSTILE)
        orders.give_bonus(session, study, unfinished["id"], 100, HOSTILE, "test")
        retakes.ask(session, fetch(session, reviewed), [1], "test", HOSTILE)
    answer(db, reviewed, name=HOSTILE + " again")
    current_scores.refresh(db)
    tab = open_browser(PHONE)

    def check():
        tab.evaluate("document.querySelectorAll('details').forEach((fold) => { fold.open = true; })")
        assert tab.locator("main img").count() == 0
        assert_accessible(tab)

    tab.goto("/")
    check()
    log_in(tab)
    check()
    for page in (
        "", "/participants", f"/participants/{reviewed.pseudonym}", "/ledger", "/prolific",
        f"/prolific/submissions/{unfinished['id']}", "/invitations", "/scores", "/downloads", "/settings",
    ):  # fmt: skip
        assert tab.goto(STUDY + page).ok
        check()
    press(tab, "Erase the ids")
    expect(tab.get_by_role("alert")).to_be_focused()
    for page in ("/account", "/studies/nothing"):
        tab.goto(f"/admin{page}")
        check()
    tab.goto(f"{STUDY}/prolific")
    press(tab, "Pay them")
    tab.get_by_role("link", name="Cancel").wait_for()
    check()
    for page, file, button in (
        (f"{STUDY}/imports", answers(pages(world.study, "b")), "Preview"),
        ("/admin/new", documents(), "Check the files"),
    ):
        tab.goto(page)
        choose(tab, file)
        press(tab, button)
        expect(tab.locator(".highlight")).to_be_focused(timeout=20_000)
        check()
    assert tab.goto(f"{STUDY}/report").ok
