"""Finding a mapping that was given among the files of answers."""

import re
from collections.abc import Iterator, Sequence

from ciphe.adapters.tables import File
from ciphe.errors import InputError

_OPENING_BYTES = 20_000
_TOML_LINE = re.compile(r"\[\[?page\]\]?|[\w.]+ *= *(?:[\"'\[{\d]|true|false)")
_MAPPING_KEY = re.compile(
    r"^ *(\[\[?page\]|(cluster|cluster_column|ticks|answers|participant|require|keep|annotator_per_file) *=)",
    re.MULTILINE,
)
_STUDY_KEY = re.compile(r"^ *documents *= *[\"']", re.MULTILINE)


def split(files: Sequence[File]) -> tuple[list[File], list[File]]:
    """Return the files without any mapping, also in a ZIP or folder, and the mappings."""
    mappings: list[File] = []
    others = list(_without_mappings(files, mappings))
    if mappings and not others:
        raise InputError("this is a mapping, which holds no answers; give the export too", mappings[0].name)
    return others, mappings


def choose(given: File | None, found: Sequence[File]) -> tuple[File | None, list[str]]:
    """Return the mapping that was given as such or else the one found, and notes that say which was used."""
    if given:
        unused = [file for file in found if file.data != given.data]
        return given, [f"{file.name} is a mapping too, and was not used." for file in unused]
    for file in found[1:]:
        if file.data != found[0].data:
            raise InputError(
                f"this is a mapping, and so is {found[0].name}. Give one mapping only", file.name
            )
    return (found[0], [f"{found[0].name} was used as the mapping."]) if found else (None, [])


def _without_mappings(files: Sequence[File], found: list[File]) -> Iterator[File]:
    for file in files:
        if file.members:
            if members := list(_without_mappings(file.members, found)):
                yield File.holding(file.name, members)
        elif _is_mapping(file):
            found.append(file)
        else:
            yield file


def _is_mapping(file: File) -> bool:
    """Whether the file is a mapping. Raises `InputError` for a study file, which is TOML too."""
    if not file.is_text:
        return False
    # The keys are ASCII, so this finds them in any encoding, UTF-16 included.
    opening = file.data[:_OPENING_BYTES].replace(b"\0", b"").decode("ascii", "ignore")
    first = next((line for line in map(str.strip, opening.splitlines()) if line and line[0] != "#"), "")
    if not (file.name.lower().endswith(".toml") or _TOML_LINE.match(first)):
        return False
    if _MAPPING_KEY.search(opening):
        return True
    if _STUDY_KEY.search(opening):
        raise InputError("this is a study file, which holds no answers; it is for `ciphe create`", file.name)
    return file.name.lower().endswith(".toml") or opening.startswith("# A draft mapping")
