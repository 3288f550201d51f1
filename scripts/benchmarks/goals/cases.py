"""What is simulated, and the promises and targets that each case must meet."""

from dataclasses import replace
from typing import NamedTuple

from ciphe.settings import GoalSettings
from scripts.benchmarks.goals.suites import Setting

AMPLE = 2000
SCORES = GoalSettings("scores", 0.16, AMPLE)
WEAK = GoalSettings("weak", 0.05, AMPLE)
BEST = GoalSettings("best", 0.03, 150)
PAPER_ERROR = 0.083
"""The root mean square error of CP from the paper's one sample of 20."""

Limits = dict[str, tuple[float, float]]
"""The lowest and highest value that a figure may have, by its name."""
COVERS = {"coverage": (0.92, 1), "coverage of means": (0.92, 1), "coverage of differences": (0.92, 1)}
PROMISES = {
    "scores": COVERS,
    "weak": COVERS | {"wrong side: decided": (0, 0.05)},
    "best": COVERS | {"wrong winner": (0, 0.05)},
}


class Case(NamedTuple):
    goal: GoalSettings
    setting: Setting = Setting()
    design: tuple[int, int] | None = None
    """A fixed design to use, of so many samples and judgments. The goal then only says what to measure."""
    targets: Limits | None = None
    continued: bool = False
    """Whether to run an unsettled study again with an ample budget, to see how many more seats it needed."""

    @property
    def limits(self):
        if self.design:
            return COVERS | {f"textless {name}": limits for name, limits in COVERS.items()}
        spending = {"over budget": (0, 0), "more seats, log2 of said over needed": (-1, 1)}
        return PROMISES[self.goal.question] | spending | (self.targets or {})


APART, CLOSE = Setting(gaps=(0, 0.05)), Setting(gaps=(0, 0.035, 0.035))
MODELS = ("mallet", "dvae", "etm")
HARD = {
    "useless texts": Setting(useless=True),
    "two disliked": Setting(disliked=2),
    "ten disliked": Setting(disliked=10),
    "passing strictness": Setting(passing=True),
    "few clusters": Setting(few=True),
    "real ratings": Setting(replay=(*MODELS, "fake")),
}
WINS = {"right winner": (0.85, 1), "other winner": (0, 0.05), "cost": (0, 90)}
DESIGNS = ((1, 20), (4, 5), (2, 3))

CASES = {
    "scores": Case(SCORES, targets={"RMSE": (0, PAPER_ERROR), "judgments a cluster": (0, 4)}),
    "weak": Case(WEAK, targets={"judgments a cluster": (0, 6.5)}),
    "best": Case(BEST, APART, targets=WINS),
    **{f"scores, {name}": Case(SCORES, setting) for name, setting in HARD.items()},
    **{f"weak, {name}": Case(WEAK, setting) for name, setting in HARD.items()},
    "weak, explain": Case(replace(WEAK, explain=True), targets={"explained": (0.95, 1)}),
    "best, tied": Case(BEST, Setting(gaps=(0, 0, 0))),
    "best, close": Case(BEST, CLOSE),
    "best, close, ample budget": Case(replace(BEST, budget=600), CLOSE),
    "best, close, useless texts": Case(BEST, CLOSE._replace(useless=True)),
    "best, close, ten disliked": Case(BEST, CLOSE._replace(disliked=10)),
    "best, close, passing strictness": Case(BEST, CLOSE._replace(passing=True)),
    "best, close, few clusters": Case(BEST, CLOSE._replace(few=True)),
    "best, real ratings": Case(BEST, Setting(replay=MODELS)),
    "scores, short budget": Case(replace(SCORES, budget=80), continued=True),
    "weak, short budget": Case(replace(WEAK, budget=110), continued=True),
    "best, short budget": Case(replace(BEST, budget=65), APART, continued=True),
    **{f"fixed {s}x{j}": Case(WEAK, design=(s, j)) for s, j in DESIGNS},
    **{f"fixed {s}x{j}, best": Case(BEST, APART, design=(s, j)) for s, j in DESIGNS},
}  # fmt: skip
