"""A stateful stand-in for Prolific, written from its API description and public guides.

`python -m tests.prolific_stand_in` serves it on loopback for a run by hand.
"""

from tests.prolific_stand_in.api import TOKEN, Died, StandIn
from tests.prolific_stand_in.contract import Contract
from tests.prolific_stand_in.wiring import mocked, served

__all__ = ["TOKEN", "Contract", "Died", "StandIn", "mocked", "served"]
