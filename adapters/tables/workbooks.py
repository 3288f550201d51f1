"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce

from ciphe.adapters.tables.confined import confined_rows
from ciphe.adapters.tables.limits import Allowance
from ciphe.adapters.tables.packing import UNPACKING_ERRORS, open_member
from ciphe.adapters.tables.table import Row, cell_text
from ciphe.errors import InputError

PARTS = frozenset({"xl/workbook.xml", "xl/workbook.bin", "content.xml"})
"""A ZIP with any of these is a workbook."""


def stream_rows(file: str, data: bytes, allowance: Allowance) -> Iterator[Row]:
    """Yield the rows that are not blank of the visible sheet that holds the most, with every cell as text."""
    try:
        yield from confined_rows(_parse, file, data, allowance)
    except MemoryError:
        rows, columns = _stated_extent(data)
        span = f" (a sheet spans {rows:,} rows by {columns:,} columns)" if rows else ""
        raise InputError(
            f"the workbook needs more than {allowance.parser_bytes / 1e6:,.0f} MB of memory{span}. Delete "
            "any stray cell far from the table and any long text that many cells repeat, or save it as CSV",
            file,
        ) from None


def _parse(file: str, data: bytes) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheets = (
                book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            )
            sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width, default=None)
    except CalamineError as error:
        if "limit exceeded" in str(error):
            raise MemoryError from error
        raise InputError(f"the workbook cannot be opened ({error})", file) from error
    if sheet is None or sheet.start is None:
        return
    margin = [""] * sheet.start[1]
    for number, values in enumerate(sheet.iter_rows(), 1):
        if values.count("") < len(values):
            cells = margin + [value if type(value) is str else cell_text(value) for value in values]
            if any(map(str.strip, cells)):
                yield Row(number, cells)


def _stated_extent(data: bytes) -> tuple[int, int]:
    """Return the rows and columns of the largest sheet, or zeros. Only .xlsx states them."""
    extents = [(0, 0)]
    with suppress(*UNPACKING_ERRORS), zipfile.ZipFile(io.BytesIO(data)) as archive:
        for entry in archive.infolist():
            with open_member(archive, entry) as part:
                if corner := re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,10})"', part.read(5000)):
                    columns = reduce(lambda count, letter: count * 26 + letter - 64, corner[1], 0)
                    extents.append((int(corner[2]), columns))
    return max(extents, key=lambda extent: extent[0] * extent[1])
