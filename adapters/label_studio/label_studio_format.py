"""The Label Studio format."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from ciphe.adapters.formats import Contents, Skipped, Study
from ciphe.adapters.label_studio.annotations import Export, is_export, read_export
from ciphe.adapters.label_studio.config import is_config
from ciphe.adapters.label_studio.finishing import skip_unfinished
from ciphe.adapters.label_studio.sheets import link_accounts, to_sheets
from ciphe.adapters.label_studio.tasks import check_same_documents
from ciphe.adapters.label_studio.writing import KEY
from ciphe.adapters.mapping.file import SurveyMap, read_mapping
from ciphe.adapters.mapping.inspection import inspected
from ciphe.adapters.mapping.judging import Found, Pages, distinct, judge, mapped_pages
from ciphe.adapters.mapping.key import Keys
from ciphe.adapters.mapping.page import PageReader, page_readers
from ciphe.adapters.mapping.sheet import Sheet
from ciphe.adapters.tables import File
from ciphe.errors import InputError

FORMAT = "label-studio"


def recognises(file: File) -> bool:
    return is_config(file) or is_export(file)


def read(files: Sequence[File], mapping: File | None, study: Study | None) -> Contents:
    survey, keys = read_mapping(mapping), Keys(study)
    exports = _exports(files)
    by_address = next((e for e in exports if any("@" in a.account for a in e.annotations)), None)
    if by_address and study and not survey.participant:
        cause = "this export names annotators only by e-mail address, which is never stored"
        raise InputError(f"{cause}. Export as JSON, or without user details", by_address.file)
    sheets = to_sheets(exports, list(filter(is_config, files)), survey)
    pages = {sheet: _pages(sheet, survey, keys) for sheet in sheets}
    for export in exports:  # Another study's export is refused, even if nobody in it has finished.
        if export.annotations and (task := export.annotations[0].own_task):
            keys.read(task.key, export.file, export.annotations[0].row)
    if "unfinished" not in survey.keep:
        skip_unfinished(exports, sheets, study)
    controls = {name for page in survey.pages for name in (page.ticks, page.category, *page.answers)}
    fixed_documents = any(page.documents for page in survey.pages)
    check = partial(check_same_documents, answers=controls) if fixed_documents else None
    return keys.complete(judge(FORMAT, pages, survey, _on_repeat, check))


def inspect(files: Sequence[File]) -> Contents:
    """Count the annotations. With no mapping, a repeat is a second annotation of the same task."""
    exports = _exports(files)
    for export in exports:
        export.skipped += [Skipped(export.file, a.row, "empty") for a in export.annotations if a.looks_empty]
        export.annotations = [annotation for annotation in export.annotations if not annotation.looks_empty]
    sheets = to_sheets(exports, list(filter(is_config, files)), SurveyMap())
    skip_unfinished(exports, sheets, None)
    responses, skipped = distinct(sheets)
    tasks = {(export.file, a.row): a.task for export in exports for a in export.annotations}
    answered: set[tuple[str, str, str]] = set()
    usable = 0
    for found in responses:
        sheet, response, _ = found
        places = {(file, tasks[sheet.file, response.row], response.participant) for file in found.files}
        if answered.isdisjoint(places):
            usable += 1
        else:
            skipped.append(Skipped(sheet.file, response.row, "superseded"))
        answered |= places
    return inspected(FORMAT, sheets, usable, skipped, _is_own)


def _exports(files: Sequence[File]) -> list[Export]:
    exports = [read_export(file) for file in files if not is_config(file)]
    if not exports:
        raise InputError("a labeling config holds no answers; give the project's export too", files[0].name)
    link_accounts(exports)
    return exports


def _is_own(sheet: Sheet) -> bool:
    return bool(sheet.matches(KEY)) or not sheet.responses


def _pages(sheet: Sheet, survey: SurveyMap, keys: Keys) -> Pages:
    if not _is_own(sheet):
        return mapped_pages(sheet, survey)

    @cache
    def readers(text: str) -> list[PageReader]:
        key = keys.read(text)
        page = replace(
            key.page_map(),
            ticks="excluded",
            choices=tuple((f"doc{n}",) for n in range(1, len(key.sample.documents) + 1)),
            name="name",
            category="category",
            categories={category: (f"category{n}",) for n, category in enumerate(key.categories, 1)},
            comment="comment",
            ratings={statement: f"rating_{n}" for n, statement in enumerate(key.statements, 1)},
        )
        sheet.absent |= {"excluded", "name", "category", "comment", *page.ratings.values()}
        return page_readers(sheet, [page])

    return lambda response: readers(str(response.cells[sheet.matches(KEY)[0]]))


def _on_repeat(kept: Found, other: Found) -> str:
    if kept.files & other.files:
        return "superseded"
    raise InputError(
        f"the same account answered this page in {kept.sheet.file} too. If those are two people, give a "
        "mapping that says annotator_per_file = true; if not, leave out the older file",
        other.sheet.file,
        other.response.row,
    )
