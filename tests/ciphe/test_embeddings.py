import subprocess
import sys

import numpy as np
import pytest

from ciphe import CipheError
from ciphe.embeddings import embed, missing


@pytest.fixture
def embeddings_kept():
    """These tests are about embedding itself, so they take no vectors from other tests."""


def test_vectors_are_unit_float32_in_the_order_asked():
    vectors = embed(["Crude oil prices", "Football", "The price of oil", " Football "])
    assert (vectors.shape, vectors.dtype) == ((4, 768), np.float32)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-6)
    assert vectors[0] @ vectors[2] > vectors[0] @ vectors[1] + 0.1
    assert (vectors[1] == vectors[3]).all()


def test_the_cache_is_by_model_and_text_and_holds_no_text(home):
    embed(["Quokka husbandry"])
    assert missing(["New", "Quokka husbandry", "quokka husbandry", "New"]) == ["New", "quokka husbandry"]
    assert missing(["Quokka husbandry"], "another/model") == ["Quokka husbandry"]
    assert b"Quokka" not in (home / "embeddings.sqlite").read_bytes()


def test_a_name_never_gets_the_rough_vector_of_a_document_with_its_text(home, monkeypatch):
    for encoder, value in (("_encode", 1), ("_encode_roughly", 2)):
        monkeypatch.setattr(f"ciphe.embeddings.{encoder}", lambda *_, v=value: [np.float32(v).tobytes()])
    assert embed(["Oil"], "a/model", rough=True) == 2
    assert missing(["Oil"], "a/model") == ["Oil"]
    assert embed(["Oil"], "a/model") == 1
    assert embed(["Oil"], "a/model", rough=True) == 2


def test_odd_names_are_embedded():
    names = ["cut \ud83d", "nul\0", "x " * 300, "油价"]
    assert np.isfinite(embed(names)).all()
    assert missing(names) == []


def test_processes_that_write_at_once_lose_nothing():
    """The model is replaced here only because loading it four times would take a minute."""
    script = """
import sys
from ciphe import embeddings
embeddings._encode = lambda names, model: [embeddings.np.float32(name).tobytes() for name in names]
for number in range(30):
    names = [str(number), str(100 * int(sys.argv[1]) + number)]
    assert embeddings.embed(names).ravel().tolist() == [float(name) for name in names]
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, str(number)]) for number in (1, 2, 3, 4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    numbers = [100 * writer + number for writer in range(5) for number in range(30)]
    assert embed([str(number) for number in numbers]).ravel().tolist() == numbers


def test_a_model_that_cannot_be_loaded_is_an_error_and_the_usual_one_still_works(tmp_path):
    with pytest.raises(CipheError, match=f"model {tmp_path} could not be loaded"):
        embed(["Oil"], str(tmp_path))
    assert embed(["Oil"]).shape == (1, 768)


def test_a_damaged_cache_says_what_to_do(home):
    home.mkdir()
    (home / "embeddings.sqlite").write_text("Not a database. " * 100)
    with pytest.raises(CipheError, match="can be deleted"):
        embed(["Oil"])
