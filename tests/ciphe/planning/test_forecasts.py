from dataclasses import replace

import pytest

from ciphe import Assumptions
from ciphe.planning import forecasts
from ciphe.planning.forecasts import Forecast, forecast
from ciphe.prediction.predictions import Predictions
from ciphe.settings import DesignSettings, GoalSettings, Settings
from tests.ciphe.planning.test_designs import corpus

CORPUS = corpus([40] * 10)


@pytest.fixture(autouse=True)
def texts_that_say_nothing(monkeypatch):
    monkeypatch.setattr(forecasts, "predict", lambda *_: Predictions(None, {}, {}))


def asking(budget, margin=0.16):
    return Settings("s", design=DesignSettings(controls=0), goal=GoalSettings("scores", margin, budget))


def test_the_figures_follow_from_what_the_rehearsals_needed():
    found = Forecast(asking(104), Assumptions(), 10, 25, 5.0, 4, [8, 12, 14, 25, 90], False, 100)
    assert (found.cost, found.cost_at_most, found.chance, found.budget_needed) == (70, 100, 0.6, 130)
    assert "About 130 would" in found.advice
    enough = replace(found, settings=asking(130))
    assert (enough.cost, enough.chance, enough.budget_needed) == (70, 0.8, None)
    assert replace(found, settings=asking(22)).cost == 20


def test_a_small_budget_is_told_about_what_would_settle_it():
    poor = forecast(CORPUS, asking(30, 0.12), rehearsals=5)
    assert (poor.chance, poor.cost, poor.participants) == (0, poor.cost_at_most, 5)
    rich = forecast(CORPUS, asking(2 * poor.budget_needed, 0.12), rehearsals=5)
    assert rich.chance == 1
    assert poor.budget_needed / 2 < rich.cost < rich.cost_at_most
    assert rich == forecast(CORPUS, rich.settings, rehearsals=5)


def test_replacements_are_paid_for(monkeypatch):
    usual = forecast(CORPUS, asking(1000), rehearsals=2).needed
    monkeypatch.setattr(forecasts, "REPLACED", 0)
    seats = forecast(CORPUS, asking(1000), rehearsals=2).needed
    assert usual == [-(-11 * each // 10) for each in seats]


def test_a_pilot_gives_the_noise_and_the_minutes():
    usual = forecast(CORPUS, asking(1000, 0.1), rehearsals=3)
    calm = forecast(CORPUS, asking(1000, 0.1), Assumptions(0.1, 0.02, 0.2, minutes_per_page=1), 3)
    assert calm.participants < usual.participants
    assert (calm.minutes, calm.settings.prolific.minutes, calm.place_cost) == (12, 12, 2.67)
    assert calm.paper_cost == pytest.approx(20 * 2.67)


def test_a_large_study_is_rehearsed_in_part_and_projected(monkeypatch):
    many, rehearsed, rehearse = corpus([40] * 40), [], forecasts.rehearse
    whole = forecast(many, asking(100_000, 0.1), rehearsals=3)
    for name, value in {"MOST_CLUSTERS": 20, "MOST_PAGES": 100, "WORK": 1}.items():
        monkeypatch.setattr(forecasts, name, value)
    monkeypatch.setattr(
        forecasts, "rehearse", lambda *given: rehearsed.append(rehearse(*given)) or rehearsed[-1]
    )
    part = forecast(many, asking(100_000, 0.1))
    assert len(rehearsed) == forecasts.FEWEST_REHEARSALS
    assert all(each.judgments <= 100 and len(each.sizes) == 20 for each in rehearsed)
    assert part.projected and not whole.projected
    assert part.cost == pytest.approx(whole.cost, rel=0.4)
