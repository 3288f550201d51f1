"""Checking one judgment's values. Written out by hand, since a schema costs ten times as much a judgment."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from reprlib import repr as brief
from typing import Any

from ciphe.adapters.documents.labels import label_of
from ciphe.adapters.tables import column_key, parse_number
from ciphe.design import ClusterKey
from ciphe.errors import InputError
from ciphe.instrument import BUILT_IN_CONDITIONS, PAPER_STATEMENTS
from ciphe.judgments import Judgment, Rating, Verdict

REQUIRED = ("participant", "cluster", "shown", "excluded")

_RATINGS = {column_key(rating): rating for rating in Rating} | {"neitheragreenordisagree": Rating.NEUTRAL}
_SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}


def judgment_of(record: Mapping[str, Any], file: str, row: int) -> Judgment:
    """Return the record as a judgment. Raises `InputError`, without a place, for a missing or wrong value."""
    for key in REQUIRED:
        if record.get(key) is None:
            hint = "; write [] when nothing was excluded" if key == "excluded" else ""
            raise InputError(f"{key} is missing{hint}")
    shown = _ids(record["shown"], "shown")
    if not shown:
        raise InputError("shown is empty")
    return Judgment(
        participant=_id(record["participant"], "participant"),
        cluster=label_of(_id(record["cluster"], "cluster")),
        shown=shown,
        excluded=_among(shown, record["excluded"], "excluded"),
        condition=_condition(_optional_id(record, "condition")),
        sample=_optional_id(record, "sample"),
        name=_typed(record, "name"),
        category=_typed(record, "category"),
        comment=_typed(record, "comment"),
        ratings=_ratings(record.get("ratings")),
        clustering=_optional_id(record, "clustering"),
        control=_switch(record, "control"),
        intruders=_among(shown, record.get("intruders") or [], "intruders"),
        verdict=_verdict(record),
        seconds=_seconds(record.get("seconds")),
        simulated=_switch(record, "simulated"),
        keys=_count(record, "keys"),
        pasted=_count(record, "pasted"),
        fingerprint=_optional_id(record, "fingerprint"),
        rater_model=_optional_id(record, "rater_model"),
        adaptive=_switch(record, "adaptive"),
        shared_with=_clusters(record.get("shared_with") or []),
        file=file,
        row=row,
    )


def _text(value: Any, key: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value).removesuffix(".0")
    raise InputError(f"{key} must be text, not {brief(value)}")


def _id(value: Any, key: str) -> str:
    if not (text := _text(value, key).strip()):
        raise InputError(f"{key} is blank")
    return text


def _typed(record: Mapping[str, Any], key: str) -> str | None:
    text = "" if record.get(key) is None else _text(record[key], key)
    return text if text.strip() else None


def _optional_id(record: Mapping[str, Any], key: str) -> str | None:
    text = _typed(record, key)
    return text and text.strip()


def _condition(name: str | None) -> str | None:
    return name.upper() if name and name.upper() in BUILT_IN_CONDITIONS else name


def _ids(value: Any, key: str) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise InputError(f'{key} must be a list of document ids such as ["a", "b"], not {brief(value)}')
    what = f"an id in {key}"
    ids = tuple([id if type(id) is str and id.isalnum() else _id(id, what) for id in value])
    if len(set(ids)) < len(ids):
        [(twice, _)] = Counter(ids).most_common(1)
        raise InputError(f"{key} lists {brief(twice)} twice")
    return ids


def _among(shown: tuple[str, ...], value: Any, key: str) -> tuple[str, ...]:
    ids = _ids(value, key)
    if ids and (strangers := set(ids).difference(shown)):
        raise InputError(f"{key} has {brief(min(strangers))}, which is not among the documents shown")
    return ids


def _clusters(value: Any) -> tuple[ClusterKey, ...]:
    if not isinstance(value, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in value):
        raise InputError(
            f'shared_with must list clusterings and clusters, as [["nmf", "7"]], not {brief(value)}'
        )
    what = "a name in shared_with"
    return tuple(ClusterKey(_id(name, what), label_of(_id(label, what))) for name, label in value)


def _ratings(value: Any) -> dict[str, Rating]:
    if value is None or value == []:  # R writes an empty object as [].
        return {}
    if not isinstance(value, dict):
        raise InputError(f'ratings must be an object such as {{"naming": "agree"}}, not {brief(value)}')
    ratings = {}
    for key, given in value.items():
        if given is None or given == "":
            continue
        if not isinstance(given, str) or (rating := _rating(given)) is None:
            raise InputError(f"the rating for {key} is {brief(given)}; it must be one of {', '.join(Rating)}")
        ratings[_statement(str(key))] = rating
    return ratings


@lru_cache(maxsize=64)
def _rating(text: str) -> Rating | None:
    return _RATINGS.get(column_key(text))


@lru_cache(maxsize=64)
def _statement(key: str) -> str:
    return column_key(key) if column_key(key) in PAPER_STATEMENTS else key


def _switch(record: Mapping[str, Any], key: str) -> bool:
    value = record.get(key)
    if value is None or isinstance(value, bool):
        return bool(value)
    if (switch := _SWITCHES.get(_text(value, key).strip().lower())) is None:
        raise InputError(f"{key} must be true or false, not {brief(value)}")
    return switch


def _verdict(record: Mapping[str, Any]) -> Verdict | None:
    text = _optional_id(record, "verdict")
    try:
        return Verdict(text.lower()) if text else None
    except ValueError:
        raise InputError(f"verdict is {brief(text)}; it must be one of {', '.join(Verdict)}") from None


def _count(record: Mapping[str, Any], key: str) -> int | None:
    text = _optional_id(record, key)
    if text and not re.fullmatch(r"[0-9]{1,9}([.,]0+)?", text):
        raise InputError(f"{key} must be a whole number from 0 up, not {brief(text)}")
    return int(parse_number(text)) if text else None


def _seconds(value: Any) -> float | None:
    if value is None or value == "":
        return None
    try:
        seconds = parse_number(_text(value, "seconds"))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise InputError(f"seconds must be a number from 0 up, not {brief(value)}")
    return seconds
