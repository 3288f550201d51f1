"""Server CPU for a saved page (the post, then the next page), in `ciphe serve` and in oTree."""

import json
import random
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from ciphe.service.results import current_scores
from scripts.benchmarks.launch import studies
from tests.service.builders import fetch
from tests.service.live import LiveWalker, Server, wait_until

OTREE = "otree==6.0.15"
PAGES = 10
BATCHES = 4
"""The servers take turns, so that a slow spell falls on both. The first batch only warms them up."""


def measure(database, scratch, people):
    """Return each server's milliseconds a page."""
    everyone = people * BATCHES
    study, drawn = studies.create(database, PAGES, samples_per_cluster=1, judgments_per_sample=everyone)

    def scored():
        with database.read() as session:
            found = current_scores.current(session, fetch(session, study))
            return found.state == current_scores.State.CURRENT and found.stored.embedded

    with Server() as ours, _otree(scratch, drawn) as theirs:
        with LiveWalker(theirs.url) as admin:
            request = {"session_config_name": "task", "num_participants": everyone}
            reply = admin.session.post(f"{theirs.url}/api/sessions", json=request, timeout=600)
        entry = reply.json()["session_wide_url"].removeprefix(theirs.url)
        beginnings = {
            "ciphe": (ours, lambda walker, who: studies.begin(walker, study, who)),
            "oTree": (theirs, lambda walker, _: walker.open(entry)),
        }
        seconds = dict.fromkeys(beginnings, 0.0)
        for batch in range(BATCHES):
            for name, (server, begin) in beginnings.items():
                spent = _walk(server, begin, range(batch * people, (batch + 1) * people))
                seconds[name] += spent if batch else 0
                wait_until(scored, seconds=600)  # A job left running would slow the other server.
    return {name: 1000 * spent / ((BATCHES - 1) * people * PAGES) for name, spent in seconds.items()}


def _walk(server, begin, people):
    rng = random.Random(people.start)
    with ExitStack() as stack:
        walkers = [stack.enter_context(LiveWalker(server.url)) for _ in people]
        pages = [begin(walker, who) for walker, who in zip(walkers, people, strict=True)]
        # Jobs that embed names are left out, as oTree has no such work. They are grandchildren.
        master = server.processes()[0]
        processes = [master, *master.children()]
        before = _cpu(processes)
        for _ in range(PAGES):
            for index, (walker, page) in enumerate(zip(walkers, pages, strict=True)):
                assert len(page.documents) == 10
                pages[index] = walker.submit(page, studies.answer(page, rng))
                assert (pages[index].status, pages[index].url != page.url) == (200, True)
        assert not any(page.documents for page in pages)
        return _cpu(processes) - before


def _cpu(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def _otree(scratch, drawn):
    environment, project = scratch / "otree-env", scratch / "otree"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([environment / "bin/pip", "install", "--quiet", OTREE], check=True, capture_output=True)
    shutil.copytree(Path(__file__).with_name("otree_project"), project)
    (project / "_static").mkdir()
    samples = [
        [drawn.documents[id]._asdict() for id in sample.documents] for sample in drawn.design.samples.values()
    ]
    (project / "samples.json").write_text(json.dumps(samples))
    return Server(
        command=(environment / "bin/otree", "prodserver", "127.0.0.1:{port}"),
        ready="/api/otree_version",
        cwd=project,
        output=subprocess.DEVNULL,
        OTREE_PRODUCTION="1",
        PATH=f"{environment / 'bin'}:/usr/bin:/bin",
    )
