import re
from dataclasses import replace

import pytest

from ciphe import Answers, Rating, Verdict
from ciphe.design import BASELINES, ClusterKey
from ciphe.report.analysis import Analysis
from ciphe.report.conclusions import cautions, conclusions, instructions_check, screening_check
from ciphe.report.methods import methods
from ciphe.report.tables import tables
from tests.ciphe.explanations.builders import CANNABIS, EVERYTHING, IT_SECURITY, MACEDONIA, RANDOM, cluster
from tests.ciphe.report.builders import full_study


def model(name, *patterns, **more):
    """One cluster for each pattern."""
    return [
        judgment
        for label, pattern in enumerate(patterns)
        for judgment in cluster(
            *[pattern] * 5, label=label, clustering=name, samples=2, slip=0.03, seed=label, **more
        )
    ]


def first_conclusion(answers):
    return conclusions(Analysis.of(answers))[0]


@pytest.mark.parametrize(("better", "worse"), [("a", "b"), ("b", "a")])
def test_the_better_model_is_named_with_a_positive_difference_whichever_comes_first(better, worse):
    found = first_conclusion(model(better, *[EVERYTHING] * 4) + model(worse, *[CANNABIS] * 4))
    assert found.headline == f"“{better}” made the more precise clusters"
    assert "a difference of 0.4" in found.evidence[0]
    gap, low, high = map(float, re.findall(r"[0-9]\.[0-9]+", found.evidence[0])[2:5])
    assert low < gap < high
    assert "−" not in found.evidence[0]


def test_a_lead_that_could_be_chance_names_no_winner():
    found = first_conclusion(
        model("a", EVERYTHING, CANNABIS, MACEDONIA) + model("b", MACEDONIA, CANNABIS, MACEDONIA)
    )
    assert found.headline == "These answers do not show which model is more precise"
    assert found.evidence[0].endswith("which could be chance.")


def test_a_lead_without_an_interval_names_no_winner_and_says_why():
    found = first_conclusion(model("a", EVERYTHING) + model("b", CANNABIS))
    assert "do not show" in found.headline
    assert "an interval needs" in found.evidence[0]


def test_a_winner_must_beat_every_other_model():
    varied = [EVERYTHING, EVERYTHING, MACEDONIA, EVERYTHING]
    found = first_conclusion(
        model("a", *[EVERYTHING] * 4) + model("b", *varied) + model("c", *[CANNABIS] * 4)
    )
    assert found.headline == "These answers do not show which model is most precise"


@pytest.mark.parametrize(
    ("under_uf", "headline"),
    [
        ((CANNABIS, EVERYTHING), "Which model is more precise depends on the instructions"),
        ((MACEDONIA, MACEDONIA), "“a” made the more precise clusters, but clearly so only under FT"),
    ],
)
def test_conditions_that_disagree_are_not_hidden(under_uf, headline):
    patterns = {"FT": (EVERYTHING, CANNABIS), "UF": under_uf}
    judgments = [
        judgment
        for condition, pair in patterns.items()
        for name, pattern in zip("ab", pair, strict=True)
        for judgment in model(name, *[pattern] * 4, condition=condition)
    ]
    assert first_conclusion(judgments).headline == headline


def covering(judgments, **sizes):
    """Answers about a corpus of 2,000 documents, in which each model's clusters have one size."""
    known = {ClusterKey(j.clustering, j.cluster): sizes[j.clustering] for j in judgments}
    return Analysis.of(Answers(judgments, cluster_sizes=known, corpus_size=2000))


def test_a_model_that_discards_most_documents_does_not_win_and_its_loss_is_stated():
    analysis = covering(model("all", *[CANNABIS] * 4) + model("few", *[EVERYTHING] * 4), all=500, few=125)
    headline, evidence = conclusions(analysis)[0]
    assert headline == "No model wins outright: “few” scores highest, but covers less of the corpus"
    assert "“few” (covering 25% of the corpus)" in evidence[0]
    assert "trade-off" in evidence[1]
    assert {(row["Model"], row["Coverage"]) for row in tables(analysis)["means"].rows} == {
        ("all", "100%"),
        ("few", "25%"),
    }
    assert tables(analysis)["differences"].rows[0]["Covers less"] == "few"
    assert "2,000 documents that the scores cover was 100% for all and 25% for few." in methods(analysis)


def test_a_model_that_leads_while_covering_more_wins():
    analysis = covering(model("all", *[EVERYTHING] * 4) + model("few", *[CANNABIS] * 4), all=500, few=125)
    assert conclusions(analysis)[0].headline == "“all” made the more precise clusters"


def test_the_models_that_cover_the_most_are_still_compared_with_each_other():
    patterns = {"few": EVERYTHING, "a": MACEDONIA, "b": CANNABIS}
    judgments = [j for name, pattern in patterns.items() for j in model(name, *[pattern] * 4)]
    headline = conclusions(covering(judgments, few=125, a=500, b=490))[0].headline
    assert headline == "Among the models that cover the most: “a” made the more precise clusters"


def test_a_lead_that_weighting_by_size_reverses_says_so():
    judgments = model("a", *[EVERYTHING] * 5, CANNABIS) + model("b", *[MACEDONIA] * 6)
    sizes = {ClusterKey(j.clustering, j.cluster): 20 for j in judgments} | {ClusterKey("a", "5"): 5000}
    found = first_conclusion(Answers(judgments, cluster_sizes=sizes))
    assert "Weighted by cluster size, the difference is −0.2" in found.evidence[0]


@pytest.mark.parametrize(
    ("pattern", "headline", "verdict"),
    [
        (EVERYTHING, "4 of 4 clusters hold together", "The mean is clearly above that."),
        (CANNABIS, "0 of 4 clusters hold together", "The mean is not clearly above that."),
    ],
)
def test_a_baseline_is_the_yardstick_and_is_not_counted_as_a_cluster(pattern, headline, verdict):
    baseline = cluster(*[RANDOM] * 5, label="random", clustering=BASELINES, samples=4)
    (found,) = conclusions(Analysis.of(model(None, *[pattern] * 4) + baseline))
    assert found.headline == headline
    assert found.evidence[-1].endswith(verdict)


def test_clean_clusters_and_those_with_outliers_hold_together():
    split = cluster(*[CANNABIS, IT_SECURITY] * 4, label="split")
    unknown = cluster(EVERYTHING, label="unknown")
    found = first_conclusion(model(None, EVERYTHING, MACEDONIA) + split + unknown)
    assert found.headline == "2 of 3 clusters hold together, with too few answers to tell for 1 more"


def test_cautions_name_undecided_flags_their_effect_and_thin_evidence():
    judgments = cluster(EVERYTHING, EVERYTHING) + cluster("#.........", verdict=Verdict.FLAGGED)
    flags, effect, few, single = cautions(Analysis.of(judgments))
    assert "1 flagged participant" in flags
    assert "+0.30, for “1”" in effect
    assert "under 10 judgments" in few
    assert single.startswith("Each cluster had a single sample")


def test_a_study_of_flagged_participants_alone_says_that_nobody_would_be_left():
    analysis = Analysis.of(cluster(EVERYTHING, EVERYTHING, verdict=Verdict.FLAGGED))
    assert screening_check(analysis) == "Without flagged participants, nobody would be left."


def test_the_instruction_set_that_scores_higher_is_named():
    judgments = cluster(*[CANNABIS] * 20, condition="FT") + cluster(*[MACEDONIA] * 20, condition="UF")
    assert "at most 0.30 on average (UF over FT)" in instructions_check(Analysis.of(judgments))


def test_clusters_with_different_n_are_ranked_with_scores_at_the_common_n():
    even = cluster(*[MACEDONIA] * 6)
    assert "A_seg" in tables(Analysis.of(even))["clusters"].columns
    uneven = even + cluster(*[MACEDONIA] * 20, label=2)
    found = tables(Analysis.of(uneven))
    assert {"A_seg at n=5", "IA at n=5"} < set(found["clusters"].columns)
    assert {"A_seg", "IA"} < set(found["clusters-own-n"].columns)


def test_kinds_are_counted_for_each_model():
    rows = tables(Analysis.of(model("a", EVERYTHING, EVERYTHING) + model("b", CANNABIS)))["kinds"].rows
    assert rows == [{"Model": "a", "Clean": 2, "Diluted": 0}, {"Model": "b", "Clean": 0, "Diluted": 1}]


@pytest.mark.parametrize(("pool", "means"), [(False, [0.75, 0.25]), (True, [0.5])])
def test_ratings_are_kept_apart_by_condition_unless_pooled(pool, means):
    judgments = cluster(MACEDONIA, condition="FT", ratings={"naming": Rating.AGREE})
    judgments += cluster(MACEDONIA, condition="UF", ratings={"naming": Rating.DISAGREE})
    assert [row["Mean"] for row in tables(Analysis.of(judgments, pool=pool))["ratings"].rows] == means


def test_the_methods_paragraph_gives_the_studys_own_numbers():
    study = full_study("FT")
    text = methods(Analysis.of([replace(j, name=None) for j in study], version="2025"))
    assert "version 2025" in text
    assert "A_seg" not in text
    # A bare file tells neither the seed nor the rules behind its verdicts.
    assert "seed" not in text
    assert "excluded nothing" not in text

    text = methods(Analysis.of(study))
    for fact in (
        "6 of 7 clusters from 2 models",
        "1 sample of 10 documents, drawn at random with seed 7",
        "5 judgments under each instruction set",
        "10 scored participants were simulated",
        "Of 12 participants screened, 2 failed (1 replaced).",
        "70 judgments from 10 participants, 2 of them flagged",
        "sentence-t5-base (λ = 0.6)",
    ):
        assert fact in text


def test_the_methods_paragraph_claims_the_seed_only_for_samples_that_the_study_drew():
    study = full_study("FT")
    imported = cluster(*[MACEDONIA] * 3, label="imported", clustering="good", condition="FT", simulated=True)
    text = methods(Analysis.of(replace(study, judgments=[*study, *imported])))
    assert "behind 70 judgments were drawn at random with seed 7; the other 3 were of samples" in text
    assert text.count("at random") == 1

    text = methods(Analysis.of(replace(study, judgments=imported)))
    assert "We evaluated 1 cluster with" in text
    assert [claim for claim in ("at random", "seed", "FT") if claim in text] == []


def test_a_researchers_own_model_called_baseline_counts_like_any_other():
    analysis = Analysis.of(model("ours", EVERYTHING, EVERYTHING) + model("baseline", CANNABIS, CANNABIS))
    assert conclusions(analysis)[-1].headline == "2 of 4 clusters hold together"
    assert "4 clusters from 2 models" in methods(analysis)
    assert "We added" not in methods(analysis)
