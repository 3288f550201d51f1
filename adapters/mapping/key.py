"""The key that travels with each page of a ready-made survey, so that its export explains itself."""

import base64
import hashlib
import json
import zlib
from collections import Counter
from dataclasses import asdict, dataclass, replace
from typing import Any

from marshmallow import Schema, ValidationError, fields, validate

from adapters.formats import Contents, Study
from adapters.mapping.file import PageMap
from ciphe.design import ClusterKey, Design, Sample
from ciphe.errors import InputError
from ciphe.repeats import sample_of
from ciphe.screening import with_verdicts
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
    clusters: int
    """How many of its clustering the study's clusters stand for."""
    statements: tuple[str, ...]
    categories: tuple[str, ...]
    corpus_size: int | None = None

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

    def page_map(self) -> PageMap:
        """Return what is the same in both tools."""
        return PageMap(
            cluster=self.sample.cluster,
            clustering=self.sample.clustering,
            condition=self.condition,
            sample=self.sample.name,
            documents=self.sample.documents,
            intruders=self.sample.intruders,
            ticked="exclude",
        )


class Keys:
    """The keys met in some files, which must all be of one study."""

    def __init__(self, study: Study | None) -> None:
        self._importing = study is not None
        self._expected = (study.settings.name, fingerprint(*study)) if study else None
        self._keys: list[PageKey] = []

    def read(self, text: str, file: str | None = None, row: int | None = None) -> PageKey:
        try:
            key = PageKey.decode(text)
        except InputError as error:
            raise InputError(error.cause, file, row) from None
        name, expected = self._expected = self._expected or (key.study, key.fingerprint)
        if key.fingerprint != expected:
            other = f"the study “{key.study}”" if key.study != name else f"another study called “{name}”"
            wanted = f"not for “{name}”" if key.study != name else "which drew other samples"
            advice = "" if self._importing else ". Score one study at a time"
            raise InputError(f"this survey was written for {other}, {wanted}{advice}", file, row)
        self._keys.append(key)
        return key

    def complete(self, contents: Contents) -> Contents:
        """Add what the keys know, and screen by the study's rules where the study is not at hand."""
        judgments = contents.judgments
        if self._keys and not self._importing and self._keys[0].screening != ScreeningSettings():
            judgments = with_verdicts(judgments, self._keys[0].screening)
        titles = {
            id: title for k in self._keys for id, title in zip(k.sample.documents, k.titles, strict=False)
        }
        sizes = {
            ClusterKey(k.sample.clustering, k.sample.cluster): k.cluster_size
            for k in self._keys
            if k.cluster_size
        }
        # The sizes of only some would pass for all, and narrow the intervals of the clustering's means.
        met = Counter(cluster.clustering for cluster in sizes)
        if any(k.cluster_size and met[k.sample.clustering] < k.clusters for k in self._keys):
            sizes = {}
        samples = {key.sample.key for key in self._keys}
        keyed = {str(j.file) for j in judgments if sample_of(j) in samples}
        return replace(
            contents,
            judgments=judgments,
            titles={**contents.titles, **titles},
            keyed_files=keyed,
            cluster_sizes=sizes,
            corpus_size=self._keys[0].corpus_size if sizes else None,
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
        "clusters": fields.Integer(required=True),
        "statements": _texts(),
        "categories": _texts(),
        "corpus_size": fields.Integer(allow_none=True, validate=validate.Range(1)),
    }
)()
