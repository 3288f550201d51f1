"""The plan that comes before a study is stored is that of the very study, whichever way it is made."""

import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import ciphe
from ciphe.adapters.tables import to_csv
from ciphe.planning import forecasts
from ciphe.service.results import outputs
from ciphe.service.study import studies
from ciphe.settings import GoalSettings
from tests.ciphe.planning.test_assumptions import clusters
from tests.service.admin.test_in_browser import choose, log_in, press
from tests.service.admin.test_uploads import documents, settings_of
from tests.service.browser import PHONE, assert_accessible
from tests.service.builders import finish
from tests.service.imports.builders import everything

CHECK = "Check the files"
# Three clusterings of uneven clusters, some too small for four samples and one for any.
UNEVEN = "uneven.csv", to_csv(
    ["text", "a", "b", "c"], [[f"Text {n}", n % 3, min(n // 14, 6), n // 45] for n in range(90)]
).encode()  # fmt: skip


@pytest.fixture(autouse=True)
def few_rehearsals(monkeypatch):
    monkeypatch.setattr(forecasts, "MOST_REHEARSALS", 2)


@pytest.fixture
def pilot(db, study, monkeypatch):
    """Offers the study "news" as a pilot whose pages took a minute."""
    finish(db, study)
    timed = ciphe.Answers([replace(judgment, seconds=60) for judgment in clusters(10, 2, 3)])
    monkeypatch.setattr(outputs, "answers", lambda database, name, **_: {"news": timed}[name])


def figures(page):
    return {tile.dt.text: [each.text for each in tile.select("dd")] for tile in page.html.select(".tile")}


def stored(db, name):
    with db.read() as session:
        study = studies.get(session, name)
        return study.settings, len(study.design.seats), studies.minutes(study)


@pytest.mark.parametrize("chosen", [{}, {"pilot": "news"}], ids=["usual pace", "a pilot's pace"])
def test_a_fixed_design_is_created_as_it_was_planned(db, admin, pilot, chosen):
    entered = {"files": UNEVEN, **chosen}
    first = admin.open("/admin/new").press(CHECK, question="fixed", label_columns="a, b, c", **entered)
    [promise] = [row for row in first.rows(".highlight") if row[0] == "2 × 3"]
    plan = first.press("Use 2 × 3", **entered)
    plan.press("Create the study", **entered)

    settings, seats, minutes = stored(db, "uneven")
    terms = settings.prolific
    most = terms.cost_of(seats + terms.allowance_for(seats), minutes)
    assert promise[1:5] == [str(seats), str(minutes), f"{terms.cost_of(seats, minutes):.2f}", f"{most:.2f}"]
    assert figures(plan)["Highest cost"][0] == f"{most:.2f}"
    assert (seats, minutes) == (6, 10 if chosen else 20)  # Eight pages, as these texts give no control.


def test_a_goal_is_created_as_it_was_rehearsed(db, admin, pilot):
    entered = {"files": UNEVEN, "pilot": "news"}
    plan = admin.open("/admin/new").press(
        CHECK, question="best", budget="£40", label_columns="a,b", **entered
    )
    assert len(everything(db)["studies"]) == 1
    assert "Nobody knows yet how far apart" in plan.text() and "pilot of 60 judgments" in plan.text()
    plan.press("Create the study", **entered)

    settings, seats, minutes = stored(db, "uneven")
    assert (settings.goal, minutes) == (GoalSettings("best", 0.03, 40), 11)
    assert figures(plan)["Highest cost"] == ["39.36", "16 participants"]
    assert f"{seats} participants at about 11 minutes each in the first round, and at most 16" in plan.text()


def test_a_fixed_design_over_the_budget_is_not_stored_and_a_cheaper_one_is_offered(db, admin):
    plan = admin.open("/admin/new").press(CHECK, files=documents(), question="fixed")
    over = plan.press("Create the study", files=documents(), budget="25")
    assert "over the budget of 25.00" in over.text() and not over.html.select("[name=confirmed]")
    assert not everything(db)["studies"]
    [shape] = [row[0].removesuffix(" chosen") for row in over.rows(".highlight") if "chosen" in row[0]]
    within = over.press(f"Use {shape}", files=documents())
    assert float(figures(within)["Highest cost"][0]) <= 25
    assert within.press("Create the study", files=documents()).path == "/admin/studies/my-news"


@pytest.mark.parametrize(
    ("entered", "problem"),
    [
        ({"budget": "150"}, "Choose what you want to find out"),
        ({"question": "weak"}, "Budget (£ or $): is missing"),
        ({"question": "weak", "budget": "lots"}, "must be a sum"),
        ({"question": "fixed", "budget": "lots"}, "must be a sum"),
        ({"question": "weak", "budget": "1"}, "pays for nobody"),
        ({"question": "best", "budget": "150"}, "Give several under “Name the columns”"),
        ({"question": "weak", "budget": "150", "conditions": ["FT", "UF"]}, "must be just one"),
        ({"question": "fixed", "budget": "2"}, "choose a question in place of the fixed design"),
    ],
)
def test_a_question_or_budget_that_cannot_work_says_why(admin, entered, problem):
    assert problem in admin.open("/admin/new").press(CHECK, files=documents(), **entered).text(".problems")


def test_a_question_on_the_form_applies_to_a_study_file_and_can_be_changed_or_dropped(db, admin):
    files = [documents(), ("study.toml", b'name = "own"\ndocuments = "My News.csv"')]
    plan = admin.open("/admin/new").press(CHECK, files=files, question="weak", budget="90", threshold="0.5")
    plan.press("Create the study", files=files)
    assert settings_of(db, "own").goal == GoalSettings("weak", 0.05, 90, 0.5)
    for question, goal in (("scores", GoalSettings("scores", 0.16, 90)), ("fixed", None)):
        again = admin.open("/admin/studies/own/settings/documents")
        again.press(CHECK, files=documents(), question=question).press("Update the study", files=documents())
        assert settings_of(db, "own").goal == goal


def test_each_tab_confirms_its_own_plan_on_a_phone(db, account, open_browser):
    tab = open_browser(PHONE)
    log_in(tab)
    other = tab.context.new_page()
    for each in (tab, other):
        each.goto("/admin/new")
        choose(each, documents())
    tab.get_by_label("Which clusters are weak?").check()
    tab.get_by_label("Budget (").fill("$60")
    expect(tab.get_by_label("Samples per cluster")).to_be_hidden()
    press(tab, CHECK)
    expect(tab.get_by_text("Chance of settling")).to_be_visible(timeout=20_000)
    assert_accessible(tab)

    other.get_by_label("Study name").fill("other")
    press(other, CHECK)
    press(other, "Use 2 × 3")
    expect(other.get_by_label("Judgments per sample")).to_have_value("3")
    assert_accessible(other)
    for each in (other, tab):
        press(each, "Create the study")
        each.wait_for_url("**/admin/studies/*")
    assert settings_of(db, "other").design.judgments_per_sample == 3
    assert settings_of(db, "my-news").goal == GoalSettings("weak", 0.05, 60)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "news.csv").write_bytes(documents()[1])
    return tmp_path


def test_the_commands_and_python_give_one_forecast(db, run, folder):
    assert run("init", "news.csv", "--question", "scores", "--budget", "£1,000").exit_code == 0
    planned = json.loads(run("plan", "study.toml", "--format", "json").stdout)
    assert planned == ciphe.forecast("news.csv", "label", {"question": "scores", "budget": 1000}).to_dict()
    said = run("create", "study.toml").stderr
    assert f"Likely cost: {planned['cost']:.2f}" in said
    assert f"at most {planned['participants_at_most']} in all" in said
    assert stored(db, "news")[1:] == (planned["first_round"], planned["minutes"])


def test_without_a_question_no_budget_is_invented_and_one_can_be_tried(db, run, folder):
    run("init", "news.csv")
    assert "costs at most" in run("create", "study.toml").stderr
    assert settings_of(db, "news").goal is None
    tried = run("plan", "study.toml", "--question", "weak", "--budget", "50", "--margin", "0.1").stdout
    lines = tried.partition("set in the study file:")[2].partition("Assumptions")[0]
    (folder / "study.toml").write_text((folder / "study.toml").read_text() + lines)
    run("create", "study.toml")
    assert settings_of(db, "news").goal == GoalSettings("weak", 0.1, 50)


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("init news.csv -o new.toml --question weak", "together"),
        ("init news.csv -o new.toml --question best --budget 50", "two or more clusterings"),
        ("plan --question weak --budget 50", "give a study file"),
        ("plan study.toml --question weak", "needs a budget"),
        ("plan study.toml --question weak --budget 50 --precision 0.1", "for fixed designs"),
        ("plan study.toml --margin 0.1", "need a --question"),
        ("plan study.toml --budget 2", "Or set a goal"),
    ],
)
def test_options_that_do_not_go_together_are_refused(run, folder, command, problem):
    run("init", "news.csv")
    refused = run(*command.split())
    assert refused.exit_code and problem in refused.stderr
    assert not (folder / "new.toml").exists()
