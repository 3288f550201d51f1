"""What files would add to a study. Planning changes nothing, so a plan is also the preview."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from typing import Any

from sqlalchemy.orm import Session

from adapters import formats
from adapters.formats import Contents, Skipped, reading
from adapters.tables import File, in_bulk
from ciphe import screening
from ciphe.errors import InputError
from ciphe.judgments import Judgment, Verdict
from ciphe.repeats import answer_of, distinct, page_of, place_of
from service import studies
from service.errors import Conflict
from service.imports import submissions
from service.imports.matching import Matcher
from service.imports.people import Page, People, storable
from service.storage.models import Identity, Participant, Source, Study
from service.survey import seats

ALREADY_STORED = "already stored"


@dataclass(frozen=True)
class Entry:
    """One person's new pages, and their state once those are added."""

    person: str
    known: Participant | None
    identity: Identity | None
    """For a newcomer, their submission on Prolific if the study has heard of it."""
    pages: Sequence[Page]
    state: dict[str, Any]
    """Values for the participant's columns."""


@dataclass
class Plan:
    files: list[str]
    contents: Contents
    """As read, with what the study already has among the skipped, and with the plan's notes."""
    entries: list[Entry] = field(default_factory=list)
    updates: list[submissions.Update] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)
    builds_on: set[int] = field(default_factory=set)

    @property
    def summary(self) -> dict[str, Any]:
        """JSON that holds no outside id. A row that the study already has is skipped page by page."""
        pages = [page for entry in self.entries for page in entry.pages]
        verdicts = Counter(entry.state["verdict"] for entry in self.entries)
        return {
            "files": self.files,
            "format": self.contents.format,
            "responses": self.contents.responses,
            "judgments": len(pages),
            "changed": sum(page.attempt > 1 for page in pages),
            "participants": len(self.entries),
            **{verdict.value: verdicts[verdict] for verdict in Verdict},
            "seated": sum(entry.state["seat"] is not None for entry in self.entries),
            "submissions": len(self.updates),
            "skipped": self.contents.skipped_counts,
        }


@in_bulk()
def plan(
    session: Session,
    study: Study,
    files: Sequence[File],
    mapping: File | None = None,
    *,
    replace_changed: bool = False,
) -> Plan:
    """Raises `InputError`, also for an answer that differs from the stored one unless `replace_changed`."""
    if study.ids_erased_at:
        raise Conflict("This study's ids were erased, so it cannot tell whose answers it already has.")
    design = studies.design(session, study)
    contents = reading.read(files, mapping, formats.Study(study.settings, design))
    if not contents.judgments and not contents.submissions:
        cause = " ".join(["there are no answers to import.", *contents.skipped_lines(), *contents.notes])
        raise InputError(cause, ", ".join(file.name for file in files))

    people, matcher = People(session, study), Matcher(study, seats.holders(session, study))
    result = Plan([short_name(file.name) for file in files], contents)
    by_person, skipped = _by_person(contents, study, matcher)
    for person, judgments in by_person.items():
        known = people.known.get(person)
        pages = _new_pages(judgments, known, people, skipped, replace_changed)
        result.builds_on |= people.imports[known.pseudonym] if known else set()
        if pages:
            free = [i for i in people.identities[person] if i.participant_id is None and i.submission]
            identity = max(free, key=seats.holds_a_place) if free and not known else None
            result.entries.append(
                Entry(person, known, identity, pages, _state(study, pages, known, people, matcher))
            )

    added = [page.judgment for entry in result.entries for page in entry.pages]
    shown = {id for judgment in added for id in judgment.shown} - design.documents.keys()
    result.titles = {id: title for id, title in contents.titles.items() if id in shown}
    notes = [*contents.notes, *_notes(study, added, matcher)]
    if contents.submissions:
        newcomers = {entry.person for entry in result.entries if not entry.known}
        result.updates = submissions.plan(session, study, contents, people, newcomers, notes)
        updated = {update.row.id for update in result.updates}
        skipped += [
            Skipped(r.file, r.row, ALREADY_STORED) for r in contents.submissions if r.id not in updated
        ]
        result.builds_on |= submissions.earlier_imports(session, study)
    result.contents = replace(contents, skipped=[*contents.skipped, *skipped], notes=notes)
    return result


def short_name(file: str) -> str:
    """Folders say who the researcher is, and nothing about the answers."""
    return PureWindowsPath(file.encode(errors="replace").decode().replace("\0", "")).name


def _by_person(
    contents: Contents, study: Study, matcher: Matcher
) -> tuple[dict[str, list[Judgment]], list[Skipped]]:
    names = {j.participant for j in contents.judgments}
    persons = {name: storable(contents.prolific_ids.get(name, name), study) for name in names}
    judgments, repeats = distinct(matcher.completed(j, persons[j.participant]) for j in contents.judgments)
    by_person = defaultdict(list)
    for judgment in judgments:
        by_person[judgment.participant].append(judgment)
    return by_person, [_skip(repeat, "duplicate") for repeat in repeats]


def _new_pages(
    judgments: Sequence[Judgment],
    known: Participant | None,
    people: People,
    skipped: list[Skipped],
    replace_changed: bool,
) -> list[Page]:
    stored = people.pages[known.pseudonym] if known else {}
    last = max((page.number for page in stored.values()), default=0)
    pages = []
    for judgment in judgments:
        earlier = stored.get(page_of(judgment))
        if known and known.withdrawn_at:
            skipped.append(_skip(judgment, "withdrawn"))
        elif earlier and answer_of(earlier.judgment) == answer_of(judgment):
            skipped.append(_skip(judgment, ALREADY_STORED))
        elif known and known.source != Source.IMPORT:
            skipped.append(_skip(judgment, "this person finished the survey here, and those answers stand"))
        elif earlier is None:
            last += 1
            pages.append(Page(last, 1, judgment))
        elif replace_changed:
            pages.append(Page(earlier.number, earlier.attempt + 1, judgment))
        else:
            raise InputError(
                f"this participant's answer on cluster “{judgment.cluster}” differs from the one from "
                f"{place_of(earlier.judgment)}. If they revised it, import with --replace; "
                "if they are two people, give them different ids",
                judgment.file,
                judgment.row,
            )
    return pages


def _state(
    study: Study, pages: Sequence[Page], known: Participant | None, people: People, matcher: Matcher
) -> dict[str, Any]:
    """Screen and seat someone on all their pages, old and new."""
    earlier = people.pages[known.pseudonym].values() if known else ()
    judgments = list({page.number: page.judgment for page in (*earlier, *pages)}.values())
    findings = screening.screen(judgments, study.settings.screening)
    given = next((page.judgment.verdict for page in pages if page.judgment.verdict), None)
    verdict = (known and known.decided_by and known.verdict) or given or screening.verdict(findings)
    return {
        "verdict": verdict,
        "findings": [list(finding) for finding in findings],
        "seat": known.seat if known and known.seat is not None else matcher.seat(judgments, verdict),
        "condition": judgments[0].condition,
        "pages_saved": len(judgments),
    }


def _notes(study: Study, added: Sequence[Judgment], matcher: Matcher) -> list[str]:
    notes = []
    if foreign := sum(not matcher.knows(judgment) for judgment in added):
        notes.append(
            f"{foreign:,} of the judgments are of samples that this study did not draw. They are scored too."
        )
    if others := {j.condition or "none" for j in added} - set(study.settings.conditions):
        notes.append(
            f"Conditions that this study does not have are scored apart: {', '.join(sorted(others))}."
        )
    return notes


def _skip(judgment: Judgment, reason: str) -> Skipped:
    return Skipped(str(judgment.file), judgment.row, reason)
