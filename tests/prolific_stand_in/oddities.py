"""Odd replies, for `StandIn.misreport`."""


def empty(reply):
    return {"results": []}


def short(reply):
    return {"results": reply["results"][:-1]}


def without(key):
    return lambda reply: {**reply, "results": [row for row in reply["results"] if row["id"] != key]}


def with_status(status, key=None):
    """Give that status to one row of a list, or else to the last."""

    def change(reply):
        rows = reply["results"]
        odd = [key] if key else [row["id"] for row in rows[-1:]]
        return {**reply, "results": [{**row, "status": status} if row["id"] in odd else row for row in rows]}

    return change


LIST, STUDY = "^/submissions/$", "^/studies/[^/]+/$"
ODDITIES = {
    "empty list": (LIST, empty),
    "short list": (LIST, short),
    "missing row": (LIST, lambda reply: {**reply, "results": reply["results"][1:]}),
    "processing": (LIST, with_status("PROCESSING")),
    "new status": (LIST, with_status("UNDER_APPEAL")),
    "new status of the study": (STUDY, lambda reply: {**reply, "status": "PROCESSING"}),
}
