"""Which row is the header, and rows that do not fit it."""

import pytest

from ciphe.errors import InputError
from tests.adapters.tables.builders import delimited, file_of, workbook


def cells(data):
    table = file_of(data).table
    return [table.header, *(row.cells for row in table.rows)]


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("text,label\nOil,a\nGas, coal,a\nTea,b\n", 3),
        ("text,label\nGas, coal,a\nOil,a\nTea,b\n", 2),
        ("text,label\nOil,a\nGas, coal,a\n", 3),
        ("Our study\ntext,label\nOil,a\nGas, coal,a\nTea,b\n", 4),
        ("text,label\nGas, coal,1\nTea, milk,2\nOil,1\n", 2),
        ("text,label\nGas, coal,1\nTea, milk,2\n", 2),
        ("id,text\n1,Gas, coal\n2,Tea, milk\n", 2),
        ("text,label\nPrices rose, it was said on Monday,oil\nRain fell, as it does,weather\n", 2),
    ],
)
def test_an_unquoted_comma_is_an_error_in_its_row_and_never_moves_the_header(text, row):
    with pytest.raises(InputError, match=f"row {row}: the row has . cells and the header"):
        cells(text)


def test_a_remark_beside_a_two_column_sheet_does_not_move_the_header():
    rows = [["text", "label"], ["Oil", "a"], ["Gas", "a", "check this"], ["Tea", "b"]]
    assert cells(workbook(rows))[:2] == [["text", "label", ""], ["Oil", "a", ""]]


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("notes", [[["Author", "Ann"]], [["Results"]], [["Saved", "2025-01-02"], ["Wave 2"]]])
def test_notes_above_a_wider_table_are_passed_over(notes, separator):
    rows = [["id", "text", "label"], ["1", "Oil", "a"], ["2", "Tea", "b"]]
    assert cells(delimited([*notes, *rows], separator)) == rows


def test_a_table_that_starts_away_from_the_corner_keeps_its_row_numbers():
    table = file_of(workbook([[], [], [None, "text", "label"], [None, "Oil", 0]])).table
    assert (table.header, table.rows) == (["", "text", "label"], [(4, ["", "Oil", "0"])])


@pytest.mark.parametrize("separator", "\t ,;")
@pytest.mark.parametrize("mark", ['\\"', '""'])
def test_rs_header_gets_a_blank_heading_over_the_row_names(separator, mark):
    text = f'"text"|"topic"\n"1"|"Oil, {mark}crude{mark} a\\b"|0\n"2"|"Tea"|NA\n'.replace("|", separator)
    assert cells(text) == [["", "text", "topic"], ["1", 'Oil, "crude" a\\b', "0"], ["2", "Tea", "NA"]]


def test_rs_header_is_known_without_quotes_and_over_one_column():
    assert cells("text\ttopic\nd1\tOil\t0\nd2\tTea\t1\n")[0] == ["", "text", "topic"]
    assert cells('"x"\n"1" 3\n"2" 4\n') == [["", "x"], ["1", "3"], ["2", "4"]]


def test_a_separator_at_the_end_of_each_row_is_no_row_name():
    assert cells("text\ttopic\nOil\t0\t\nTea\t1\t\n") == [["text", "topic"], ["Oil", "0"], ["Tea", "1"]]


@pytest.mark.parametrize("end", ["", "\n"])
def test_a_row_that_a_spreadsheet_wrapped_in_quotes_is_split_again(end):
    text = 'id,job,age\n1,Cook,30\n"2,""Retired, at home"",70"' + end
    assert cells(text)[2] == ["2", "Retired, at home", "70"]


def test_a_wrapped_row_that_does_not_fit_is_named():
    with pytest.raises(InputError, match="row 3: the whole row is one quoted cell"):
        cells('a,b,c,d,e\n1,2,3,4,5\n"1,2,3,4"\n')


def test_a_sentence_alone_in_its_row_is_not_split():
    assert cells('text,a,b,c\nOil,1,2,3\n"Red, green, blue, white"\n')[2][0] == "Red, green, blue, white"


def test_streamed_rows_keep_rs_short_header_and_may_include_blank_ones():
    rows = file_of('"V1" "V2"\n"a \\"b\\"" 0,7 0,3\n').stream_rows()
    assert [row.cells for row in rows] == [["V1", "V2"], ['a "b"', "0,7", "0,3"]]
    assert [row.number for row in file_of("1,2\n,\n\n3,4\n").stream_rows(blank=True)] == [1, 2, 4]


def test_a_backslash_before_a_quotation_mark_is_text_in_ordinary_csv():
    assert cells('"a","b"\n"say \\""hi\\"" now","C:\\"\n')[1] == ['say \\"hi\\" now', "C:\\"]


def test_a_wrapped_row_is_split_after_a_spreadsheet_has_padded_it():
    text = 'id;job;age\n1;Cook;30\n"2,""Retired, at home"",70";;\n'
    assert cells(text)[2] == ["2", "Retired, at home", "70"]
    assert cells('ticks,a,b,c\n1,x,y,z\n"1,2,3,4",,,\n')[2] == ["1,2,3,4", "", "", ""]


@pytest.mark.parametrize(
    "lines",
    [["Ferry changes, it was said", "Oil, gas and 1,000 trams"], ["Oil", "A, b"], ["Oil"] * 40 + ["A, b"]],
)
def test_the_commas_of_a_single_column_are_punctuation(lines):
    assert cells("\n".join(["text", *lines])) == [["text"], *([line] for line in lines)]


def test_rs_rows_without_a_header_are_split_at_spaces():
    rows = file_of('"1" 0.7 NA\n"2" 1e-05 0.3\n').stream_rows()
    assert [row.cells for row in rows] == [["1", "0.7", "NA"], ["2", "1e-05", "0.3"]]


def test_a_rare_separator_in_a_single_column_is_text():
    rows = [["text"], ["Oil, gas"], ["Tea;milk | more"], ["Owls, larks"], ["Trams"]]
    assert cells(delimited(rows)) == rows
