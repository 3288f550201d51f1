"""The fields of a reply's schema, derived from the types of the record that it shows."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from marshmallow import Schema, fields

Field = fields.Field[Any]


def of(record: type, names: str = "", /, **descriptions: str) -> dict[str, Field]:
    """Return a field for each attribute in `names`, which spaces separate, and for each that is described.

    Naming them keeps a record's new attributes out of the API until someone means to publish them.
    """
    types = get_type_hints(record)
    found = {name: _field(types[name]) for name in [*names.split(), *descriptions]}
    for name, description in descriptions.items():
        found[name].metadata = {"description": description}
    return found


def _field(kind: Any, **options: Any) -> Field:
    inner = [each for each in get_args(kind) if each not in (NoneType, ...)]
    options["required"] = True
    if isinstance(kind, UnionType):
        (only,) = inner
        return _field(only, allow_none=True)
    if get_origin(kind) in (list, tuple, Sequence):
        return fields.List(_field(inner[0]), **options)
    if get_origin(kind) in (dict, Mapping):
        return fields.Dict(*map(_field, inner), **options)
    if issubclass(kind, Enum):
        return fields.Enum(kind, by_value=True, **options)
    if kind in (str, int, float, bool, datetime):
        return Schema.TYPE_MAPPING[kind](**options)
    return fields.Nested(whole(kind), **options)


@cache
def whole(record: type) -> type[Schema]:
    """Return the schema of all of a record's attributes."""
    return Schema.from_dict(of(record, " ".join(get_type_hints(record))), name=record.__name__)
