"""Has ciphe 0.1.0 run a study with simulated participants half way, and records its store and outputs.

It uses a stand-in for Prolific. Run it from a checkout of that release, installed, with an empty store:

    CIPHE_HOME=$(mktemp -d) PYTHONPATH=. python PATH/record.py FOLDER
"""

# ruff: noqa: TID251  (It imports the release, whose packages had these names.)

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

from click.testing import CliRunner
from service.dashboard import accounts
from sqlalchemy import MetaData

from adapters.judgment_files.writing import to_json_lines
from adapters.prolific.client import Client
from ciphe.judgments import Verdict
from service import clock
from service.cli import main
from service.demo.walker import Walker
from service.recruitment import orders
from service.storage.database import Database
from service.web.app import create_app
from tests.prolific_stand_in import TOKEN, StandIn, mocked, people
from tests.service import builders
from tests.service.admin.visitor import NAME, PASSWORD
from tests.service.imports.builders import pages
from tests.service.recruitment.world import World


def run(*words):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def as_json(*words):
    return json.loads(run(*words, "--format", "json"))


def recruit(world):
    """Leave the study with people in most states, and an order that is done and one that waits."""
    paid, _, withdrawn = world.finish(), world.finish(fails=True), world.finish()
    flagged = world.finish()
    world.decide(flagged, Verdict.FLAGGED)
    world.lapse(world.arrive(), "RETURNED")
    world.withdraw(withdrawn)
    world.sync(2)
    world.do(orders.give_bonus, paid["participant"], 150, "careful work")
    world.sync(2)
    world.do(orders.give_bonus, flagged["participant"], 50, "a long wait")


def import_answers(study):
    file = Path(os.environ["CIPHE_HOME"], "elsewhere.jsonl")
    last = len(study.design.seats) - 1
    judgments = [replace(j, condition="UF") for j in pages(study, "p1", last, verdict=Verdict.ACCEPTED)]
    file.write_text(to_json_lines(judgments))
    run("import", "news", file)


def leave_at_work(app, link):
    """Return the browser of someone who has saved one page and has the next open."""
    walker = Walker(app)
    page = walker.submit(walker.submit(walker.open(link)))
    page = walker.submit(page, builders.typed(page))
    [cookie] = walker.client._cookies.values()
    return {
        "cookie": {"key": cookie.key, "value": cookie.value, "path": cookie.path},
        "url": page.url,
        "html": page.html,
    }


def dump(db):
    tables = MetaData()
    with db.transaction(write=False) as connection:
        tables.reflect(connection)
        return {
            table.name: [row._asdict() for row in connection.execute(table.select())]
            for table in tables.sorted_tables
            if table.name != "alembic_version"
        }


def record(folder):
    db, prolific = Database(), StandIn(None)
    people.clock = clock.now
    with mocked(prolific) as url:
        os.environ.update(
            PROLIFIC_API_URL=url, PROLIFIC_API_TOKEN=TOKEN, CIPHE_PUBLIC_URL="https://survey.test"
        )
        builders.make_study(db, name="untouched", clusters=2)
        options = {"clusters": 3, "conditions": ("FT", "UF"), "seats": 4, "controls": 1}
        world = World(db, prolific, Client(TOKEN, url), **options).publish()
        recruit(world)
        import_answers(world.study)
        invited, _ = as_json("invite", "news", "Expert 1", "Expert 2")
        app = create_app(db)
        at_work = [leave_at_work(app, link) for link in (prolific.link(prolific.arrive()), invited["link"])]
    with db.write() as session:
        accounts.add(session, NAME, accounts.hashed(PASSWORD))

    outputs = {command: as_json(command, "news") for command in ("status", "participants", "invite", "score")}
    outputs |= {"ledger": as_json("ledger", "news"), "studies": as_json("studies")}
    run("export", "news", "--to", "archive", "-o", folder / "archive.zip")
    files = {"store": dump(db), "outputs": outputs | {"at_work": at_work, "now": clock.now()}}
    for name, values in files.items():
        (folder / f"{name}.json").write_text(json.dumps(values, default=str) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
