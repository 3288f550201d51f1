from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup

from ciphe import Answers, Verdict, score
from ciphe.answers import Flow
from ciphe.report import render
from tests.ciphe.explanations.builders import CANNABIS, EVERYTHING, IT_SECURITY, MACEDONIA, cluster
from tests.ciphe.report.builders import HOSTILE, full_study
from tests.service.browser import DESKTOP, PHONE


@pytest.fixture
def show(chromium):
    """Open a page. Anything that it tries to load, and anything that its policy refuses, fails the test."""
    page, problems = chromium.new_page(viewport=DESKTOP), []
    page.on("request", lambda request: request.url.startswith("data:") or problems.append(request.url))
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))

    def show(html):
        page.set_content(html)
        return page

    yield show
    page.close()
    assert problems == []


def test_hostile_text_stays_text_on_a_page_that_is_accessible_and_fits_a_phone(show):
    page = show(render(full_study(HOSTILE + "w" * 150 + "\ud83d")))
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.locator("script, img:not([src^='data:'])").count() == 0
    assert page.locator("h1").inner_text().startswith(HOSTILE[:70])
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    assert "Simulated answers" in page.locator("header").inner_text()

    cut_off = "[...document.querySelectorAll('.scroll')].filter(box => box.scrollWidth > box.clientWidth)"
    assert page.evaluate(cut_off + ".map(box => box.ariaLabel)") == []
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.evaluate(cut_off + ".map(box => box.ariaLabel)") == []
    results = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    assert results.violations_count == 0, results.generate_report()


def test_a_bare_file_gives_ranked_scores_and_a_map_of_who_kept_what(show):
    judgments = cluster(*[CANNABIS] * 4, *[IT_SECURITY] * 3, label="two") + cluster(
        *[MACEDONIA] * 7, label="one"
    )
    page = show(render(judgments))
    assert "imulated" not in page.locator("body").inner_text()
    assert "No value for IA: it lacks" in page.locator("#ranking").inner_text()
    assert judgments[0].participant not in page.content()

    cp = score(judgments).clusters[0].estimates["cp"]
    first = page.locator(".ranking tbody tr").first
    assert (
        first.inner_text().split()[:9]
        == f"1 one Clean with outliers 0.80 {cp.low:.2f} to {cp.high:.2f}".split()
    )

    rows = page.locator("#cluster-2 .map tbody tr")
    strokes = (
        "row => [...row.querySelectorAll('path')].map(path => path.getAttribute('d').split('M').length - 1)"
    )
    # Kept under reading A, kept under reading B, and excluded.
    assert (rows.first.evaluate(strokes), rows.last.evaluate(strokes)) == ([4, 0, 3], [0, 3, 4])
    assert rows.last.inner_text().split() == ["B", "4/7", "0j"]


def test_many_clusters_start_folded_and_a_link_opens_one(show):
    page = show(render(j for label in range(40) for j in cluster(*[EVERYTHING] * 3, label=label)))
    assert page.locator(".ranking tbody tr").count() == 40
    assert page.locator(".ranking tbody tr:visible").count() == 20
    assert page.locator(".map:visible").count() == 0
    page.locator(".ranking a").last.click()
    assert page.locator("#cluster-40 .map").is_visible()


def test_a_study_without_scored_answers_still_shows_its_participants():
    failed = [replace(j, verdict=Verdict.FAILED) for j in cluster(EVERYTHING)]
    html = render(Answers(failed, flow=Flow(active=17, failed=1)))
    assert "No answers to score yet" in html
    assert ">17<" in html
    assert "No answers to score yet" in render([])


def test_demography_is_shown_when_there_is_one():
    judgments = cluster(*[MACEDONIA] * 4)
    html = render(Answers(judgments, demography={"Age": {"18-29": 3, "50+": 1}}))
    assert "Age 18-29 3 0.75" in " ".join(BeautifulSoup(html, "html.parser").get_text(" ").split())


def test_every_cluster_of_a_kind_can_be_reached_from_the_conclusions(show):
    page = show(render(j for label in range(12) for j in cluster(*[EVERYTHING] * 3, label=label)))
    assert page.locator(".kinds a:visible").count() == 8
    page.get_by_text("and 4 more").click()
    assert page.locator(".kinds a:visible").count() == 12
