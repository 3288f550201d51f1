"""Launch day, on loopback: `python -m scripts.benchmarks.launch cpu|rush`. Exits with 1 on a missed target.

It uses a store of its own: SQLite, or with --postgres a throwaway PostgreSQL.
"""

import argparse
import os
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from ciphe.service.config import Config
from ciphe.service.storage.database import Database
from scripts.benchmarks.launch import cpu, rush
from tests.postgres import Postgres

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("part", choices=["cpu", "rush"])
parser.add_argument("--postgres", action="store_true")
arguments = parser.parse_args()

with ExitStack() as stack:
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    for name in ("CIPHE_DATABASE_URL", "CIPHE_PUBLIC_URL", "PROLIFIC_API_TOKEN"):
        os.environ.pop(name, None)
    os.environ["CIPHE_HOME"] = str(scratch / "home")
    if arguments.postgres:
        os.environ["CIPHE_DATABASE_URL"] = stack.enter_context(Postgres()).url
    database = stack.enter_context(closing(Database(Config.from_environment())))

    if arguments.part == "cpu":
        spent = cpu.measure(database, scratch, people=20)
        share = 100 * spent["ciphe"] / spent["oTree"]
        figures = {f"{name}, CPU ms a page": ms for name, ms in spent.items()} | {"% of oTree's": share}
        met = share <= 20
    else:
        figures = rush.measure(database, scratch, people=1000, seconds=90)
        met = not figures["errors"] and figures["p99 ms"] < 100 and figures["web worker MB"] < 120

for name, value in figures.items():
    print(f"{name:26}{value:10,.1f}")
sys.exit(not met)
