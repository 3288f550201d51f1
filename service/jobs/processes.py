"""What the server's processes have in common."""

import logging
import os
import threading
import time


def configure_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("ciphe").setLevel(logging.INFO)


def end_with(parent: int) -> None:
    """Have this process end once `parent` is gone, even if that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
