"""A small study with awkward text, scripted answers to it, and the judgments that they should give."""

import random
import statistics
from functools import cache
from typing import NamedTuple

from ciphe import instrument
from ciphe.adapters.formats import Study, answer_files
from ciphe.adapters.tables import File
from ciphe.design import ClusterKey, Corpus, Document
from ciphe.judgments import Rating
from ciphe.sampling import compile_design
from ciphe.settings import DesignSettings, InstructionSettings, ProlificSettings, Settings, SurveySettings

HOSTILE = (
    "costs $5, 1,000 ${e://Field/p001_key} $ciphe_key [[Block:x]] {{idx}} "
    '<script>window.ran=1</script><img src=x onerror="window.ran=1"> &amp; “é”'
)
SUBJECTS = ["herons", "trams", "storms"]


@cache
def corpus():
    def document(number, subject, i):
        title = f"On {subject} {number}.{i}" + f" {HOSTILE}" * (i % 3 == 0)
        return Document(f"00{number}-${i}", title, f"All about {subject}.\n[[PageBreak]]\n{HOSTILE}")

    return Corpus(
        {
            ClusterKey(None, f"secret-label-{number}"): [document(number, subject, i) for i in range(45)]
            for number, subject in enumerate(SUBJECTS)
        }
    )


def make_study(name="news", seed=1, **tables):
    settings = Settings(
        name,
        ("FT", "UF", "TAX"),
        DesignSettings(samples_per_cluster=2, judgments_per_sample=2, first=("secret-label-1",), seed=seed),
        survey=SurveySettings(statements={"price": "They cost $5 & <more>"}, credit="From [[us]] & $ons"),
        instructions={"TAX": InstructionSettings(categories=("2", "1", "$5 deals, & more"))},
        prolific=ProlificSettings(completion_code="DONE1", no_consent_code="NOPE1"),
        **tables,
    )
    return Study(settings, *compile_design(corpus(), settings))


study = cache(make_study)


class Answer(NamedTuple):
    """In the words that the participant sees."""

    excluded: list[str]
    name: str
    category: int | None
    comment: str
    ratings: list[int]


def answer(seat, titles, categories, statements):
    """What the holder of a seat says about the page that shows these titles."""
    titles = sorted(titles)
    rng = random.Random(f"{seat} {titles}")
    # They find the control's intruders and name most pages' subjects, so that screening fails nobody.
    subject = statistics.mode(title.split()[1] for title in titles)
    intruders = [title for title in titles if title.split()[1] != subject]
    odd_names = ["Birds, mostly", "2024", "[1, 2", "Väder", 'The "trams"']
    return Answer(
        excluded=intruders or rng.sample(titles, rng.choice([0, 0, 1, 2, 2, 3, len(titles)])),
        name=rng.choice(odd_names if subject == "storms" else [subject]),
        category=rng.randrange(categories) if categories else None,
        comment=rng.choice(["", "Off the subject;\nor so"]),
        ratings=[rng.randrange(5) for _ in range(statements)],
    )


def expected(study, seats=None):
    """The scripted answers, worked out from the design alone."""
    settings, design, documents = study
    rows = []
    for number, seat in enumerate(design.seats.values(), 1):
        condition = instrument.condition(settings, seat.condition)
        for sample in (design.samples[index] for index in seat.samples if not seats or number in seats):
            ids = {documents[id].title: id for id in sample.documents}
            given = answer(number, ids, len(condition.categories), len(condition.statements))
            steps = zip(condition.statements, given.ratings, strict=True)
            rows.append(
                (
                    (seat.condition, sample.cluster, sample.name),
                    sorted(sample.documents),
                    sorted(ids[title] for title in given.excluded),
                    sorted(sample.intruders),
                    given.name,
                    "" if given.category is None else list(condition.categories)[given.category],
                    given.comment if condition.comment_question else "",
                    sorted((key, list(Rating)[step]) for key, step in steps),
                )
            )
    return sorted(rows)


def substance(judgments):
    """The same, of judgments that were read."""
    return sorted(
        (
            (j.condition, j.cluster, j.sample),
            sorted(j.shown),
            sorted(j.excluded),
            sorted(j.intruders) if j.control else [],
            j.name,
            j.category or "",
            j.comment or "",
            sorted(j.ratings.items()),
        )
        for j in judgments
    )


def files(contents):
    return [
        File(f"file{n}", content if isinstance(content, bytes) else content.encode())
        for n, content in enumerate(contents, 1)
    ]


def read(*contents, mapping=None, study=None):
    return answer_files.read(files(contents), mapping and File("mapping.toml", mapping.encode()), study)


def inspect(*contents):
    return answer_files.inspect(files(contents))
