"""Compressed files, Parquet and Arrow, and the binary files that are not read."""

import bz2
import gzip
import io
import lzma
import pickle
import random
import sqlite3
import tarfile

import pandas as pd
import pyarrow as pa
import pytest

from ciphe.adapters.tables import File
from ciphe.errors import InputError
from tests.adapters.tables.builders import delimited, file_of, saved, workbook, zipped

ROWS = [["id", "text", "topic"], ["007", 'Café, "au lait"\nand more', "3"], ["008", "Tea", ""]]
CSV = delimited(ROWS).encode()
FRAME = pd.DataFrame({"id": ["007", "008"], "text": [ROWS[1][1], "Tea"], "topic": [3, None]})


def arrow_stream(table):
    out = io.BytesIO()
    with pa.ipc.new_stream(out, table.schema) as writer:
        writer.write_table(table, max_chunksize=1)
    return out.getvalue()


def tarred(data):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        entry = tarfile.TarInfo("documents.csv")
        entry.size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table documents (text)")
    return connection.serialize()


def cells(data):
    table = file_of(data).table
    return [table.header, *(row.cells for row in table.rows)]


SAVED = {
    "gzip": gzip.compress(CSV),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "gzip in a zip": zipped({"a.csv.gz": gzip.compress(CSV)}),
    "workbook in gzip": gzip.compress(workbook(ROWS)),
    "parquet": saved(FRAME.to_parquet),
    "zipped parquet of categories": zipped({"a": saved(FRAME.astype({"id": "category"}).to_parquet)}),
    "feather": saved(FRAME.to_feather),
    "arrow stream": arrow_stream(pa.Table.from_pandas(FRAME)),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_in_every_container(form):
    file = file_of(SAVED[form])
    assert (file.kind, file.notes) == ("table", [])
    assert [file.table.header, *(row.cells for row in file.table.rows)] == ROWS


def test_compressed_json_lines_are_json():
    assert file_of(gzip.compress(b'{"a": 1}\n{"a": 2}\n')).records == [(1, {"a": 1}), (2, {"a": 2})]


def test_parquet_has_its_index_first_its_lists_as_json_and_no_embeddings():
    frame = pd.DataFrame(
        {"text": ["a\0", None], "tags": [["é", "b"], None], "embedding": [[0.1], [0.2]]}, index=["x", "y"]
    )
    assert cells(saved(frame.to_parquet)) == [["", "text", "tags"], ["x", "a", '["é", "b"]'], ["y", "", ""]]


def test_a_blank_record_in_parquet_keeps_its_place():
    table = file_of(saved(pd.DataFrame({"text": ["a", None, "c"]}).to_parquet)).table
    assert table.rows == [(1, ["a"]), (2, [""]), (3, ["c"])]


@pytest.mark.parametrize("form", ["gzip", "bzip2", "xz", "parquet", "feather", "arrow stream"])
def test_a_container_that_is_cut_short_is_refused(form):
    with pytest.raises(InputError, match="damaged"):
        cells(SAVED[form][:-20])


FOREIGN = {
    "a Python pickle": pickle.dumps(FRAME),
    "pickle, which is never opened": gzip.compress(pickle.dumps(ROWS, protocol=2)),
    "a PDF": b'%PDF-1.7\n%\xe2\xe3\n1 0 obj\n"a"b',
    "an image": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "a Word document": zipped({"word/document.xml": "<w/>", "[Content_Types].xml": "<t/>"}),
    "an SQLite database": database(),
    "a tar archive": tarred(CSV),
    "an R data file": gzip.compress(b"X\n\0\0\0\3\0\4"),
    "a binary file": random.Random(1).randbytes(2000),
}


@pytest.mark.parametrize("kind", FOREIGN)
@pytest.mark.parametrize("way", ["kind", "table", "text"])
def test_a_file_that_is_not_read_is_named_for_what_it_is(kind, way):
    with pytest.raises(InputError, match=kind):
        getattr(file_of(FOREIGN[kind]), way)


def test_a_workbook_is_named_where_text_is_needed():
    with pytest.raises(InputError, match="this is a workbook"):
        _ = file_of(workbook(ROWS)).text


@pytest.mark.parametrize("name", ["PAR1", "BZh", "ID3", "RIFF", "FEA1", "ARROW1"])
def test_a_column_named_like_a_signature_is_still_text(name):
    assert cells(f"{name},b\n1,2\n") == [[name, "b"], ["1", "2"]]


def test_a_folder_gives_the_files_of_its_subfolders_only_when_asked(tmp_path):
    for name in ("b.txt", "a/c.txt", ".git/d", ".hidden"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("")

    def members(**how):
        return [(m.name.removeprefix(str(tmp_path)), m.text) for m in File.open(tmp_path, **how).members]

    assert members(folders=True) == [("/b.txt", "")]
    assert members(subfolders=True) == [("/a/c.txt", ""), ("/b.txt", "")]
