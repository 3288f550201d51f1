"""Documents in JSON, in each shape that pandas and scripts give a table."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from ciphe.adapters.documents.layout import TEXTS, TITLES
from ciphe.adapters.tables import File, Row, Table, cell_text, column_key
from ciphe.adapters.tables.limits import BLANKS_PER_CELL
from ciphe.errors import InputError

MAX_COLUMNS = 2000


def table_of_json(file: File) -> Table:
    """Return JSON or JSON Lines as a table. Keys that name rows become a first column without a name."""
    records = _records(file, file.json) if isinstance(file.json, dict) else file.records
    if all(isinstance(record, str | None) for _, record in records):
        records = [(number, {"text": text}) for number, text in records]
    for number, record in records:
        if not isinstance(record, dict):
            raise InputError(
                'a document must be an object such as {"text": …, "label": …}', file.name, number
            )
    header = list(dict.fromkeys(chain.from_iterable(record for _, record in records)))
    if len(header) > MAX_COLUMNS:
        raise InputError(f"the documents have {len(header):,} keys; the limit is {MAX_COLUMNS:,}", file.name)
    file.allowance.check(file.name, 0, len(records) * len(header) // BLANKS_PER_CELL)
    rows = [
        Row(number, [cell if type(cell) is str else cell_text(cell) for cell in map(record.get, header)])
        for number, record in records
    ]
    return Table(file.name, [name.strip() for name in header], rows)


def _records(file: File, value: dict[str, Any]) -> list[tuple[int, Any]]:
    lists = [inner for inner in value.values() if isinstance(inner, list) and inner]
    wrapped = [inner for inner in lists if isinstance(inner[0], dict)]
    records: Sequence[Any]
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        names = [str(name) for name in value["columns"]]
        records = [
            dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in value["data"]
        ]
        if isinstance(index := value.get("index"), list) and len(index) == len(records):
            pairs = zip(index, records, strict=True)
            records = [{"": key, **row} if isinstance(row, dict) else row for key, row in pairs]
    elif len(wrapped) == 1 and len(lists) == 1:
        records = wrapped[0]
    elif len(lists) == len(value):
        if len(set(map(len, lists))) > 1:
            lengths = ", ".join(f"{name} has {len(cells):,}" for name, cells in value.items())
            raise InputError(f"the columns differ in length: {lengths}", file.name)
        file.allowance.check(file.name, max(map(len, lists), default=0))
        records = [dict(zip(value, cells, strict=True)) for cells in zip(*lists, strict=True)]
    elif all(isinstance(inner, str | None) for inner in value.values()) and not _names_a_text(value):
        records = [{"": key, "text": text} for key, text in value.items()]
    elif not all(isinstance(inner, dict) for inner in value.values()):
        records = [value]
    elif _names_a_text(next(iter(value.values()))) or len(value) > MAX_COLUMNS:
        records = [{"": key, **record} for key, record in value.items()]
    else:
        keys = dict.fromkeys(chain.from_iterable(value.values()))
        file.allowance.check(file.name, len(keys), len(keys) * len(value))
        records = [{"": key, **{name: cells.get(key) for name, cells in value.items()}} for key in keys]
    return list(enumerate(records, 1))


def _names_a_text(record: dict[str, Any]) -> bool:
    usual = set(map(column_key, TEXTS + TITLES))
    return len(record) <= MAX_COLUMNS and any(column_key(key) in usual for key in record)
