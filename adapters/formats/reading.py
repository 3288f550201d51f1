"""Reading files of any formats together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

from adapters.formats.detection import by_format
from adapters.formats.protocol import Contents, Skipped, Study
from adapters.tables import File, in_bulk
from ciphe import demography
from ciphe.answers import Answers
from ciphe.errors import InputError
from ciphe.repeats import distinct

Path = str | PathLike[str]


def open_files(paths: Sequence[Path]) -> list[File]:
    return [File.open(path, folders=True) for path in paths]


@in_bulk()
def inspect(files: Sequence[File]) -> Contents:
    """Return what the files hold, without a mapping. Raises `InputError`."""
    groups = by_format(files)
    return _merged([known.inspect(theirs) for known, theirs in groups.items()], files)


@in_bulk()
def read(files: Sequence[File], mapping: File | None = None, study: Study | None = None) -> Contents:
    """Return the judgments and submissions in the files, each once. Raises `InputError`."""
    groups = by_format(files)
    contents = _merged([known.read(theirs, mapping, study) for known, theirs in groups.items()], files)
    if len(groups) == 1:
        return contents
    judgments, repeats = distinct(contents.judgments)
    skipped = [*contents.skipped, *(Skipped(str(j.file), j.row, "duplicate") for j in repeats)]
    return replace(contents, judgments=judgments, skipped=skipped)


def read_paths(paths: Sequence[Path], mapping: Path | None = None) -> Answers:
    """What `ciphe.read` calls."""
    contents = read(open_files(paths), File.open(mapping) if mapping else None)
    notes = [*contents.skipped_lines(), *contents.notes]
    if not contents.judgments:
        hint = ["Give it together with the answers, or import it into their study."] * bool(
            contents.submissions
        )
        raise InputError(
            " ".join(["there are no answers to score.", *hint, *notes]), ", ".join(map(str, paths))
        )
    answers = Answers(
        contents.judgments,
        contents.titles,
        contents.cluster_sizes,
        contents.settings,
        contents.flow,
        contents.demography,
        notes,
        contents.drawn,
        contents.corpus_size,
    )
    return _joined(answers, contents) if contents.submissions else answers


def _merged(parts: Sequence[Contents], files: Sequence[File]) -> Contents:
    if not parts:
        raise InputError("name at least one file")
    answered = [part for part in parts if part.judgments]
    return Contents(
        format=", ".join(part.format for part in parts),
        responses=sum(part.responses for part in parts),
        skipped=[row for part in parts for row in part.skipped],
        notes=[
            *(note for file in files for note in file.notes),
            *(note for part in parts for note in part.notes),
        ],
        judgments=[judgment for part in parts for judgment in part.judgments],
        titles={id: title for part in parts for id, title in part.titles.items()},
        prolific_ids={who: id for part in parts for who, id in part.prolific_ids.items()},
        cluster_sizes={key: size for part in parts for key, size in part.cluster_sizes.items()},
        corpus_size=next((part.corpus_size for part in parts if part.corpus_size), None),
        settings=next((part.settings for part in parts if part.settings), None),
        drawn=frozenset(sample for part in parts for sample in part.drawn),
        # An archive's counts of people are wrong once others' answers join them.
        flow=answered[0].flow if len(answered) == 1 else None,
        demography=answered[0].demography if len(answered) == 1 else {},
        submissions=[submission for part in parts for submission in part.submissions],
        fields=[field for part in parts for field in part.fields],
        draft_mapping=next((part.draft_mapping for part in parts if part.draft_mapping), None),
    )


def _joined(answers: Answers, contents: Contents) -> Answers:
    """Add the demography of the scored participants, and what Prolific's export says of their status."""
    people = demography.scored_participants(answers)
    ids = [contents.prolific_ids.get(who, who).lower() for who in people]
    statuses = {submission.participant_id: submission.status.value for submission in contents.submissions}
    counts = Counter(statuses.get(id, "not in it") for id in ids)
    found = ", ".join(f"{count:,} {status}" for status, count in sorted(counts.items()))
    profiles = contents.profiles
    table = demography.tally([profiles.get(id, {}) for id in ids])
    note = f"The scored participants in Prolific's export: {found or 'none'}."
    return replace(answers, demography=table, notes=[*answers.notes, note])
