"""Results as tidy DataFrames. Each has its columns even when it has no rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import pandas as pd

from ciphe.explanations import explain
from ciphe.explanations.clusters import scored_judgments
from ciphe.judgments import Judgment
from ciphe.machines import stand_ins
from ciphe.machines.agreement import Agreement, Correlations
from ciphe.scoring import COMPARED, ESTIMATE, LABELS, ClusteringScores, Difference, Estimate, Scores

_JUDGMENT_KEYS = [field.name for field in fields(Judgment) if field.compare and field.name != "ratings"]
_ENDS = ("", "_low", "_high")
_CLUSTER_KEYS = ["clustering", "cluster", "condition", "name", "kind", "n"]


def judgments(found: Sequence[Judgment]) -> pd.DataFrame:
    """Return a row for each judgment, with the columns of a judgments file."""
    columns = {key: [plain(getattr(judgment, key)) for judgment in found] for key in _JUDGMENT_KEYS}
    columns["shared_with"] = [list(map(list, judgment.shared_with)) for judgment in found]
    if not any(columns["shared_with"]):
        del columns["shared_with"]
    for statement in dict.fromkeys(key for judgment in found for key in judgment.ratings):
        columns[f"rating_{statement}"] = [plain(judgment.ratings.get(statement)) for judgment in found]
    return pd.DataFrame(columns).astype({"seconds": float, "keys": "Int64", "pasted": "Int64"})


def clusters(scores: Scores) -> pd.DataFrame:
    """Return a row for each cluster and condition, with the cluster's name and kind."""
    about = {(c.clustering, c.cluster): {"name": c.name, "kind": c.kind.value} for c in explain(scores)}
    rows = [row | about[row["clustering"], row["cluster"]] for row in scores.to_rows()]
    numbers = [key + end for key in (*LABELS, ESTIMATE) for end in _ENDS]
    columns = dict.fromkeys([*_CLUSTER_KEYS, *(rows[0] if rows else numbers)])
    frame = pd.DataFrame(rows, columns=list(columns))
    return frame.astype({column: float for column in [*numbers, "coverage"] if column in frame})


def clusterings(scores: Scores) -> pd.DataFrame:
    """Return a row for each clustering or baseline, and condition."""
    keys = ["name", "clustering", "baseline", "condition", "judged", "total", "coverage", "documents"]
    return _averages(scores, scores.clusterings, keys).astype({"coverage": float})


def differences(scores: Scores) -> pd.DataFrame:
    """Return a row for each pair of clusterings, and condition."""
    return _averages(scores, scores.differences, ["first", "second", "condition", "covers_less"])


def agreement(scores: Scores) -> pd.DataFrame:
    """Return a row for each machine, with how well it follows the people."""
    missing = Correlations(*[Estimate(None)] * len(Correlations._fields))
    blank = stand_ins.to_dict(Agreement("", "ratings", 0, 0, 0, None, None, missing, missing))
    frame = pd.DataFrame(list(map(stand_ins.to_dict, scores.agreement)), columns=list(blank))
    numbers = {key: float for key, value in blank.items() if value is None}
    return frame.astype(numbers).assign(simulated=scores.simulated)


OF_SCORES: dict[str, Callable[[Scores], pd.DataFrame]] = {
    "clusters": clusters,
    "clusterings": clusterings,
    "differences": differences,
    "agreement": agreement,
    "judgments": lambda scores: judgments(scored_judgments(scores)),
}


def _averages(scores: Scores, rows: Iterable[ClusteringScores | Difference], keys: list[str]) -> pd.DataFrame:
    """Lay out each row's plain mean as `cp`, `cp_low`..., and its mean by size as `weighted_cp`..."""
    numbers = [start + key + end for start in ("", "weighted_") for key in COMPARED for end in _ENDS]
    flat = [_flat(row.to_dict()) for row in rows]
    frame = pd.DataFrame(flat, columns=[*keys, *numbers])
    frame = frame.astype(dict.fromkeys(numbers, float))
    frame = frame.assign(version=scores.version, model=scores.model, simulated=scores.simulated)
    estimates = {
        ESTIMATE + end: pd.Series([row[ESTIMATE + end] for row in flat], dtype=float) for end in _ENDS
    }
    return frame.assign(**estimates)


def _flat(row: Mapping[str, Any]) -> dict[str, Any]:
    return {**row, **row["mean"], **{f"weighted_{key}": v for key, v in (row["weighted"] or {}).items()}}


def plain(value: object) -> object:
    """Return ids as a list, and the member of an enumeration as its text."""
    if isinstance(value, tuple | set | frozenset):
        return list(value)
    return str(value) if isinstance(value, str) else value
