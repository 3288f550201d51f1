"""Tasks whose choices are the same words, such as "Text A", for other documents each time."""

import json

import pytest

from ciphe.errors import InputError
from tests.adapters.label_studio.exports import FORMS, annotation, task
from tests.adapters.mapping.study import inspect, read

CHOICES = ["First", "Second", "Third"]
CONFIG = f"""<View><Header value="Which do not belong?"/><Choices name="odd" choice="multiple">
{"".join(f'<Choice value="{choice}"/>' for choice in CHOICES)}</Choices></View>"""
FIXED = f'cluster = "all"\ndocuments = {json.dumps(CHOICES)}\nticks = "odd"\nticked = "exclude"\n'
SHAPES = {
    "objects": lambda ids: {"items": [{"ref": id, "body": f"All about {id}"} for id in ids]},
    "keys": lambda ids: {"items": [{"body": f"All about {id}", "key": id} for id in ids]},
    "list": lambda ids: {"stories": ids},
    "numbered": lambda ids: {f"story{n}": id for n, id in enumerate(ids, 1)},
}


def tasks(shape="objects", users=(1, 1), **data):
    ticks = (["Third"], ["First", "Second"])
    return [
        task(
            n,
            {"intro": "Read these", "lot": f"lot{n}", **SHAPES[shape](list(ids)), **data},
            annotation(n, user, {"odd": ticked}),
        )
        for n, ids, user, ticked in zip((1, 2), ("abc", "xyz"), users, ticks, strict=True)
    ]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("form", FORMS)
def test_the_draft_reads_each_task_as_its_own_cluster_and_documents(form, shape):
    export = FORMS[form](tasks(shape))
    judgments = read(export, mapping=inspect(export, CONFIG).draft_mapping).judgments

    assert [(j.cluster, j.excluded) for j in judgments] == [("lot1", ("c",)), ("lot2", ("x", "y"))]


def test_with_nothing_to_name_the_clusters_the_draft_asks():
    export = json.dumps(tasks(lot="the same"))

    with pytest.raises(InputError, match="cluster"):
        read(export, mapping=inspect(export, CONFIG).draft_mapping)


@pytest.mark.parametrize("users", [(1, 1), (1, 2)])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_mapping_that_takes_different_tasks_for_one_page_is_refused(shape, users):
    with pytest.raises(InputError, match=r"row 1: .*row 2.*document_columns"):
        read(json.dumps(tasks(shape, users)), mapping=FIXED)


@pytest.mark.parametrize("form", FORMS)
def test_copies_of_a_task_for_different_people_are_one_page(form):
    copies = [task(n, {"for": f"person {n}"}, annotation(n, n, {"odd": ["First"]})) for n in (1, 2)]

    assert len(read(FORMS[form](copies), mapping=FIXED).judgments) == 2
    copies[1]["annotations"][0]["completed_by"] = 1
    with pytest.raises(InputError, match="document_columns"):
        read(FORMS[form](copies), mapping=FIXED)


@pytest.mark.parametrize("form", FORMS)
def test_a_nested_choice_may_stop_at_the_top_level(form):
    paths = [["Arts", "Dance"], ["Sport"]]
    given = [annotation(n, n, {"odd": ["First"], "kind": [path]}) for n, path in enumerate(paths, 1)]
    for annotations, wanted in ((given, {"Arts > Dance", "Sport"}), (given[1:], {"Sport"})):
        export = FORMS[form]([task(1, {"intro": "Read these"}, *annotations)])
        assert {j.category for j in read(export, mapping=FIXED + 'category = "kind"').judgments} == wanted


def test_the_reference_cases_give_their_stated_results(shared):
    merged, nested = (next((shared / "cases").glob(f"{number}-*")) for number in ("02", "04"))
    export, config = ((merged / name).read_text() for name in ("export.json", "config.xml"))
    judgments = read(export, mapping=inspect(export, config).draft_mapping).judgments

    assert sorted((j.cluster, *j.excluded) for j in judgments) == [
        ("g1", "a3"), ("g1", "a3"), ("g2", "b1"), ("g2", "b1", "b2"),
    ]  # fmt: skip
    for path in nested.glob("export.*"):
        judgments = read(path.read_text(), mapping=(nested / "mapping.toml").read_text()).judgments
        assert sorted(j.category for j in judgments) == ["Culture > Film", *["Weather"] * 3]
