import json
from dataclasses import replace

import pytest

from ciphe import Answers, InputError, Rating, Verdict, score
from ciphe.answers import Flow
from ciphe.design import ClusterKey
from ciphe.embeddings import missing
from ciphe.scoring import notes
from ciphe.settings import ScreeningSettings, Settings
from tests.ciphe.scoring.builders import judgment, only_cluster, sample

RATED = {"inclusion": Rating.AGREE, "naming": Rating.AGREE}


def test_controls_and_failed_participants_are_left_out_and_flagged_ones_count():
    judgments = [
        judgment("good", "a"),
        judgment("good", "wx", shown="wxyz", control=True),
        judgment("flagged", "abc", verdict=Verdict.FLAGGED),
        judgment("failed", verdict=Verdict.FAILED),
    ]
    scores = score(judgments)
    assert [(cluster.n, cluster["cp"]) for cluster in scores.clusters] == [(2, 0.5)]
    assert vars(scores.participants) == {"scored": 2, "flagged": 1, "failed": 1, "unscreened": 0}
    assert only_cluster(judgments, verdicts=[Verdict.ACCEPTED])["cp"] == 0.75
    assert only_cluster(judgments, verdicts=list(Verdict)).n == 3


def test_participants_without_a_verdict_are_screened_by_the_studys_rules():
    judgments = sample("a", "", verdict=None)
    strict = Settings("news", screening=ScreeningSettings(no_exclusions="fail"))
    assert only_cluster(judgments).n == 2
    assert only_cluster(Answers(judgments, settings=strict)).n == 1


def test_conditions_are_apart_unless_pooled():
    judgments = [judgment(1, "a", condition="FT"), judgment(2, "abc", condition="UF")]
    assert [(c.condition, c["cp"]) for c in score(judgments).clusters] == [("FT", 0.75), ("UF", 0.25)]
    pooled = only_cluster(judgments, pool=True)
    assert (pooled.condition, pooled["cp"], pooled["a_inc"]) == (None, 0.5, 0.5)


def test_two_models_clusters_of_one_label_stay_apart_with_their_sizes():
    judgments = [judgment(1, "a", clustering="lda"), judgment(1, "ab", clustering="bert")]
    scores = score(Answers(judgments, cluster_sizes={ClusterKey("lda", "1"): 70}))
    assert [(c.clustering, c["cp"], c.size) for c in scores.clusters] == [
        ("bert", 0.5, None),
        ("lda", 0.75, 70),
    ]


def test_a_sample_is_its_set_of_documents_whatever_it_is_called():
    judgments = [
        judgment(1, shown="ab", sample="1"),
        judgment(2, shown="ba", sample="2"),
        judgment(3, sample="1"),
    ]
    assert only_cluster(judgments).judgments_per_sample == [2, 1]


def test_labels_sort_by_their_numbers_and_stay_text():
    judgments = [judgment(1, cluster=label) for label in ("topic 10", "7", "Topic 2", "07")]
    assert [cluster.cluster for cluster in score(judgments).clusters] == ["7", "07", "Topic 2", "topic 10"]


def test_a_copy_of_a_judgment_counts_once_and_is_reported():
    scores = score([*sample("a", "b"), judgment(0, "a", shown="dcba")])
    assert (scores.clusters[0].n, scores.repeats) == (2, 1)


@pytest.mark.parametrize("change", [{"excluded": ("b",)}, {"name": "Oil"}, {"ratings": RATED}])
def test_two_answers_by_one_participant_to_one_sample_are_refused_with_both_rows(change):
    first = judgment("p1", "a", file="one.jsonl", row=3)
    with pytest.raises(
        InputError, match=r"two.jsonl, row 8: participant “p1” gave another answer.*one.jsonl, row 3"
    ):
        score([first, replace(first, file="two.jsonl", row=8, **change)])


def test_one_participant_under_two_conditions_is_scored_apart_and_never_pooled():
    judgments = [judgment("p1", "a", condition="FT"), judgment("p1", "a", condition="UF")]
    assert [cluster.n for cluster in score(judgments).clusters] == [1, 1]
    with pytest.raises(InputError, match="cannot be pooled"):
        score(judgments, pool=True)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [(judgment(1, "z"), "excluded z, which was not shown"), (judgment(1, shown=""), "no documents")],
)
def test_an_impossible_judgment_is_refused(bad, cause):
    with pytest.raises(InputError, match=cause):
        score([bad])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"version": "2023"}, "no version '2023'"),
        ({"model": "other"}, "needs its own lambda"),
        ({"lambda_": 1}, "below 1"),
        ({"lambda_": float("nan")}, "below 1"),
        ({"version": "2025", "lambda_": 0.5}, "takes no lambda"),
        ({"common_n": 1}, "at least 2"),
    ],
)
def test_unusable_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        score(sample("a", "b"), **options)


def test_a_lone_judgment_has_no_agreement_and_says_why():
    row = only_cluster([judgment(1, "a", name="Oil", ratings=RATED)]).to_dict()
    assert (row["cp"], row["l_inc"], row["a_inc"], row["a_name"], row["ia"]) == (0.75, 0.75, None, None, None)
    assert row["reasons"]["a_inc"] == "no sample has two judgments"
    assert row["reasons"]["ia"] == "it lacks A_inc, A_seg, A_name"
    assert missing(["Oil"]) == ["Oil"]


def test_without_the_model_a_name_waits_until_the_names_are_embedded():
    judgments = sample("a", "b", name="Oil", ratings=RATED)
    waiting = only_cluster(judgments, load_model=False)
    assert (waiting["ia"], waiting.estimates["a_name"].reason) == (None, "the names are not embedded yet")
    assert (
        only_cluster(judgments)["ia"] == only_cluster(judgments, load_model=False)["ia"] == pytest.approx(0.6)
    )


@pytest.mark.parametrize(("sizes", "common_n"), [((20, 8), 5), ((20, 3), 3), ((20, 1), 5), ((1, 1), None)])
def test_common_n_is_five_unless_a_cluster_has_fewer(sizes, common_n):
    judgments = [judgment(who, cluster=str(label)) for label, n in enumerate(sizes) for who in range(n)]
    assert score(judgments).common_n == common_n


def test_simulated_judgments_mark_every_output():
    scores = score([judgment(2, simulated=True)])
    assert scores.to_dict()["simulated"] is scores.to_rows()[0]["simulated"] is True
    assert not score([judgment(1)]).simulated


def test_no_judgments_give_no_clusters():
    assert json.loads(json.dumps(score([]).to_dict()))["clusters"] == []


def test_the_frame_has_text_labels_numeric_scores_and_the_version():
    frame = score(sample("a", "b", cluster="007"), version="2025").to_frame()
    assert frame.loc[0, ["cluster", "cp", "version"]].tolist() == ["007", 0.75, "2025"]
    assert frame["ia"].dtype == float
    assert frame["ia"].isna().all()


def test_those_who_wait_for_a_verdict_are_mentioned():
    scores = score(Answers([judgment(1)], flow=Flow(accepted=1, unscreened=2)))
    assert "Finished and waiting for a verdict, so not scored yet: 2." in notes.cautions(scores)
