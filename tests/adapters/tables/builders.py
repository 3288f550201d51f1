"""Files as different programs save them."""

import csv
import io
import zipfile

import openpyxl

from ciphe.adapters.tables import File


def delimited(rows, separator=",", ending="\r\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=ending).writerows(rows)
    return out.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def file_of(content, name="file"):
    """Text, bytes or a list of rows."""
    content = delimited(content) if isinstance(content, list) else content
    return File(name, content.encode() if isinstance(content, str) else content)


def saved(save, **options):
    """The bytes that a method such as `frame.to_parquet` writes."""
    out = io.BytesIO()
    save(out, **options)
    return out.getvalue()
