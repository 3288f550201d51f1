"""`ciphe.create`: what is in memory gives the study that its files would."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import ciphe
from ciphe.service.study import studies
from tests.service.builders import finish

pytestmark = pytest.mark.usefixtures("embeddings_kept")

DESIGN = {"documents_per_sample": 3, "samples_per_cluster": 2, "controls": 0, "clusters": 2}
LABELS = [n % 3 for n in range(36)]
TEXTS = [f"Report {n} on subject {label}" for n, label in enumerate(LABELS)]
WEIGHTS = np.eye(3)[LABELS] * 0.8


def create(documents=TEXTS, clusterings=LABELS, name="news", **options):
    return ciphe.create(name, documents, clusterings, **{"design": DESIGN} | options)


def drawn(study):
    return study.samples()[["cluster", "sample", "shown", "titles"]].to_dict("records")


@pytest.fixture
def from_file(run, tmp_path):
    def from_file(frame, keys="", **saving):
        frame.to_csv(tmp_path / "documents.csv", **saving)
        design = "\n".join(f"{key} = {value}" for key, value in DESIGN.items())
        (tmp_path / "study.toml").write_text(
            f'name = "file"\ndocuments = "documents.csv"\n{keys}\n[design]\n{design}'
        )
        assert run("create", tmp_path / "study.toml").exit_code == 0
        return ciphe.load("file")

    return from_file


def test_every_form_of_the_same_data_gives_the_files_samples(from_file, tmp_path):
    frame = pd.DataFrame({"text": TEXTS, "label": LABELS})
    expected = drawn(from_file(frame, index=False))
    forms = [
        *(LABELS, tuple(LABELS), np.array(LABELS), np.array(LABELS, float), list(map(str, LABELS))),
        *(pd.Series(LABELS), pd.Series(LABELS, dtype="category"), pd.Categorical(LABELS), frame[["label"]]),
        *(
            WEIGHTS,
            WEIGHTS.tolist(),
            pd.DataFrame(WEIGHTS),
            sparse.coo_matrix(WEIGHTS),
            sparse.csc_array(WEIGHTS),
        ),
    ]
    for form in forms:
        assert drawn(create(TEXTS, {"model": form})) == expected
    for documents in (frame, tmp_path / "documents.csv"):
        assert drawn(create(documents, "label")) == drawn(create(documents, WEIGHTS)) == expected
    for documents in (np.array(TEXTS), frame["text"], frame["text"].values, pd.DataFrame({"words": TEXTS})):
        assert drawn(create(documents)) == expected


def test_labels_beside_weights_and_a_frames_index_are_read_as_in_files(from_file, tmp_path):
    frame = pd.DataFrame({"text": TEXTS, "mine": LABELS}, index=range(100, 136))
    np.save(tmp_path / "nmf.npy", WEIGHTS[::-1])
    expected = from_file(frame, '[columns]\nlabel = "mine"\n[corpus]\nmatrix = "nmf.npy"').samples()
    with_vectors = frame.assign(vector=list(WEIGHTS))
    pd.testing.assert_frame_equal(
        create(with_vectors, {"nmf": WEIGHTS[::-1], "mine": "mine"}).samples(), expected
    )


@pytest.mark.parametrize("kind", [list, pd.Series, pd.Categorical, lambda labels: pd.array(labels, "Int64")])
def test_outliers_and_missing_labels_are_set_aside(kind):
    study = create(TEXTS, kind([-1, None, np.nan, *LABELS[3:]]))
    assert "Documents set aside: 1 outlier, 2 no label." in study.notes
    assert set(study.samples()["cluster"]) <= {"0", "1", "2"}


def test_text_that_no_store_can_hold_is_mended():
    titles = create([f"{text}\0\ud83d" for text in TEXTS]).samples()["titles"].explode()
    assert set(titles) <= {f"{text}?" for text in TEXTS}


def test_a_folder_of_texts_is_matched_only_by_id(tmp_path):
    (folder := tmp_path / "texts").mkdir()
    ids = [f"{n}.txt" for n in range(36)]
    for id, text in zip(ids, TEXTS, strict=True):
        (folder / id).write_text(text)
    for row in create(folder, pd.DataFrame(WEIGHTS, ids)[::-1]).samples().itertuples():
        assert {title[-1] for title in row.titles} == {row.cluster}
    with pytest.raises(ciphe.InputError, match="no order"):
        create(folder, LABELS)


def test_a_frame_of_weights_names_the_topics_and_is_left_unchanged():
    weights = pd.DataFrame(WEIGHTS, columns=["oil", "gas", "-1"]).replace(0, np.nan)
    before = weights.copy()
    assert set(create(TEXTS, weights).samples()["cluster"]) == {"oil", "gas"}
    pd.testing.assert_frame_equal(weights, before)


def test_an_index_of_text_is_followed_and_one_of_numbers_must_agree():
    frame = pd.DataFrame({"id": [f"d{n}" for n in range(36)], "text": TEXTS, "label": LABELS})
    expected, shuffled = drawn(create(frame, "label")), frame.sample(frac=1, random_state=0)
    by_id = shuffled.set_index("id")["label"]
    for documents in (frame, frame.set_index("id")):
        assert drawn(create(documents, by_id)) == drawn(create(documents, pd.get_dummies(by_id))) == expected
    for documents, given in [
        (frame, shuffled["label"]),
        (shuffled, pd.Series(LABELS)),
        (shuffled, pd.DataFrame(WEIGHTS)),
        (TEXTS, shuffled["label"]),
        (TEXTS, by_id),
    ]:
        with pytest.raises(ciphe.InputError, match=r"index of clusterings\['a'\] differs"):
            create(documents, {"a": given})


def test_a_lone_clustering_keeps_its_name_in_the_results(db):
    study = create(clusterings={"text": LABELS})
    with db.read() as session:
        stored = studies.get(session, "news")
    finish(db, stored)
    assert list(study.scores(load_model=False).to_frame("clusterings")["name"]) == ["text"]


def test_running_the_cell_again_keeps_the_links_and_never_changes_what_people_have_seen(db):
    first = create()
    links, samples = first.links(), drawn(first)
    assert drawn(create(design=DESIGN | {"seed": np.int64(2)})) != samples
    assert create().notes[0].startswith("Changed design.seed")
    with db.read() as session:
        stored = studies.get(session, "news")
    finish(db, stored)
    again = create()
    assert (again.links(), drawn(again), len(again.participants())) == (links, samples, 1)
    assert not again.notes[0].startswith("Changed")
    with pytest.raises(ciphe.CipheError, match="frozen"):
        create(clusterings=sorted(LABELS))


def test_an_update_warns_of_a_survey_that_was_downloaded(tmp_path):
    create().export(tmp_path / "tasks.zip", to="label-studio")
    with pytest.warns(UserWarning, match="draws the samples anew"):
        create(clusterings=sorted(LABELS))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "my study!"}, "name must be up to 60"),
        ({"name": 3}, "name must be text"),
        ({"documents": 3}, "documents must be a pandas DataFrame"),
        ({"documents": []}, "documents is empty"),
        ({"documents": [text.split() for text in TEXTS]}, "Each of documents must be text"),
        ({"documents": "nowhere.csv"}, "nowhere.csv: no such file"),
        ({"documents": pd.DataFrame({"a": TEXTS, "b": TEXTS})}, "Name one with columns={"),
        ({"clusterings": {}}, "clusterings must name"),
        ({"clusterings": None}, "clusterings must be a label for each document"),
        ({"clusterings": {"a": object()}}, r"clusterings\['a'\] must be a label"),
        ({"clusterings": {3: LABELS}}, "Each name in clusterings"),
        ({"clusterings": {"baseline": LABELS}}, "is taken"),
        ({"clusterings": "topic"}, "no column “topic”"),
        ({"clusterings": LABELS[1:]}, "35 rows, and documents has 36"),
        ({"clusterings": WEIGHTS.T}, "3 rows, and documents has 36"),
        ({"clusterings": WEIGHTS[:, 0]}, "Each label in clusterings must be a whole number or text"),
        ({"clusterings": WEIGHTS[:, :1]}, "at least two topics"),
        ({"clusterings": WEIGHTS + np.inf}, "infinite"),
        ({"clusterings": [["a", "b"]] * 36}, "matrix of numbers"),
        ({"clusterings": pd.DataFrame(WEIGHTS).assign(year=2020)}, "“year” of clusterings is not a topic"),
        ({"clusterings": pd.DataFrame({"lda": LABELS, "nmf": LABELS[::-1]})}, "columns of labels as"),
        ({"clusterings": [-1] * 36}, "every document was set aside"),
        ({"design": 3}, "design must be a dict"),
        ({"design": {"sede": 2}}, "design.sede .* did you mean seed"),
        ({"design": {3: 2}}, "Each key"),
        ({"design": {"controls": "1"}}, "design.controls must be a whole number"),
        ({"desing": {}}, "did you mean design"),
        ({"conditions": ["ft"]}, "write it as FT"),
        ({"columns": {"label": "text"}}, "in clusterings"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_stored(arguments, message, run):
    with pytest.raises(ciphe.InputError, match=message):
        create(**arguments)
    assert run("studies", "--format", "json").stdout.strip() == "[]"
