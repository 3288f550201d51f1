"""What a survey's QSF adds to its export: each question's type, and its choices in the order shown."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ciphe.adapters.mapping.sheet import Column, Kind, Option, Sheet
from ciphe.adapters.mapping.text import shown_text
from ciphe.adapters.tables import File
from ciphe.errors import InputError

_MANY = {"MAVR", "MAHR", "MACOL", "MSB"}


def is_definition(file: File) -> bool:
    return file.kind == "json" and isinstance(file.json, dict) and "SurveyElements" in file.json


def describe(sheet: Sheet, definitions: Sequence[File]) -> Sheet:
    """Return the sheet with what the definitions say about its columns."""
    for file in definitions:
        try:
            questions = _questions(file.json["SurveyElements"])
            sheet = replace(sheet, columns=[_described(c, questions, sheet.coded) for c in sheet.columns])
        except (AttributeError, KeyError, TypeError) as error:
            raise InputError(
                "this QSF is damaged; export the survey from Qualtrics again", file.name
            ) from error
    return sheet


def _questions(elements: Any) -> dict[str, Any]:
    """By QID and by export tag. A question in the trash may still hold the tag of one in use."""
    blocks = [block for e in elements if e["Element"] == "BL" for block in _numbered(e["Payload"]).values()]
    trash = {
        e.get("QuestionID") for b in blocks if b["Type"] == "Trash" for e in b.get("BlockElements") or ()
    }
    used = [e["Payload"] for e in elements if e["Element"] == "SQ" and e["PrimaryAttribute"] not in trash]
    return {question.get(key): question for key in ("DataExportTag", "QuestionID") for question in used}


def _numbered(value: Any) -> dict[str, Any]:
    """Return a QSF's map by id. One whose ids count from 0 is written as a list."""
    return {str(n): item for n, item in enumerate(value)} if isinstance(value, list) else dict(value or {})


def _described(column: Column, questions: dict[str, Any], coded: bool) -> Column:
    if column.kind not in ("answer", "many", "unknown"):
        return column
    qid = re.search(r"QID\d+", column.alias)
    names = [qid[0]] if qid else [column.name, re.sub(r"_-?\d+$", "", column.name)]
    question: Any = next((questions[name] for name in names if name in questions), {})
    kind: Kind
    match question.get("QuestionType"), question.get("Selector"), question.get("SubSelector"):
        case "TE", _, _:
            return replace(column, kind="text", choice=None)
        case "MC", selector, _:
            kind, part = "many" if selector in _MANY else "one", "Choice"
        case "Matrix", _, "SingleAnswer" | "DL":
            kind, part = "one", "Answer"
        case _:
            return column
    choices, recodes, renamed = (
        _numbered(question.get(key)) for key in (f"{part}s", "RecodeValues", "VariableNaming")
    )
    options = []
    for choice in map(str, question.get(f"{part}Order") or choices):
        label = shown_text(str(choices[choice].get("Display", "")))
        exported = recodes.get(choice, choice) if coded else renamed.get(choice) or label
        options.append(Option(shown_text(str(exported)), label))
    return replace(
        column, kind=kind, options=tuple(options), choice=column.choice if kind == "many" else None
    )
