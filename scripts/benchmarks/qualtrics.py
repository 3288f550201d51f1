"""Times reading a simulated Qualtrics export of 10,000 responses by 500 columns, against pandas.

Target: under 3 times `pandas.read_csv(dtype=str)`. Run with `python scripts/benchmarks/qualtrics.py`.
"""

import csv
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas

import ciphe
from ciphe.adapters.formats import answer_files
from ciphe.adapters.mapping.layout import lay_out
from ciphe.adapters.qualtrics.survey import key_field, page_tag, tick_codes
from ciphe.design import ClusterKey, Corpus, Document
from ciphe.judgments import Rating
from ciphe.sampling import compile_design
from ciphe.settings import DesignSettings, Settings

RESPONSES, COLUMNS, PAGES, PAGES_SEEN = 10_000, 500, 24, 10
TARGET = 3
CODES = tick_codes(10)


def write_export(path: Path, *, own: bool, labels: bool) -> Path:
    """Write the export with split ticks, and return the path of its mapping. A survey of ours has keys."""
    rng = random.Random(1)
    clusters = {
        ClusterKey(None, str(c)): [Document(f"{c}-{d}", f"Headline {rng.random()}", "") for d in range(10)]
        for c in range(PAGES)
    }
    settings = Settings("benchmark", design=DesignSettings(samples_per_cluster=1, controls=0))
    pages, _ = lay_out(settings, *compile_design(Corpus(clusters), settings))
    keys = {page: page.key.encode() for page in pages}
    scale = [rating.label if labels else str(step) for step, rating in enumerate(Rating, 1)]

    columns = [("Status", "status", None), ("Finished", "finished", None), ("ResponseId", "_recordId", None)]
    mapping = [f'ticked = "exclude"\nchoices = {CODES[:-1]}\nnone = {CODES[-1]}\nscale = {scale}']
    for page in pages:
        tag, qid = page_tag(page), f"QID{page.number}"
        columns += [(f"{tag}_out_{code}", f"{qid}1", str(code)) for code in CODES]
        columns += [
            (f"{tag}_name", f"{qid}2_TEXT", None),
            (f"{tag}_time_Page Submit", f"{qid}4_PAGE_SUBMIT", None),
        ]
        columns += [(f"{tag}_rate_{n}", f"{qid}3_{n}", None) for n in range(1, 5)]
        if own:
            columns.append((key_field(page), key_field(page), None))
        ratings = "".join(
            f'ratings.{key} = "{tag}_rate_{n}"\n' for n, key in enumerate(page.key.statements, 1)
        )
        mapping.append(
            f'[[page]]\ncluster = "{tag}"\ndocuments = "{tag}-{{1..10}}"\nticks = "{tag}_out"\n'
            f'name = "{tag}_name"\nseconds = "{tag}_time_Page Submit"\n{ratings}'
        )
    spare = COLUMNS - len(columns)
    columns += [(f"Q{n}", f"QID9{n:03}", None) for n in range(spare)]

    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerows(
            [[name for name, _, _ in columns], [f"Which? - {c or name}" for name, _, c in columns]]
        )
        writer.writerow(json.dumps({"ImportId": id} | ({"choiceId": c} if c else {})) for _, id, c in columns)
        for number in range(RESPONSES):
            row = ["IP Address", "True"] if labels else ["0", "1"]
            row.append(f"R_{number:015}")
            seen = set(rng.sample(pages, PAGES_SEEN))
            for page in pages:
                if page not in seen:
                    row += [""] * (18 if own else 17)
                    continue
                ticked = rng.sample(CODES[:-1], rng.randrange(4)) or CODES[-1:]
                row += [(str(code) if labels else "1") if code in ticked else "" for code in CODES]
                row += [
                    f"Name {rng.randrange(5000)}",
                    f"{rng.uniform(20, 200):.3f}",
                    *rng.choices(scale, k=4),
                ]
                if own:
                    row.append(keys[page])
            writer.writerow(row + rng.choices(scale, k=spare))
    path.with_suffix(".toml").write_text("\n".join(mapping))
    return path.with_suffix(".toml")


def cpu_seconds(work: Callable[[], object]) -> float:
    """The best of three."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def measure(path: Path, *, own: bool, labels: bool) -> float:
    mapping = write_export(path, own=own, labels=labels)
    assert len(ciphe.read(path, mapping=mapping)) == RESPONSES * PAGES_SEEN
    base = cpu_seconds(lambda: pandas.read_csv(path, dtype=str))
    read = cpu_seconds(lambda: ciphe.read(path, mapping=mapping))
    inspect = cpu_seconds(lambda: answer_files.inspect(answer_files.open_files([path])))
    name = f"{'ready-made' if own else 'hand-built'}, {'labels' if labels else 'values'}"
    print(
        f"{name} ({path.stat().st_size / 1e6:.0f} MB): pandas {base:.2f} s, read {read:.2f} s "
        f"({read / base:.1f}x), inspect {inspect:.2f} s ({inspect / base:.1f}x)"
    )
    return max(read, inspect) / base


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        cases = [(False, False), (False, True), (True, False)]
        worst = max(measure(Path(folder) / "export.csv", own=own, labels=labels) for own, labels in cases)
    sys.exit(worst >= TARGET)
