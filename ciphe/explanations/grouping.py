"""Grouping the participants of one sample by which documents they kept.

This is a latent class model, fitted greedily by minimum description length (Rissanen 1978). Each participant
either follows one of a few patterns, with slips, or answers with no regard to which document is which. A
pattern has to be shared by enough people to pay for stating it, so random answers yield none.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Kept = NDArray[np.bool_]
"""Whether each document was kept: one answer, or participants by documents."""
Costs = NDArray[np.float64]

SLIP = 0.1
"""The chance that a follower decides a document against their pattern. In the paper, people drop about one
document from even the best clusters."""
CHANCE_KEPT = 0.57
"""The share of documents that the paper's participants kept of its random cluster."""
_RATE_CONCENTRATION = 8
MIN_SHARE = 0.125
MIN_SHARE_KEEPING_ALL = 1 / 3
"""Higher, since a few people find an umbrella such as "news" for any documents."""
MIN_COVERAGE = 0.4
"""Among many people, chance brings a few close together. The groups must hold this share between them."""
MIN_DIFFERENCE = 0.25
"""Patterns that differ on a smaller share of the documents are one reading with some doubtful documents."""
MAX_SEEDS = 40  # Keeps the work linear in participants.


class Group(NamedTuple):
    """A pattern of kept documents, and the rows of the participants who follow it."""

    pattern: Kept
    members: NDArray[np.intp]


def find_groups(kept: Kept) -> list[Group]:
    """Return the groups among the rows of `kept`, largest first. A row may belong to none."""
    chance = _chance_costs(kept)
    patterns = np.empty((0, kept.shape[1]), dtype=bool)
    length = _description_length(kept, patterns, chance)
    candidates = _candidates(kept, chance)
    while len(candidates):
        trials = [np.vstack([patterns, candidate]) for candidate in candidates]
        lengths = [_description_length(kept, trial, chance) for trial in trials]
        best = int(np.argmin(lengths))
        if lengths[best] >= length:
            break
        patterns, length = trials[best], lengths[best]
        candidates = candidates[(candidates != candidates[best]).mean(axis=1) >= MIN_DIFFERENCE]

    followed = _costs(kept, patterns, chance).argmin(axis=0)
    if (followed > 0).mean() < MIN_COVERAGE:
        return []
    groups = [Group(pattern, np.flatnonzero(followed == k)) for k, pattern in enumerate(patterns, 1)]
    return sorted(groups, key=lambda group: -len(group.members))


def _candidates(kept: Kept, chance: Costs) -> Kept:
    """Return the commonest answers and the majority's, each moved to the middle of the answers near it."""
    answers, counts = np.unique(kept, axis=0, return_counts=True)
    seeds = np.vstack([answers[np.argsort(-counts, kind="stable")[:MAX_SEEDS]], kept.mean(axis=0) >= 0.5])
    for _ in range(2):
        costs = _costs(kept, seeds, chance)
        near = costs[1:] < costs[0]
        voters = near.sum(axis=1, keepdims=True)
        seeds = np.where(voters > 0, 2 * (near.astype(float) @ kept) >= voters, seeds)
    # A single document is not a group.
    return np.unique(seeds[seeds.sum(axis=1) >= 2], axis=0)


def _description_length(kept: Kept, patterns: Kept, chance: Costs) -> float:
    """Return the nats needed to state the patterns, who follows which, and then every answer."""
    costs = _costs(kept, patterns, chance)
    sizes = np.bincount(costs.argmin(axis=0), minlength=len(costs))
    whole = patterns.all(axis=1)
    needed = np.where(whole, MIN_SHARE_KEEPING_ALL, MIN_SHARE) * len(kept)
    if (sizes[1:] < np.maximum(2, needed)).any():
        return math.inf
    sizes = sizes[sizes > 0]
    membership = -(sizes * np.log(sizes / len(kept))).sum()
    # That every document belongs is the clustering's own claim, so it costs nothing to state.
    return float(chance[patterns[~whole].sum(axis=1)].sum() + membership + costs.min(axis=0).sum())


def _costs(kept: Kept, patterns: Kept, chance: Costs) -> Costs:
    """Return each answer's negative log-likelihood under chance (row 0), and under each pattern."""
    slips = (patterns[:, None] != kept).sum(axis=2)
    following = -slips * math.log(SLIP) - (kept.shape[1] - slips) * math.log(1 - SLIP)
    return np.vstack([chance[kept.sum(axis=1)], following])


def _chance_costs(kept: Kept) -> Costs:
    """Return the negative log-likelihood of an answer by chance, by how many documents it keeps.

    The model is beta-binomial: each person keeps documents at their own rate, drawn around the sample's rate.
    That rate is capped, or keeping everything would pass for chance.
    """
    m = kept.shape[1]
    a = _RATE_CONCENTRATION * float(np.clip(kept.mean(), 0.05, CHANCE_KEPT))
    b = _RATE_CONCENTRATION - a
    return np.array([_log_beta(a, b) - _log_beta(a + k, b + m - k) for k in range(m + 1)])


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
