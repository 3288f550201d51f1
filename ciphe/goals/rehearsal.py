"""Running a study with a goal on simulated people, with nothing stored and nobody screened."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ciphe.answers import Answers
from ciphe.design import FIRST_ROUND, Corpus, Design, Sample
from ciphe.goals import steering
from ciphe.goals.findings import Course, Look, Stage
from ciphe.goals.outcome import Outcome
from ciphe.judgments import Judgment, Verdict
from ciphe.prediction.predictions import Predictions
from ciphe.settings import Settings

Person = Callable[[Sequence[str]], Iterable[str]]
"""From the ids shown on a page to the ids excluded."""
People = Callable[[], Person]


def rehearse(corpus: Corpus, settings: Settings, predictions: Predictions | None, people: People) -> Outcome:
    """Return the outcome of the study. Its control pages are paid for, but not shown."""
    goal, sizes = steering.goal_of(settings), {key: len(its) for key, its in corpus.clusters.items()}
    each = steering.place_cost(settings, steering.seat_pages(sizes, settings) + settings.design.controls)
    design = Design({FIRST_ROUND: steering.first_round(corpus, settings)}, sizes)
    answers = Answers(
        [], cluster_sizes=sizes, settings=settings, corpus_size=corpus.size, predictions=predictions
    )
    looks: list[Look] = []
    while True:
        number = len(design.rounds)
        judgments = list(answers)
        for id, seat in design.rounds[number].seats.items():
            person = people()
            judgments += [_judge(person, id, seat.condition, design.samples[page]) for page in seat.samples]
        answers = replace(answers, judgments=judgments)
        finding, cost = steering.assess(answers), round(len(design.seats) * each, 2)
        looks.append(steering.look(finding, number, len(judgments), cost))
        left = steering.places_within(goal.budget, each) - len(design.seats)
        if finding.settled or left < 1:
            course = Course(Stage.SETTLED if finding.settled else Stage.OUT_OF_BUDGET, each, cost, looks)
            drawn = frozenset(sample.key for sample in design.samples.values())
            return Outcome(goal, finding, course, replace(answers, course=course, drawn=drawn))
        added = steering.next_round(corpus, design, answers, finding, left)
        design = replace(design, rounds={**design.rounds, number + 1: added})


def _judge(person: Person, seat: int, condition: str, sample: Sample) -> Judgment:
    excluded = set(person(list(sample.documents)))
    return Judgment(
        f"simulated-{seat + 1}",
        sample.cluster,
        sample.documents,
        tuple(id for id in sample.documents if id in excluded),
        condition,
        sample.name,
        clustering=sample.clustering,
        verdict=Verdict.ACCEPTED,
        simulated=True,
    )
