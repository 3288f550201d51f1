"""What a format of answers implements.

A format is a module (or any object) with the three functions of `Format`, registered in setup.cfg under
the name that `ciphe inspect` prints:

    [options.entry_points]
    ciphe.formats =
        qualtrics = ciphe.adapters.qualtrics.qualtrics_format

It raises `InputError`, with file and row, for whatever it cannot read for certain.
"""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from ciphe.adapters.prolific.status import KEEPS_PLACE, SubmissionStatus
from ciphe.adapters.prolific.submission import Submission
from ciphe.adapters.tables import File
from ciphe.answers import Answers
from ciphe.demography import Profile
from ciphe.design import Design, Document
from ciphe.judgments import Judgment
from ciphe.settings import Settings


class Study(NamedTuple):
    """The stored study that files are being imported into."""

    settings: Settings
    design: Design
    documents: Mapping[str, Document]


class Skipped(NamedTuple):
    """A row, annotation or line that gave no judgment."""

    file: str
    row: int | None
    reason: str
    """A word or two, the same for all of its kind, such as "preview" or "unfinished"."""


class Field(NamedTuple):
    """A column, question or control, as `ciphe inspect` lists it."""

    name: str
    description: str = ""
    """What it asks, or what it seems to be."""
    answered: int = 0
    examples: Sequence[str] = ()
    """A few of its values. None for IP addresses, locations, e-mail addresses or participant ids."""


@dataclass(frozen=True, kw_only=True)
class Contents:
    """What some files of one format hold. Each of their rows is among `responses` or in `skipped`."""

    format: str
    responses: int
    """Finished real rows (Qualtrics), usable annotations (Label Studio) or submissions (Prolific)."""
    skipped: Sequence[Skipped] = ()
    notes: Sequence[str] = ()
    """Sentences for the researcher: what was assumed, and what they should check."""

    # Filled by `Format.read`.
    answers: Answers = field(default_factory=lambda: Answers(()))
    """The judgments, with whatever the files say of their study.

    Each judgment has its `file` and `row`, and its `response` if the tool gives an id. Its `participant` is
    the same in every export that holds the response. That may be an address, which `answer_files` masks.
    """
    prolific_ids: Mapping[str, str] = field(default_factory=dict)
    """By `Judgment.participant`, where the file has them. Prolific's export is joined by these."""
    unmapped_ids: Mapping[str, str] = field(default_factory=dict)
    """By `Judgment.response`, the participant that it would have without the mapping's `participant`."""
    keyed_files: Set[str] = frozenset()
    """The files whose keys show that they are of one study."""
    submissions: Sequence[Submission] = ()

    # Filled by `answer_files`.
    former_ids: Mapping[str, str] = field(default_factory=dict)
    """By `Judgment.participant`, the id under which ciphe 0.1 may have stored the same address."""

    # Filled by `Format.inspect`.
    fields: Sequence[Field] = ()
    draft_mapping: str | None = None
    """The text of a mapping file to start from; `None` if the files need none."""

    @property
    def judgments(self) -> Sequence[Judgment]:
        return self.answers.judgments

    def with_answers(self, **changes: Any) -> "Contents":
        """Return a copy with these fields of `answers` replaced."""
        return replace(self, answers=replace(self.answers, **changes))

    @property
    def profiles(self) -> dict[str, Profile]:
        """By Prolific id. Someone who returned a submission and came back has one profile."""
        merged: dict[str, Profile] = {}
        for row in self.submissions:
            merged[row.participant_id] = {**merged.get(row.participant_id, {}), **row.profile}
        return merged

    @property
    def rejected(self) -> set[str]:
        """The Prolific ids of those who were rejected, and have no other submission that kept its place."""
        rejected = {row.participant_id for row in self.submissions if row.status is SubmissionStatus.REJECTED}
        return rejected - {row.participant_id for row in self.submissions if row.status in KEEPS_PLACE}

    @property
    def skipped_counts(self) -> dict[str, int]:
        return dict(Counter(row.reason for row in self.skipped).most_common())

    def skipped_lines(self) -> list[str]:
        """Return a sentence for each reason, with its first rows."""
        lines = []
        for reason, count in self.skipped_counts.items():
            places = sorted(
                {(skip.file, skip.row) for skip in self.skipped if skip.reason == reason and skip.row}
            )
            rows = [str(row) for file, row in places[:8] if file == places[0][0]]
            more = ["…"] if len(rows) < len(places) else []
            place = f" ({places[0][0]}, row {', '.join(rows + more)})" if places else ""
            lines.append(f"Skipped {count:,}: {reason}{place}.")
        return lines


class Format(Protocol):
    def recognises(self, file: File) -> bool:
        """Return whether the file is in this format, or a companion such as a QSF or labeling config.

        Look at `file.kind` first, then `file.table`, `file.json` or `file.text`.
        """

    def read(self, files: Sequence[File], mapping: File | None, study: Study | None) -> Contents:
        """Return the judgments in all the files that were recognised, counting each response once.

        `mapping` is the user's TOML file, as given. `study` is the one that is being imported into, if any.
        """

    def inspect(self, files: Sequence[File]) -> Contents:
        """Return the counts, fields and a draft mapping. Accepts a file with no responses."""
