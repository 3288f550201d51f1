import json

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from ciphe.design import ClusterKey, Corpus, Document
from ciphe.service.storage.models import StoredJudgment, StudyState
from ciphe.service.study import links, studies
from ciphe.service.study.links import filled_in
from ciphe.service.web.app import create_app
from ciphe.settings import ProlificSettings, SurveySettings
from tests.service.browser import DESKTOP, PHONE, assert_accessible
from tests.service.builders import fetch, finish, link, make_study

CODES = ProlificSettings(completion_code="CFINISHED")


@pytest.fixture
def study(db):
    return make_study(db, prolific=CODES)


def forward(tab):
    with tab.expect_navigation():
        tab.locator("form button").first.click()


def begin(tab, url):
    tab.goto(url)
    forward(tab)
    forward(tab)


def fill(tab, name="A name", exclude=0):
    tab.locator("[name=excluded]").nth(exclude).check()
    tab.fill("#name", name)
    tab.evaluate("document.querySelectorAll('[value=agree], #category').forEach(radio => radio.click())")


def titles(tab):
    return tab.locator(".documents summary").all_text_contents()


def saved(db):
    with db.read() as session:
        return session.execute(
            select(StoredJudgment.page, StoredJudgment.name).order_by(StoredJudgment.page)
        ).all()


@pytest.mark.parametrize(("viewport", "condition"), [(DESKTOP, "UF"), (PHONE | {"width": 320}, "TAX")])
def test_every_page_of_the_survey_is_accessible(db, open_browser, viewport, condition):
    study = make_study(
        db, clusters=1, conditions=[condition], survey=SurveySettings(contact="lab@example.org")
    )
    tab = open_browser(viewport)
    tab.goto(link(study))
    for _ in ("consent", "instructions"):
        assert_accessible(tab)
        forward(tab)
    forward(tab)
    tab.locator("[name=excluded]").first.check()
    tab.locator(".documents summary").first.click()
    assert_accessible(tab)
    tab.get_by_text("Instructions", exact=True).click()
    expect(tab.get_by_text("Read all the titles.")).to_be_in_viewport()
    tab.keyboard.press("Escape")
    expect(tab.get_by_text("Read all the titles.")).to_be_hidden()
    fill(tab)
    forward(tab)
    assert_accessible(tab)
    tab.get_by_role("link", name="Withdraw").click()
    assert_accessible(tab)


def test_pages_that_turn_people_away_are_accessible_and_say_what_to_do(db, study, open_browser):
    tab = open_browser(PHONE)
    tab.goto(link(study, "declines"))
    tab.get_by_role("button", name="I do not agree").click()
    expect(tab.get_by_role("link", name="Go to Prolific to return it")).to_be_visible()
    assert_accessible(tab)

    finish(db, study, 1), finish(db, study, 2)
    for url, heading in [
        (link(study, 3), "This study is full"),
        (links.prolific("", study), "Please open this study from Prolific"),
        ("/survey/p-0/1", "Please open your study link again"),
        ("/nothing", "We can’t find that page"),
    ]:
        tab.goto(url)
        expect(tab.locator("h1")).to_have_text(heading)
        assert_accessible(tab)
    with db.write() as session:
        studies.set_state(session, fetch(session, study), StudyState.CLOSED, "admin")
    tab.goto(link(study, 3))
    expect(tab.locator("h1")).to_have_text("This study has closed")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_reading_and_excluding_are_separate_and_the_text_sits_beside_the_list_when_wide(
    study, open_browser, viewport
):
    tab = open_browser(viewport)
    begin(tab, link(study))
    row = tab.locator(".documents li").nth(2)
    row.locator("summary").click()
    text, title = row.locator("article").bounding_box(), row.locator("summary").bounding_box()
    assert (text["x"] > title["x"] + title["width"]) == (viewport == DESKTOP)
    expect(row.locator("input")).not_to_be_checked()
    row.locator("input").check()
    expect(row.locator("summary")).to_have_css("text-decoration-line", "line-through")
    expect(tab.get_by_role("status")).to_have_text("Keeping 9, excluding 1")


def test_a_page_can_be_answered_by_keyboard_and_enter_goes_forward(db, study, tab):
    begin(tab, link(study))
    for key in ["Tab"] * 3 + ["Enter", "Tab", "Tab", "Space"] + ["Tab"] * 19:
        tab.keyboard.press(key)
    tab.keyboard.type("By keyboard")
    for key in ["Tab", "ArrowRight"] * 4:
        tab.keyboard.press(key)
    expect(tab.locator("[name=excluded]:checked")).to_have_count(1)
    tab.keyboard.press("Enter")
    expect(tab.locator("h1")).to_have_text("Group 2 of 3")
    assert saved(db) == [(1, "By keyboard")]


def test_errors_take_the_focus_lead_to_their_field_and_keep_what_was_entered(study, tab):
    begin(tab, link(study))
    fill(tab, name="", exclude=4)
    forward(tab)
    expect(tab.locator(".problems")).to_be_focused()
    tab.get_by_role("link", name="Give the group a name").click()
    expect(tab.locator("#name")).to_be_focused()
    expect(tab.locator("[name=excluded]").nth(4)).to_be_checked()
    expect(tab.locator("[value=agree]:checked")).to_have_count(4)


def test_a_draft_survives_a_reload_and_going_back_and_is_cleared_at_the_end(db, study, tab):
    begin(tab, link(study))
    fill(tab, "one")
    forward(tab)
    fill(tab, "unsent", exclude=7)
    tab.reload()
    expect(tab.locator("#name")).to_have_value("unsent")
    tab.get_by_role("link", name="Back").click()
    expect(tab.locator("#name")).to_have_value("one")
    tab.fill("#name", "revised")
    forward(tab)
    expect(tab.locator("#name")).to_have_value("unsent")
    expect(tab.locator("[name=excluded]").nth(7)).to_be_checked()
    assert saved(db) == [(1, "revised")]
    forward(tab)
    fill(tab)
    forward(tab)
    assert tab.evaluate("localStorage.length") == 0


def test_a_draft_never_hides_an_answer_saved_since_on_another_device(study, tab, open_browser):
    begin(tab, link(study))
    fill(tab, "old draft")
    phone = open_browser(PHONE)
    phone.goto(link(study))
    fill(phone, "saved")
    forward(phone)
    tab.reload()
    expect(tab.locator("#name")).to_have_value("saved")


def test_two_tabs_neither_misfile_nor_duplicate(db, study, tab):
    begin(tab, link(study))
    old = tab.context.new_page()
    old.goto(tab.url)
    fill(tab, "first tab")
    forward(tab)
    fill(old, "second tab")
    forward(old)
    assert titles(old) == titles(tab)
    assert saved(db) == [(1, "second tab")]

    for name in ("two", "three"):
        fill(tab, name)
        forward(tab)
    fill(old, "too late")
    forward(old)
    expect(old.get_by_role("alert")).to_contain_text("were not saved")
    assert saved(db) == [(1, "second tab"), (2, "two"), (3, "three")]


@pytest.mark.parametrize("scripts", [True, False])
def test_back_reload_and_double_clicks_store_each_page_once(db, study, open_browser, scripts):
    tab = open_browser(java_script_enabled=scripts)
    begin(tab, link(study))
    for page in (1, 2, 3):
        tab.locator("[name=excluded]").first.check()
        tab.fill("#name", f"page {page}")
        for radio in tab.locator("[value=agree]").all():
            radio.check()
        if page == 1:
            forward(tab)
            tab.reload()
            tab.go_back()
            expect(tab.locator("#name")).to_have_value("page 1")
        with tab.expect_navigation():
            tab.locator("form button").first.dblclick()
    expect(tab.locator("#code")).to_have_text("CFINISHED")
    expect(tab.get_by_role("alert")).to_have_count(0)
    assert saved(db) == [(1, "page 1"), (2, "page 2"), (3, "page 3")]


def test_a_page_opened_before_a_restart_saves_after_it(db, study, app, tab):
    begin(tab, link(study))
    fill(tab, "patient")
    db.close()
    app.wsgi_app = create_app(db).wsgi_app
    forward(tab)
    assert saved(db) == [(1, "patient")]


def test_hostile_documents_and_names_stay_text(db, tab):
    hostile = "\"'><img src=x onerror=alert(1)></textarea>{{7*7}}" + "W" * 120
    corpus = Corpus(
        {ClusterKey(None, c): [Document(f"{c}{i}", hostile, hostile) for i in range(10)] for c in "ab"}
    )
    survey = SurveySettings(
        title=hostile, contact=hostile, consent=hostile, credit=hostile, item="<img src=x>"
    )
    begin(tab, link(make_study(db, documents=corpus, conditions=["UF"], survey=survey)))
    fill(tab, hostile)
    tab.fill("#comment", hostile)
    forward(tab)
    tab.get_by_role("link", name="Back").click()
    assert titles(tab) == [hostile] * 10
    assert tab.input_value("#name") == tab.input_value("#comment") == hostile
    expect(tab.locator("img")).to_have_count(0)


def test_a_study_of_the_real_corpus_is_answered_in_a_browser_and_scored(shared, tmp_path, run, open_browser):
    file = tmp_path / "study.toml"
    run("init", shared / "corpus" / "documents.csv", "--name", "wiki", "-o", file)
    design = "[design]\nclusters = ['Birds']\nsamples_per_cluster = 1\njudgments_per_sample = 2"
    file.write_text(
        file.read_text()
        .replace("[design]", design)
        .replace("[screening]", "[screening]\nmin_seconds_per_page = 0")
    )
    url = json.loads(run("create", file, "--format", "json").stdout)["prolific_url"]
    for who, name in enumerate(["Birds", "Kinds of bird"]):
        tab = open_browser()
        begin(tab, filled_in(url[url.index("/s/") :], *(str(who) * 24 for _ in range(3))))
        fill(tab, name, exclude=titles(tab).index(sorted(titles(tab))[who]))
        forward(tab)
        fill(tab)
        forward(tab)
        expect(tab.locator("#code")).to_be_visible()
    [scores] = json.loads(run("score", "wiki", "--format", "json").stdout)["clusters"]
    assert scores["cluster"] == "Birds"
    assert [scores[key] for key in ("n", "cp", "a_inc", "a_seg", "l_inc")] == pytest.approx(
        [2, 0.9, 0.8, 0, 0.75]
    )
    assert 0.6 < scores["a_name"] < 1
