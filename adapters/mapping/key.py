"""The key that travels with each page of a ready-made survey, so that its export explains itself."""

import base64
import hashlib
import json
import zlib
from dataclasses import asdict, dataclass
from typing import Any

from marshmallow import Schema, ValidationError, fields, validate

from ciphe.design import Design, Sample
from ciphe.errors import InputError
from ciphe.settings import ScreeningSettings, Settings

PREFIX = "ciphe1_"
_MAX_UNPACKED = 1_000_000


@dataclass(frozen=True)
class PageKey:
    study: str
    fingerprint: str
    screening: ScreeningSettings
    condition: str
    sample: Sample
    """With its documents in the order of the page's choices."""
    titles: tuple[str, ...]
    cluster_size: int | None
    statements: tuple[str, ...]
    categories: tuple[str, ...]

    def encode(self) -> str:
        """Return one word that neither tool rewrites, with a checksum, and with no label to be read in it."""
        packed = zlib.compress(json.dumps(asdict(self), separators=(",", ":")).encode(), 9)
        return PREFIX + base64.urlsafe_b64encode(packed).decode().rstrip("=")

    @classmethod
    def decode(cls, text: str) -> "PageKey":
        try:
            unpacker = zlib.decompressobj()
            packed = base64.urlsafe_b64decode(text.strip().removeprefix(PREFIX) + "==")
            values = _KEY.load(json.loads(unpacker.decompress(packed, _MAX_UNPACKED)))
            if not unpacker.eof:
                raise ValueError("cut short")
        except (ValueError, RecursionError, zlib.error, ValidationError):
            raise InputError(
                "the page's key is missing or has been changed. Export the answers again"
            ) from None
        screening, sample = values.pop("screening"), values.pop("sample")
        return cls(
            screening=ScreeningSettings(**screening), sample=Sample(**_tuples(sample)), **_tuples(values)
        )


def fingerprint(settings: Settings, design: Design) -> str:
    """Tell a study from any other, even from one that took its name and drew other samples."""
    samples = [(s.clustering, s.cluster, s.name, sorted(s.documents)) for s in design.samples]
    return hashlib.sha256(json.dumps([settings.name, samples]).encode()).hexdigest()[:8]


def _tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}


def _text() -> fields.String:
    return fields.String(required=True)


def _texts() -> fields.List[str]:
    return fields.List(fields.String(), required=True)


_SCREENING: dict[str, Any] = {
    "no_exclusions": fields.String(validate=validate.OneOf(["control", "fail", "flag"])),
    "min_seconds_per_page": fields.Float(),
}
_SAMPLE: dict[str, Any] = {
    "clustering": fields.String(required=True, allow_none=True),
    "cluster": _text(),
    "name": _text(),
    "documents": _texts(),
    "intruders": _texts(),
}
_KEY = Schema.from_dict(
    {
        "study": _text(),
        "fingerprint": _text(),
        "screening": fields.Nested(_SCREENING, required=True),
        "condition": _text(),
        "sample": fields.Nested(_SAMPLE, required=True),
        "titles": _texts(),
        "cluster_size": fields.Integer(required=True, allow_none=True),
        "statements": _texts(),
        "categories": _texts(),
    }
)()
