"""Give `ciphe` small files that expand, under a memory limit: python scripts/benchmarks/memory.py [NAME...]

Each must be read or refused with a message. The peak is the resident size of the larger process.
"""

import bz2
import gzip
import io
import os
import re
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

LIMIT = 1_500_000_000
HEADER = b"text,label\n"
XMLNS = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'


def zipped(members: dict[str, Iterable[bytes]]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, pieces in members.items():
            with archive.open(name, "w") as member:
                member.writelines(pieces)
    return out.getvalue()


def xlsx(rows: str, string: str = "x") -> bytes:
    links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    parts = {
        "_rels/.rels": f'<Relationships><Relationship Id="r" Type="{links}/officeDocument" '
        'Target="xl/workbook.xml"/></Relationships>',
        "xl/workbook.xml": f'<workbook {XMLNS} xmlns:r="{links}"><sheets>'
        '<sheet name="s" sheetId="1" r:id="r"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f'<Relationships><Relationship Id="r" Type="{links}/worksheet" '
        'Target="worksheets/sheet1.xml"/></Relationships>',
        "xl/sharedStrings.xml": f"<sst {XMLNS}><si><t>{string}</t></si></sst>",
        "xl/worksheets/sheet1.xml": f"<worksheet {XMLNS}><sheetData>{rows}</sheetData></worksheet>",
    }
    return zipped({name: [text.encode()] for name, text in parts.items()})


def stray(column: str, row: int) -> bytes:
    cell = '<row r="{1}"><c r="{0}{1}" t="s"><v>0</v></c></row>'.format
    return xlsx(cell("A", 1) + cell(column, row))


def ods(rows: int, columns: int, text: str) -> bytes:
    spaces = (
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
        f'<table:table table:name="s"><table:table-row table:number-rows-repeated="{rows}">'
        f'<table:table-cell table:number-columns-repeated="{columns}" office:value-type="string">'
        f"<text:p>{text}</text:p></table:table-cell></table:table-row></table:table>"
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = b"application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": [kind], "META-INF/manifest.xml": [b"<m/>"], "content.xml": [content.encode()]})


def arrow(text: str, rows: int, *, parquet: bool) -> bytes:
    import numpy as np
    import pyarrow as pa
    from pyarrow import feather
    from pyarrow import parquet as pq

    zeros, out = np.zeros(rows, "int8"), io.BytesIO()
    table = pa.table({"text": pa.DictionaryArray.from_arrays(zeros, [text]), "label": zeros})
    if parquet:
        pq.write_table(table, out, store_schema=False)
    else:
        feather.write_feather(table, out, compression="zstd")
    return out.getvalue()


def repeated(start: bytes, piece: bytes, millions: int, end: bytes = b"") -> bytes:
    return zipped({"d": [start, *[piece * 1_000_000] * millions, end]})


def numbered(row: bytes, count: int, extra: int = 0) -> Iterable[bytes]:
    yield HEADER.replace(b"\n", b",more" * extra + b"\n")
    row = row.replace(b"\n", b",ab" * extra + b"\n")
    for start in range(0, count, 100_000):
        yield b"".join(row % (n, n % 7) for n in range(start, start + 100_000))


FILES: dict[str, Callable[[], bytes]] = {
    "xlsx-stray-cell": lambda: stray("CQ", 1_048_576),
    "xlsx-nearer-cell": lambda: stray("Z", 1_048_576),
    "xlsx-shared-string": lambda: xlsx('<row><c t="s"><v>0</v></c></row>' * 200_000, "word " * 6000),
    "xlsx-shorter-string": lambda: xlsx('<row><c t="s"><v>0</v></c></row>' * 200_000, "😀" + "word " * 600),
    "ods-repeated-cells": lambda: ods(1_000_000, 90, "ab"),
    "ods-fewer-cells": lambda: ods(1_000_000, 12, "ab"),
    "ods-repeated-text": lambda: ods(100_000, 2, "word " * 6000),
    "zip-short-rows": lambda: repeated(HEADER, b"a,1\n", 20),
    "zip-distinct-rows": lambda: zipped({"d": numbered(b"short text number %d,%d\n", 20_000_000)}),
    "zip-most-rows": lambda: zipped({"d": numbered(b"text %d,%d\n", 1_400_000)}),
    "zip-most-cells": lambda: zipped({"d": numbered(b"text %d,%d\n", 1_400_000, extra=5)}),
    "csv-short-rows": lambda: HEADER + b"a,1\n" * 20_000_000,
    "zip-blank-lines": lambda: repeated(HEADER, b"\n", 90),
    "zip-wide-row": lambda: repeated(HEADER, b"ab,", 30),
    "zip-widest-row": lambda: repeated(HEADER, "ł,".encode(), 9),
    "zip-wide-header": lambda: repeated(b"text,label" + b",c" * 40_000 + b"\n", b"a,1\n", 1),
    "zip-many-cells": lambda: repeated(HEADER, "ł,".encode() * 29 + b"a\n", 1),
    "zip-one-cell": lambda: repeated(HEADER + "😀".encode(), b"a", 95),
    "zip-many-members": lambda: zipped({f"{n}": [HEADER, b"ab,cd\n" * 1_500_000] for n in range(10)}),
    "zip-qualtrics-rows": lambda: zipped(
        {"d": [b"Status,Finished,Progress,ResponseId\n", *(b"0,1,100,R_%d\n" % n for n in range(1_400_000))]}
    ),
    "zip-judgments": lambda: zipped(
        {"d": [b"participant,cluster,shown,excluded\n", *(b"p%d,1,a;b,a\n" % n for n in range(1_400_000))]}
    ),
    "json-objects": lambda: repeated(b"[", b"{},", 30, b"{}]"),
    "json-numbers": lambda: repeated(b"[[],", b"1.5,", 9, b"1]"),
    "json-lines": lambda: repeated(b"{}\n", b"1\n", 40),
    "json-one-string": lambda: repeated('[{"text": "😀'.encode(), b"a", 95, b'\\u0000", "label": 1}]'),
    "json-many-keys": lambda: repeated(
        b"{%s}\n" % b",".join(b'"k%d":1' % n for n in range(1900)), b'{"text":"a"}\n', 1
    ),
    "gzip": lambda: gzip.compress(HEADER) + gzip.compress(b"a,1\n" * 1_000_000) * 2000,
    "bzip2": lambda: bz2.compress(b"a" * 5_000_000) * 2000,
    "parquet-dictionary": lambda: arrow("word " * 6000, 1_000_000, parquet=True),
    "parquet-long-entry": lambda: arrow("word " * 1_000_000, 1000, parquet=True),
    "parquet-short-rows": lambda: arrow("a", 50_000_000, parquet=True),
    "feather-dictionary": lambda: arrow("word " * 1_000_000, 100_000, parquet=False),
}


def write(name: str, path: Path) -> None:
    path.write_bytes(FILES[name]())


def within_limit(command: str, path: Path) -> bool:
    with subprocess.Popen(
        ["ciphe", command, path.name, "--force"],
        cwd=path.parent,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (LIMIT, LIMIT)),
    ) as child:
        said = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    last = said.strip().rpartition("\n")[2].removeprefix(f"Error: {path.name}")
    print(
        f"{path.name:20}{path.stat().st_size / 1e6:7.2f} MB  {command:8}{usage.ru_maxrss / 1000:5.0f} MB"
        f"{usage.ru_utime + usage.ru_stime:5.1f} s  {last[:70]}",
        flush=True,
    )
    return os.waitstatus_to_exitcode(status) in (0, 1) and not re.search("Traceback|not enough memory", said)


if __name__ == "__main__":
    missed = []
    # Another process makes the files, since a child's peak starts at the size of its parent.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as maker:
        for name in sys.argv[1:] or FILES:
            maker.submit(write, name, Path(scratch, name)).result()
            missed += [
                name for command in ("init", "inspect") if not within_limit(command, Path(scratch, name))
            ]
    sys.exit(f"Beyond the limit: {', '.join(missed)}" if missed else 0)
