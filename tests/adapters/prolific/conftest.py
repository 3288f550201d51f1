from tests.prolific_stand_in.fixtures import api, prolific, waits

__all__ = ["api", "prolific", "waits"]
