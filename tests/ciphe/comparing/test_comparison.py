from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure

from ciphe import embeddings
from ciphe.answers import Answers
from ciphe.comparing.changes import Change, clear
from ciphe.comparing.sides import Source
from ciphe.errors import InputError
from ciphe.service.results.compared_studies import compare
from tests.ciphe.comparing.studies import SUBJECTS, bare, clean, on, results, study

UNCLEAR = "no clear change"


@pytest.fixture(autouse=True)
def one_direction_a_subject(monkeypatch):
    def encode(texts, model):
        return [np.array([subject in text for subject in SUBJECTS], "<f4").tobytes() for text in texts]

    monkeypatch.setattr(embeddings, "_encode", encode)


def spoilt():
    return clean() | {
        "birds": on("birds", 0, 22) + on("trains", 22),
        "trains": on("trains", 0, 22) + on("birds", 22),
    }


def relabelled(clusters):
    return dict(zip([*clusters][1:] + [*clusters][:1], clusters.values(), strict=True))


def test_clusters_match_by_their_texts_whatever_their_labels_and_ids():
    found = compare(study(clean()), study(relabelled(clean(stop=80)), 1))
    assert results(found) == dict.fromkeys(zip(SUBJECTS, SUBJECTS[1:] + SUBJECTS[:1], strict=True), UNCLEAR)
    assert {(row.match.by, row.match.similarity) for row in found.rows} == {("documents", 1)}


@pytest.mark.parametrize("known", [lambda its: its, lambda its: its._replace(corpus=None), bare])
def test_clusters_of_other_documents_match_by_content(known):
    before, after = study(clean(SUBJECTS[:5])), study(relabelled(clean(SUBJECTS[1:6], 40, 80)), 1)
    found = compare(known(before), known(after))
    assert results(found) == {
        ("birds", None): "vanished",
        (None, "trains"): "appeared",
        **dict.fromkeys(pairwise(SUBJECTS[1:6]), UNCLEAR),
    }
    assert {row.match.by for row in found.rows if row.match} == {"content"}


def test_splits_and_merges_are_shown_as_such():
    after = {"a": on("birds", 0, 25), "b": on("birds", 25), "c": on("trains") + on("storms")}
    found = compare(study(clean(SUBJECTS[:3])), study(after, 1))
    rows = {(row["before"], row["after"]): (row["relation"], row["result"]) for row in found.to_rows()}
    assert rows == {("birds", "a + b"): ("split", UNCLEAR), ("storms + trains", "c"): ("merged", "worsened")}


def test_a_subject_that_is_cut_in_two_is_a_split_by_content():
    after = clean(SUBJECTS[1:4], 40, 80) | {"a": on("birds", 40, 60), "b": on("birds", 60, 80)}
    assert ("birds", "a + b") in results(compare(study(clean(SUBJECTS[:4])), study(after, 1)))


def test_a_cluster_that_was_not_judged_has_not_vanished():
    before, after = study(clean()), study(clean(SUBJECTS[1:]), 1, unjudged=["opera"])
    found = results(compare(before, after))
    assert (found["birds", None], found["opera", "opera"]) == ("vanished", "not judged")
    found = results(compare(before, after._replace(corpus=None)))
    assert (found["opera", None], found[None, "opera"]) == ("unmatched", "not judged")


@pytest.mark.parametrize("keep", [0.9, 0.7])
def test_only_the_spoilt_clusters_worsen_even_if_the_later_people_are_stricter(keep):
    found = compare(study(clean()), study(spoilt(), 1, keep=keep))
    assert {pair[0] for pair, result in results(found).items() if result != UNCLEAR} == {"birds", "trains"}
    assert (found.counts["worsened"], found.result) == (2, "worsened")
    assert found.panels.shift == pytest.approx(keep - 0.9, abs=0.05)
    assert compare(study(spoilt(), 1, keep=keep), study(clean())).counts["improved"] == 2


@pytest.mark.parametrize(("start", "basis"), [(0, "shared documents"), (40, "all clusters")])
def test_stricter_people_worsen_no_cluster_where_none_is_unchanged(start, basis):
    found = compare(study(clean()), study(clean(start=start, stop=80), 1, keep=0.65))
    assert (found.counts, found.panels.basis) == ({UNCLEAR: 8}, basis)
    assert all(row.change.low < -0.25 and row.change.high > 0 for row in found.rows)


def test_a_model_that_covers_clearly_less_is_never_the_better():
    diluted = {s: on(s, 0, 25) + on("noise" + s[::-1], 25) for s in SUBJECTS}
    trimmed = study(clean(stop=25), 1, outliers=120)
    assert compare(study(diluted), trimmed).result == compare(trimmed, study(diluted)).result == "trade-off"
    assert "100% of its corpus before, and 62% after" in compare(study(diluted), trimmed).sentence
    assert compare(study(diluted), study(clean(), 1)).result == "improved"


def test_a_study_is_the_same_as_itself():
    found = compare(study(spoilt()), study(spoilt()))
    assert (found.result, found.counts, found.change.estimate) == (UNCLEAR, {UNCLEAR: 8}, 0)
    assert {row.change.estimate for row in found.rows} == {0}
    assert "the same answers" in found.warnings[0]


def test_a_lone_small_p_value_is_not_enough_among_many():
    assert clear({0: Change(None, 0.01)}) == {0}
    assert clear({n: Change(None, 0.5 if n else 0.01) for n in range(10)}) == set()
    assert clear({n: Change(None, 0.5 if n > 2 else 0.01) for n in range(10)}) == {0, 1, 2}


def test_other_instructions_other_page_sizes_and_simulated_answers_are_warned_of():
    found = compare(study(clean(), condition="FT"), study(clean(), 1, condition="UF", page=8, simulated=True))
    for words in ("later study's answers are simulated", "(FT, then UF)", "(10 documents, then 8)"):
        assert words in " ".join(found.warnings)
    assert "Simulated" in found.plot(Figure().add_subplot()).get_xlabel()
    assert "simulated" in repr(found)


def test_one_of_several_clusterings_must_be_chosen():
    first, second = (study(its, clustering=name).answers for name, its in (("a", clean()), ("b", spoilt())))
    sizes = {**first.cluster_sizes, **second.cluster_sizes}
    both = study(clean())._replace(
        answers=replace(first, judgments=[*first, *second], cluster_sizes=sizes), corpus=None
    )
    with pytest.raises(InputError, match=r"“a” and “b”\. Choose one with after_clustering="):
        compare(both, both, before_clustering="a")
    with pytest.raises(InputError, match="no answers for the condition “UF”"):
        compare(both, both, clustering="a", condition="UF")
    found = compare(both, both, clustering="a", after_clustering="b")
    assert (found.result, found.change) == ("worsened", found.after.estimates.difference("b", "a"))


def test_labels_stay_text_in_the_page_and_the_card():
    found = compare(study(clean()), study({"<b>x": on("birds")}, 1))
    for html in (found.to_html(), found._repr_html_()):
        assert "&lt;b&gt;x" in html
        assert "<b>x" not in html


def test_an_unchanged_cluster_that_people_turn_against_does_not_pass_for_strictness():
    after = study(clean(), 1)
    judgments = [replace(j, excluded=j.shown[:7]) if j.cluster == "opera" else j for j in after.answers]
    found = compare(study(clean()), after._replace(answers=replace(after.answers, judgments=judgments)))
    assert found.counts == {"worsened": 1, UNCLEAR: 7}
    assert found.panels.shift == pytest.approx(0, abs=0.04)


def test_a_cluster_that_was_judged_under_another_clustering_is_compared():
    first = study(clean(), clustering="a")
    same_as = {key._replace(clustering="b"): key for key in first.answers.cluster_sizes}
    sizes = dict.fromkeys([*same_as, *same_as.values()], 40)
    both = first._replace(answers=replace(first.answers, cluster_sizes=sizes, same_as=same_as), corpus=None)
    for after in (study(spoilt(), 1), bare(study(spoilt(), 1))):
        assert compare(both, after, before_clustering="b").counts == {"worsened": 2, UNCLEAR: 6}
    within = compare(both, both, before_clustering="a", after_clustering="b")
    assert {(row["change"], row["low"], row["high"]) for row in within.to_rows()} == {(0, 0, 0)}


def test_clusters_with_nothing_to_go_by_are_unmatched():
    before, after = (
        [
            replace(j, name=None, shown=tuple(mark + id for id in j.shown), excluded=())
            for j in study(clean(SUBJECTS[:2])).answers
        ]
        for mark in "ab"
    )
    found = compare(Source("a", Answers(before)), Source("b", Answers(after)))
    assert found.counts == {"unmatched": 4}
    assert "Unmatched: 4" in found.to_html()
