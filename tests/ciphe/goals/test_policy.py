import random
from collections import Counter
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from ciphe.design import ClusterKey
from ciphe.goals.policy import assess, next_seats
from ciphe.settings import MARGINS, GoalSettings
from tests.ciphe.estimation.crowd import Crowd

SPREAD = np.linspace(0.3, 1, 20).tolist()
PAGES = 10


def goal_of(question, **keys):
    return GoalSettings(question, keys.pop("margin", MARGINS[question]), 1000, **keys)


def run(crowd, goal, places=150, predictions=None):
    """Return the last finding, and each round's seats with the finding that they followed."""
    rounds, pages = [], min(PAGES, len(crowd.sizes))
    finding = assess(goal, crowd.evidence(predictions), pages) if crowd.judgments else None
    while places and not (finding and finding.settled):
        seats = next_seats(goal, crowd.evidence(predictions), finding, pages, places, crowd.rng)
        assert 1 <= len(seats) <= places
        for seat in seats:
            assert 1 <= len(seat) == len({page[:2] for page in seat}) <= pages
            crowd.answer(seat)
        rounds.append((finding, seats))
        places -= len(seats)
        finding = assess(goal, crowd.evidence(predictions), pages)
    return finding, rounds


def judged(crowd):
    return Counter(ClusterKey(j.clustering, j.cluster) for j in crowd.judgments)


@pytest.mark.parametrize("question", MARGINS)
@pytest.mark.parametrize("clusters", [1, 3, 17])
@pytest.mark.parametrize("places", [1, 5, 100])
def test_the_first_seats_are_full_whatever_the_budget(question, clusters, places):
    crowd = Crowd({"a": SPREAD[:clusters], "b": SPREAD[:2]})
    pages = min(PAGES, clusters + 2)
    seats = next_seats(goal_of(question), crowd.evidence(), None, pages, places, random.Random(1))
    assert 1 <= len(seats) <= places
    assert {len(set(seat)) for seat in seats} == {pages}


@pytest.mark.parametrize("question", MARGINS)
def test_a_goal_goes_on_from_a_fixed_design_and_takes_in_a_late_clustering(question):
    crowd = Crowd({"old": SPREAD[:10], "new": [1] * 10})
    samples = [crowd.sample(key) for key in crowd.sizes if key.clustering == "old"]
    for _ in range(10):
        crowd.answer(samples)
    finding, _ = run(crowd, goal_of(question))
    assert finding.settled
    assert finding.estimates.differences["new", "old"].low > 0


def test_scores_are_settled_in_few_rounds_once_every_interval_is_within_the_margin():
    finding, rounds = run(crowd := Crowd({"a": SPREAD * 2}), goal_of("scores"))
    assert (finding.settled, finding.more_seats) == (True, 0)
    assert max(finding.estimates.clusters[key].margin for key in crowd.sizes) <= 0.16
    assert len(rounds) <= 5
    assert len(crowd.judgments) > 0.9 * PAGES * crowd.people


@pytest.mark.parametrize(("question", "margin"), [("scores", 0.1), ("weak", 0.05)])
def test_the_forecast_of_more_seats_is_about_what_it_then_takes(question, margin):
    said = needed = 0
    for seed in range(5):
        crowd, goal = Crowd({"a": SPREAD * 2}, seed=seed), goal_of(question, margin=margin)
        said += run(crowd, goal, places=12)[0].more_seats
        assert run(crowd, goal)[0].settled
        needed += crowd.people - 12
    assert 0.5 < said / needed < 2


@pytest.mark.parametrize("question", ["scores", "weak"])
def test_a_short_budget_shows_each_cluster_once_before_any_twice(question):
    finding, _ = run(crowd := Crowd({"a": SPREAD * 2}), goal_of(question), places=4)
    assert not finding.settled
    assert judged(crowd) == dict.fromkeys(crowd.sizes, 1)


def test_weak_clusters_are_found_though_they_look_tidy_and_plain_ones_get_fewer_pages():
    wrong, plain, close = [], [], []
    for seed in range(8):
        crowd = Crowd({"a": [0.3, 0.3, *SPREAD]}, seed=seed)
        tidy = list(crowd.sizes)[:2]
        finding, _ = run(crowd, goal_of("weak", threshold=0.6), predictions=crowd.predictions(tidy))
        assert finding.settled
        assert all(finding.weak[key] for key in tidy)
        assert min(judged(crowd)[key] for key in crowd.sizes) >= 2
        for key, cp in crowd.truth.items():
            if abs(cp - 0.6) > 0.05:
                wrong.append(finding.weak[key] != (cp < 0.6))
            (plain if abs(cp - 0.6) > 0.15 else close).append(judged(crowd)[key])
    assert fmean(wrong) <= 0.05
    assert fmean(plain) < 0.7 * fmean(close)


def test_explaining_gathers_ten_judgments_on_shared_samples_of_each_weak_cluster():
    finding, _ = run(
        crowd := Crowd({"a": [0.1] * 3 + [1] * 17}), goal_of("weak", threshold=0.5, explain=True)
    )
    people = Counter((j.cluster, j.shown) for j in crowd.judgments)
    shared = Counter(j.cluster for j in crowd.judgments if people[j.cluster, j.shown] >= 3)
    assert finding.settled
    assert {cluster for cluster, n in shared.items() if n >= 10} == {"0", "1", "2"}


def test_everyone_sees_each_running_clustering_and_a_beaten_one_gets_no_more_pages():
    crowd = Crowd({"a": SPREAD, "b": SPREAD, "poor": [0.1] * 20})
    _, rounds = run(crowd, goal_of("best", margin=0.01), places=30)
    (_, first), *later = rounds
    assert all({page.clustering for page in seat} == {"a", "b", "poor"} for seat in first)
    assert later
    for finding, seats in later:
        assert finding.beaten == ["poor"]
        assert all({page.clustering for page in seat} == {"a", "b"} for seat in seats)


def test_pages_for_best_follow_the_sizes():
    crowd = Crowd({"a": SPREAD, "b": SPREAD})
    crowd.sizes = {key: 50 if int(key.cluster) % 2 else 150 for key in crowd.sizes}
    run(crowd, goal_of("best", margin=0.001), places=16)
    large = sum(n for key, n in judged(crowd).items() if crowd.sizes[key] == 150)
    assert large / len(crowd.judgments) == pytest.approx(0.75, abs=0.05)


def test_tied_clusterings_settle_within_the_margin_or_say_how_many_more_people_it_takes():
    crowd = Crowd({"a": SPREAD, "b": SPREAD})
    short, _ = run(crowd, goal_of("best"), places=6)
    assert (short.settled, short.winner) == (False, None)
    assert short.more_seats > 0
    finding, _ = run(crowd, goal_of("best"))
    _, low, high = finding.estimates.differences["a", "b"]
    assert (low if finding.winner == "a" else -high) >= -0.03
    assert finding.settled


def test_a_clustering_that_covers_clearly_less_never_wins_but_its_lead_is_estimated():
    finding, _ = run(crowd := Crowd({"all": SPREAD, "trimmed": SPREAD[12:]}), goal_of("best"))
    assert (finding.winner, finding.covers_less) == ("all", ["trimmed"])
    assert finding.estimates.differences["all", "trimmed"].high < 0

    drawn_from = crowd.sizes | {ClusterKey("trimmed", "not drawn"): 600}
    assert assess(goal_of("best"), replace(crowd.evidence(), covered=drawn_from), PAGES).winner == "trimmed"


def test_withdrawn_answers_reopen_a_question():
    run(crowd := Crowd({"a": SPREAD}), goal_of("weak"))
    crowd.judgments = [j for j in crowd.judgments if j.cluster != "19"]
    finding = assess(goal_of("weak"), crowd.evidence(), PAGES)
    assert not finding.settled
    assert ClusterKey("a", "19") in finding.undecided


def test_scores_start_with_two_judgments_a_cluster():
    _, rounds = run(Crowd({"a": SPREAD * 4}), goal_of("scores"))
    assert sum(map(len, rounds[0][1])) == 2 * 4 * len(SPREAD)
