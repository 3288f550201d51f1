"""Files whose headings or stated sizes are not what they seem."""

import io
import struct
import tracemalloc
import zipfile

import pytest

from ciphe.adapters.documents.matrices import read_matrix
from ciphe.adapters.tables import File
from ciphe.errors import InputError
from tests.adapters.tables.builders import delimited, workbook

RESAVED = [
    ["title", "text", "topic", ""],
    ["1", "Ferries", "A ferry is late", "0"],
    ["3", "Owls", "Owls nest", "1"],
]
METHODS = [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]


def packed(content, method):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        archive.writestr("a.csv", content)
    return data.getvalue()


@pytest.mark.parametrize("data", [delimited(RESAVED).encode(), workbook(RESAVED)], ids=["csv", "xlsx"])
def test_rs_table_saved_again_by_a_spreadsheet_is_not_read_shifted(data):
    with pytest.raises(InputError, match="move the headings one cell to the right"):
        _ = File("documents", data).table


def test_rs_matrix_saved_again_by_a_spreadsheet_is_not_read_shifted():
    with pytest.raises(InputError, match="move the headings one cell to the right"):
        read_matrix(File("theta.csv", b"V1,V2,V3,\n1,0.1,0.2,0.7\n2,0.2,0.1,0.7\n3,0.6,0.3,0.1\n"))


@pytest.mark.parametrize("rows", [b"1,a,\n2,b,\n3,c,\n", b"1,a,\n2,b,odd\n3,c,\n", b"x,a,1\ny,b,2\nz,c,3\n"])
def test_other_tables_may_end_in_a_column_without_a_heading(rows):
    assert File("documents.csv", b"id,text,\n" + rows).table.column(1) == ["a", "b", "c"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("content", [b"", b"text,topic\n" + b"Tea,1\n" * 200_000], ids=["empty", "long"])
def test_every_method_of_packing_is_read(method, content):
    assert File("a.zip", packed(content, method)).data == content


@pytest.mark.parametrize("method", METHODS)
def test_a_member_that_understates_its_size_is_refused_without_being_unpacked(method):
    size = 20_000_000
    data = packed(bytes(size), method).replace(struct.pack("<I", size), struct.pack("<I", 5000))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="damaged"):
            File("a.zip", data)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < size / 2
