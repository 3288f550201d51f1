"""Matching imported judgments with a study's samples, conditions and seats."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ciphe.judgments import Judgment, Verdict
from service.storage.models import Study
from service.survey.seats import Holders


class Matcher:
    def __init__(self, study: Study, holders: Mapping[int, Holders]) -> None:
        samples = study.layout.samples
        self._conditions = study.settings.conditions
        self._samples = {_sample_key(s.clustering, s.cluster, s.documents): s for s in samples}
        self._holders = defaultdict(lambda: Holders(0, 0), holders)
        self._seats: defaultdict[Hashable, list[int]] = defaultdict(list)
        for index, seat in enumerate(study.layout.seats):
            # Controls are left out, as they are from a file of scored judgments.
            work = [samples[i] for i in seat.samples if not samples[i].control]
            pages = frozenset(_sample_key(s.clustering, s.cluster, s.documents) for s in work)
            self._seats[seat.condition, pages].append(index)

    def knows(self, judgment: Judgment) -> bool:
        return _key_of(judgment) in self._samples

    def completed(self, judgment: Judgment, person: str) -> Judgment:
        """Return the judgment as that of `person`, with what the study knows of its page."""
        known: dict[str, Any] = {"participant": person}
        if judgment.condition is None and len(self._conditions) == 1:
            known["condition"] = self._conditions[0]
        if sample := self._samples.get(_key_of(judgment)):
            known |= {"sample": sample.name, "control": sample.control, "intruders": sample.intruders}
        return replace(judgment, **known)

    def seat(self, judgments: Sequence[Judgment], verdict: Verdict) -> int | None:
        """Take the emptiest seat with exactly these pages. Someone who failed leaves it open for the next."""
        conditions = {judgment.condition for judgment in judgments}
        pages = frozenset(_key_of(judgment) for judgment in judgments if not judgment.control)
        seats = self._seats.get((conditions.pop(), pages)) if len(conditions) == 1 else None
        if not seats:
            return None
        seat = min(seats, key=self._holders.__getitem__)
        finished, live = self._holders[seat]
        self._holders[seat] = Holders(finished + (verdict is not Verdict.FAILED), live)
        return seat


def _key_of(judgment: Judgment) -> Hashable:
    return _sample_key(judgment.clustering, judgment.cluster, judgment.shown)


def _sample_key(clustering: str | None, cluster: str, documents: Iterable[str]) -> Hashable:
    return clustering, cluster, frozenset(documents)
