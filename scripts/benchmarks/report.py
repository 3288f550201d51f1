"""How long `ciphe report` takes on simulated answers whose names are already embedded.

Fails if it takes 15 s on 300 clusters with 6,000 judgments, or over twelve times as long on ten times the
judgments, whether they go to the same clusters or to new ones. The first run embeds some 3,000 names.
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from scoring import FIELDS, judgments, timed


def measure(answers, folder, *options):
    path, page = folder / "judgments.jsonl", folder / "report.html"
    path.write_text("".join(json.dumps({key: getattr(j, key) for key in FIELDS}) + "\n" for j in answers))
    command = [Path(sys.executable).with_name("ciphe"), "report", path, "-o", page, *options]
    wall, cpu = timed(lambda: subprocess.run(command, check=True, capture_output=True))
    clusters, megabytes = len({j.cluster for j in answers}), page.stat().st_size / 1e6
    exported = "yes" if options else "no"
    print(
        f"| {clusters:,} | {len(answers):,} | {exported} | {wall:.1f} | {cpu:.1f} | {megabytes:.1f} |",
        flush=True,
    )
    return cpu


def main():
    usual = judgments(5)
    copies = [
        replace(j, cluster=f"{copy}-{j.cluster}", participant=f"{copy}-{j.participant}")
        for copy in range(10)
        for j in usual
    ]
    print("| Clusters | Judgments | Export | Wall (s) | CPU (s) | Page (MB) |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure(usual[:200], folder)
        small = measure(usual, folder)
        measure(usual, folder, "--export", folder)
        large = max(measure(judgments(50), folder), measure(copies, folder))
    print(f"\nTen times the judgments take at most {large / small:.1f} times the CPU time.")
    return int(small >= 15 or large / small > 12)


if __name__ == "__main__":
    sys.exit(main())
