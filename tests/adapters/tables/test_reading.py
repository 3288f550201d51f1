import io

import openpyxl
import pytest

from ciphe.adapters.tables import File, limits
from ciphe.errors import InputError
from tests.adapters.tables.builders import delimited, file_of, workbook, zipped

ROWS = [
    ["id", "text", "label"],
    ["007", 'Café; "au lait", €2\nand more', "3"],
    ["008", "NA", ""],
    ["9", "a, b", "x"],
]
CSV = delimited(ROWS)


@pytest.mark.parametrize(
    "data",
    [
        CSV.encode(),
        CSV.encode("utf-8-sig"),
        CSV.encode("cp1252"),
        CSV.rstrip().encode(),
        delimited(ROWS, ending="\n").encode(),
        delimited(ROWS, ";").encode(),
        ("sep=;\r\n" + delimited(ROWS, ";")).encode(),
        delimited(ROWS, "\t").encode("utf-16"),
        delimited([["Our study"], [], ["Saved by:", "Ann"], *ROWS, [], ["", "", ""]]).encode(),
        delimited([["Our study, wave 2", "", ""], *ROWS], ";").encode(),
        CSV.replace("008,NA,", "008,NA").encode(),
        workbook([["Notes"]], [["Our study"], [], *ROWS]),
        zipped({"Title: a/b.csv": CSV, "__MACOSX/._b.csv": "junk"}),
        zipped({"book.xlsx": workbook(ROWS)}),
    ],
    ids=range(14),
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    table = file_of(data).table
    assert [table.header, *(row.cells for row in table.rows)] == ROWS


@pytest.mark.parametrize("save", [delimited, workbook])
def test_rows_keep_the_numbers_that_a_spreadsheet_shows(save):
    table = file_of(save([["Title"], ["a", "b"], ["x\ny", "1"], [], ["z", "2"]])).table
    assert [row.number for row in table.rows] == [3, 5]


def test_an_unnamed_index_column_does_not_make_the_header_a_title():
    assert file_of(",label\n0,a\n1,b\n").table.header == ["", "label"]


def test_a_workbooks_numbers_are_text_without_a_needless_fraction():
    assert file_of(workbook([["a", "b"], [3, 0.5]])).table.rows[0].cells == ["3", "0.5"]


def test_a_cell_may_hold_whole_documents():
    assert len(file_of([["a", "b"], ["x" * 300_000, "y"]]).table.rows[0].cells[0]) == 300_000


def test_tab_separated_text_without_quoting_keeps_its_quotation_marks():
    assert file_of('text\tlabel\n"No," she said\t1\n').table.column(0) == ['"No," she said']


def test_only_a_guessed_encoding_is_noted():
    assert file_of(CSV).notes == []
    assert "Windows-1252" in file_of(CSV.encode("cp1252")).notes[0]


def test_columns_are_found_in_any_case_unless_two_fit():
    table = file_of("Doc ID,text,TEXT\n1,2,3\n").table
    assert (table.find("id", "doc_id"), table.find("TEXT"), table.find("title")) == (0, 2, None)
    with pytest.raises(InputError, match="columns 2 and 3"):
        table.find("Text")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "file: the file is empty"),
        (b"a,b,c\n1,2,3\n1,2,3,4\n", "row 3: the row has 4 cells"),
        (b'a,b\n1,2\n"3,4\n5,6\n', "row 3: a quotation mark"),
        (b"a,b,c\n1,2,3\n4,5", "row 3: the file ends in the middle"),
        ("a,b\n1,2\n".encode("utf-16-le"), "save it as UTF-8"),
        (zipped({"a.csv": CSV})[:60], "damaged"),
        (zipped({"a.zip": zipped({"a.csv": CSV})}), "a ZIP inside a ZIP"),
        (zipped({"xl/workbook.xml": "nonsense"}), "workbook cannot be opened"),
    ],
    ids=range(8),
)
def test_a_broken_table_is_refused_with_its_cause(data, message):
    with pytest.raises(InputError, match=message):
        _ = file_of(data).table


def test_files_beyond_the_size_limits_are_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_BYTES", 2000)
    (tmp_path / "big.csv").write_text("a" * 2001)
    with pytest.raises(InputError, match=r"big.csv: the file is .* the limit"):
        File.open(tmp_path / "big.csv")
    with pytest.raises(InputError, match="it unpacks to"):
        file_of(zipped({"a.csv": "a" * 2001}))


def test_a_workbook_with_a_far_stray_cell_is_refused_before_it_fills_the_memory():
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(out)
    with pytest.raises(InputError, match="1,048,576 rows by 16,384 columns"):
        _ = file_of(out.getvalue()).table


def test_json_lines_are_numbered_by_line_and_lists_by_item():
    assert file_of('\ufeff{"a": 1}\r\n\r\n{"a": NaN}\r\n').records == [(1, {"a": 1}), (3, {"a": None})]
    assert file_of('[\n{"a": 1},\n{"a": 2}]').records == [(1, {"a": 1}), (2, {"a": 2})]


def test_null_characters_never_get_through():
    assert file_of(CSV + "1,a\0b,c\r\n").table.rows[-1].cells[1] == "ab"
    assert file_of(r'["a\u0000"]').json == ["a\ufffd"]


def test_half_an_emoji_is_replaced_and_a_whole_one_kept():
    assert file_of(r'["\ud83d\ude00 \ud83d \\ud83d"]').json == ["😀 \ufffd \\ud83d"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n{"a": \n{"a": 3}\n', "row 2: not valid JSON"),
        ('{"a": 1\n{"a": 2}\n', "row 1: not valid JSON"),
        ('[\n{"a": 1},\n{"a" 2}]', "row 3: not valid JSON"),
        ("[" * 100_000, "nested"),
    ],
    ids=range(4),
)
def test_broken_json_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        _ = file_of(text).json
