"""From a documents file, and any matrices beside it, to a corpus."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from adapters.documents import layout
from adapters.documents.labels import MISSING, is_outlier, label_of
from adapters.documents.layout import Columns, CorpusOptions
from adapters.documents.matrices import assignments, weights_of
from adapters.tables import File, Table
from ciphe.design import BASELINES, ClusterKey, Corpus, Document
from ciphe.errors import InputError

TITLE_LENGTH = 90
MAX_LABEL_LENGTH = 500

Labels = Sequence[str | None]
"""Of each row, as written; `None` where the probability is too low."""


def read_corpus(
    table: Table, columns: Columns, options: CorpusOptions, open_file: Callable[[str], File]
) -> Corpus:
    """Return the clusters of every clustering, with a count of what was set aside. Raises `InputError`."""
    if not table.rows:
        raise InputError("there are no documents below the header", table.file)
    ids = _ids(table, columns)
    documents, set_aside = _documents(table, columns, ids)

    [(name, uses)] = Counter([BASELINES, *columns.label, *options.matrix]).most_common(1)
    if uses > 1:
        raise InputError(f"the name “{name}” is taken; give that clustering another", table.file)
    clusterings = _column_labels(table, columns, options)
    for name, path in options.matrix.items():
        found = assignments(open_file(path), len(table.rows), ids)
        low = options.min_probability
        clusterings[name] = [None if label and low and weight < low else label for label, weight in found]

    clusters: dict[ClusterKey, list[Document]] = {}
    for name, labels in clusterings.items():
        clustering = name if len(clusterings) > 1 else None
        groups, reasons = _clusters(documents, labels, options)
        if not groups:
            counts = ", ".join(f"{why}: {count:,}" for why, count in (set_aside + reasons).items())
            raise InputError(f"every document was set aside ({counts})", table.file)
        if max(map(len, groups)) > MAX_LABEL_LENGTH:
            raise InputError(f"“{name}” holds long texts, so it cannot be the column of labels", table.file)
        clusters |= {ClusterKey(clustering, label): members for label, members in groups.items()}
        set_aside.update({f"{why} in {name}" if clustering else why: n for why, n in reasons.items()})
    clustered = {document.id for members in clusters.values() for document in members}
    unclustered = sum(document is not None for document in documents) - len(clustered)
    return Corpus(clusters, dict(set_aside), unclustered=unclustered)


def _ids(table: Table, columns: Columns) -> list[str] | None:
    """Return the file's own ids: a column of them, or the index that pandas and R write first."""
    index = layout.locate(table, "id", columns.id, layout.IDS)
    if index is not None:
        return [cell.strip() for cell in table.column(index)]
    if table.header[0] in ("", "Unnamed: 0"):
        ids = [cell.strip() for cell in table.column(0)]
        if all(ids) and len(set(ids)) == len(ids):
            return ids
    return None


def _documents(
    table: Table, columns: Columns, ids: list[str] | None
) -> tuple[list[Document | None], Counter[str]]:
    """Return each row's document, or `None` where it is set aside."""
    title_at = layout.locate(table, "title", columns.title, layout.TITLES)
    text_at = layout.locate(table, "text", columns.text, layout.TEXTS)
    if text_at is None:
        raise layout.missing_column(table, "text")

    documents: list[Document | None] = []
    set_aside: Counter[str] = Counter()
    seen: set[tuple[str, str]] = set()
    row_of_id: dict[str, int] = {}
    for position, (number, cells) in enumerate(table.rows):
        title = "" if title_at is None else _clean(cells[title_at])
        text = _clean(cells[text_at])
        if not text or (title, text) in seen:
            set_aside["duplicate" if text else "empty text"] += 1
            documents.append(None)
            continue
        seen.add((title, text))
        id = str(position) if ids is None else _clean(ids[position]) or f"row-{number}"
        if row_of_id.setdefault(id, number) != number:
            cause = f"the id “{id}” is also that of another document, in row {row_of_id[id]}"
            raise InputError(cause, table.file, number)
        documents.append(Document(id, title or _opening(text), text))
    return documents, set_aside


def _clean(cell: str) -> str:
    cell = cell.strip()
    if "\r" in cell:
        cell = cell.replace("\r\n", "\n").replace("\r", "\n")
    return "" if cell in MISSING else cell


def _opening(text: str) -> str:
    """Return a text's first words, to stand for a title."""
    start = text[: 2 * TITLE_LENGTH]
    if "  " in start or not start.isprintable():
        start = " ".join(start.split())
    if len(start) <= TITLE_LENGTH:
        return start
    end = start.rfind(" ", TITLE_LENGTH // 2, TITLE_LENGTH)
    return start[: end if end > 0 else TITLE_LENGTH] + "…"


def _column_labels(table: Table, columns: Columns, options: CorpusOptions) -> dict[str, Labels]:
    named = columns.label or ({} if options.matrix else _found_label(table))
    labels: dict[str, Labels] = {
        name: table.column(layout.require(table, "label", column)) for name, column in named.items()
    }
    for cells in labels.values():
        if lists := {cell for cell in set(cells) if cell and re.fullmatch(r"\[[-0-9., ]*\]", cell)}:
            row, cell = next(
                (row, cell) for row, cell in zip(table.rows, cells, strict=True) if cell in lists
            )
            raise InputError(
                f"the label is a list, {cell}; a document takes one label", table.file, row.number
            )
    if not (labels and options.min_probability):
        return labels
    index = layout.locate(table, "probability", columns.probability, layout.PROBABILITIES)
    if index is None or len(labels) > 1:
        cause = "min_probability needs one column of labels, and a probability column (see [columns])"
        raise InputError(cause, table.file)
    [(name, cells)] = labels.items()
    weights = [weights_of(table.file, number, [_clean(row[index]) or "0"])[0] for number, row in table.rows]
    return {name: [c if w >= options.min_probability else None for c, w in zip(cells, weights, strict=True)]}


def _found_label(table: Table) -> Mapping[str, str]:
    found = layout.label_columns(table)
    if len(found) > 1:
        cause = f"both “{found[0]}” and “{found[1]}” could hold the clusters"
        raise InputError(f'{cause}; say which with label = "{found[0]}" under [columns]', table.file)
    return {found[0]: found[0]}


def _clusters(
    documents: Sequence[Document | None], cells: Labels, options: CorpusOptions
) -> tuple[dict[str, list[Document]], Counter[str]]:
    labels = {cell: cell and label_of(_clean(cell)) for cell in set(cells)}
    groups: defaultdict[str | None, list[Document]] = defaultdict(list)
    for document, cell in zip(documents, cells, strict=True):
        if document is not None:
            groups[labels[cell]].append(document)

    clusters = {}
    set_aside: Counter[str] = Counter()
    for label, members in groups.items():
        if not label:
            set_aside["low probability" if label is None else "no label"] += len(members)
        elif is_outlier(label) if options.outliers is None else label in options.outliers:
            set_aside["outlier"] += len(members)
        else:
            clusters[label] = members
    return clusters, set_aside
