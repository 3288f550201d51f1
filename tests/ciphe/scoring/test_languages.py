"""Names in any language. All of them are model-written."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import combinations

import numpy as np
import pytest

import ciphe
from ciphe import Answers, InputError, Verdict, embeddings, score
from ciphe.adapters.archive.writing import to_archive
from ciphe.explanations import explain
from ciphe.languages import mostly_english
from ciphe.name_models import BROAD_MODEL, DEFAULT_MODEL, MULTILINGUAL_MODEL, is_official
from ciphe.scoring import notes
from ciphe.settings import ScoringSettings, Settings, SurveySettings
from tests.ciphe.scoring.builders import judgment

UNRELATED = {
    "en": ["Gardening", "Stock markets", "Ancient history", "Mobile phones", "Horse racing"],
    "zh": ["园艺", "股票市场", "古代历史", "手机", "赛马"],
    "ar": ["البستنة", "أسواق الأسهم", "التاريخ القديم", "الهواتف المحمولة", "سباق الخيل"],
    "ru": ["Садоводство", "Фондовые рынки", "Древняя история", "Мобильные телефоны", "Скачки"],
    "sv": ["Trädgård", "Aktier", "Antikens historia", "Mobiltelefoner", "Travsport"],
    "vi": ["Làm vườn", "Thị trường chứng khoán", "Lịch sử cổ đại", "Điện thoại di động", "Đua ngựa"],
    "de": ["Garten", "Aktien", "Alte Geschichte", "Handys", "Pferderennen"],
}
TRAINS = ["Trains", "Railways", "Rail travel", "Train services"]
TRAINS_IN_CHINESE = ["火车", "铁路", "铁路旅行", "列车服务"]


def named(names, **more):
    return [judgment(f"{more}{who}", name=name, **more) for who, name in enumerate(names)]


def study(names, **tables):
    return Answers(named(names), settings=Settings("news", **tables))


def a_name(names, **options):
    return score(named(names), **options).clusters[0]["a_name"]


def by_pairs(names, model, lambda_, zero=lambda one, other: False):
    """The paper's formula, with the pairs for which `zero` holds at no agreement."""
    pairs = combinations(zip(names, embeddings.embed(names, model), strict=True), 2)
    return np.mean([0 if zero(a, b) else (u @ v - lambda_) / (1 - lambda_) for (a, u), (b, v) in pairs])


@pytest.mark.parametrize("language", sorted(UNRELATED.keys() - {"en"}))
def test_unrelated_names_score_as_they_do_in_english(language):
    scores = score(named(UNRELATED[language]))
    assert (scores.model, scores.lambda_, scores.unreadable_names) == (MULTILINGUAL_MODEL, -0.3, 0)
    assert scores.clusters[0]["a_name"] == pytest.approx(a_name(UNRELATED["en"]), abs=0.1)


def test_names_that_mean_the_same_score_high():
    assert a_name(TRAINS_IN_CHINESE) > 0.8


@pytest.mark.parametrize(
    "names",
    [
        ["Pasta", "Opera", "Anime", "Yoga", "Fungi"],
        ["polotics", "sprots", "NFL", "misc", "café culture"],
        ["Trains", "Trains", "Trains", "火车", "Järnvägar", "🚆", "🚂"],
        ["Oil", "Oil", "oil", "Oil."],
        ["1984", "?"],
    ],
)
def test_terse_misspelt_and_stray_names_leave_a_study_english(names):
    assert mostly_english(names)


@pytest.mark.parametrize("stray", ["🚆", "火车", "Поезда", "Järnvägar", "Trains 🚆"])
def test_a_stray_name_leaves_the_papers_model_and_number(stray):
    scores = score(named([*TRAINS, stray]))
    assert (scores.model, scores.lambda_) == (DEFAULT_MODEL, 0.6)
    assert scores.clusters[0]["a_name"] == pytest.approx(
        by_pairs([*TRAINS, stray], DEFAULT_MODEL, 0.6), abs=1e-5
    )


def test_unreadable_names_never_agree_with_each_other_and_are_counted():
    strays = ["园艺", "Скачки", "🎵"]
    scores = score(named(TRAINS + strays))
    expected = by_pairs(TRAINS + strays, DEFAULT_MODEL, 0.6, lambda a, b: a in strays and b in strays)
    assert scores.clusters[0]["a_name"] == pytest.approx(expected, abs=1e-5)
    assert scores.to_dict()["unreadable_names"] == scores.to_rows()[0]["unreadable_names"] == 3
    assert "never counted as agreement: 3." in " ".join(notes.cautions(scores))


def test_the_multilingual_model_cannot_read_everything_either():
    strays = ["🎵", "🚀", "ᏥᏍᏆ", "ᎠᏍᎦᏯ"]
    names = TRAINS_IN_CHINESE + strays
    expected = by_pairs(names, MULTILINGUAL_MODEL, -0.3, lambda a, b: a in strays or b in strays)
    assert a_name(names) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("names", "model"),
    [
        (["🎵", "🚀", "⚽"], None),
        (["Trains", "🚀", "???"], None),
        (["ᏥᏍᏆ", "ᎠᏍᎦᏯ"], None),
        (["2024年园艺", "2024年赛马"], DEFAULT_MODEL),
        (UNRELATED["ru"], DEFAULT_MODEL),
    ],
)
def test_without_two_readable_names_there_is_no_a_name(names, model):
    estimate = score(named(names), model=model).clusters[0].estimates["a_name"]
    assert (estimate.value, estimate.reason) == (None, "no sample has two names that the model can read")


def test_a_cluster_is_never_called_by_an_unreadable_name():
    assert explain(score(named([*TRAINS, *["🎵"] * 5])))[0].name in TRAINS
    assert explain(score(named(["园艺", *TRAINS_IN_CHINESE])))[0].name in TRAINS_IN_CHINESE


def test_failed_participants_never_decide_the_model():
    judgments = named(TRAINS) + named(UNRELATED["zh"], verdict=Verdict.FAILED)
    assert score(judgments, verdicts=list(Verdict), load_model=False).model == DEFAULT_MODEL


@pytest.mark.parametrize(
    ("language", "names", "model"),
    [
        ("sv", TRAINS, MULTILINGUAL_MODEL),
        ("EN-gb", TRAINS, DEFAULT_MODEL),
        ("en", TRAINS_IN_CHINESE, MULTILINGUAL_MODEL),
        ("en", ["ரயில்", "ரயில் பயணம்", "தொடர்வண்டி", "Trains"], BROAD_MODEL),
        ("bn", ["ট্রেন", "রেলপথ", "🚂"], BROAD_MODEL),
        ("ja", ["ﾄﾚｲﾝ", "電車の旅", "レール", "ரயில்"], MULTILINGUAL_MODEL),
    ],
)
def test_the_studys_language_or_else_its_names_choose_the_model(language, names, model):
    assert score(study(names, survey=SurveySettings(language=language)), load_model=False).model == model


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ("own/model", 0.2)),
        ({"model": "own/model"}, ("own/model", 0.2)),
        ({"lambda_": 0.1}, ("own/model", 0.1)),
        ({"model": DEFAULT_MODEL}, (DEFAULT_MODEL, 0.6)),
        ({"version": "2025"}, ("own/model", None)),
    ],
)
def test_options_come_before_the_studys_setting_whose_lambda_is_for_its_own_model(options, expected):
    scores = score(study(TRAINS, scoring=ScoringSettings("own/model", 0.2)), load_model=False, **options)
    assert (scores.model, scores.lambda_) == expected


def archived(tmp_path, model):
    (tmp_path / "a.zip").write_bytes(to_archive(study(TRAINS, scoring=ScoringSettings(model, 0.2))))
    return ciphe.read(tmp_path / "a.zip")


def test_an_archive_brings_its_model_but_a_strangers_only_when_asked_for(tmp_path):
    scores = score(archived(tmp_path, "sentence-transformers/all-MiniLM-L6-v2"), load_model=False)
    assert (scores.model, scores.lambda_) == ("sentence-transformers/all-MiniLM-L6-v2", 0.2)
    answers = archived(tmp_path, "stranger/model")
    with pytest.raises(InputError, match=r"“stranger/model”.* model="):
        score(answers)
    assert score(answers, model="stranger/model", load_model=False).lambda_ == 0.2


def test_no_folder_passes_for_an_official_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sentence-transformers/mine").mkdir(parents=True)
    assert not any(is_official(f"sentence-transformers/{end}") for end in ("mine", "..", "a/../../b"))


def test_a_second_run_loads_no_model_and_gives_the_same(tmp_path):
    names = ["ᏥᏍᏆ", "🎵", *UNRELATED["sv"], *UNRELATED["zh"]]
    assert a_name(names, load_model=False) is None
    (tmp_path / "a.zip").write_bytes(to_archive(Answers(named(names))))
    first = a_name(names)
    script = """
import sys, ciphe
print(ciphe.score(ciphe.read(sys.argv[1])).clusters[0]["a_name"], {"torch", "py3langid"} & set(sys.modules))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.zip"], text=True)
        == f"{first} set()\n"
    )
    assert a_name(names, load_model=False) == first


def test_a_cache_of_vectors_alone_serves_an_english_study():
    embeddings.embed([*TRAINS, "火车"])
    assert a_name([*TRAINS, "火车"], load_model=False) > 0.5


def test_forgetting_a_name_erases_its_language_and_readability_too(home):
    names = ["园艺", "Trädgård"]
    a_name(names)
    embeddings.forget(names)
    with closing(sqlite3.connect(home / "embeddings.sqlite")) as cache:
        assert cache.execute("SELECT count(*) FROM vectors").fetchone() == (0,)
