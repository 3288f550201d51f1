"""Storing and loading a study's samples and seats."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import Connection, delete, insert, select

from ciphe.design import ClusterKey, Sample, Seat
from ciphe.service.storage.design_models import FIRST_ROUND, StoredCorpus, StoredSample, StoredSeat
from ciphe.service.storage.revision_cache import RevisionCache


@dataclass(frozen=True)
class Round:
    """Samples and seats that were drawn together, by id."""

    samples: Mapping[int, Sample]
    seats: Mapping[int, Seat]


@dataclass(frozen=True)
class Layout:
    """A study's rounds by number. It has no documents, which would be too large for every web worker."""

    rounds: Mapping[int, Round]
    cluster_sizes: Mapping[ClusterKey, int]
    notes: Sequence[str]
    corpus_size: int | None

    @property
    def first_round(self) -> Round:
        """The round that the study's settings drew."""
        return self.rounds[FIRST_ROUND]

    @cached_property
    def samples(self) -> dict[int, Sample]:
        """The samples of all rounds, by id."""
        return {id: sample for each in self.rounds.values() for id, sample in each.samples.items()}

    @cached_property
    def seats(self) -> dict[int, Seat]:
        """The seats of all rounds, by id."""
        return {id: seat for each in self.rounds.values() for id, seat in each.seats.items()}

    @cached_property
    def pages(self) -> range:
        """How many pages the seats have, from the fewest to the most."""
        lengths = [len(seat.samples) for seat in self.seats.values()]
        return range(min(lengths), max(lengths) + 1)

    @cached_property
    def seats_by_condition(self) -> dict[str, set[int]]:
        ids = defaultdict(set)
        for id, seat in self.seats.items():
            ids[seat.condition].add(id)
        return ids


def add_round(connection: Connection, study_id: int, number: int, drawn: Round) -> None:
    """Store a round. The caller gives the study a new revision."""
    for table, records in ((StoredSample, drawn.samples), (StoredSeat, drawn.seats)):
        rows = [{"study_id": study_id, "id": id, "round": number, **vars(r)} for id, r in records.items()]
        if rows:  # A round may only add seats for earlier samples.
            connection.execute(insert(table), rows)


def remove_rounds(connection: Connection, study_id: int) -> None:
    for table in (StoredSeat, StoredSample):
        connection.execute(delete(table).filter_by(study_id=study_id))


_cache = RevisionCache[Layout]()


def cached(revision: str, study_id: int, connect: Callable[[], Connection]) -> Layout:
    """Return the layout of a revision. `connect` is called only if it must be loaded."""
    return _cache.get(revision, lambda: _load(connect(), study_id))


def _load(connection: Connection, study_id: int) -> Layout:
    samples: defaultdict[int, dict[int, Sample]] = defaultdict(dict)
    for row in connection.execute(select(StoredSample).filter_by(study_id=study_id).order_by("id")):
        documents, intruders = tuple(row.documents), tuple(row.intruders)
        samples[row.round][row.id] = Sample(row.clustering, row.cluster, row.name, documents, intruders)
    seats: defaultdict[int, dict[int, Seat]] = defaultdict(dict)
    for seat in connection.execute(select(StoredSeat).filter_by(study_id=study_id).order_by("id")):
        seats[seat.round][seat.id] = Seat(seat.condition, tuple(seat.samples))
    described = select(StoredCorpus.cluster_sizes, StoredCorpus.notes, StoredCorpus.size)
    sizes, notes, corpus_size = connection.execute(described.filter_by(study_id=study_id)).one()
    return Layout(
        rounds={number: Round(samples[number], seats[number]) for number in sorted({*samples, *seats})},
        cluster_sizes={ClusterKey(clustering, cluster): size for clustering, cluster, size in sizes},
        notes=notes,
        corpus_size=corpus_size,
    )
