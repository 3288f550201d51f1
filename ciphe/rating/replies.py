"""Reading a language model's reply. It is a whole, valid answer or it is none: nothing is guessed."""

import json
import re
from collections.abc import Sequence
from typing import Any

from marshmallow import EXCLUDE, Schema, ValidationError, fields, validate

from ciphe.instrument import COMMENT_LENGTH, NAME_LENGTH, Condition
from ciphe.judgments import Rating

_REASONING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_STORABLE = validate.Regexp(r"[^\x00\ud800-\udfff]*\Z", error="Not text.")


def read(text: str, condition: Condition, shown: Sequence[str]) -> dict[str, Any]:
    """Return a reply as the fields of a `Judgment`. Raises ValueError, saying what is wrong with it."""
    try:
        found = _schema(condition, len(shown)).load(json.loads(_unwrapped(text), object_pairs_hook=_object))
    except (json.JSONDecodeError, RecursionError):
        raise ValueError("it is not JSON") from None
    except ValidationError as error:
        keys = [key for key in error.messages_dict if key != "_schema"]
        raise ValueError(f"it has no valid {', '.join(keys) or 'object'}") from None
    return {
        "shown": list(shown),
        "excluded": [id for number, id in enumerate(shown, 1) if number in found["excluded"]],
        "name": found["name"].strip(),
        "category": found.get("category"),
        "comment": (found.get("comment") or "").strip() or None,
        "ratings": found["ratings"],
    }


def _unwrapped(text: str) -> str:
    """Return a reply without the reasoning before it and the Markdown fence around it."""
    return _REASONING.sub("", text).strip().removeprefix("```json").strip("`")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("it gives a key twice")
    return found


def _schema(condition: Condition, documents: int) -> Schema:
    def has_every_statement(ratings: dict[str, str]) -> None:
        if ratings.keys() != condition.statements.keys():
            raise ValidationError("Not the statements that were asked.")

    number = fields.Integer(strict=True, validate=validate.Range(1, documents))
    rating = fields.String(validate=validate.OneOf(list(Rating)))
    name = [validate.Regexp(r"\s*\S"), validate.Length(max=NAME_LENGTH), _STORABLE]
    asked: dict[str, fields.Field[Any]] = {
        "excluded": fields.List(number, required=True),
        "name": fields.String(required=True, validate=name),
        "ratings": fields.Dict(fields.String(), rating, required=True, validate=has_every_statement),
    }
    if condition.categories:
        asked["category"] = fields.String(required=True, validate=validate.OneOf(list(condition.categories)))
    if condition.comment_question:
        comment = [validate.Length(max=COMMENT_LENGTH), _STORABLE]
        asked["comment"] = fields.String(allow_none=True, validate=comment)
    return Schema.from_dict(asked)(unknown=EXCLUDE)
