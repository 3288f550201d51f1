"""A small version of scripts/benchmarks/screening.py, on the demo's news items."""

import csv
import random
from dataclasses import replace
from types import SimpleNamespace

from ciphe.adapters.study_file import read_study
from ciphe.service.demo.readers import NEWS
from ciphe.service.demo.simulation import STUDY_FILE
from ciphe.service.demo.walker import Walker
from ciphe.service.people import participants, verdicts
from ciphe.service.survey import seats
from ciphe.settings import DesignSettings, ScreeningSettings
from scripts.benchmarks.simulated_people import HONEST, JUNK
from tests.service.builders import link, make_study
from tests.service.imports.builders import answers_file, store, stored


def test_junk_stays_out_and_noisy_honest_people_stay_in_here_and_when_imported(db, app, monkeypatch):
    # The order of pages and documents is random, and decides which slips are made.
    order = random.Random(0)
    monkeypatch.setattr(
        participants, "secrets", SimpleNamespace(token_hex=lambda n: order.randbytes(n).hex())
    )
    monkeypatch.setattr(seats, "random", SimpleNamespace(Random=lambda: order))
    with NEWS.open(encoding="utf-8", newline="") as file:
        subjects = {row["title"]: row["subject"] for row in csv.DictReader(file)}
    options = {
        "documents": read_study(STUDY_FILE)[1],
        "design": DesignSettings(samples_per_cluster=1, judgments_per_sample=30, pages_per_participant=4),
        "screening": ScreeningSettings(min_seconds_per_page=0),
    }
    study, rng, honest, junk = make_study(db, name="survey", **options), random.Random(1), set(), set()
    for who, (kind, person) in enumerate([*HONEST.items(), *JUNK.items()] * 2):
        walker = Walker(app)
        first = walker.submit(walker.submit(walker.open(link(study, who))))
        (honest if kind in HONEST else junk).add(first.url.split("/")[2])
        walker.answer_all(first, person.answerer(rng, subjects))
    verdicts.settle(db, study.name)

    answers = stored(db, study)
    failed = {judgment.participant for judgment in answers if judgment.verdict == "failed"}
    assert len(failed & junk) >= 0.9 * len(junk)
    assert len(failed & honest) <= 1  # Of 16, of whom the benchmark would fail one in forty.

    other = make_study(db, **options)
    store(db, answers_file([replace(judgment, verdict=None) for judgment in answers]))
    assert [judgment.verdict for judgment in stored(db, other)] == [judgment.verdict for judgment in answers]
