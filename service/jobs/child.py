"""The process in which one task runs. Its reply is a pickle, followed by the bytes of any download."""

import os
import pickle
import sys
from contextlib import closing
from typing import IO

from ciphe.errors import CipheError
from ciphe.service.jobs import processes

NICENESS = 10


def answer(request: bytes, reply: IO[bytes]) -> None:
    from ciphe.service.storage.database import Database  # Slow to import, so not before the process is niced.

    config, task, args, kw = pickle.loads(request)
    try:
        with closing(Database(config)) as database:
            outcome = task(database, *args, **kw)
    except CipheError as error:
        outcome = error
    if isinstance(outcome, bytes):
        pickle.dump(None, reply)
        reply.write(outcome)
    else:
        pickle.dump(outcome, reply)
    reply.flush()


if __name__ == "__main__":
    os.nice(NICENESS)
    processes.end_with(int(sys.argv[1]))  # It holds the slot and the time limit, and alone wants the result.
    with os.fdopen(int(sys.argv[2]), "wb") as file:
        answer(sys.stdin.buffer.read(), file)
