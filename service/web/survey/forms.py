"""Reads a page's form, keeping whatever was valid so that an error loses nothing."""

from functools import lru_cache
from typing import Any

from marshmallow import EXCLUDE, Schema, ValidationError, fields, validate
from werkzeug.datastructures import MultiDict

from ciphe.instrument import COMMENT_LENGTH, NAME_LENGTH, Condition
from ciphe.judgments import Rating
from ciphe.service.survey.pages import Answer


def rating_field(statement: str) -> str:
    return f"rating-{statement}"


def read(form: "MultiDict[str, str]", condition: Condition, documents: int) -> tuple[Answer, dict[str, str]]:
    """Return the answer, and a message for each field that needs another look, in page order."""
    typed = {
        key: form.get(key, "").replace("\x00", "").replace("\r\n", "\n").strip()
        for key in ("name", "comment")
    }
    schema = _schema(documents, tuple(condition.categories), tuple(condition.statements.items()))
    errors = {}
    try:
        valid = schema.load({**form.to_dict(), **typed, "excluded": form.getlist("excluded")})
    except ValidationError as error:
        valid = error.valid_data
        problems = error.messages_dict
        errors = {name: _first(problems[name]) for name in schema.fields if name in problems}
    return Answer(
        excluded=frozenset(valid.get("excluded", ())),
        name=typed["name"],
        category=valid.get("category"),
        comment=typed["comment"] if condition.comment_question else "",
        ratings={key: valid[rating_field(key)] for key in condition.statements if rating_field(key) in valid},
        keys=_count(form.get("keys", "")),
        pasted=_count(form.get("pasted", "")),
    ), errors


def _count(text: str) -> int | None:
    """Return a count from the page's script. A bad one is dropped silently, since nobody could mend it."""
    return int(text) if text.isdecimal() and len(text) <= 6 else None


def _first(messages: Any) -> str:
    return messages[0] if isinstance(messages, list) else "Check which ones you have excluded"


@lru_cache(maxsize=256)
def _schema(documents: int, categories: tuple[str, ...], statements: tuple[tuple[str, str], ...]) -> Schema:
    asked: dict[str, fields.Field[Any]] = {
        "excluded": fields.List(fields.Integer(validate=validate.Range(0, documents - 1)))
    }
    if categories:
        message = "Choose the option that suits the group best"
        asked["category"] = fields.String(
            required=True,
            validate=validate.OneOf(categories, error=message),
            error_messages={"required": message},
        )
    asked["name"] = fields.String(
        validate=[
            validate.Length(min=1, error="Give the group a name"),
            validate.Length(max=NAME_LENGTH, error="Shorten the name to {max} characters or fewer"),
        ]
    )
    asked["comment"] = fields.String(
        validate=validate.Length(max=COMMENT_LENGTH, error="Shorten the comment to {max} characters or fewer")
    )
    for key, statement in statements:
        # Marshmallow formats its messages, and a study's own statement may hold braces.
        message = f"Say how far you agree with “{statement}”".replace("{", "{{").replace("}", "}}")
        asked[rating_field(key)] = fields.Enum(
            Rating, by_value=True, required=True, error_messages={"required": message, "unknown": message}
        )
    return Schema.from_dict(asked)(unknown=EXCLUDE)
