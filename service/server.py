"""The production server: gunicorn's web workers, and one background process beside them."""

import gc
import logging
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from ciphe.errors import CipheError
from service import background, links
from service.dashboard import accounts
from service.storage import server_values
from service.storage.database import Database
from service.web.app import create_app

THREADS = 8
MAX_DEFAULT_WORKERS = 4
RESTART_SECONDS = 5
MEMORY_FOLDER = "/dev/shm"


def listen(host: str, port: int) -> socket.socket:
    """Take the address; port 0 picks a free one. Raises CipheError."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise CipheError(f"Cannot listen on {host}:{port}: {cause}. Try another --port.") from error


def serve(
    listener: socket.socket, workers: int | None, when_ready: Callable[[str, str | None], None]
) -> None:
    """Serve until stopped, then exit.

    `when_ready` gets the address that links start with, and the link to make a first account, if needed.
    """
    background.configure_logging()
    background.duties()  # A mistake in the environment is better heard of now than from the log.
    host, port, *_ = listener.getsockname()
    host = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = f"http://{host}:{port}"

    database = Database()
    app = create_app(database)
    with database.write() as session:
        server_values.put(session, links.LAST_ADDRESS, address)
        base = links.base(session)
        first_account = accounts.first_account_link(session)
    database.close()  # Workers are forked, and must not share a connection.

    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": workers or min(os.cpu_count() or 1, MAX_DEFAULT_WORKERS),
        "threads": THREADS,
        "keepalive": 15,  # In a rush, the default of 2 s ends connections just as they are used again.
        "graceful_timeout": 10,
        # Workers touch a file there on every request, which on a disk waits behind the commits.
        "worker_tmp_dir": MEMORY_FOLDER if os.access(MEMORY_FOLDER, os.W_OK) else None,
        "loglevel": "warning",
        "control_socket_disable": True,
        "when_ready": lambda _: when_ready(base, first_account),
    }
    # At Python's 5 ms, a thread that holds the write lock waits that long after each query for a busy one.
    sys.setswitchinterval(0.001)
    gc.freeze()  # What is loaded by now lives for good, and collections need not walk it.
    _Supervisor(_Application(app, options)).run()


class _Application(BaseApplication):  # type: ignore[misc]
    def __init__(self, app: Flask, options: dict[str, object]) -> None:
        self.app, self.options = app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self.app


class _Supervisor(Arbiter):  # type: ignore[misc]
    """Keeps the background process alive as gunicorn does its workers."""

    background: subprocess.Popen[bytes] | None = None
    started = 0.0

    def manage_workers(self) -> None:
        super().manage_workers()
        if self.background:
            if self.background.poll() is None or time.monotonic() - self.started < RESTART_SECONDS:
                return
            logging.getLogger("ciphe").error("The background process ended, and is being restarted.")
        self.started = time.monotonic()
        self.background = subprocess.Popen(
            [sys.executable, "-P", "-m", background.__name__, str(os.getpid())]
        )

    def stop(self, graceful: bool = True) -> None:
        if self.background:
            self.background.terminate()
        super().stop(graceful)
