"""Participants at work, while the dashboard is open, names are being embedded and imports are running."""

import gc
import itertools
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import numpy as np
import psutil

from ciphe.service.admins import accounts
from scripts.benchmarks.launch import studies
from tests.service.live import CIPHE, LiveWalker, Server

SECONDS_A_PAGE = 30
DASHBOARD_SECONDS = 5
IMPORTS = 4
IMPORTED_PEOPLE = 1000


def measure(database, scratch, people, seconds):
    study, drawn = studies.create(database, 300, judgments_per_sample=42)
    with database.write() as session:
        account = accounts.for_demo(session)
    files = [scratch / f"judgments-{number}.jsonl" for number in range(IMPORTS)]
    for number, file in enumerate(files):
        studies.write_judgments(file, drawn, number, IMPORTED_PEOPLE)
    over = threading.Event()
    with Server() as server, ThreadPoolExecutor(64) as pool, ExitStack() as stack:
        stack.callback(over.set)
        walkers = [stack.enter_context(LiveWalker(server.url)) for _ in range(people)]
        pages = list(pool.map(lambda who: _join(walkers[who], study, who), range(people)))

        gc.disable()  # A pause of ours would be blamed on the server.
        start = time.monotonic() + 1
        newcomers = itertools.count(people)
        dashboard = pool.submit(_watch_dashboard, server, study, account, over)
        imports = pool.submit(_import, files, study, start, seconds)
        watch = pool.submit(_watch_processes, server, over)

        def save(who, due):
            """Timed from when it was due, so that a queue cannot hide."""
            walker, page = walkers[who], pages[who]
            walker.session.close()  # No connection stays open for 30 seconds.
            response = walker.send("POST", page.url, page.hidden | _answer(page, who, random.Random(due)))
            taken = time.monotonic() - due
            pages[who] = walker.page(response)
            failed = response.status_code != 200 or pages[who].url == page.url
            if not pages[who].documents:
                pages[who] = studies.begin(walker, study, next(newcomers))
            return taken, failed

        rng = random.Random(3)
        firsts = [rng.uniform(0, SECONDS_A_PAGE) for _ in range(people)]
        schedule = [
            (at, who) for who in range(people) for at in np.arange(firsts[who], seconds, SECONDS_A_PAGE)
        ]
        saves = []
        for offset, who in sorted(schedule):
            time.sleep(max(start + offset - time.monotonic(), 0))
            saves.append(pool.submit(save, who, start + float(offset)))
        taken, failed = zip(*(each.result() for each in saves), strict=True)
        over.set()
        megabytes, embedding = watch.result()
        median, p99, worst = 1000 * np.percentile(taken, [50, 99, 100])
        return {
            "pages": len(taken),
            "errors": sum(failed),
            "median ms": median,
            "p99 ms": p99,
            "slowest ms": worst,
            "web worker MB": megabytes,
            "slowest dashboard ms": 1000 * max(dashboard.result()),
            "% of the time importing": 100 * imports.result(),
            "% of the time embedding": 100 * embedding,
        }


def _answer(page, who, rng):
    """A tenth of those who finish give meaningless names, so their verdicts take the embedding model."""
    answer = studies.answer(page, rng)
    return answer if who % 50 == 0 else answer | {"name": studies.name_after(next(iter(page.documents)), rng)}


def _join(walker, study, who):
    """A fifth are near their end, so that people finish and are replaced throughout."""
    page, rng = studies.begin(walker, study, who), random.Random(who)
    for _ in range(9 - who // 5 % 3 if who % 5 == 0 else 0):
        page = walker.submit(page, _answer(page, who, rng))
    walker.session.close()
    return page


def _watch_dashboard(server, study, account, over):
    taken = []
    with LiveWalker(server.url) as admin:
        admin.submit(admin.open("/admin/login"), dict(zip(("name", "password"), account, strict=True)))
        while not over.wait(DASHBOARD_SECONDS):
            response = admin.send("GET", f"/admin/studies/{study.name}", None)
            assert (response.status_code, "login" in response.url) == (200, False)
            taken.append(response.elapsed.total_seconds())
    return taken


def _import(files, study, start, seconds):
    """Start the imports at even intervals, and return the share of the time that one was running."""
    busy = 0
    for number, file in enumerate(files):
        time.sleep(max(start + number * seconds / len(files) - time.monotonic(), 0))
        began = time.monotonic()
        subprocess.run([CIPHE, "import", study.name, file], check=True, capture_output=True)
        busy += time.monotonic() - began
    return busy / seconds


def _watch_processes(server, over):
    """Return the largest web worker's memory, and the share of the time that a job had the model loaded."""
    megabytes, embedding = 0, []
    while not over.wait(1):
        megabytes = max(megabytes, *(worker.memory_info().rss / 1e6 for worker in server.web_workers()))
        with suppress(psutil.Error):
            embedding.append(any(process.memory_info().rss > 600e6 for process in server.processes()))
    return megabytes, np.mean(embedding)
