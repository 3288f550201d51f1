"""Matching imported judgments with a study's samples, conditions and seats."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from ciphe.clusterings import Clusterings
from ciphe.judgments import Judgment, Verdict
from ciphe.repeats import sample_of
from ciphe.service.storage.models import Study
from ciphe.service.survey.seats import Holders


class Matcher:
    """A study's samples and seats, looked up by what an imported judgment says of them."""

    def __init__(self, study: Study, holders: Mapping[int, Holders]) -> None:
        samples = study.design.samples
        self.clusterings = Clusterings(
            study.design.cluster_sizes, (s.key for s in samples.values() if not s.control)
        )
        self._conditions = study.settings.conditions
        self._samples = {s.key: s for s in samples.values()}
        self._controls = {frozenset(s.documents): s for s in samples.values() if s.control}
        self._holders = defaultdict(lambda: Holders(0, 0), holders)
        self._seats: defaultdict[Hashable, list[int]] = defaultdict(list)
        for id, seat in study.design.seats.items():
            # Controls are left out, as they are from a file of scored judgments.
            work = [samples[i] for i in seat.samples if not samples[i].control]
            pages = frozenset(s.key for s in work)
            self._seats[seat.condition, pages].append(id)

    @property
    def models(self) -> set[str | None]:
        return self.clusterings.models

    def knows(self, judgment: Judgment) -> bool:
        return sample_of(judgment) in self._samples

    def completed(self, judgments: Sequence[Judgment], keyed_files: Set[str]) -> list[Judgment]:
        """Return the judgments with what the study knows of their pages. Raises `InputError`.

        Those in `keyed_files` are of a survey that the study wrote, and already name their clustering.
        """
        others = [self._as_control(j) for j in judgments if j.file not in keyed_files]
        assigned = iter(self.clusterings.assign(others))
        return [self._completed(j if j.file in keyed_files else next(assigned)) for j in judgments]

    def _as_control(self, judgment: Judgment) -> Judgment:
        """Mark a judgment as a control if it shows one's documents. A control has no label to go by."""
        if control := self._controls.get(frozenset(judgment.shown)):
            return replace(judgment, clustering=control.clustering, cluster=control.cluster, control=True)
        return judgment

    def _completed(self, judgment: Judgment) -> Judgment:
        known: dict[str, Any] = {}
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
