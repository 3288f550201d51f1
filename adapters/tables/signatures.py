"""Telling binary files apart by their first bytes."""

import re
from collections.abc import Collection
from typing import Literal

Signature = Literal["zip", "gzip", "bzip2", "xz", "workbook", "arrow"]

_READABLE: dict[Signature, bytes] = {
    "zip": rb"PK\x03\x04|PK\x05\x06",
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\0",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "arrow": rb"PAR1[\0-\x08\x15]|ARROW1\0|FEA1.{0,60}\0|\xff\xff\xff\xff...\0",
}

_AS_TABLE = "Save the table as CSV or Parquet"
_AS_TEXT = "Give a table, JSON or plain text"
_UNPACK = "Unpack it first"
_FOREIGN = {
    rb"\x80[\x02-\x05]": f"a Python pickle, which is never opened because it can run code. {_AS_TABLE}",
    rb"\s*%PDF-": f"a PDF. {_AS_TEXT}",
    rb"\{\\rtf": f"a Rich Text document. {_AS_TEXT}",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP": f"an image. {_AS_TEXT}",
    rb"RIFF....(WAVE|AVI )|ID3[\2-\4]|OggS\0|\0...ftyp": f"a photo, sound or video. {_AS_TEXT}",
    rb"\x93NUMPY": "a NumPy array, which can only be the matrix beside a documents file",
    rb"SQLite format 3\0": f"an SQLite database. {_AS_TABLE}",
    rb"\x89HDF": f"an HDF5 file. {_AS_TABLE}",
    rb"RD[XAB][23]\n|X\n\0\0\0[\2\3]": f"an R data file. {_AS_TABLE}",
    rb"\$FL[23]@": f"an SPSS file. {_AS_TABLE}",
    rb"<stata_dta>": f"a Stata file. {_AS_TABLE}",
    rb".{257}ustar(\x0000|  \0)": f"a tar archive. {_UNPACK}",
    rb"7z\xbc\xaf": f"a 7-Zip archive. {_UNPACK}",
    rb"Rar!\x1a": f"a RAR archive. {_UNPACK}",
    rb"\x28\xb5\x2f\xfd": f"compressed with Zstandard. {_UNPACK}",
    rb"PK\x03\x04.{26}mimetypeapplication/vnd.oasis.opendocument.text": f"a Writer document. {_AS_TEXT}",
}
_FOREIGN_PARTS = {
    "word/document.xml": f"a Word document. {_AS_TEXT}",
    "ppt/presentation.xml": f"a PowerPoint presentation. {_AS_TEXT}",
    "Index/Document.iwa": "a Numbers, Pages or Keynote document. Export it as CSV",
}


def signature_of(data: bytes) -> Signature | None:
    """Return which of the binary formats that ciphe reads this is, if any."""
    return next((name for name, start in _READABLE.items() if re.match(start, data, re.DOTALL)), None)


def foreign_kind(data: bytes, parts: Collection[str] = ()) -> str | None:
    """Return what a file that ciphe does not read is, and what to do. `parts` are the names in a ZIP."""
    by_start = (kind for start, kind in _FOREIGN.items() if re.match(start, data, re.DOTALL))
    by_part = (kind for part, kind in _FOREIGN_PARTS.items() if part in parts)
    return next(by_start, None) or next(by_part, None)
