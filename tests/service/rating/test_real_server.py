"""The plumbing against a real server, such as `tests.llama` starts. It says nothing of a model's judgment."""

import os

import pytest

import ciphe
from ciphe.settings import DesignSettings
from tests.service.builders import RATINGS, make_study

URL = os.environ.get("CIPHE_TEST_RATER_URL")


@pytest.mark.skipif(not URL, reason="needs a language model's endpoint in CIPHE_TEST_RATER_URL")
def test_a_real_server_answers_under_the_schema(db):
    design = DesignSettings(documents_per_sample=4, samples_per_cluster=1, controls=0)
    make_study(db, clusters=2, conditions=("TAX",), design=design)
    study = ciphe.load("news")
    options = {"url": URL, "model": os.environ.get("CIPHE_TEST_RATER_MODEL", "any"), "reply_tokens": 300}

    assert study.rate(**options, max_calls=1).left == 1
    rated = study.rate(**options, max_calls=5)
    assert (rated.calls, rated.rater.answered, rated.rater.by_schema) == (1, 2, True)
    assert min(rated.rater.input_tokens, rated.rater.output_tokens) > 0
    assert [judgment.ratings.keys() for judgment in study.answers().by_models] == [RATINGS.keys()] * 2
