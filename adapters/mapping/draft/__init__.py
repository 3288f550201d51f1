"""A first mapping for a hand-built survey, guessed from its columns' names, wording and values."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from ciphe.adapters.mapping.draft.exclusions import Question, questions
from ciphe.adapters.mapping.draft.lines import Line
from ciphe.adapters.mapping.draft.profiles import Profile, words
from ciphe.adapters.mapping.draft.roles import role, role_lines
from ciphe.adapters.mapping.sheet import Sheet

_HEAD = """\
# A draft mapping. Read the lines marked CHECK, complete any marked TO DO, and run
#   ciphe score EXPORT --mapping THIS_FILE
# docs/mapping.md lists every key.
"""
_UNKNOWN = [
    Line("cluster", "", "TO DO: no question about what belongs was recognised. Or use cluster_column", False),
    Line("documents", [], "Or use document_columns", False),
    Line("ticks", "", "A multi-select. For one answer a document, use answers with threshold", False),
    Line("ticked", "exclude", "", False),
]
LABEL_LENGTH = 40
_CLUSTER = ("cluster( id)?", "topic( id)?", "group( id)?", r".*\b(cluster|topic|group)\b.*", "id", "label")


def draft(sheet: Sheet, columns: Sequence[Profile]) -> str:
    found, others = questions(sheet, columns)
    if not found:
        return "\n".join([_HEAD, *map(str, _UNKNOWN), ""])
    cluster = _named(columns, found, _CLUSTER)
    if len(found) == 1 and not sheet.joined and (cluster is None or cluster.column.name == "id"):
        cluster = _task_name(sheet, columns, found[0].documents) or cluster
    if cluster and len(found) > 1 and all(question.documents == found[0].documents for question in found):
        found, others = found[:1], found[1:] + others  # A row that names one cluster has one page.
    used = {profile for question in found for profile in (*question.columns, *question.documents)}
    rest = [profile for profile in columns if profile not in used and profile is not cluster]
    pages = [
        [
            *_subject(question, cluster if len(found) == 1 else None, columns),
            *question.lines,
            *role_lines(sheet, own),
        ]
        for question, own in zip(found, _share(found, rest), strict=True)
    ]
    absent = [name for question in found for name in question.absent]
    top = [Line("may_be_absent", absent, "Nobody ticked these")] if absent else []
    head = _HEAD
    if others:
        head += f"# CHECK: these questions were passed over: {json.dumps([other.tag for other in others])}\n"
    if len(pages) == 1:
        return "\n".join([head, *map(str, top + pages[0]), ""])
    top += [line for line in pages[0] if "." not in line.key and all(line in page for page in pages)]
    tables = ["\n".join(["\n[[page]]", *(str(line) for line in page if line not in top)]) for page in pages]
    return "\n".join([head, *map(str, top), *tables, ""])


def _named(columns: Sequence[Profile], found: Sequence[Question], patterns: Sequence[str]) -> Profile | None:
    documents = {profile for question in found for profile in question.documents}
    given = [p for p in columns if p.given and not p.listed and p not in documents]
    return next(
        (p for pattern in patterns for p in given if re.fullmatch(pattern, words(p.column.name))), None
    )


def _task_name(sheet: Sheet, columns: Sequence[Profile], documents: Sequence[Profile]) -> Profile | None:
    """Return a column of task data that has a short value of its own for each set of documents."""
    rows = [(tuple(r.cells[p.index] for p in documents), r.cells) for r in sheet.responses]
    samples = len({shown for shown, _ in rows})
    if samples < 2:
        return None
    for profile in columns:
        column = profile.column
        if not profile.given or column.kind != "data" or column.name == "id":
            continue
        if profile.listed or profile in documents or max(map(len, profile.values), default=0) > LABEL_LENGTH:
            continue
        pairs = {(shown, cells[profile.index]) for shown, cells in rows}
        if len(pairs) == samples == len({value for _, value in pairs}):
            return profile
    return None


def _subject(question: Question, cluster: Profile | None, columns: Sequence[Profile]) -> Iterator[Line]:
    if cluster:
        yield Line("cluster_column", cluster.name, f"CHECK: holds values such as {cluster.values[:1]}")
        folders = {tuple(value.split("/")[:-1]) for value in cluster.values}
        shared = takewhile(lambda names: len(set(names)) == 1, zip(*(f[:-1] for f in folders), strict=False))
        if len(folders) > 1 and (start := "/".join(names[0] for names in shared)):
            comment = "CHECK: use this if what follows is model/cluster, to compare the models"
            yield Line("cluster_path", f"{start}/", comment, active=False)
    elif question.documents:
        yield Line("cluster_column", "", "TO DO: the column that says which cluster was shown", active=False)
    else:
        yield Line("cluster", question.tag, "Put the cluster's own label here")
    for key, patterns in {"clustering": ["clustering", "model( name)?"], "condition": ["condition"]}.items():
        if column := _named(columns, [question], patterns):
            yield Line(f"{key}_column", column.name, f"CHECK: holds values such as {column.values[:1]}")


def _share(found: Sequence[Question], rest: Sequence[Profile]) -> list[list[Profile]]:
    """Give each page the columns around its question, since every page is taken to be laid out alike."""
    if len(found) == 1:
        return [list(rest)]
    starts = [question.columns[0].index for question in found]
    by_index = {profile.index: profile for profile in rest}

    # Whatever stands before the first question as it does before the second opens a page.
    lead = 0
    while lead < starts[0] and starts[1] - lead - 1 in by_index and starts[0] - lead - 1 in by_index:
        if role(by_index[starts[0] - lead - 1]) != role(by_index[starts[1] - lead - 1]):
            break
        lead += 1
    bounds = [start - lead for start in starts]
    bounds.append(found[-1].columns[-1].index + bounds[-1] - found[-2].columns[-1].index)
    return [[by_index[n] for n in range(*span) if n in by_index] for span in pairwise(bounds)]
