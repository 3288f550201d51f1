"""Simulated clusters. A pattern has # for a document kept, and a dot for one excluded."""

import numpy as np

from ciphe import Judgment, Verdict

EVERYTHING = "##########"
MACEDONIA = "########.."
CANNABIS, IT_SECURITY = "#####.....", ".....#####"
RANDOM = "??????????"


def cluster(*patterns, label="1", samples=1, slip=0.0, seed=0, keep=0.57, **more):
    """One judgment of each sample for each pattern. A ? keeps the document with the chance `keep`."""
    rng = np.random.default_rng(seed)
    more.setdefault("verdict", Verdict.ACCEPTED)
    made = []
    for sample in range(samples):
        shown = tuple(f"{sample}{letter}" for letter in "abcdefghij")
        for who, pattern in enumerate(patterns):
            chances = [{"#": 1 - slip, ".": slip, "?": keep}[mark] for mark in pattern]
            excluded = tuple(d for d, out in zip(shown, rng.random(10) >= chances, strict=True) if out)
            person = f"{more.get('condition')}-{more['verdict']}-{sample}-{who}"
            made.append(Judgment(person, str(label), shown, excluded, sample=str(sample + 1), **more))
    return made
