from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import ciphe
from ciphe.answers import Answers
from ciphe.design import ClusterKey
from ciphe.errors import InputError
from ciphe.estimation.estimates import Evidence
from ciphe.estimation.mixed_model import estimate
from ciphe.estimation.observations import Observations
from ciphe.judgments import Judgment, Verdict
from ciphe.machines import stand_ins
from ciphe.machines.graded import ModelRating
from ciphe.prediction.predictions import Predictions
from ciphe.report.analysis import Analysis
from ciphe.report.methods import methods
from ciphe.report.tables import tables

SIZE = 30


def world(clusters=20, judges=4, seed=1):
    """Return simulated people's judgments of one page a cluster, and each document's chance of being kept."""
    rng, judgments, chances = np.random.default_rng(seed), [], {}
    for cluster in map(str, range(clusters)):
        its = 1 / (1 + np.exp(-rng.normal(rng.normal(0.5, 1.5), 2, SIZE)))
        chances[ClusterKey(None, cluster)] = own = {f"{cluster}-{n}": p for n, p in enumerate(its.tolist())}
        shown = tuple(own)[:10]
        for judge in range(judges):
            excluded = tuple(id for id in shown if rng.random() > own[id])
            judgments.append(Judgment(f"p{judge}", cluster, shown, excluded, verdict=Verdict.ACCEPTED))
    return judgments, chances


def rated(judgments, fits, scale=lambda fit: fit):
    ratings = [ModelRating("m", *key, id, scale(fit)) for key, its in fits.items() for id, fit in its.items()]
    return Answers(judgments, cluster_sizes=dict.fromkeys(fits, SIZE), model_ratings=ratings)


def agreement(answers):
    [found] = ciphe.score(answers, estimate=False).agreement
    return found


def test_every_correlation_is_the_one_that_pandas_gives():
    judgments, chances = world(9)
    rows = pd.DataFrame(
        [
            (j.cluster, j.participant, id, float(id not in j.excluded), chances[None, j.cluster][id])
            for j in judgments
            for id in j.shown
        ],
        columns=["cluster", "person", "id", "kept", "fit"],
    )
    rows["rest"] = (rows.groupby("id").kept.transform("sum") - rows.kept) / 3
    found = agreement(rated(judgments, chances))
    for level, unit, held_out in (("document", "id", "id"), ("cluster", "cluster", "cluster")):
        means = rows.groupby(unit)[["kept", "fit"]].mean()
        pairs = rows.groupby([held_out, "person"])[["kept", "fit", "rest"]].mean()
        model, person = pairs.fit.corr(pairs.rest), pairs.kept.corr(pairs.rest)
        expected = [means.fit.corr(means.kept), model, person, model - person]
        assert [each.value for each in found.levels[level]] == pytest.approx(expected)

    means = rows.groupby(["cluster", "id"])[["kept", "fit"]].mean()
    z = [np.arctanh(means.drop(cluster).corr().iloc[0, 1]) for cluster in set(rows.cluster)]
    low = np.tanh(np.arctanh(found.document.r.value) - 2.306 * np.sqrt(8 * np.var(z)))
    assert found.document.r.low == pytest.approx(low, abs=1e-3)


@pytest.mark.parametrize("scale", [lambda fit: 1e-9 * fit, lambda fit: 1e6 + 1e4 * fit, lambda fit: fit - 7])
def test_the_scale_of_the_ratings_changes_nothing(scale):
    judgments, chances = world()
    usual, scaled = (ciphe.score(rated(judgments, chances, each), predictor="m") for each in (float, scale))
    assert scaled.agreement[0].cluster.r[:3] == pytest.approx(usual.agreement[0].cluster.r[:3])
    assert scaled.clusters[0].estimate[:3] == pytest.approx(usual.clusters[0].estimate[:3])


def test_a_model_stands_in_only_at_the_levels_where_it_follows_people():
    judgments, chances = world(60)
    rng = np.random.default_rng(2)
    noise = {key: {id: rng.random() for id in its} for key, its in chances.items()}
    level = {key: np.mean(list(its.values())[:10]) for key, its in chances.items()}
    flat = {
        key: {id: p - 0.9 * level[key] + 0.2 * noise[key][f"{key.cluster}-0"] for id, p in its.items()}
        for key, its in chances.items()
    }
    assert stand_ins.answer(agreement(rated(judgments, chances))) == "for one person"
    assert stand_ins.answer(agreement(rated(judgments, flat))) == "for documents only"
    assert stand_ins.answer(agreement(rated(judgments, noise))) == "no"
    assert "vary too little" in stand_ins.sentence(agreement(rated(judgments, chances, lambda _: 0.1)))


def test_single_judges_give_a_correlation_and_too_few_answers_for_the_comparison():
    found = agreement(rated(*world(judges=1)))
    assert found.document.r.low > 0.4 and found.document.person.value is None
    assert "too few answers" in stand_ins.sentence(found)
    assert agreement(rated(*world(clusters=7))).document.r.value is None


def test_nobody_is_among_their_own_rest():
    judgments, chances = world(judges=1)
    twice = [*judgments, *(replace(j, condition="UF") for j in judgments)]
    assert agreement(rated(twice, chances)).shared_clusters == 0


def test_a_lenient_judge_and_the_text_predictor_get_rows_and_no_score_moves():
    judgments, chances = world()
    lenient = [
        replace(
            j, rater_model="m", excluded=tuple(id for id in j.shown if chances[None, j.cluster][id] < 0.1)
        )
        for j in judgments[::4]
    ]
    predictions = Predictions(None, {}, chances)
    scores = ciphe.score(Answers([*judgments, *lenient], predictions=predictions))
    assert scores.to_rows() == ciphe.score(judgments).to_rows()
    frame = scores.to_frame("agreement")
    assert list(frame.source) == ["judgments", "texts"] and "would not be theirs" in frame.sentence[0]
    assert list(ciphe.score(judgments).to_frame("agreement").columns) == list(frame.columns)


def test_a_predictor_is_used_only_when_named_and_never_moves_a_clustering():
    judgments, chances = world(40)
    answers = rated(judgments, chances)
    usual, helped = ciphe.score(answers), Analysis.of(answers, predictor="m")

    def error(scores):
        return np.std(
            [c.estimate.value - np.mean([*chances[None, c.cluster].values()]) for c in scores.clusters]
        )

    assert usual.to_rows() == ciphe.score(replace(answers, model_ratings=())).to_rows()
    assert error(helped.scores) < 0.6 * error(usual)
    assert helped.scores.clusterings == usual.clusterings
    assert "“m” were a covariate" in methods(helped)
    with pytest.raises(InputError, match=r"no answers by a model “n”\. There are some by “m”"):
        ciphe.score(answers, predictor="n")


def test_ratings_of_a_part_adjust_no_page_and_leave_the_luck_of_the_draw_in_the_risk():
    judgments, chances = world(40, judges=8)
    shown = {key: dict(list(its.items())[:10]) for key, its in chances.items()}
    evidence = Evidence(judgments, dict.fromkeys(chances, SIZE), rater_fits=shown)
    assert Observations(evidence).draws.shape[1] == 1
    found = estimate(evidence)
    errors = [found.clusters[key].estimate - np.mean([*its.values()]) for key, its in chances.items()]
    assert np.mean([its.posterior_variance for its in found.support.values()]) > 0.8 * np.mean(
        np.square(errors)
    )


def test_the_report_has_the_figures_that_real_people_and_recorded_models_gave(shared):
    folder = shared / "people" / "proxann"
    answers = ciphe.read(folder / "judgments.jsonl", folder / "model_ratings.csv")
    analysis = Analysis.of(replace(answers, judgments=[replace(j, name=None) for j in answers]))
    found = tables(analysis)
    by_document = {
        row["Machine"]: round(row["With all people"].value, 2) for row in found["machines-by-document"].rows
    }
    assert (
        by_document.items()
        >= {
            "gpt-4o-2024-08-06": 0.68,
            "llama-3.3-70b-instruct-awq": 0.66,
            "Qwen3-32B": 0.65,
            "Qwen3-8B": 0.59,
            "Meta-Llama-3.1-8B-Instruct": 0.24,
        }.items()
    )
    by_cluster = [row["With all people"].value for row in found["machines-by-cluster"].rows]
    assert len(by_cluster) == 7 and max(by_cluster) < 0.3


def test_a_model_that_answered_before_any_person_is_shown_and_not_scored():
    page = Judgment("m/1", "7", ("a", "b"), ("b",), name="Oil", rater_model="m")
    html = BeautifulSoup(ciphe.render_report(Answers([], by_models=[page])), "html.parser")
    assert [cell.text for cell in html.select("#machines td")][2:] == ["Oil", "1", "0.50"]
    assert "No answers to score yet" in html.text


def test_the_report_shows_machines_apart_and_their_names_as_text():
    answers = rated(*world(8))
    answers = replace(answers, model_ratings=[replace(r, rater="<b>m</b>") for r in answers.model_ratings])
    with patch("ciphe.report.figures.charts", return_value={}):
        section = BeautifulSoup(ciphe.render_report(answers), "html.parser").select_one("#machines")
    assert section.select_one("dt bdi").text == "<b>m</b>" and len(section.select("table")) == 2
