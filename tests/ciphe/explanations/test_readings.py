from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from ciphe import Verdict, score
from ciphe.explanations import Kind, explain
from ciphe.explanations.grouping import find_groups
from tests.ciphe.explanations.builders import CANNABIS, EVERYTHING, IT_SECURITY, MACEDONIA, RANDOM, cluster

SEEDS = 100


def over_seeds(patterns, n, samples=1, shares=None, slip=0.05, **more):
    """Explain one cluster for each seed, whose `n` participants a sample each draw one of the patterns."""
    judgments = []
    for seed in range(SEEDS):
        rng = np.random.default_rng([seed, 1])
        for sample in range(samples):
            drawn = rng.choice(patterns, n, p=shares)
            made = cluster(*drawn, label=seed, samples=sample + 1, slip=slip, seed=seed, **more)
            judgments += made[-n:]
    return explain(score(judgments))


def share(outcomes):
    return np.mean(list(outcomes))


def kept(explanation):
    return {"".join(d[1] for d in reading.documents) for reading in explanation.samples[0].readings}


def only(judgments):
    (explanation,) = explain(score(judgments))
    return explanation


def test_the_cannabis_and_it_security_case_has_two_readings():
    found = over_seeds([CANNABIS, IT_SECURITY], 20)
    assert share(kept(c) == {"abcde", "fghij"} and c.kind is Kind.SPLIT for c in found) >= 0.97


def test_a_split_shows_when_most_take_one_side_and_some_find_an_umbrella():
    found = over_seeds([CANNABIS, IT_SECURITY, EVERYTHING], 20, shares=[0.6, 0.3, 0.1])
    assert share(kept(c) == {"abcde", "fghij"} and c.kind is Kind.SPLIT for c in found) >= 0.9


def test_the_macedonia_case_has_one_reading_with_two_outliers():
    found = over_seeds([MACEDONIA], 20)
    outliers = ([reading.outliers for reading in c.samples[0].readings] for c in found)
    assert share(each == [("0i", "0j")] for each in outliers) >= 0.99
    assert {c.kind for c in found} == {Kind.OUTLIERS}


@pytest.mark.parametrize("keep", [0.2, 0.5, 0.6])
def test_random_answers_have_no_reading(keep):
    found = over_seeds([RANDOM], 20, keep=keep)
    assert share(not kept(c) and c.kind is Kind.RANDOM for c in found) >= 0.98


@pytest.mark.parametrize(
    ("patterns", "kind"),
    [
        ([EVERYTHING], Kind.CLEAN),
        ([MACEDONIA], Kind.OUTLIERS),
        (["#######...", "...#######"], Kind.AMBIGUOUS),
        ([CANNABIS], Kind.DILUTED),
        ([CANNABIS, IT_SECURITY], Kind.SPLIT),
        ([RANDOM], Kind.RANDOM),
    ],
)
def test_four_samples_of_five_judgments_tell_the_kind_nine_times_in_ten(patterns, kind):
    found = over_seeds(patterns, 5, samples=4)
    assert share(c.kind is kind for c in found) >= 0.9
    assert not any(s.readings for c in found if c.kind is Kind.RANDOM for s in c.samples)


def test_each_reading_has_its_share_its_people_and_their_most_central_name():
    names = ["Weed", "Cannabis laws", "Legalising cannabis", "Cannabis legalisation", "Drugs", "Canada"]
    names += ["Computer security", "Computer security", "Leaks", "Stuff"]
    judgments = cluster(*[CANNABIS] * 6, *[IT_SECURITY] * 3, "#.#.#.#.#.")
    found = only([replace(j, name=name) for j, name in zip(judgments, names, strict=True)])
    first, second = found.samples[0].readings
    assert (first.share, second.share) == (0.6, 0.3)
    assert "cannabis" in first.name.lower()
    assert found.names == [first.name, "Computer security"]
    assert [j.name for j in found.samples[0].unmatched] == ["Stuff"]


def test_doubt_over_two_documents_makes_no_second_reading():
    assert len(kept(only(cluster(*[MACEDONIA] * 30, *[EVERYTHING] * 30)))) == 1


def test_a_few_alike_among_many_who_differ_are_no_reading():
    assert not kept(only(cluster(*[CANNABIS] * 5, *[RANDOM] * 15)))


def test_a_broad_and_a_narrow_reading_are_ambiguous_though_few_documents_are_in_doubt():
    found = only(cluster(*[EVERYTHING] * 12, *["#######..."] * 8))
    assert (kept(found), found.kind) == ({"abcdefghij", "abcdefg"}, Kind.AMBIGUOUS)


def test_one_reading_with_several_doubtful_documents_is_ambiguous():
    assert only(cluster(*["#####?????"] * 20, keep=0.7)).kind is Kind.AMBIGUOUS


def test_a_few_who_tick_what_belongs_do_not_split_a_cluster():
    assert only(cluster(*[MACEDONIA] * 17, *["........##"] * 3)).kind is Kind.OUTLIERS


@pytest.mark.parametrize("pattern", ["..........", "#........."])
def test_agreeing_that_nothing_goes_together_is_no_reading(pattern):
    found = only(cluster(*[pattern] * 10, name="Nothing"))
    assert (kept(found), found.kind, found.names) == (set(), Kind.RANDOM, [])


def test_a_small_panel_without_a_reading_does_not_show_that_a_cluster_is_random():
    assert only(cluster(*[RANDOM] * 5)).kind is Kind.UNKNOWN


def test_agreeing_on_some_documents_without_a_reading_is_ambiguous_not_random():
    found = over_seeds(["##???????."], 5, samples=4, slip=0, keep=0.5)
    assert share(c.kind is Kind.AMBIGUOUS for c in found) >= 0.9


def test_two_judgments_a_sample_are_too_few_to_tell():
    found = only(cluster(MACEDONIA, MACEDONIA, samples=4))
    assert (kept(found), found.kind) == (set(), Kind.UNKNOWN)


def test_exclusions_are_counted_over_conditions_and_samples_without_failures_or_controls():
    found = only(
        cluster(MACEDONIA, "#########.", condition="FT")
        + [replace(j, shown=j.shown[1:]) for j in cluster(EVERYTHING, MACEDONIA, condition="UF")]
        + cluster(CANNABIS, condition="FT", verdict=Verdict.FAILED)
        + cluster(CANNABIS, condition="TAX", control=True)
    )
    assert list(found.exclusions.items())[:3] == [("0j", (3, 4)), ("0i", (2, 4)), ("0a", (0, 2))]
    assert found.cp == pytest.approx((0.85 + 16 / 18) / 2)


def test_clusters_come_ranked_and_two_models_labels_stay_apart():
    found = explain(score(cluster(CANNABIS, clustering="a") + cluster(MACEDONIA, clustering="b")))
    assert [(c.clustering, c.cp) for c in found] == [("b", 0.8), ("a", 0.5)]


def test_the_order_of_rows_changes_nothing():
    judgments = cluster(CANNABIS, IT_SECURITY, CANNABIS, IT_SECURITY, RANDOM, samples=4, slip=0.1)
    assert only(judgments).samples == only(judgments[::-1]).samples


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=14)))
def test_groups_never_share_a_participant_or_hold_just_one(answers):
    members = [group.members.tolist() for group in find_groups(answers)]
    assert all(len(group) >= 2 for group in members)
    assert sum(map(len, members)) == len(set().union(*members))
