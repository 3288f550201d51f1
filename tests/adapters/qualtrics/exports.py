"""Exports as Qualtrics documents them: small ones by hand, and that of a QSF whose flow is walked."""

import csv
import io
import json
import random
import zipfile
from typing import NamedTuple

import openpyxl
from bs4 import BeautifulSoup

from tests.adapters.mapping.study import answer

METADATA = [
    ("StartDate", "Start Date", "startDate", "2025-03-01 10:00:00"),
    ("Status", "Response Type", "status", "0"),
    ("IPAddress", "IP Address", "ipAddress", "192.0.2.7"),
    ("Progress", "Progress", "progress", "100"),
    ("Finished", "Finished", "finished", "1"),
    ("RecordedDate", "Recorded Date", "recordedDate", "2025-03-01 10:30:00"),
    ("ResponseId", "Response ID", "_recordId", None),
    ("RecipientEmail", "Recipient Email", "recipientEmail", "someone@example.org"),
    ("LocationLatitude", "Location Latitude", "locationLatitude", "63.8258"),
]


class Col(NamedTuple):
    name: str
    import_id: str
    label: str = ""
    choice: object = None


def table(columns, *responses, labels=False):
    """Three header rows, then one for each response: its cells, and perhaps a dict of metadata at the end."""
    columns = [
        *(Col(name, id, label) for name, label, id, _ in METADATA),
        *(Col(*column) for column in columns),
    ]
    ids = [
        {"ImportId": c.import_id} | ({} if c.choice is None else {"choiceId": str(c.choice)}) for c in columns
    ]
    rows = [[c.name for c in columns], [c.label or c.name for c in columns], list(map(json.dumps, ids))]
    for number, cells in enumerate(responses, 1):
        metadata = {name: value for name, _, _, value in METADATA} | {"ResponseId": f"R_{number}"}
        metadata |= {"Status": "IP Address", "Finished": "True"} if labels else {}
        own = cells[-1] if cells and isinstance(cells[-1], dict) else {}
        rows.append([*(metadata | own).values(), *(cell for cell in cells if cell is not own)])
    return rows


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def export(columns, *responses, labels=False):
    return as_csv(table(columns, *responses, labels=labels))


def as_zip(rows, name="Groups: a/b.csv"):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(name, as_csv(rows))
    return data.getvalue()


def as_xlsx(rows):
    """A workbook has no row of ids, and Excel takes what looks like a number for one."""
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in [*rows[:2], *rows[3:]]:
        book.active.append(
            [float(cell) if cell.lstrip("-").isdecimal() and len(cell) < 9 else cell for cell in row]
        )
    book.save(data)
    return data.getvalue()


def as_legacy(rows):
    def legacy(cell):
        ids = json.loads(cell)
        name = "responseId" if ids["ImportId"] == "_recordId" else ids["ImportId"]
        return str({"ImportId": "-".join([*name.split("_"), *filter(None, [ids.get("choiceId")])])})

    return as_csv([*rows[:2], list(map(legacy, rows[2])), *rows[3:]], lineterminator="\n")


def as_saved_by_r(rows):
    """With row numbers, NA for blanks, and dots in the names."""
    names = ["", *(name.replace(" ", ".") for name in rows[0])]
    body = [[str(number), *(cell or "NA" for cell in row)] for number, row in enumerate(rows[1:], 1)]
    return as_csv([names, *body], quoting=csv.QUOTE_ALL)


FORMS = {
    "csv": as_csv,
    "utf-16 tsv": lambda rows: as_csv(rows, delimiter="\t").encode("utf-16"),
    "zip": as_zip,
    "xlsx": as_xlsx,
    "legacy": as_legacy,
    "one header row": lambda rows: as_csv([rows[0], *rows[3:]]),
    "excel with semicolons": lambda rows: as_csv(rows, delimiter=";").encode("cp1252"),
    "bom and title": lambda rows: ("My survey\r\n\r\n" + as_csv(rows)).encode("utf-8-sig"),
    "upper-case names": lambda rows: as_csv([[name.upper() for name in rows[0]], *rows[1:]]),
    "r": as_saved_by_r,
}


def visible(markup):
    return BeautifulSoup(f"<div>{markup}</div>", "html.parser").get_text()


class Survey:
    """Runs a QSF as its flow says."""

    def __init__(self, qsf):
        elements = json.loads(qsf)["SurveyElements"]
        payloads = {element["Element"]: element["Payload"] for element in elements}
        self.questions = {e["PrimaryAttribute"]: e["Payload"] for e in elements if e["Element"] == "SQ"}
        self.blocks = {block["ID"]: block for block in payloads["BL"]}
        self.flow, self.options = payloads["FL"], payloads["SO"]
        self.dealt = 0

    def take(self, prolific_id="", consents=True):
        """Return the embedded data, the answers by question, the blocks as shown, and any redirect."""
        fields, answers, shown, redirects = {}, {}, [], []

        def holds(logic):
            test = logic["0"]["0"]
            if test["LogicType"] == "EmbeddedField":
                return test["Operator"] == "NotEmpty" and bool(fields[test["LeftOperand"]])
            return answers[test["QuestionID"]] == [test["ChoiceLocator"].rpartition("/")[2]]

        def ends(node):
            inner = node.get("Flow", [])
            match node["Type"]:
                case "EmbeddedData":
                    link = {"PROLIFIC_PID": prolific_id}
                    fields.update(
                        {f["Field"]: f.get("Value", link.get(f["Field"], "")) for f in node["EmbeddedData"]}
                    )
                case "Block" | "Standard":
                    shown.append(self.blocks[node["ID"]])
                    answers.update(self._answers(shown[-1], int(fields.get("ciphe_seat", 0)), consents))
                case "Branch" if not holds(node["BranchLogic"]):
                    inner = []
                case "BlockRandomizer" if node["EvenPresentation"]:
                    inner = [inner[self.dealt % len(inner)]] * node["SubSet"]
                    self.dealt += 1
                case "BlockRandomizer":
                    inner = random.Random(self.dealt).sample(inner, node["SubSet"])
                case "EndSurvey":
                    redirects.append(node.get("Options", {}).get("EOSRedirectURL"))
                    return True
            return any(map(ends, inner))

        ends(self.flow)
        return fields, answers, shown, next(iter(redirects), None)

    def _answers(self, block, seat, consents):
        asked = [self.questions[element["QuestionID"]] for element in block["BlockElements"]]
        by_type = {question["Selector"]: question for question in asked}
        if "MAVR" not in by_type:
            return {q["QuestionID"]: ["1" if consents else "2"] for q in asked if q["Selector"] == "SAVR"}
        choices = by_type["MAVR"]["Choices"]
        codes = {
            BeautifulSoup(choice["Display"], "html.parser").b.text: code
            for code, choice in choices.items()
            if not choice.get("ExclusiveAnswer")
        }
        categories = list(by_type.get("SAVR", {}).get("Choices", ()))
        given = answer(seat, codes, len(categories), len(by_type["Likert"]["Choices"]))
        ticked = {codes[title] for title in given.excluded} or set(choices) - set(codes.values())
        values = {
            "MAVR": [code for code in choices if code in ticked],
            "SAVR": categories and [categories[given.category]],
            "SL": given.name,
            "ML": given.comment,
            "Likert": [str(step + 1) for step in given.ratings],
            "PageTimer": "61.5",
        }
        return {question["QuestionID"]: values.get(selector) for selector, question in by_type.items()}

    def table(self, taken, *, labels=False, split=False, markers=False):
        """Labels are the choices' text, as if Qualtrics ignored the export labels."""
        columns, rows = [], [[] for _ in taken]
        for qid, question in self.questions.items():
            for column, cell in _columns(qid, question, labels, split, markers):
                columns.append(column)
                for row, (_, answers, _, _) in zip(rows, taken, strict=True):
                    row.append(cell(answers[qid]) if qid in answers else "")
        for name in dict.fromkeys(name for fields, *_ in taken for name in fields):
            columns.append(Col(name, name))
            for row, (fields, *_) in zip(rows, taken, strict=True):
                row.append(fields.get(name, ""))
        return table(columns, *rows, labels=labels)


def _columns(qid, question, labels, split, markers):
    tag, text = question["DataExportTag"], visible(question["QuestionText"])
    if question["Configuration"]["QuestionDescriptionOption"] == "SpecifyLabel":
        text = question["QuestionDescription"]
    options = question.get("Answers") or question.get("Choices", {})
    written = {code: visible(option["Display"]) if labels else code for code, option in options.items()}
    match question["Selector"]:
        case "MAVR" if split:
            for code, option in options.items():
                ticked, unticked = written[code] if labels else "1", "0" if markers else ""
                column = Col(f"{tag}_{code}", qid, f"{text} - {option['Display'][:80]}", code)
                yield column, lambda given, cells=(unticked, ticked), code=code: cells[code in given]
        case "MAVR" | "SAVR":
            yield Col(tag, qid, text), lambda given: ",".join(map(written.get, given))
        case "SL" | "ML":
            yield Col(tag, f"{qid}_TEXT", text), lambda given: given or "-99" * markers
        case "Likert":
            for n in range(len(question["Choices"])):
                yield Col(f"{tag}_{n + 1}", f"{qid}_{n + 1}", text), lambda given, n=n: written[given[n]]
        case "PageTimer":
            yield Col(f"{tag}_Page Submit", f"{qid}_PAGE_SUBMIT", "Timing - Page Submit"), str
