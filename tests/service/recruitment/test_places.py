import pytest
from hypothesis import given
from hypothesis import strategies as st

from ciphe.errors import CipheError
from ciphe.service.recruitment import money
from ciphe.service.recruitment.places import Count, places


@pytest.mark.parametrize(
    ("count", "bought", "expected"),
    [
        (Count(0, 0, 60, 0), 60, (60, 0)),
        (Count(10, 1, 51, 0), 60, (62, 0)),
        (Count(10, 0, 50, 0), 63, (63, 0)),
        (Count(72, 0, 2, 0), 70, (72, 2)),
        (Count(69, 0, 2, 3), 66, (69, 2)),
        (Count(70, 0, 2, 3), 72, (72, 0)),
        (Count(63, 0, 0, 0), 60, (60, 0)),
        (Count(80, 0, 1, 0), 80, (80, 9)),
    ],
)
def test_the_total_under_a_cap_of_72(count, bought, expected):
    assert places(count, bought, 72) == expected


number = st.integers(0, 30)


@given(st.builds(Count, number, number, number, number), number, number)
def test_the_total_never_falls_keeps_to_the_cap_and_is_stable(count, bought, cap):
    total, short = places(count, bought, cap)
    assert bought <= total <= max(bought, cap - count.lapsed)
    assert places(count, total, cap) == (total, short)
    assert places(count, total, cap + short).short == 0
    assert short == 0 or places(count, total, cap + short - 1).short == 1


@pytest.mark.parametrize(("text", "pence"), [("1.5", 150), ("£1,05", 105), (" $2 ", 200), ("0.29", 29)])
def test_an_amount_is_read_exactly(text, pence):
    assert money.parse(text) == pence


@pytest.mark.parametrize("text", ["", "-1", "1,500", "1.005", "nan", "1e3", "50p"])
def test_a_doubtful_amount_is_refused(text):
    with pytest.raises(CipheError, match="not an amount"):
        money.parse(text)
