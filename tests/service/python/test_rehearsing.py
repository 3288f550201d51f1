import numpy as np
import pandas as pd
import pytest

import ciphe
from ciphe.service.study import studies, transactions

GOAL = {"question": "best", "budget": 150}
SUBJECTS = ["birds", "trains", "storms", "planets", "cheese", "chess"]
SIZE = 60
TRUTH = np.repeat(SUBJECTS, SIZE)
DOCUMENTS = pd.DataFrame(
    {
        "id": [f"{subject}-{n}" for n, subject in enumerate(TRUTH)],
        "title": [f"On {subject} {n}" for n, subject in enumerate(TRUTH)],
        "text": [f"All about {subject}, in part {n}." for n, subject in enumerate(TRUTH)],
    }
)
CLUSTERINGS = {"good": TRUTH, "bad": np.roll(TRUTH, SIZE // 2)}
VECTORS = np.random.default_rng(1).normal(size=(len(TRUTH), 8))


def by_subject():
    def person(shown):
        subjects = [id.partition("-")[0] for id in shown]
        main = max(sorted(subjects), key=subjects.count)
        return [id for id, subject in zip(shown, subjects, strict=True) if subject != main]

    return person


def rehearse(goal=GOAL, people=by_subject, documents=DOCUMENTS, **options):
    return ciphe.rehearse(documents, CLUSTERINGS, goal, people, **{"vectors": VECTORS, **options})


def test_the_plainly_better_model_wins_and_no_study_is_stored(db):
    called = []
    outcome = rehearse({"question": "best"}, lambda: called.append(1) or by_subject(), vectors=None)
    assert (outcome.settled, outcome.winner) == (True, "good")
    assert outcome.cost == pytest.approx(len(called) * outcome.course.place_cost)
    assert outcome.judgments == len(outcome.answers)
    assert all(judgment.simulated for judgment in outcome.answers)
    with db.read() as session:
        assert studies.every(session) == []


@pytest.mark.parametrize("texts", ["distinct", "alike"])
def test_its_first_round_and_price_are_those_of_the_created_study(db, texts):
    documents, short = DOCUMENTS, {"pages_per_participant": 4}
    if texts == "alike":  # No document is distant from any other, so there is no control page.
        documents = DOCUMENTS.assign(
            title="Birds", text=[f"All about birds, {n}." for n in range(len(TRUTH))]
        )
    outcome = rehearse(documents=documents, seed=7, design=short)
    study = ciphe.create(
        "news", documents, CLUSTERINGS, goal=GOAL, vectors=VECTORS, design={**short, "seed": 7}
    )

    with transactions.reading(db, "news") as (_, stored):
        design = stored.design
    pages = [(seat, design.samples[page]) for seat, its in design.seats.items() for page in its.samples]
    assert any(sample.control for _, sample in pages) == (texts == "distinct")
    first = outcome.answers.judgments[: outcome.course.looks[0].judgments]
    assert {(j.participant, j.clustering, j.cluster, j.shown) for j in first} == {
        (f"simulated-{seat + 1}", s.clustering, s.cluster, s.documents) for seat, s in pages if not s.control
    }
    assert outcome.course.place_cost == study.answers().course.place_cost
    assert outcome.answers.predictions == study.answers().predictions


def test_the_default_people_follow_the_seed_and_keep_to_the_budget():
    goal = {"question": "scores", "margin": 0.02, "budget": 30}
    one, again, other = (rehearse(goal, None, seed=seed) for seed in (1, 1, 2))
    assert one.answers.judgments == again.answers.judgments != other.answers.judgments
    assert not one.settled
    assert 30 - one.course.place_cost < one.cost <= 30


def test_a_list_of_texts_has_its_positions_as_ids():
    seen = set()
    rehearse({**GOAL, "budget": 10}, lambda: lambda shown: seen.update(shown) or [], DOCUMENTS.text.tolist())
    assert seen
    assert seen <= set(map(str, range(len(TRUTH))))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"goal": "best"}, "goal must be a dict"),
        ({"goal": {}}, "goal.question"),
        ({"goal": {**GOAL, "budget": 0}}, "goal.budget"),
        ({"goal": {**GOAL, "budget": 1}}, "pays for nobody"),
        ({"seed": 1.5}, "seed must be a whole number"),
        ({"seed": 2, "design": {"seed": 3}}, "give only one"),
        ({"design": 3}, "design must be a dict"),
        ({"desing": {}}, "did you mean design"),
        ({"assumptions": ciphe.Assumptions()}, "either them or people"),
        ({"people": 3}, "people must be a function"),
        ({"people": lambda shown: []}, "people must take no arguments"),
        ({"people": lambda: None}, r"What people\(\) returns must be a function"),
        ({"people": lambda: lambda shown: None}, r"or \[\] for none"),
        ({"people": lambda: lambda shown: shown[0]}, "a list of the ids excluded"),
        ({"people": lambda: lambda shown: [0]}, "one of the ids shown, as text"),
        ({"people": lambda: lambda shown: ["elsewhere"]}, "one of the ids shown"),
    ],
)
def test_what_cannot_be_used_is_named(options, cause):
    with pytest.raises(ciphe.InputError, match=cause):
        rehearse(**options)
