import contextlib
import sys
import threading

from tests.prolific_stand_in import TOKEN, StandIn, served

with served(StandIn(), port=int(sys.argv[1]) if sys.argv[1:] else 0) as url:
    origin = url.removesuffix("/api/v1")
    print(f"export PROLIFIC_API_URL={url} PROLIFIC_APP_URL={origin} PROLIFIC_API_TOKEN={TOKEN}")
    print(f"# To take part in the latest study as a new participant, open {origin}/take-part", flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        threading.Event().wait()
