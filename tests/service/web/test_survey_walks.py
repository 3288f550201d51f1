"""Seeded random walks through the survey in Chromium. CIPHE_TEST_WALKS says how many to take."""

import os
import random

import pytest

from ciphe.service.people import retakes
from ciphe.service.results import stored_answers
from tests.service.builders import consent, fetch, link, make_study

WALKS = int(os.environ.get("CIPHE_TEST_WALKS", 3))
STEPS = 24

LOOK = """() => {
  const values = (selector) => [...document.querySelectorAll(selector)].map((each) => each.value);
  const text = document.body.innerText;
  return {
    page: Number(text.match(/Group (\\d) of/)?.[1] ?? 0),
    answer: {
      name: values("#name")[0],
      excluded: values("[name=excluded]:checked").map(Number),
      ratings: values(".rating :checked").sort(),
    },
    refused: text.includes("isn’t saved yet"),
    unsaved: text.includes("Not saved"),
    revising: text.includes("Save and go back"),
    late: text.includes("were not saved"),
    ended: text.includes("your answers are saved"),
  };
}"""


class Walk:
    """One person, who knows only what they did and what the pages showed them."""

    def __init__(self, db, study, tab, seed, scripts):
        self.db, self.tab, self.scripts = db, tab, scripts
        self.random = random.Random(seed)
        self.person, self.link = consent(db, study), link(study)
        self.saved = {}
        """The answer that they last saw being saved, by page."""
        self.edited = {}
        """What they typed over a saved answer, and have neither saved nor undone."""
        self.loaded = {}
        """For each tab, how often its page had been saved when it loaded."""
        self.saves = dict.fromkeys((0, 1, 2, 3), 0)
        self.ended = False
        tab.context.on("dialog", lambda dialog: dialog.accept())
        self.open_link()

    def look(self):
        return self.tab.evaluate(LOOK)

    def arrive(self):
        """Check the page that has just loaded."""
        seen = self.look()
        page = seen["page"]
        self.loaded[self.tab] = self.saves[page]
        if page in self.saved and not seen["refused"]:
            assert seen["answer"] == self.edited.get(page, self.saved[page])
            assert not seen["revising"] or seen["unsaved"] == (page in self.edited)
        if seen["ended"] and not self.ended:
            assert not self.edited, "The survey ended without asking about an edit"
            self.ended = True
        return seen

    def go(self, move):
        move()
        if self.tab.url == "about:blank":
            self.tab.goto(self.link)
        assert not self.arrive()["refused"]

    def open_link(self):
        self.go(lambda: self.tab.goto(self.link))

    def back(self):
        self.go(self.tab.go_back if self.can("Back") else self.tab.reload)

    def forward(self):
        self.go(self.tab.go_forward if self.can("Forward") else self.tab.reload)

    def can(self, direction):
        return self.tab.evaluate(f"navigation.canGo{direction}")

    def reload(self):
        self.go(self.tab.reload)

    def open_tab(self):
        url, self.tab = self.tab.url, self.tab.context.new_page()
        self.go(lambda: self.tab.goto(url))

    def switch_tab(self):
        self.tab = self.random.choice(self.tab.context.pages)

    def close_tab(self):
        self.tab.close()
        self.tab = self.tab.context.new_page()
        self.open_link()

    def edit(self, name=None):
        if not self.look()["page"]:
            return
        if self.random.random() < 0.5:
            self.tab.locator("[name=excluded]").nth(self.random.randrange(10)).evaluate("box => box.click()")
        rating = self.random.choice(["agree", "neutral", "disagree"])
        self.tab.locator(f"[value={rating}]").evaluate_all("all => all.forEach(radio => radio.click())")
        self.tab.fill("#name", name or f"name {self.random.random()}")
        self.note_edit()

    def revise_and_leave(self):
        if self.saved:
            self.go(
                lambda: self.tab.goto(f"/survey/{self.person.pseudonym}/{self.random.choice([*self.saved])}")
            )
            self.edit()
            self.random.choice([self.back, self.close_tab, self.open_link])()

    def note_edit(self):
        seen = self.look()
        page = seen["page"]
        # Without scripts, or over an answer that another tab has replaced, an edit goes when its page does.
        if self.scripts and not self.ended and page in self.saved and self.is_current(page):
            self.edited[page] = seen["answer"]

    def is_current(self, page):
        return self.loaded[self.tab] == self.saves[page]

    def undo(self):
        if (seen := self.look())["unsaved"]:
            if self.is_current(seen["page"]):
                self.edited.pop(seen["page"], None)
            with self.tab.expect_navigation():
                self.tab.locator("#undo").click()
            self.arrive()

    def make_a_mistake(self):
        self.edit(name=" ")
        self.save()

    def save_and_go_back(self):
        self.save("[name=back]" if self.look()["revising"] else "form .primary")

    def save(self, button="form .primary"):
        before = self.look()
        page, valid = before["page"], (before["answer"]["name"] or "").strip()
        if not self.tab.locator(button).count() or (page and not valid and not self.scripts):
            return
        with self.tab.expect_navigation():
            self.tab.locator(button).click()
        after = self.look()
        if page and not after["refused"] and not after["late"]:
            self.saved[page] = before["answer"]
            self.saves[page] += 1
            self.edited.pop(page, None)
        self.arrive()
        if after["refused"]:
            assert after["answer"] == before["answer"] | {"name": ""}
            self.note_edit()

    def answer(self):
        self.edit()
        self.save()

    def wander_then_finish(self):
        moves = [self.answer, self.edit, self.back, self.revise_and_leave] * 3 + [
            self.forward, self.reload, self.open_link, self.open_tab, self.switch_tab, self.switch_tab,
            self.close_tab, self.undo, self.make_a_mistake, self.save, self.save_and_go_back,
        ]  # fmt: skip
        for _ in range(STEPS):
            if self.ended:
                break
            self.random.choice(moves)()
        self.open_link()
        for _ in range(STEPS):
            if self.ended:
                break
            self.undo() if self.random.random() < 0.3 else self.answer()
        assert self.ended
        for tab in self.tab.context.pages:
            self.tab = tab
            self.answer()  # Too late, which the page must say.

    def ask_for_a_retake(self):
        with self.db.write() as session:
            retakes.ask(session, fetch(session, self.person), self.random.sample([1, 2, 3], 2), "ada", "")
        for other in self.tab.context.pages:
            if other != self.tab:
                other.close()
        self.ended = False
        self.open_link()

    def stored(self):
        with self.db.read() as session:
            judgments = stored_answers.judgments_of(session, fetch(session, self.person))
        return {
            page: {
                "name": judgment.name,
                "excluded": [judgment.shown.index(id) for id in judgment.excluded],
                "ratings": sorted(judgment.ratings.values()),
            }
            for page, judgment in enumerate(judgments, 1)
        }


@pytest.mark.parametrize("seed", range(WALKS))
def test_what_is_stored_is_what_the_person_last_saw_as_saved(db, open_browser, seed):
    scripts = seed % 3 != 2
    walk = Walk(db, make_study(db), open_browser(java_script_enabled=scripts), seed, scripts)
    walk.wander_then_finish()
    assert walk.stored() == walk.saved
    if seed % 2:
        walk.ask_for_a_retake()
        walk.wander_then_finish()
        assert walk.stored() == walk.saved
