"""Running a study with a goal on simulated people, with nothing stored and nobody screened."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from ciphe.answers import Answers
from ciphe.arguments import refusal
from ciphe.design import Corpus, Design, Sample
from ciphe.goals import steering
from ciphe.goals.findings import Course, Look, Stage
from ciphe.goals.outcome import Outcome
from ciphe.judgments import Judgment, Verdict
from ciphe.prediction.predictions import Predictions
from ciphe.sampling import compile_design, page_order
from ciphe.settings import Settings, places_within

Person = Callable[[Sequence[str]], Iterable[str]]
"""From the ids shown on a page to the ids excluded."""
People = Callable[[], Person]


def rehearse(
    corpus: Corpus,
    settings: Settings,
    predictions: Predictions | None,
    people: People,
    design: Design | None = None,
) -> Outcome:
    """Return the outcome of the study. Its control pages are paid for, but not shown.

    `design` is what `compile_design` draws. Give it to rehearse the same study many times.
    Raises `InputError` if the people give something other than ids that they were shown.
    """
    goal = steering.goal_of(settings)
    design = design or compile_design(corpus, settings).design
    sizes, each = design.cluster_sizes, steering.place_cost(settings, design.pages[-1])
    answers = Answers(
        [],
        cluster_sizes=sizes,
        settings=settings,
        corpus_size=corpus.size,
        predictions=predictions,
        same_as=design.same_as,
    )
    looks: list[Look] = []
    rng = random.Random(f"{settings.design.seed} order")
    while True:
        number = len(design.rounds)
        judgments = list(answers)
        for id, seat in design.rounds[number].seats.items():
            order = page_order(seat, design.samples, settings.design.first, rng)
            pages = [design.samples[page] for page in order if not design.samples[page].control]
            person = _next_person(people)
            judgments += [_judge(person, id, seat.condition, page, rng) for page in pages]
        answers = replace(answers, judgments=judgments)
        finding, cost = steering.assess(answers), round(len(design.seats) * each, 2)
        looks.append(steering.look(finding, number, len(judgments), cost))
        left = places_within(goal.budget, each) - len(design.seats)
        if finding.settled or left < 1:
            course = Course(Stage.SETTLED if finding.settled else Stage.OUT_OF_BUDGET, each, cost, looks)
            drawn = frozenset(sample.key for sample in design.samples.values())
            answers = replace(answers, course=course, drawn=drawn)
            return Outcome(goal, finding, course, answers, rehearsed=True)
        added = steering.next_round(corpus, design, answers, finding, left)
        design = replace(design, rounds={**design.rounds, number + 1: added})


def _next_person(people: People) -> Person:
    if not callable(person := people()):
        raise refusal("What people() returns", person, "a function from the ids shown to those excluded")
    return person


def _judge(person: Person, seat: int, condition: str, sample: Sample, rng: random.Random) -> Judgment:
    excluded = _checked(person(rng.sample(sample.documents, len(sample.documents))), sample)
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
        adaptive=True,
    )


def _checked(answer: object, sample: Sample) -> list[str]:
    if not isinstance(answer, Iterable) or isinstance(answer, str | Mapping):
        raise refusal("A participant's answer", answer, "a list of the ids excluded, or [] for none")
    excluded = list(answer)
    for id in excluded:
        if not isinstance(id, str) or id not in sample.documents:
            accepts = f'one of the ids shown, as text such as "{sample.documents[0]}"'
            raise refusal("Each id that a participant excludes", id, accepts)
    return excluded
