"""The one reader of users' files, and the CSV writer whose text never runs as a formula."""

from ciphe.adapters.tables.bulk import in_bulk
from ciphe.adapters.tables.files import File
from ciphe.adapters.tables.table import Row, Table, cell_text, check_alignment, column_key, parse_number
from ciphe.adapters.tables.writing import to_csv, unescape

__all__ = [
    "File",
    "Row",
    "Table",
    "cell_text",
    "check_alignment",
    "column_key",
    "in_bulk",
    "parse_number",
    "to_csv",
    "unescape",
]
