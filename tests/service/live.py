"""`ciphe serve` as a real process on loopback, and participants who reach it over HTTP."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import requests

from ciphe.service.demo.walker import Page, Walker
from tests.postgres import free_port

CIPHE = Path(sys.executable).with_name("ciphe")
SERVE = (CIPHE, "serve", "--port", "{port}")
SUPERVISOR = """
import os
from ciphe.service.cli import main
from ciphe.service.server import serving
while server := os.fork():
    os.waitpid(server, 0)
os.setsid()
main()
"""


class Server:
    def __init__(self, *options, command=SERVE, ready="/healthz", cwd=None, output=None, **env):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.command = [*(str(word).format(port=port) for word in command), *map(str, options)]
        self.ready, self.cwd, self.output, self.env = ready, cwd, output, env

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self.process = subprocess.Popen(
            self.command,
            cwd=self.cwd,
            env=os.environ | self.env,
            start_new_session=True,
            stdout=self.output,
            stderr=self.output,
        )
        try:
            wait_until(self._answers)
        except BaseException:
            self.kill()
            raise

    def _answers(self):
        assert self.process.poll() is None, "the server ended"
        with suppress(requests.RequestException), LiveWalker(self.url) as probe:
            return probe.open(self.ready).status == 200

    def kill(self):
        """`kill -9` on the server and everything that it started."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def processes(self):
        master = psutil.Process(self.process.pid)
        return [master, *master.children(recursive=True)]

    def web_workers(self):
        master = psutil.Process(self.process.pid)
        return [child for child in master.children() if "--multiprocessing-fork" in child.cmdline()]


class SupervisedServer(Server):
    """A server that is forked anew whenever it ends, by a process that has made its slow imports already."""

    def __init__(self, *options):
        super().__init__(*options, command=(sys.executable, "-c", SUPERVISOR, *SERVE[1:]))

    def crash(self):
        """`kill -9` on the server and everything that it started, and wait until the next one answers."""
        [server] = psutil.Process(self.process.pid).children()
        os.killpg(server.pid, signal.SIGKILL)
        wait_until(lambda: not server.is_running() and self._answers())

    def kill(self):
        servers = psutil.Process(self.process.pid).children()
        super().kill()
        for server in servers:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


class LiveWalker(Walker):
    def __init__(self, base):
        self.base = base
        self.session = requests.Session()
        self.session.trust_env = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.session.close()

    def send(self, method, url, fields):
        return self.session.request(method, self.base + url, data=fields, timeout=60)

    def page(self, response):
        return Page(response.request.path_url, response.status_code, response.text)

    def _request(self, method, url, fields):
        return self.page(self.send(method, url, fields))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result
