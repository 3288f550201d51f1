"""Recognising an answer that is met twice."""

from collections.abc import Hashable, Iterable

from ciphe.design import SampleKey
from ciphe.errors import InputError
from ciphe.judgments import Judgment


def sample_of(judgment: Judgment) -> SampleKey:
    return SampleKey(judgment.clustering, judgment.cluster, frozenset(judgment.shown))


def page_of(judgment: Judgment) -> Hashable:
    """Return the condition and sample, which a participant can answer only once."""
    return judgment.condition, judgment.clustering, judgment.cluster, frozenset(judgment.shown)


def answer_of(judgment: Judgment) -> tuple[object, ...]:
    texts = (" ".join((text or "").split()) for text in (judgment.name, judgment.category, judgment.comment))
    return set(judgment.excluded), dict(judgment.ratings), *texts


def place_of(judgment: Judgment) -> str:
    return f"{judgment.file}, row {judgment.row}" if judgment.row else str(judgment.file)


def distinct(judgments: Iterable[Judgment]) -> tuple[list[Judgment], list[Judgment]]:
    """Return the first of each answer, and the repeats. Raises `InputError` if a repeat differs."""
    firsts: dict[Hashable, Judgment] = {}
    repeats = []
    for judgment in judgments:
        first = firsts.setdefault((judgment.participant, judgment.rater, page_of(judgment)), judgment)
        if first is judgment:
            continue
        if answer_of(first) != answer_of(judgment):
            where = f" in {place_of(first)}" if first.file else ""
            raise InputError(
                f"participant “{judgment.participant}” gave another answer to this sample of cluster "
                f"“{judgment.cluster}”{where}. Remove one, or give two people different ids",
                judgment.file,
                judgment.row,
            )
        repeats.append(judgment)
    return list(firsts.values()), repeats


def check_verdicts(judgments: Iterable[Judgment]) -> None:
    """Raise `InputError` if a participant has two different verdicts."""
    firsts: dict[tuple[str, str], Judgment] = {}
    for judgment in judgments:
        if judgment.verdict is None:
            continue
        first = firsts.setdefault((judgment.participant, judgment.rater), judgment)
        if first.verdict != judgment.verdict:
            cause = f"the verdict is {judgment.verdict}, but the same participant's is {first.verdict}"
            raise InputError(f"{cause} in {place_of(first)}", judgment.file, judgment.row)
