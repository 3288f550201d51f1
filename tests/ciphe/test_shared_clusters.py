import random
from dataclasses import replace

import pytest

from ciphe import shared_clusters
from ciphe.answers import Answers
from ciphe.design import ClusterKey, Corpus, Document
from ciphe.goals.rehearsal import rehearse
from ciphe.judgments import Judgment, Verdict
from ciphe.planning import plan_study
from ciphe.sampling import compile_design
from ciphe.scoring import score
from ciphe.settings import DesignSettings, GoalSettings, Settings

DOCUMENTS = [Document(str(n), f"Title {n}", "A text") for n in range(240)]
BLOCKS = [DOCUMENTS[start : start + 30] for start in range(0, 240, 30)]
REGROUPED = [*BLOCKS[:6], DOCUMENTS[180::2], DOCUMENTS[181::2]]
"""Six of its eight clusters are among the `BLOCKS`."""


def corpus_of(**clusterings):
    return Corpus(
        {
            ClusterKey(name, f"{name}{label}"): its
            for name, clusters in clusterings.items()
            for label, its in enumerate(clusters)
        }
    )


def settings_of(goal=None, **design):
    design = {"samples_per_cluster": 2, "judgments_per_sample": 3, "controls": 0} | design
    return Settings("sweep", design=DesignSettings(**design), goal=goal)


def people(seed=1):
    rng = random.Random(seed)

    def person():
        strict = rng.uniform(0, 0.1)
        return lambda shown: [id for id in shown if rng.random() < strict + (0.6 if int(id) < 60 else 0.1)]

    return person


def answered(corpus, settings):
    design, someone, given = compile_design(corpus, settings).design, people(), []
    for number, seat in design.seats.items():
        person = someone()
        given += [
            Judgment(
                str(number), page.cluster, page.documents, tuple(person(page.documents)),
                clustering=page.clustering, verdict=Verdict.ACCEPTED,
            )
            for page in map(design.samples.get, seat.samples)
        ]  # fmt: skip
    sizes, same_as = design.cluster_sizes, design.same_as
    return Answers(given, cluster_sizes=sizes, settings=settings, corpus_size=240, same_as=same_as)


def test_only_the_same_documents_make_a_copy_whatever_their_order():
    corpus = corpus_of(a=BLOCKS[:2], b=[BLOCKS[1][::-1], DOCUMENTS[:29]], c=[BLOCKS[1]])
    assert shared_clusters.identical(corpus) == {("b", "b0"): ("a", "a1"), ("c", "c0"): ("a", "a1")}


def test_copies_get_no_samples_and_the_others_keep_theirs():
    corpus, settings = corpus_of(a=BLOCKS, b=REGROUPED), settings_of()
    shared, apart = (compile_design(corpus, settings, share=share).design for share in (True, False))
    assert list(shared.samples.values()) == [
        s for s in apart.samples.values() if s.key[:2] not in shared.same_as
    ]
    assert (len(shared.samples), len(apart.samples)) == (20, 32)
    assert plan_study(corpus, settings).own.judgments == 60


@pytest.mark.parametrize("seed", range(5))
def test_a_draw_of_clusters_stays_each_clusterings_own_unless_it_repeats_another(seed):
    corpus, settings = corpus_of(a=BLOCKS, b=REGROUPED, c=REGROUPED[::-1]), settings_of(clusters=4, seed=seed)
    scores = score(answered(corpus, settings), load_model=False)
    apart = compile_design(corpus, settings, share=False).design.samples.values()
    drawn = {sample.cluster for sample in apart if sample.clustering != "c"}
    assert {row.cluster for row in scores.clusters if row.clustering != "c"} == drawn
    assert [bool(row.same_as) for row in scores.clusters if row.clustering == "c"] == [True] * 4
    twins = scores.differences[-1]
    assert twins.mean["cp"][:3] == twins.weighted["cp"][:3] == twins.estimate[:3] == (0, 0, 0)


def test_one_set_of_answers_counts_for_each_cluster_and_once_in_all():
    answers = answered(corpus_of(a=BLOCKS, b=REGROUPED), settings_of())
    scores = score(answers, load_model=False)
    rows = {row.cluster: row for row in scores.clusters}
    assert rows["b2"] == replace(rows["a2"], clustering="b", cluster="b2", same_as=("a", "a2"))
    assert [(row.judged, row.coverage) for row in scores.clusterings] == [(8, 1), (8, 1)]
    assert sum(scores.judgments_per_sample) == len(scores.to_frame("judgments")) == len(answers) == 60
    first, second = scores.clusterings
    assert scores.differences[0].estimate.value == pytest.approx(first.estimate.value - second.estimate.value)


def test_shared_clusters_add_nothing_to_a_difference_or_its_interval():
    answers = answered(corpus_of(a=BLOCKS, b=REGROUPED), settings_of())
    own = [j for j in answers if j.cluster[1] in "67"]
    sizes = {key: size for key, size in answers.cluster_sizes.items() if key.cluster[1] in "67"}
    (whole,) = score(answers, load_model=False).differences
    (part,) = score(Answers(own, cluster_sizes=sizes), load_model=False).differences
    assert whole.mean["cp"][:3] == pytest.approx([value / 4 for value in part.mean["cp"][:3]])
    margin = whole.estimate.high - whole.estimate.value
    assert margin < (part.estimate.high - part.estimate.value) / 3


def test_judgments_that_were_imported_under_a_copy_join_the_originals():
    answers = answered(corpus_of(a=BLOCKS, b=REGROUPED), settings_of())
    moved = [
        replace(j, clustering="b", cluster="b0") if j.cluster == "a0" and int(j.participant) % 2 else j
        for j in answers
    ]
    assert score(replace(answers, judgments=moved), load_model=False) == score(answers, load_model=False)


@pytest.mark.parametrize("question", ["weak", "scores"])
def test_a_clustering_that_repeats_another_adds_nothing_to_a_goals_cost(question):
    settings = settings_of(GoalSettings(question, 0.15, 400))
    alone = rehearse(corpus_of(a=BLOCKS), settings, None, people())
    both = rehearse(corpus_of(a=BLOCKS, b=BLOCKS), settings, None, people())
    assert both.settled and (both.cost, both.paper_cost) == (alone.cost, alone.paper_cost)
    assert {j.clustering for j in both.answers} == {"a"}
    table = both.clusters.drop(columns=["clustering", "cluster"]).to_numpy().tolist()
    assert len(table) == 16 and table[:8] == table[8:]


def test_the_best_is_sought_where_the_clusterings_differ():
    corpus = corpus_of(a=BLOCKS, b=REGROUPED, c=BLOCKS)
    outcome = rehearse(
        corpus, settings_of(GoalSettings("best", 0.01, 400), pages_per_participant=5), None, people()
    )
    assert outcome.settled and "“c” has the same clusters as “a”" in outcome.sentence
    assert outcome.finding.estimates.difference("a", "c") == (0, 0, 0)
    shared = sum(j.cluster[1] in "012345" for j in outcome.answers)
    assert 0 < shared < outcome.judgments / 2
    assert not any((j.clustering, j.cluster) in outcome.answers.same_as for j in outcome.answers)
