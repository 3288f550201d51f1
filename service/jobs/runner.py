"""Runs a task in a child process: niced, on one thread, for a limited time, and only a few at once."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO, Any, Concatenate, ParamSpec, TypeVar, cast

from ciphe.errors import CipheError
from ciphe.service.jobs.uploads import Uploads
from ciphe.service.storage import locks
from ciphe.service.storage.database import Database

P = ParamSpec("P")
T = TypeVar("T")

TIME_LIMIT = 600
SLOTS = 2
"""Requests' jobs that may run at once, on all servers together."""
WAIT_FOR_SLOT = 20
THREADS_HELD = 3
"""How many of a web worker's threads may be waiting on jobs. The rest are the survey's."""

_ONE_THREAD = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "TOKENIZERS_PARALLELISM": "false",
}
_waiting = threading.BoundedSemaphore(THREADS_HELD)


class Unfinished(CipheError):
    """The job got no turn, ran out of time or crashed. Nothing was wrong with the request."""


def run(database: Database, task: Callable[Concatenate[Database, P], T], *args: P.args, **kw: P.kwargs) -> T:
    """Wait for a slot, and return what the task returns. Raises its CipheError, or Unfinished."""
    with _slot(database):
        return run_now(database, task, *args, **kw)


def run_now(
    database: Database, task: Callable[Concatenate[Database, P], T], *args: P.args, **kw: P.kwargs
) -> T:
    """Run the task without waiting for a slot, as a background duty does under its own lock."""
    with TemporaryFile() as reply:
        return cast(T, _call(database, task, args, kw, reply))


def to_file(
    database: Database, task: Callable[Concatenate[Database, P], bytes], *args: P.args, **kw: P.kwargs
) -> IO[bytes]:
    """Like `run`, but leave the bytes in a nameless file, to be read from where it stands and closed."""
    with _slot(database), ExitStack() as on_failure:
        reply = on_failure.enter_context(TemporaryFile())
        _call(database, task, args, kw, reply)
        on_failure.pop_all()
        return reply


def _call(
    database: Database, task: object, args: tuple[Any, ...], kw: dict[str, Any], reply: IO[bytes]
) -> object:
    descriptors = [each for arg in args if isinstance(arg, Uploads) for each in arg.descriptors]
    _spawn(pickle.dumps((database.config, task, args, kw)), descriptors, reply)
    reply.seek(0)
    outcome = pickle.load(reply)
    if isinstance(outcome, CipheError):
        raise outcome
    return outcome


def _spawn(request: bytes, descriptors: list[int], reply: IO[bytes]) -> None:
    try:
        subprocess.run(
            [sys.executable, "-P", "-m", "ciphe.service.jobs.child", str(os.getpid()), str(reply.fileno())],
            input=request,
            pass_fds=[reply.fileno(), *descriptors],
            env=os.environ | _ONE_THREAD,
            timeout=TIME_LIMIT,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise Unfinished(f"This took more than {TIME_LIMIT / 60:g} minutes, and was stopped.") from None
    except subprocess.CalledProcessError:
        raise Unfinished(
            "This failed unexpectedly, or ran out of memory. The server's log says more."
        ) from None


@contextmanager
def _slot(database: Database) -> Iterator[None]:
    busy = Unfinished("The server is busy with other reports or files. Try again in a moment.")
    if not _waiting.acquire(blocking=False):
        raise busy
    try:
        deadline = time.monotonic() + WAIT_FOR_SLOT
        while True:
            for slot in range(SLOTS):
                with locks.attempt(database, f"job-{slot}") as ours:
                    if ours:
                        yield
                        return
            if time.monotonic() >= deadline:
                raise busy
            time.sleep(0.25)
    finally:
        _waiting.release()
