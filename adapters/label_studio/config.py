"""What a labeling config adds to an export: each control's type, wording and choices."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from ciphe.adapters.mapping.sheet import Column, Kind, Option
from ciphe.adapters.tables import File
from ciphe.errors import InputError

_KINDS: dict[str, Kind] = {
    "TextArea": "text",
    "Rating": "stars",
    "Number": "stars",
    "Choices": "one",
    "Taxonomy": "one",
}
_INDEX = re.compile(r"\{\{\w+\}\}")


def is_config(file: File) -> bool:
    return file.kind == "xml" and re.search(r"<View[\s>]", file.text[:5000]) is not None


def controls(file: File, repeats: int) -> Iterator[Column]:
    """Return the controls, those in a Repeater `repeats` times."""
    if "<!ENTITY" in file.text:
        raise InputError("a labeling config cannot declare entities", file.name)
    try:
        root = ElementTree.fromstring(file.text.strip())
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"not valid XML: {error}", file.name) from error
    wording = ""
    for element in root.iter():
        if element.tag == "Header":
            wording = element.get("value") or element.text or ""
        if element.tag not in _KINDS:
            continue
        name, source = element.get("name", ""), element.get("value", "")
        kind: Kind = "many" if element.get("choice") == "multiple" else _KINDS[element.tag]
        options = [
            Option(c.get("alias") or c.get("value", ""), c.get("value", "")) for c in element.iter("Choice")
        ]
        if element.tag == "Rating" and re.fullmatch(r"\d\d?", stars := element.get("maxRating", "5")):
            options = [Option(str(n), str(n)) for n in range(1, int(stars) + 1)]
        for own in [_INDEX.sub(str(n), name) for n in range(repeats)] if _INDEX.search(name) else [name]:
            yield Column(
                own, kind, wording, f"answer.{own}", options=tuple(options), source=source.lstrip("$")
            )
        wording = ""
