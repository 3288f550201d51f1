"""Files of one study are scored together, and those of two are never merged."""

from dataclasses import replace
from pathlib import Path

import pytest

import ciphe
from ciphe.design import Corpus
from ciphe.errors import InputError
from ciphe.judgments import Judgment, Verdict
from ciphe.service.imports import importing
from ciphe.service.results import exports
from tests.service.builders import corpus, make_study, quotas
from tests.service.imports.builders import (
    answers_file,
    pages,
    precisions,
    scores,
    store,
    stored,
    unnamed,
    write,
)  # fmt: skip


def judged(who, cluster, documents, excluded=1, **values):
    return [Judgment(who, cluster, tuple(documents), tuple(documents[:excluded]), **values)]


def test_two_studies_that_share_a_label_and_an_id_are_kept_apart(run):
    write("owls/judgments.jsonl", judged("p1", "7", "abcd", 1, sample="1", verdict=Verdict.ACCEPTED))
    write("oil.jsonl", judged("p1", "7", "wxyz", 2, sample="1", verdict=Verdict.FLAGGED))
    found = scores(run, "owls/judgments.jsonl", "oil.jsonl")
    assert precisions(found) == {("owls", "7"): (1, 0.75), ("oil", "7"): (1, 0.5)}
    assert found["participants"]["scored"] == 2


def test_samples_that_are_numbered_in_turn_are_of_one_study(run):
    write("a.jsonl", judged("p1", "7", "abcd", sample="s1"))
    write("b.jsonl", judged("p2", "7", "wxyz", sample="s2"))
    assert list(precisions(scores(run, "a.jsonl", "b.jsonl")).values()) == [(2, 0.75)]


def test_two_clusterings_of_one_corpus_are_kept_apart_though_they_agree_on_a_cluster(run):
    write("a.jsonl", judged("ann", "0", "abcd"), judged("ann", "1", "efgh"), judged("ann", "2", "ijkl"))
    write("b.jsonl", judged("bo", "0", "abcd"), judged("bo", "1", "ijmn"), judged("bo", "2", "efop"))
    assert set(precisions(scores(run, "a.jsonl", "b.jsonl"))) == {(a, b) for a in "ab" for b in "012"}


def test_an_archive_beside_another_studys_file_lends_it_nothing(db, run):
    study = make_study(db)
    store(db, answers_file(unnamed(pages(study, "ann"))))
    Path("news.zip").write_bytes(exports.archive(stored(db, study)))
    shared_id = study.design.samples[1].documents[0]
    write("other.jsonl", judged("bo", "label-0", [shared_id, "x"], sample="1"))
    answers = ciphe.read("news.zip", "other.jsonl")
    assert {j.clustering for j in answers} == {"news", "other"}
    assert (answers.settings, answers.flow, shared_id in answers.titles) == (None, None, False)
    assert precisions(scores(run, "news.zip", "other.jsonl"))["news", "label-0"] == (1, 0.9)


def exported(db, name, documents):
    """Return a file of one person's judgments in a new study."""
    study = make_study(db, name=name, documents=documents)
    importing.import_files(db, name, [answers_file(unnamed(pages(study, "ann")))], actor="test")
    Path(f"{name}.csv").write_bytes(exports.judgments(stored(db, study), csv=True))
    return f"{name}.csv"


def test_exports_pool_if_their_studies_drew_the_same_documents_and_not_just_the_same_ids(db, run):
    others = {key: [d._replace(title=d.title[::-1]) for d in its] for key, its in corpus().clusters.items()}
    first, repeated, twin = (
        exported(db, name, documents)
        for name, documents in {"news": corpus(), "again": corpus(), "twin": Corpus(others)}.items()
    )
    assert list(precisions(scores(run, first, repeated)).values()) == [(2, 0.9)] * 3
    assert list(precisions(scores(run, first, twin)).values()) == [(1, 0.9)] * 6
    Path("both.csv").write_text(Path(first).read_text() + Path(twin).read_text().partition("\n")[2])
    assert list(precisions(scores(run, "both.csv")).values()) == [(1, 0.9)] * 6
    assert "another study" in run("import", "news", twin).stderr
    assert "New: 3 judgments" in run("import", "news", repeated).stdout


def test_an_import_says_when_it_takes_an_id_for_one_person(db, run):
    first, second, third = ([page] for page in pages(make_study(db), "p1"))
    for files in ([write("a.jsonl", first), write("b.jsonl", second)], [write("c.jsonl", third)]):
        assert "counts as one person: 1 id" in run("import", "news", *files).stdout


def test_files_that_could_be_one_study_or_two_are_refused_until_told(run):
    files = write("a.jsonl", judged("p1", "7", "abcd")), write("b.jsonl", judged("p1", "7", "wxyz", 2))
    with pytest.raises(InputError, match=r"b.jsonl: .*a.jsonl.*“7”.*same_study=True or False"):
        ciphe.read(*files)
    together, apart = (ciphe.score(ciphe.read(*files, same_study=same)).to_dict() for same in (True, False))
    assert (precisions(together), together["participants"]["scored"]) == ({(None, "7"): (2, 0.625)}, 1)
    assert (len(apart["clusters"]), apart["participants"]["scored"]) == (2, 2)
    assert scores(run, *files, "--same-study") == together


@pytest.mark.parametrize(
    "files",
    [
        [judged("ann", "7", "abcd", condition="FT"), judged("bo", "7", "abcd", condition="UF")],
        [judged("ann", "7", "abcd", sample="1"), judged("bo", "7", "abc", sample="1")],
        [judged("ann", "7", "abcd", sample="1"), judged("bo", "7", "efgh", sample="2")],
        [judged("ann", "7", "abcdef"), judged("bo", "7", "bcdefg")],
        [judged("p-0123456789", "7", "abcd"), judged("p-0123456789", "7", "efgh")],
        [judged("ann", "7", "abcd"), judged("ann", "8", "efgh")],
        [
            judged("ann", "7", "abcd"),
            judged("bo", "7", "efgh") + judged("bo", "8", "ijkl"),
            judged("cy", "7", "abcd") + judged("cy", "8", "ijkl"),
        ],
    ],
    ids=["conditions", "part of a page", "samples", "documents", "pseudonym", "clusters", "through a third"],
)
def test_files_of_one_study_score_as_one_file(run, files):
    names = [write(f"{number}.jsonl", theirs) for number, theirs in enumerate(files)]
    assert scores(run, *names) == scores(run, write("all.jsonl", *files))


def test_an_id_in_two_files_is_said_to_be_one_person_unless_the_files_overlap():
    first, second = judged("p1", "7", "abcd"), judged("p1", "8", "efgh")
    [note] = ciphe.read(write("a.jsonl", first), write("b.jsonl", second)).notes
    assert "“p1”" in note
    assert "“p1”" not in str(ciphe.read("a.jsonl", write("c.jsonl", first, second)).notes)


@pytest.mark.parametrize("other", [("8", "efgh", "FT"), ("7", "abcd", "UF")])
def test_a_namesake_never_lets_someone_through_screening(other):
    cluster, documents, condition = other
    control = judged("p1", "control", "wxyz", 0, control=True, intruders=("y", "z"), condition=condition)
    write("a.jsonl", judged("p1", "7", "abcd", condition="FT"))
    write("b.jsonl", judged("p1", cluster, documents, 0, condition=condition), control)
    with pytest.raises(InputError, match=r"“p1”.*one person or two"):
        ciphe.read("a.jsonl", "b.jsonl")
    assert ciphe.score(ciphe.read("a.jsonl", "b.jsonl", same_study=False)).participants.failed == 1


def test_another_studys_judgments_are_not_imported_under_this_ones_labels(db):
    study = make_study(db)
    theirs = judged("bo", "label-0", "wxyz", sample="1")
    with pytest.raises(InputError, match=r"another study.*“label-0”.*clustering"):
        store(db, answers_file(theirs))
    for who in ("bo", "cy"):
        store(db, answers_file([replace(theirs[0], participant=who, clustering="theirs", fingerprint="s1")]))
    assert [j.clustering for j in stored(db, study)] == ["theirs"] * 2


@pytest.mark.parametrize("spelling", [{}, {"kmeans": "K-Means", "lda": "topics"}])
def test_pages_get_the_model_that_drew_their_documents(db, two_models, spelling):
    models = [two_models.design.samples[i].clustering for i in two_models.design.seats[0].samples]
    named = [
        replace(judgment, clustering=spelling.get(model))
        for judgment, model in zip(pages(two_models, "ann"), models, strict=True)
    ]
    store(db, answers_file(named))
    assert ([j.clustering for j in stored(db, two_models)], quotas(db, two_models)[0].filled) == (models, 1)


def test_a_page_that_the_study_did_not_draw_needs_a_label_that_one_model_has(db, two_models):
    with pytest.raises(InputError, match=r"row 1: .*“0”.*“kmeans” and “lda”.*clustering"):
        store(db, answers_file(judged("ann", "0", "wxyz")))
    part = two_models.design.samples[0].documents[:5]
    store(db, answers_file(judged("ann", "lda", "wxyz"), judged("ann", "0", part)))
    assert [j.clustering for j in stored(db, two_models)] == ["lda", "kmeans"]


def test_a_file_beside_an_archive_of_two_models_adds_no_third(db, run, two_models):
    store(db, answers_file(unnamed(pages(two_models, "ann"))))
    Path("news.zip").write_bytes(exports.archive(stored(db, two_models)))
    found = scores(run, "news.zip", write("more.jsonl", unnamed(pages(two_models, "bo", condition="FT"))))
    assert {(model, n) for (model, _), (n, _) in precisions(found).items()} == {("kmeans", 2), ("lda", 2)}


def test_a_small_file_of_too_many_judgments_is_refused(monkeypatch):
    monkeypatch.setattr("ciphe.adapters.judgment_files.judgments_format.MAX_JUDGMENTS", 2)
    monkeypatch.setattr("ciphe.adapters.tables.limits.ROWS", 6)
    write("a.jsonl", *(judged(who, "7", "ab") for who in "xyz"))
    with pytest.raises(InputError, match="3 judgments; the limit for its size is 2"):
        ciphe.read("a.jsonl")
