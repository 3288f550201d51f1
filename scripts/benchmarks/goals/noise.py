"""A check that the simulated people are at least as noisy as real ones, as a pilot would measure them."""

from statistics import fmean

from ciphe import Assumptions
from scripts.benchmarks.goals import suites, trials

LEAST = {"documents": 0.21, "participants": 0.16, "decisions": 0.33}


def measure(suite):
    """Print each kind's standard deviations, averaged over its worlds, and return those that are too low."""
    missed = []
    for first, kind in enumerate(suite.kinds):
        worlds = (
            suites.world(suite, suites.Setting(), i) for i in range(first, suites.WORLDS, len(suite.kinds))
        )
        pilots = [Assumptions.from_pilot(trials.fixed(world, 2, 10, i)) for i, world in enumerate(worlds)]
        found = {name: fmean(getattr(pilot, name) for pilot in pilots) for name in LEAST}
        label = f"{kind.link}, by {kind.subject}, {kind.shape}"
        print(f"  {label:45}", *(f"{name} {deviation:.3f}" for name, deviation in found.items()))
        missed += [f"{label}: the SD of {name} is too low" for name in LEAST if found[name] < LEAST[name]]
    return missed
