"""What people do off the straight path, in Chromium."""

import pytest
from playwright.sync_api import expect

from ciphe.design import ClusterKey, Corpus, Document
from ciphe.service.people import retakes
from tests.service.browser import DESKTOP, PHONE, assert_accessible
from tests.service.builders import fetch, finish, link, make_study
from tests.service.web.test_survey_in_browser import CODES, begin, fill, forward, saved

# The words that take up more than one line.
SPLIT_WORDS = """elements => elements.flatMap(({firstChild: text}) =>
  [...text.data.matchAll(/\\S+/g)].filter(word => {
    const range = new Range();
    range.setStart(text, word.index);
    range.setEnd(text, word.index + word[0].length);
    return range.getClientRects().length > 1;
  }).map(word => word[0]))"""


@pytest.fixture
def study(db):
    return make_study(db, prolific=CODES)


def answer(tab, *names):
    for name in names:
        fill(tab, name)
        forward(tab)


def press(tab, label):
    with tab.expect_navigation():
        tab.get_by_role("button", name=label).click()


def test_a_tapped_title_stays_under_the_finger_and_a_wide_screen_shows_one_text(db, open_browser):
    long = [Document(str(i), f"Headline {i}", "Some words. " * 120) for i in range(10)]
    tab = open_browser(PHONE, has_touch=True)
    begin(tab, link(make_study(db, documents=Corpus({ClusterKey(None, "c"): long}))))
    for number in (0, 1, 2, 7, 5):
        title = tab.locator(".documents summary").nth(number)
        title.evaluate("title => title.scrollIntoView({block: 'center'})")
        before = title.bounding_box()
        tab.touchscreen.tap(before["x"] + 40, before["y"] + 20)
        expect(tab.locator("article").nth(number)).to_be_in_viewport()
        assert title.bounding_box() == before
    tab.set_viewport_size(DESKTOP)
    tab.locator(".documents summary").nth(9).click()
    expect(tab.locator(".documents [open]")).to_have_count(1)


def test_a_reload_after_a_message_keeps_what_was_entered_since(study, tab):
    begin(tab, link(study))
    answer(tab, "")
    tab.fill("#name", "since")
    tab.reload()
    expect(tab.locator("#name")).to_have_value("since")
    expect(tab.locator(":checked")).to_have_count(5)


@pytest.mark.parametrize("scripts", [True, False])
def test_back_after_a_corrected_mistake_shows_the_saved_answer(db, study, open_browser, scripts):
    tab = open_browser(java_script_enabled=scripts)
    begin(tab, link(study))
    fill(tab, " ")
    tab.locator("form button").first.click()
    expect(tab.locator(".problems:focus" if scripts else "#name:invalid:focus")).to_be_visible()
    answer(tab, "corrected")
    tab.go_back()
    expect(tab.locator("#name")).to_have_value("corrected")
    expect(tab.get_by_text("saved yet").filter(visible=True)).to_have_count(0)
    assert saved(db) == [(1, "corrected")]


@pytest.mark.parametrize(("way_out", "keep"), [("back", True), ("close", True), ("close", False)])
def test_an_edit_that_was_left_unsaved_is_asked_about_before_finishing(db, study, tab, way_out, keep):
    warnings = []
    tab.context.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    begin(tab, link(study))
    answer(tab, "one", "two")
    tab.go_back()
    tab.fill("#name", "edited")
    tab.keyboard.press("End")
    if way_out == "back":
        tab.go_back()
    else:
        with tab.expect_event("close"):
            tab.close(run_before_unload=True)
        tab = tab.context.new_page()
    tab.goto(link(study))
    answer(tab, "three")

    expect(tab.locator("h1")).to_have_text("Group 2 of 3")
    expect(tab.get_by_role("alert")).to_contain_text("Before you finish")
    expect(tab.locator("#name")).to_have_value("edited")
    assert saved(db) == [(1, "one"), (2, "two"), (3, "three")]
    if not keep:
        assert_accessible(tab)
        press(tab, "Undo my changes")
        expect(tab.get_by_role("alert")).to_have_count(0)
    press(tab, "Save and finish")
    expect(tab.locator("#code")).to_be_visible()
    assert saved(db) == [(1, "one"), (2, "edited" if keep else "two"), (3, "three")]
    assert warnings == ["beforeunload"]


def test_an_edit_that_was_taken_back_by_hand_is_not_asked_about(study, tab):
    begin(tab, link(study))
    answer(tab, "one", "two")
    tab.go_back()
    tab.locator("#name").press("x")
    expect(tab.get_by_text("Not saved")).to_be_in_viewport()
    tab.keyboard.press("Backspace")
    expect(tab.get_by_text("Not saved")).to_be_hidden()
    tab.go_forward()
    answer(tab, "three")
    expect(tab.locator("#code")).to_be_visible()


def test_the_pages_own_way_back_stores_an_edit_even_without_scripts(db, study, open_browser):
    tab = open_browser(java_script_enabled=False)
    begin(tab, link(study))
    answer(tab, "one", "two")
    tab.get_by_role("link", name="Back").click()
    tab.fill("#name", "edited")
    tab.locator(".actions").get_by_text("Back").click()
    expect(tab.locator("h1")).to_have_text("Group 1 of 3")
    assert saved(db) == [(1, "one"), (2, "edited")]


def test_enter_goes_forward_from_the_name_but_not_from_an_exclude_box(db, tab):
    begin(tab, link(make_study(db, clusters=1)))
    fill(tab)
    tab.evaluate("addEventListener('submit', () => (window.submitted = true))")
    tab.locator("[name=excluded]").nth(3).press("Enter")
    assert tab.evaluate("!window.submitted && !!document.querySelector('#name')")
    tab.locator("#name").press("Enter")
    expect(tab.locator("#code")).to_be_visible()


def test_a_second_request_for_a_retake_keeps_what_is_being_typed(db, study, open_browser):
    def ask(page):
        with db.write() as session:
            retakes.ask(session, fetch(session, person), [page], "ada", "")

    person, tab = finish(db, study, name="first"), open_browser(PHONE)
    ask(3)
    tab.goto(link(study))
    assert_accessible(tab)
    forward(tab)
    assert_accessible(tab)
    tab.fill("#name", "being typed")
    ask(1)
    tab.reload()
    expect(tab.locator("#name")).to_have_value("being typed")
    forward(tab)
    expect(tab.locator("h1")).to_have_text("Group 1 of 3")
    press(tab, "Save and finish")
    expect(tab.locator("h1")).to_contain_text("your answers are saved")
    assert (3, "being typed") in saved(db)


def test_categories_and_the_withdrawal_reference_are_never_split(db, tab):
    def split_words(selector):
        found = set()
        for width in range(320, 700, 20):
            tab.set_viewport_size(PHONE | {"width": width})
            found.update(tab.locator(selector).evaluate_all(SPLIT_WORDS))
        return found

    begin(tab, link(make_study(db, clusters=1, conditions=["TAX"])))
    tab.locator(".options span").first.evaluate("span => (span.textContent = 'Telecommunications policy')")
    assert split_words(".options span") == set()
    answer(tab, "one")
    assert split_words(".hint [translate=no]") == set()
