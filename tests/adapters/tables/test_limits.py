"""Small files that expand. scripts/benchmarks/memory.py measures them at the real limits."""

import gzip
import io

import openpyxl
import pandas as pd
import pytest

from ciphe.adapters.formats import answer_files
from ciphe.adapters.tables import delimited, limits
from ciphe.errors import InputError
from tests.adapters.tables.builders import file_of, saved, workbook, zipped


@pytest.fixture(autouse=True)
def small(monkeypatch):
    for name, value in {"UNPACKED_BYTES": 100_000, "ROWS": 100, "CELLS": 1000}.items():
        monkeypatch.setattr(limits, name, value)
    monkeypatch.setattr(delimited, "MAX_ROW_CHARACTERS", 60_000)


def parquet(texts):
    return saved(pd.DataFrame({"text": texts}).to_parquet)


TABLES = {
    "short rows": (zipped({"a": "a,1\n" * 101}), "more than 100 rows"),
    "blank lines": (zipped({"a": "a,1\n" + "\n" * 101}), "more than 100 rows"),
    "many cells": (zipped({"a": ("a," * 19 + "a\n") * 51}), "more than 1,000 cells"),
    "short rows under a wide header": ("a," * 200 + "a\n" + "1\n" * 50, "more than 1,000 cells"),
    "wide row": (zipped({"a": "a,b\n" + "," * 50_000 + "a\n"}), "row 2: the row has 50,001 cells"),
    "long row of short lines": (zipped({"a": "a,b\n" + '"\n",' * 20_000}), "row 2: .* 60,000 characters"),
    "gzip": (gzip.compress(b"a" * 100_001), "it unpacks to more than"),
    "gzip in a zip": (zipped({name: gzip.compress(b"a" * 60_000) for name in "ab"}), "unpacks to more than"),
    "repeated string in a workbook": (workbook([["a" * 30_000]] * 10), "unpacks to more than"),
    "parquet dictionary": (parquet(["a" * 5000] * 50), "unpacks to more than"),
    "parquet rows": (parquet([None] * 200), "more than 100 rows"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_beyond_a_limit_is_refused(kind):
    data, message = TABLES[kind]
    with pytest.raises(InputError, match=message):
        _ = file_of(data).table


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" + "{}," * 300 + "{}]", "cells or values"),
        ("[[]" + ",1" * 200 + "]", "rows"),
        ("{}\n" * 101, "rows"),
    ],
    ids=range(3),
)
def test_json_beyond_a_limit_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        _ = file_of(text).records


def test_the_files_of_a_zip_share_its_limits():
    first, second = file_of(zipped(dict.fromkeys("ab", "a,1\n" * 60))).members
    assert len(first.table.rows) == 59
    with pytest.raises(InputError, match="more than 100 rows"):
        _ = second.table


@pytest.mark.parametrize("header", ["Status,Finished,Progress", "Submission id,Participant id,Status"])
def test_an_export_of_too_many_people_is_refused(monkeypatch, header):
    monkeypatch.setattr(limits, "MAX_RESPONSES", 2)
    with pytest.raises(InputError, match="it has 3 responses; the limit is 2"):
        answer_files.inspect([file_of(f"{header}\n" + "0,1,100\n" * 3)])


def test_a_large_file_and_a_sparse_table_get_more_room():
    assert len(file_of(("a" * 100 + ",1\n") * 500).table.rows) == 499
    assert len(file_of("a," * 49 + "a\n" + ("1" + "," * 49 + "\n") * 70).table.rows) == 70


def test_line_breaks_inside_cells_are_no_rows():
    assert len(file_of('a,b\n"' + "x\n" * 500 + '",1\n').table.rows) == 1


@pytest.mark.parametrize("data", ["text\n" + "a\n" * 200, parquet(["a"] * 200)], ids=["csv", "parquet"])
def test_rows_that_are_not_kept_need_not_be_counted(data):
    assert sum(1 for _ in file_of(data).stream_rows(counted=False)) == 201


def test_a_sheet_that_would_take_gigabytes_ends_its_parser_and_not_the_program():
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["CQ1048576"] = "x"
    book.save(out)
    with pytest.raises(InputError, match=r"more than 1,000 MB of memory .* 1,048,576 rows by 95 columns"):
        _ = file_of(out.getvalue()).table
