"""Exports in each of Label Studio's forms. test_real_files.py holds the flat ones against the real thing."""

import csv
import json
from itertools import count
from xml.etree import ElementTree

from bs4 import BeautifulSoup

from tests.adapters.mapping.study import answer
from tests.adapters.qualtrics.exports import as_csv


def annotation(id, user, answers, **more):
    """`answers` are by control: a list of choices, a text, a number of stars, or the value itself."""

    def value(given):
        keyed = {list: {"choices": given}, str: {"text": [given]}, int: {"rating": given}}
        return keyed.get(type(given), given)

    time = f"2025-03-01T10:{id // 60:02}:{id % 60:02}.000001Z"
    result = [{"from_name": name, "value": value(given)} for name, given in answers.items() if given]
    times = {"created_at": time, "updated_at": time, "lead_time": 61.5}
    return {"id": id, "completed_by": user, "result": result, **times, **more}


def task(id, data, *annotations, **more):
    return {"id": id, "data": data, "annotations": list(annotations), **more}


def flat(tasks, user=lambda id: id):
    def brief(value):
        [inner] = value.values()
        return [value] if not isinstance(inner, list) else inner[0] if len(inner) == 1 else value

    return [
        task["data"]
        | {"id": task["id"]}
        | {item["from_name"]: brief(item["value"]) for item in own["result"]}
        | {"annotator": user(own["completed_by"]), "annotation_id": own["id"]}
        | {key: own[key] for key in ("created_at", "updated_at", "lead_time")}
        for task in tasks
        for own in reversed(task["annotations"])
        if not own.get("was_cancelled")
    ]


def as_table(records, **dialect):
    names = sorted({name for record in records for name in record})
    cells = [[record.get(name, "") for name in names] for record in records]
    rows = [[json.dumps(cell) if isinstance(cell, list | dict) else cell for cell in row] for row in cells]
    return as_csv([names, *rows], quoting=csv.QUOTE_NONNUMERIC, **dialect)


def address(user):
    return f"person{user}@example.org"


def as_snapshot(tasks):
    def expanded(own):
        return own | {"completed_by": {"id": own["completed_by"], "email": address(own["completed_by"])}}

    return json.dumps([task | {"annotations": list(map(expanded, task["annotations"]))} for task in tasks])


FORMS = {
    "json": json.dumps,
    "snapshot": as_snapshot,
    "json_min": lambda tasks: json.dumps(flat(tasks)),
    "csv": lambda tasks: as_table(flat(tasks)),
    "tsv": lambda tasks: as_table(flat(tasks), delimiter="\t"),
    "snapshot csv": lambda tasks: as_table(flat(tasks, address)),
}


def answered(files, name, seat, user=1, start=1):
    """Return the tasks in the file `name` as one person answers them, going by the config's controls."""
    config = ElementTree.fromstring(files[f"config-{name.removesuffix('.json').split('-')[1]}.xml"])
    ticks, *singles = config.iter("Choices")
    categories = [control for control in singles if control.get("value")]
    scales = [control for control in singles if not control.get("value")]
    tasks = []
    for id, data in zip(count(start), (task["data"] for task in json.loads(files[name]))):
        options = data[ticks.get("value").removeprefix("$")]
        values = {BeautifulSoup(option["html"], "html.parser").b.text: option["value"] for option in options}
        offered = [option for control in categories for option in data[control.get("value")[1:]]]
        given = answer(seat, values, len(offered), len(scales))
        answers = {ticks.get("name"): [values[title] for title in given.excluded]}
        answers |= {control.get("name"): [offered[given.category]["value"]] for control in categories}
        for control, text in zip(config.iter("TextArea"), (given.name, given.comment), strict=False):
            answers[control.get("name")] = text
        for control, step in zip(scales, given.ratings, strict=True):
            answers[control.get("name")] = [control[step].get("value")]
        tasks.append(task(id, data, annotation(id, user, answers)))
    return tasks


def projects(files):
    """One for each seat, in order, all answered from one account."""
    names = sorted(name for name in files if name.startswith("seat-"))
    seats = sorted((int(name.removesuffix(".json").split("-")[2]), name) for name in names)
    return [answered(files, name, seat, start=20 * seat) for seat, name in seats]
