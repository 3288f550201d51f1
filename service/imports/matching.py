"""Matching imported judgments with a study's samples, conditions and seats."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ciphe.judgments import Judgment, Verdict
from ciphe.repeats import sample_of
from service.storage.models import Study
from service.survey.seats import Holders


class Matcher:
    def __init__(self, study: Study, holders: Mapping[int, Holders]) -> None:
        samples = study.layout.samples
        self._conditions = study.settings.conditions
        self._samples = {s.key: s for s in samples}
        self._holders = defaultdict(lambda: Holders(0, 0), holders)
        self._seats: defaultdict[Hashable, list[int]] = defaultdict(list)
        for index, seat in enumerate(study.layout.seats):
            # Controls are left out, as they are from a file of scored judgments.
            work = [samples[i] for i in seat.samples if not samples[i].control]
            pages = frozenset(s.key for s in work)
            self._seats[seat.condition, pages].append(index)

    def knows(self, judgment: Judgment) -> bool:
        return sample_of(judgment) in self._samples

    def completed(self, judgment: Judgment, person: str) -> Judgment:
        """Return the judgment as that of `person`, with what the study knows of its page."""
        known: dict[str, Any] = {"participant": person}
        if judgment.condition is None and len(self._conditions) == 1:
            known["condition"] = self._conditions[0]
        if sample := self._samples.get(sample_of(judgment)):
            known |= {"sample": sample.name, "control": sample.control, "intruders": sample.intruders}
        return replace(judgment, **known)

    def seat(self, judgments: Sequence[Judgment], verdict: Verdict) -> int | None:
        """Take the emptiest seat with exactly these pages. Someone who failed leaves it open for the next."""
        conditions = {judgment.condition for judgment in judgments}
        pages = frozenset(sample_of(judgment) for judgment in judgments if not judgment.control)
        seats = self._seats.get((conditions.pop(), pages)) if len(conditions) == 1 else None
        if not seats:
            return None
        seat = min(seats, key=self._holders.__getitem__)
        finished, live = self._holders[seat]
        self._holders[seat] = Holders(finished + (verdict is not Verdict.FAILED), live)
        return seat
