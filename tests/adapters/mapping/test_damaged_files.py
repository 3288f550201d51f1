"""Whatever is done to a file, it is read or refused, and its rows add up."""

import csv
import io
import json
import tomllib
from contextlib import suppress
from dataclasses import fields

from hypothesis import given
from hypothesis import strategies as st

from ciphe.adapters.mapping.file import PageMap, SurveyMap
from ciphe.errors import InputError
from tests.adapters.label_studio import exports as label_studio
from tests.adapters.label_studio.test_own_survey import exports as own_projects
from tests.adapters.label_studio.test_reading import CONFIG, DATA, NAMED
from tests.adapters.mapping.study import inspect, read
from tests.adapters.mapping.test_draft import qsf, two_pages
from tests.adapters.qualtrics.exports import as_csv
from tests.adapters.qualtrics.test_own_survey import rows as own_rows

AWKWARD = [
    "",
    "0",
    "1",
    "-99",
    "1,2",
    "²",
    "nan",
    "1e999",
    "NA",
    "#1",
    "{1..3}",
    "[]",
    "[[1]]",
    '{"rating":[]}',
]
texts = st.sampled_from([*AWKWARD, "0001-01-01", "9" * 5000, '["\\ud800","a"]']) | st.text(max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "choices", "text"]), inner)
    ),
    max_leaves=4,
)
TASKS = [
    label_studio.task(
        1, DATA, *(label_studio.annotation(n, n, {"out": ["c", "007"][:n], "label": "x"}) for n in (1, 2))
    )
]


def cells_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def damaged(data, value, replacements=values):
    """Return a copy of nested lists and dicts with up to three of their parts replaced."""
    value = json.loads(json.dumps(value))
    for _ in range(data.draw(st.integers(1, 3))):
        places, open = [], [value]
        while open:
            holder = open.pop()
            for key in holder if isinstance(holder, dict) else range(len(holder)):
                nested = isinstance(holder[key], dict | list)
                open += [holder[key]] * nested
                places += [(holder, key)] * (not nested or replacements is values)
        holder, key = places[data.draw(st.integers(0, 10**9)) % len(places)]
        holder[key] = data.draw(replacements)
    return value


def read_or_refused(*files, mapping=None):
    with suppress(InputError):
        draft = inspect(*files).draft_mapping
        tomllib.loads(draft or "")
        contents = read(*files, mapping=mapping or draft)
        for judgment in contents.judgments:
            assert set(judgment.excluded) <= set(judgment.shown)
            assert len(set(judgment.shown)) == len(judgment.shown) > 0
            assert judgment.participant and judgment.cluster and judgment.row
        return contents


@given(st.data(), st.booleans(), st.booleans())
def test_a_damaged_qualtrics_export_is_read_or_refused(data, split, labels):
    read_or_refused(as_csv(damaged(data, cells_of(two_pages(split=split, labels=labels)), texts)), qsf())


@given(st.data())
def test_a_damaged_export_of_our_own_survey_accounts_for_every_row(data):
    head, body = own_rows()[:3], own_rows()[3:5]
    contents = read_or_refused(as_csv(head + damaged(data, body, texts)))

    assert contents is None or contents.responses + len(contents.skipped) == len(body)


@given(st.data())
def test_a_damaged_qsf_is_read_or_refused(data):
    read_or_refused(two_pages(split=False, labels=False), json.dumps(damaged(data, json.loads(qsf()))))


@given(st.data(), st.sampled_from(["full", "flat", "own"]), st.sampled_from([None, NAMED]))
def test_damaged_label_studio_json_is_read_or_refused(data, form, mapping):
    tasks = {"full": TASKS, "flat": label_studio.flat(TASKS), "own": own_projects()[0][:1]}[form]
    read_or_refused(json.dumps(damaged(data, tasks)), mapping=mapping)


@given(st.data(), st.sampled_from([None, NAMED]))
def test_a_damaged_label_studio_table_is_read_or_refused(data, mapping):
    table = damaged(data, cells_of(label_studio.FORMS["csv"](TASKS)), texts)
    read_or_refused(as_csv(table), *[CONFIG] * data.draw(st.booleans()), mapping=mapping)


@given(
    st.dictionaries(
        st.sampled_from([field.name for kind in (PageMap, SurveyMap) for field in fields(kind)]),
        st.recursive(
            texts | st.booleans() | st.sampled_from([3, "out", "docs[].id"]), st.lists, max_leaves=4
        ),
        max_size=2,
    )
)
def test_any_mapping_is_used_or_refused(keys):
    lines = [f"{key} = {json.dumps(value)}" for key, value in (tomllib.loads(NAMED) | keys).items()]
    read_or_refused(json.dumps(TASKS), mapping="\n".join(lines))
