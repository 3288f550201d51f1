"""Comparing a study's samples and seats with those that would replace them."""

from collections.abc import Sequence
from dataclasses import replace

from ciphe.design import Design, Seat
from ciphe.errors import SettingError
from ciphe.sampling import MAX_JUDGMENTS
from ciphe.service.study.setting_changes import Change
from ciphe.wording import counted


def reseated(design: Design, conditions: Sequence[str]) -> Design:
    """Return the design with its pages dealt under these conditions, as a new draw would deal them."""
    work = [seat.samples for seat in design.seats if seat.condition == design.seats[0].condition]
    if len(conditions) * sum(not design.samples[i].control for seat in work for i in seat) > MAX_JUDGMENTS:
        raise SettingError("conditions", f"would need more than {MAX_JUDGMENTS:,} judgments")
    return replace(design, seats=[Seat(condition, pages) for pages in work for condition in conditions])


def questions(design: Design) -> tuple[object, ...]:
    """Return the scored samples with their documents, and who is to judge them."""
    samples = {index: sample for index, sample in enumerate(design.samples) if not sample.control}
    documents = {id: design.documents[id] for sample in samples.values() for id in sample.documents}
    seats = [(seat.condition, [i for i in seat.samples if i in samples]) for seat in design.seats]
    return samples, documents, seats


def between(old: Design, new: Design) -> list[Change]:
    changes = []
    if (old.cluster_sizes, old.corpus_size) != (new.cluster_sizes, new.corpus_size):
        before, after = _corpus(old), _corpus(new)
        changes.append(Change("corpus", before, f"{after}, grouped otherwise" if before == after else after))
    if list(old.samples) != list(new.samples):
        kept = {sample.key for sample in old.samples}
        fresh = counted(sum(sample.key not in kept for sample in new.samples), "page")
        changes.append(Change("samples", _samples(old), f"{_samples(new)}, with {fresh} drawn anew"))
    revised = [id for id, document in new.documents.items() if old.documents.get(id, document) != document]
    if revised:
        some = f"{counted(len(revised), 'sampled document')}, such as “{old.documents[revised[0]].title}”"
        changes.append(Change("texts", some, "Another title or text under the same id"))
    if len(old.seats) != len(new.seats):
        changes.append(Change("seats", f"{len(old.seats):,}", f"{len(new.seats):,}"))
    return changes


def _corpus(design: Design) -> str:
    return (
        f"{counted(design.corpus_size or 0, 'document')} in {counted(len(design.cluster_sizes), 'cluster')}"
    )


def _samples(design: Design) -> str:
    scored = [sample for sample in design.samples if not sample.control]
    clusters = counted(len({(sample.clustering, sample.cluster) for sample in scored}), "cluster")
    controls = counted(len(design.samples) - len(scored), "control")
    return f"{counted(len(scored), 'sample')} of {clusters}, and {controls}"
