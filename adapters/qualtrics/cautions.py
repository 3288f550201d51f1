"""What to know before taking a survey to Qualtrics."""

from collections.abc import Mapping

from ciphe import instrument
from ciphe.design import Design
from ciphe.settings import Settings

LICENCE = (
    "The survey needs a full Qualtrics licence. A free account allows 30 questions, and no timers or "
    "custom HTML."
)

# Qualtrics states no limit for an import, so these are cautious guesses.
LIKELY_QUESTIONS = 1000
LIKELY_CHARACTERS = 5_000_000

# What the QSF takes beside the documents' titles and texts.
_QUESTION_CHARACTERS = 1000
_DOCUMENT_CHARACTERS = 370
_SEAT_PAGE_CHARACTERS = 950


def cautions(settings: Settings, design: Design, lengths: Mapping[str, int]) -> list[str]:
    """Return the sentences. `lengths` has the characters of each document's title and text."""
    questions, size = estimated_size(settings, design, lengths)
    if questions <= LIKELY_QUESTIONS and size <= LIKELY_CHARACTERS:
        return [LICENCE]
    return [
        LICENCE,
        f"This survey may well be too large for Qualtrics to import: it has about {questions:,} questions "
        f"and {size / 1e6:,.1f} million characters. To stay under {LIKELY_QUESTIONS:,} and "
        f"{LIKELY_CHARACTERS / 1e6:.0f} million, create a study with fewer clusters, samples or conditions, "
        "or else use ciphe's own survey.",
    ]


def estimated_size(settings: Settings, design: Design, lengths: Mapping[str, int]) -> tuple[int, int]:
    """Return about how many questions and characters the QSF has, without the work of writing it."""
    asked = {}
    for name in settings.conditions:
        condition = instrument.condition(settings, name)
        optional = (settings.survey.credit, condition.categories, condition.comment_question)
        asked[name] = 4 + sum(map(bool, optional))  # Ticks, name, ratings and timer are on every page.
    samples, seats = design.samples, design.seats.values()
    pages = {(seat.condition, index) for seat in seats for index in seat.samples}
    questions = 1 + len(asked) + sum(asked[condition] for condition, _ in pages)
    texts = sum(_DOCUMENT_CHARACTERS + lengths[id] for _, index in pages for id in samples[index].documents)
    flow = _SEAT_PAGE_CHARACTERS * sum(len(seat.samples) for seat in seats)
    return questions, questions * _QUESTION_CHARACTERS + texts + flow
