"""The Qualtrics format."""

from collections.abc import Sequence

from ciphe.adapters.formats import Contents, Study
from ciphe.adapters.mapping.file import read_mapping
from ciphe.adapters.mapping.inspection import inspected
from ciphe.adapters.mapping.judging import distinct, judge, mapped_pages
from ciphe.adapters.mapping.key import Keys
from ciphe.adapters.qualtrics.definition import describe, is_definition
from ciphe.adapters.qualtrics.headers import is_export
from ciphe.adapters.qualtrics.own import is_own, own_pages
from ciphe.adapters.qualtrics.responses import read_sheet
from ciphe.adapters.tables import File
from ciphe.errors import InputError

FORMAT = "qualtrics"


def recognises(file: File) -> bool:
    return is_definition(file) or (file.kind == "table" and is_export(file.table))


def read(files: Sequence[File], mapping: File | None, study: Study | None) -> Contents:
    survey, keys = read_mapping(mapping), Keys(study)
    sheets = [read_sheet(file, survey.keep) for file in _exports(files)]
    pages = {
        sheet: own_pages(sheet, keys) if is_own(sheet) else mapped_pages(sheet, survey) for sheet in sheets
    }
    return keys.complete(judge(FORMAT, pages, survey, on_repeat=lambda *_: "repeat"))


def inspect(files: Sequence[File]) -> Contents:
    definitions = list(filter(is_definition, files))
    sheets = [describe(read_sheet(file), definitions) for file in _exports(files)]
    responses, skipped = distinct(sheets)
    return inspected(FORMAT, sheets, len(responses), skipped, is_own)


def _exports(files: Sequence[File]) -> list[File]:
    exports = [file for file in files if not is_definition(file)]
    if not exports:
        raise InputError("a QSF holds a survey's questions; give its export of responses too", files[0].name)
    return exports
