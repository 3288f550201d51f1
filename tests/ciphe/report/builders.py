from dataclasses import replace

from ciphe import Answers, Rating, Verdict
from ciphe.answers import Flow
from ciphe.design import BASELINES, ClusterKey
from ciphe.repeats import sample_of
from ciphe.settings import DesignSettings, InstructionSettings, Settings
from tests.ciphe.explanations.builders import CANNABIS, EVERYTHING, IT_SECURITY, MACEDONIA, RANDOM, cluster

HOSTILE = '=<script>alert(1)</script>"><img src=x> $\\frac{$ 100% #1 a_b & ^^M ~ \\input{x} {{ 7*7 }}\x00\n[*'


def full_study(text):
    """Two models, a baseline and two conditions, with `text` wherever a user's words can go."""
    clusters = {
        ("good", "1"): [EVERYTHING] * 6,
        ("good", "2"): [MACEDONIA] * 6,
        ("good", "$\\frac{$ or 5"): [EVERYTHING] * 6,
        (text, "1"): [CANNABIS, IT_SECURITY] * 3,
        (text, "2"): ["#######...", "...#######"] * 3,
        (text, text): [CANNABIS] * 6,
        (BASELINES, "random"): [RANDOM] * 6,
    }
    ratings = {"inclusion": Rating.AGREE, "naming": Rating.STRONGLY_DISAGREE, text: Rating.NEUTRAL}
    said = {
        "name": text,
        "category": text,
        "comment": text,
        "ratings": ratings,
        "simulated": True,
        "seconds": 61,
    }
    judgments = [
        replace(j, verdict={"0": Verdict.FAILED, "1": Verdict.FLAGGED}.get(j.participant[-1], j.verdict))
        for (clustering, label), patterns in clusters.items()
        for condition in ("UF", text)
        for j in cluster(
            *patterns, label=label, clustering=clustering, condition=condition, slip=0.03, **said
        )
    ]
    return Answers(
        judgments,
        titles={"0a": text},
        cluster_sizes={ClusterKey(*key): 40 for key in [*clusters, ("good", "unseen")]},
        settings=Settings(
            text,
            ("UF", text),
            DesignSettings(clusters=3, seed=7),
            instructions={text: InstructionSettings(text)},
        ),
        flow=Flow(declined=3, active=1, failed=2, flagged=2, accepted=8, replaced=1),
        demography={"Age": {"18-29": 8, text: 2}},
        drawn=frozenset(map(sample_of, judgments)),
    )
