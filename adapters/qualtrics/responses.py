"""The rows of a Qualtrics export: which are real, and whose they are."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from adapters.formats import Skipped
from adapters.mapping.judging import prolific_id
from adapters.mapping.sheet import Column, Response, Sheet, digest
from adapters.mapping.text import short, whole
from adapters.qualtrics.headers import Headers, read_headers
from adapters.tables import File, Row, column_key
from ciphe.errors import InputError
from ciphe.wording import counted

UNANSWERED = "-99"

# Status codes add up as flags, and their labels join the same words.
_KINDS = {"preview": 1, "test": 2, "spam": 8, "imported": 4}
_STATUS_WORDS = {"ip", "address", "normal", "survey", "offline", "ex", *_KINDS}
_FINISHED = {
    **dict.fromkeys(["1", "true", "wahr", "vrai", "verdadero", "vero", "waar", "sant", "yes"], True),
    **dict.fromkeys(["0", "false", "falsch", "faux", "falso", "onwaar", "falskt", "no"], False),
}


def read_sheet(file: File, keep: Collection[str] = ()) -> Sheet:
    """Return the finished, real responses, and those of the kinds in `keep`."""
    headers = read_headers(file.table)
    body = _without_r_blanks(headers.body)
    columns = headers.columns
    sheet = Sheet(
        file.name,
        columns,
        coded=_is_coded(headers),
        joined=True,
        decimal_commas=file.data[:200].count(b";") > 2,
        unanswered=UNANSWERED,
    )
    asked = _prolific_columns(columns)
    public = [n for n, column in enumerate(columns) if column.kind != "private"]
    alike: Counter[str] = Counter()
    strangers = 0
    for number, cells in body:
        metadata = {what: cells[index].strip() for what, index in headers.metadata.items()}
        try:
            reason = next((reason for reason in _reasons(metadata) if reason not in keep), None)
        except InputError as error:
            raise InputError(error.cause, file.name, number) from None
        if reason:
            sheet.skipped.append(Skipped(file.name, number, reason))
            continue
        if not (identity := metadata.get("id")):
            # The same in any export of these columns. Two people may have answered alike.
            content = digest("\0".join([cells[n] for n in public]))
            alike[content] += 1
            identity = f"response-{content}-{alike[content]}"
        prolific = next(filter(None, (prolific_id(cells[n]) for n in asked)), None)
        strangers += bool(asked) and not prolific
        rank = (_time(metadata.get("recorded") or metadata.get("end", "")),)
        sheet.responses.append(Response(number, prolific or identity, cells, identity, rank, bool(prolific)))

    if "status" not in headers.metadata and "channel" not in headers.metadata:
        sheet.notes.append(
            f"{file.name} has no Status column, so previews and tests count as real responses."
        )
    if alike:
        sheet.notes.append(f"{file.name} lacks response ids, so a response is only known again by its cells.")
    if 0 < strangers < len(sheet.responses):
        sheet.notes.append(
            f"{file.name} has {counted(strangers, 'response')} without a Prolific id. Each counts as a "
            "participant, so delete any trial of your own in Qualtrics."
        )
    return sheet


def _reasons(metadata: dict[str, str]) -> list[str]:
    status, finished = whole(metadata.get("status", "")).casefold(), whole(metadata.get("finished", ""))
    if status.isdecimal() and len(status) < 4:
        reasons = [kind for kind, flag in _KINDS.items() if int(status) & flag]
    elif _STATUS_WORDS.issuperset(status.split()):
        reasons = [kind for kind in _KINDS if kind in status]
    else:
        raise InputError(
            f"“{short(metadata['status'])}” is not a Qualtrics status; export values, not labels"
        )
    if (channel := metadata.get("channel", "").casefold()) in ("preview", "test"):
        reasons.append(channel)
    if finished and finished.casefold() not in _FINISHED:
        raise InputError(f"Finished is “{short(finished)}”, where True or False was expected")
    progress = whole(metadata.get("progress", ""))
    if not _FINISHED.get(finished.casefold(), progress == "100" or not progress.isdecimal()):
        reasons.append("unfinished")
    return reasons


def _is_coded(headers: Headers) -> bool:
    """Status and Finished switch with the choices. Without them, codes are the safe assumption."""
    for what in ("status", "finished"):
        if what in headers.metadata:
            values = (whole(row.cells[headers.metadata[what]]) for row in headers.body)
            if first := next((value for value in values if value not in ("", "NA")), None):
                return first.isdecimal()
    return True


def _without_r_blanks(body: Sequence[Row]) -> Sequence[Row]:
    """R writes NA for every blank. In a file that still has blanks, NA is what someone typed."""
    if any("" in row.cells for row in body) or sum(row.cells.count("NA") for row in body) <= len(body) / 2:
        return body
    return [Row(number, ["" if cell == "NA" else cell for cell in cells]) for number, cells in body]


def _prolific_columns(columns: Sequence[Column]) -> list[int]:
    """Return where a Prolific id may be: from the link first, then as typed."""
    linked, typed = [], []
    for index, column in enumerate(columns):
        if re.search(r"prolific(p?id)?$", column_key(column.name)) and column.kind != "text":
            linked.append(index)
        elif column.kind in ("text", "unknown") and re.search(
            r"prolific.{0,15}id", f"{column.name} {column.label[:200]}", re.IGNORECASE
        ):
            typed.append(index)
    return linked + typed


def _time(text: str) -> float:
    """A spreadsheet writes dates in the local way. Those stay in the file's order, which is by time too."""
    try:
        return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return 0
