import csv
import io

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ciphe.adapters.tables import to_csv, unescape
from tests.adapters.tables.builders import file_of


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", " =1"])
def test_text_that_could_run_as_a_formula_gets_an_apostrophe(text):
    assert list(csv.reader(io.StringIO(to_csv([text], [[text]]), newline=""))) == [[f"'{text}"]] * 2


def test_numbers_stay_numbers():
    assert to_csv(["a", "b", "c"], [[-0.5, "-1", None]]) == "a,b,c\r\n-0.5,-1,\r\n"


@given(st.text("'=-1 \t\r\n\",;é"))
@example("'=1")
@example("'tis")
def test_text_comes_back_unchanged(text):
    table = file_of(to_csv(["id", "text"], [["1", text]])).table
    assert unescape(table.rows[0].cells[1]) == text
