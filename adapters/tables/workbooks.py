"""Excel and OpenDocument workbooks."""

import io
import re
from functools import reduce

from adapters.tables.table import Row
from ciphe.errors import InputError

MAX_CELLS = 100_000_000


def read_rows(file: str, data: bytes) -> list[Row]:
    """Return the rows of the visible sheet that holds the most, with every cell as text."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            names = [
                sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
            ]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except CalamineError as error:
        raise InputError(f"the workbook cannot be opened ({error})", file) from error
    if not sheets:
        return []
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    rows = (
        Row(number, [cell if type(cell) is str else _text(cell) for cell in cells])
        for number, cells in enumerate(sheet.to_python(skip_empty_area=False), 1)
    )
    return [row for row in rows if any(map(str.strip, row.cells))]


def check_extent(file: str, sheet_xml: bytes) -> None:
    """Refuse a sheet with a stray cell far away, since all the space up to it would be held in memory."""
    columns = set(re.findall(rb' r="([A-Z]{1,3})\d', sheet_xml))
    width = max((reduce(lambda n, letter: n * 26 + letter - 64, name, 0) for name in columns), default=0)
    height = max(map(int, re.findall(rb'row r="(\d{1,10})"', sheet_xml)), default=0)
    if width * height > MAX_CELLS:
        cause = f"a sheet spans {height:,} rows by {width:,} columns; the limit is {MAX_CELLS:,} cells"
        raise InputError(cause, file)


def _text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
