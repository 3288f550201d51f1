import pytest
from hypothesis import given
from hypothesis import strategies as st

from ciphe import Assumptions, InputError, instrument, plan
from ciphe.design import ClusterKey, Corpus, Document
from ciphe.planning import plan_study
from ciphe.sampling import compile_design
from ciphe.settings import DesignSettings, ProlificSettings, Settings


def shape(candidate):
    return candidate.samples_per_cluster, candidate.judgments_per_sample


def candidate(result, wanted):
    return next(each for each in result.candidates if shape(each) == wanted)


def corpus(sizes):
    clusters = {str(label): [f"{label}.{n}" for n in range(size)] for label, size in enumerate(sizes)}
    return Corpus({ClusterKey(None, c): [Document(id, id, id) for id in ids] for c, ids in clusters.items()})


def test_the_papers_study_costs_what_the_paper_paid():
    settings = Settings("paper", ("FT", "UF", "TAX"), DesignSettings(controls=0))
    paper = candidate(plan(10, settings=settings, fee=0), (1, 20))
    assert (paper.judgments, paper.participants, paper.minutes, paper.reward) == (600, 60, 25, 4.17)
    assert (paper.cost, paper.allowance, paper.cost_at_most) == (250.2, 12, 300.24)


def test_the_control_page_the_fee_and_the_least_allowance_are_paid_for():
    small = candidate(plan(10), (2, 3))
    assert (small.participants, small.minutes, small.reward, small.allowance) == (6, 28, 4.67, 3)
    assert (small.cost, small.cost_at_most) == (37.36, 56.03)


def test_a_studys_own_pay_and_allowance_are_used():
    settings = Settings("news", prolific=ProlificSettings(minutes=15, reward=3, allowance=0))
    usual = candidate(
        plan(10, settings=settings, assumptions=Assumptions(minutes_per_page=1), fee=0.5), (4, 5)
    )
    assert (usual.minutes, usual.cost, usual.cost_at_most) == (15, 90, 90)


def test_a_pilots_pace_sets_the_minutes():
    assert candidate(plan(10, assumptions=Assumptions(minutes_per_page=1)), (4, 5)).minutes == 13


@given(
    sizes=st.lists(st.integers(10, 60), min_size=1, max_size=12),
    samples=st.integers(1, 5),
    judgments=st.integers(1, 6),
    pages=st.integers(1, 12),
)
def test_a_plan_has_the_seats_and_minutes_of_the_compiled_study(sizes, samples, judgments, pages):
    design = DesignSettings(
        samples_per_cluster=samples, judgments_per_sample=judgments, pages_per_participant=pages, controls=0
    )
    settings, documents = Settings("news", ("FT", "UF"), design), corpus([*sizes, 3])
    seats = [len(seat.samples) for seat in compile_design(documents, settings).design.seats.values()]
    own = plan_study(documents, settings).own
    assert shape(own) == (min(samples, max(sizes) // 10), judgments)
    assert (own.participants, own.judgments) == (len(seats), sum(seats))
    assert own.minutes == instrument.minutes(settings, max(seats))


@pytest.mark.parametrize(("baseline", "samples"), [("random", 4), ("split", 2)])
def test_a_baseline_is_one_more_cluster_to_pay_for(baseline, samples):
    settings = Settings("news", design=DesignSettings(clusters=2, baselines=(baseline,)))
    result = plan_study(corpus([20, 20, 20]), settings)
    assert (result.clusters, result.own.judgments) == (3, 5 * (2 + 2 + samples))


def test_the_papers_precision_takes_under_half_of_its_judgments():
    paper = candidate(plan(10), (1, 20))
    chosen = plan(10, precision=paper.margin).chosen
    assert shape(chosen) == (3, 3)
    assert chosen.margin <= paper.margin
    assert "IA" in candidate(plan(10), (2, 3)).without_interval
    assert paper.without_interval == ()


def test_the_fewest_judgments_per_sample_are_respected():
    assert shape(plan(10, precision=0.1).chosen) == (10, 3)
    assert shape(plan(10, precision=0.1, min_judgments=5).chosen) == (7, 5)


def test_a_budget_buys_the_best_design_that_cannot_overspend_it():
    assert shape(plan(10, budget=149.41, min_judgments=2).chosen) == (10, 2)
    assert shape(plan(10, budget=149.40, min_judgments=2).chosen) == (9, 2)
    assert shape(plan(10, budget=1000, precision=0.1).chosen) == (10, 3)


def test_samples_are_chosen_only_as_far_as_most_clusters_have_documents():
    chosen = plan([15, 30, 35, 39, 500], budget=10_000).chosen
    assert (chosen.samples_per_cluster, chosen.smaller_clusters) == (3, 1)


@pytest.mark.parametrize(
    ("clusters", "options", "cause"),
    [
        (10, {"precision": 0.01}, r"No design reaches ±0.01\. The best .* ±0.026"),
        ([20] * 5, {"precision": 0.1}, "No design reaches"),
        (
            300,
            {"budget": 100},
            "may cost 1,344.63, which is over the budget .* 7% of the clusters.* set a goal",
        ),
        (10, {"budget": 100, "precision": 0.05}, "design that reaches ±0.05"),
        (10, {"precision": 10}, "as 0.1"),
        (10, {"fee": 33.3}, "as 0.333"),
        (10, {"min_judgments": 0}, "from 1 to 30"),
        (0, {}, "at least one cluster"),
        ([4, 9], {}, "at least one cluster"),
    ],
)
def test_a_goal_that_cannot_be_met_says_why(clusters, options, cause):
    with pytest.raises(InputError, match=cause):
        plan(clusters, **options)
