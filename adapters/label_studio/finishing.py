"""Telling who has finished a survey that ciphe wrote. Label Studio itself knows only single tasks."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from ciphe.adapters.formats import Study
from ciphe.adapters.label_studio.annotations import Export, OwnTask
from ciphe.adapters.mapping.key import PageKey, fingerprint
from ciphe.adapters.mapping.sheet import Sheet
from ciphe.errors import InputError
from ciphe.settings import DesignSettings


def skip_unfinished(exports: Sequence[Export], sheets: Sequence[Sheet], study: Study | None) -> None:
    """Move the answers of anyone with fewer pages than their seat has to the skipped rows.

    A member of a team has no seat, and has finished with as many pages as the shortest one.
    """
    lengths = _seat_lengths(exports, study)
    answered: defaultdict[str, set[str]] = defaultdict(set)
    needed: dict[str, int] = {}
    for export, sheet in zip(exports, sheets, strict=True):
        # With nothing else to go by, a team answers its whole project or a seat of the default length.
        for_team = lengths.get("") or min(len(export.own_tasks), DesignSettings.pages_per_participant)
        for annotation, response in zip(export.annotations, sheet.responses, strict=True):
            if (task := annotation.own_task) and not annotation.looks_empty:
                answered[response.participant].add(task.key)
                needed[response.participant] = task.pages or lengths.get(task.seat, for_team)
    unfinished = {person for person, pages in answered.items() if len(pages) < needed[person]}
    for sheet in sheets:
        sheet.skip("unfinished", lambda response: response.participant in unfinished)


def _seat_lengths(exports: Sequence[Export], study: Study | None) -> dict[str, int]:
    """Return each seat's pages by its number, and the fewest under "", for tasks that do not give them.

    Only ciphe 0.1 wrote such tasks, so they are of the first round.
    """
    if study and _has_seats_of(exports, study):
        lengths = {str(id + 1): len(seat.samples) for id, seat in study.design.first_round.seats.items()}
        return lengths | {"": min(lengths.values())}
    seats: defaultdict[str, set[OwnTask]] = defaultdict(set)
    for export in exports:
        for task in export.own_tasks:
            if task.seat and not task.pages:
                seats[task.seat].add(task)
    # Seats differ by one page at most, and if one ends with a control then all do.
    longest = max(map(len, seats.values()), default=0)
    ended = {seat for seat, tasks in seats.items() if any(map(_is_control, tasks))}
    return {
        seat: max(longest - 1, len(tasks) + 1 if ended and seat not in ended else len(tasks))
        for seat, tasks in seats.items()
    }


def _has_seats_of(exports: Sequence[Export], study: Study) -> bool:
    """Whether the study still has the samples and seats that the tasks were written from."""
    design, present = study.design, fingerprint(study.settings, study.design)
    seats = {str(id + 1): {design.samples[i].key for i in seat.samples} for id, seat in design.seats.items()}
    for task in {task for export in exports for task in export.own_tasks if not task.pages}:
        with suppress(InputError):  # Reading the answer reports a damaged key, with its row.
            key = PageKey.decode(task.key)
            if key.fingerprint != present or (task.seat and key.sample.key not in seats.get(task.seat, ())):
                return False
    return True


def _is_control(task: OwnTask) -> bool:
    with suppress(InputError):  # Reading the answer reports a damaged key, with its row.
        return PageKey.decode(task.key).sample.control
    return False
