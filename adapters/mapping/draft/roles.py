"""Guessing which of a page's other questions give the name, category and ratings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ciphe.adapters.mapping.choices import USUAL_SCALE
from ciphe.adapters.mapping.draft.lines import Line
from ciphe.adapters.mapping.draft.profiles import Profile, words
from ciphe.adapters.mapping.sheet import Sheet
from ciphe.judgments import Rating

# In this order, since a statement or a comment may speak of naming too.
_STATEMENTS = {
    "naming": re.compile(r"\b(eas[yi]|simple).*\b(nam|label)|\b(nam|label).*\beas[ye]"),
    "inclusion": re.compile(r"\b(eas[yi]|simple).*\b(choos|pick|decid|select|inclu|exclu|belong)"),
    "comprehension": re.compile(r"comprehen|understand"),
    "knowledge": re.compile(r"familiar|knowledge"),
}
_COMMENT = re.compile(r"comment|\bwhy\b|reason|feedback")
_NAME = re.compile(r"\b(name|label|call|title|describe)\b")
_CATEGORY = re.compile(r"categor|\bunites\b|\bgenre\b")


def role(profile: Profile) -> str | None:
    """Return the key that a column seems to belong under."""
    kind, options = profile.column.kind, profile.options
    if kind == "timer":
        return "seconds" if profile.words.endswith("submit") else None
    if not profile.asked or profile.personal or profile.words.startswith("rank"):
        return None
    agreeing = any(USUAL_SCALE.meanings(option.label) for option in options)
    numeric = all(option.label[:1].isdecimal() or option.label[:1] == "-" for option in options)
    if kind not in ("text", "many") and 0 < len(options) <= 7 and (agreeing or numeric):
        statement = next((key for key, pattern in _STATEMENTS.items() if pattern.search(profile.words)), None)
        if statement or agreeing or not _CATEGORY.search(words(profile.column.name)):
            return f"ratings.{statement or ''}"
    # A column of unknown kind that is called title1 holds a document's title.
    typed = kind == "text" or (kind in ("answer", "unknown") and "QID" not in profile.column.alias)
    if typed and not (kind == "unknown" and words(profile.column.name) == "title"):
        if _COMMENT.search(profile.words):
            return "comment"
        if _NAME.search(profile.words):
            return "name"
    if kind == "text":
        return "text"
    return "category" if _CATEGORY.search(profile.words) and "${" not in profile.column.label else None


def role_lines(sheet: Sheet, own: Sequence[Profile]) -> Iterator[Line]:
    roles: dict[str | None, list[Profile]] = defaultdict(list)
    for profile in sorted(own, key=lambda profile: profile.column.kind == "unknown"):
        roles[role(profile)].append(profile)
    if named := roles["name"]:
        yield Line("name", named[0].name, named[0].column.label)
    elif typed := roles["text"]:
        yield Line("name", typed[0].name, "CHECK: is this the group's name?")
    for key in ("category", "comment", "seconds"):
        if len(roles[key]) == 1:
            yield Line(key, roles[key][0].name)

    rated = {key: roles[f"ratings.{key}"][0] for key in _STATEMENTS if roles[f"ratings.{key}"]}
    unplaced = roles["ratings."][:6] if not {"inclusion", "naming"} <= rated.keys() else []
    if not rated and not unplaced:
        return
    scale = _scale(sheet, [*rated.values()] or unplaced[:1])
    readable = all(line.active for line in scale)
    for key, profile in rated.items():
        yield Line(
            f"ratings.{key}", profile.name, f"CHECK: {profile.column.label or 'going by its name'}", readable
        )
    if unplaced:
        candidates = ", ".join(profile.name for profile in unplaced)
        for key, what in {"inclusion": "choose what belongs", "naming": "name the group"}.items():
            if key not in rated:
                yield Line(
                    f"ratings.{key}",
                    "",
                    f"If one of these asked how easy it was to {what}: {candidates}",
                    False,
                )
    yield from (line._replace(active=line.active and bool(rated)) for line in scale)


def _scale(sheet: Sheet, rated: Sequence[Profile]) -> list[Line]:
    """Return the mapping's lines for a scale. Words and stars give its direction; codes never do."""
    options = list(dict.fromkeys(option for profile in rated for option in profile.options))
    if all(USUAL_SCALE.meanings(option.value) for option in options):
        return []
    steps: dict[Rating, list[str]] = {rating: [] for rating in Rating}
    others: list[str] = []
    for value, label in options:
        meanings = USUAL_SCALE.meanings(re.sub(r"^[\d\W]+|[\d\W]+$", "", label))
        (steps[meanings[0]] if meanings else others).append(value)
    comment = "From strong disagreement to strong agreement"
    listed = [value for values in steps.values() for value in values]
    if (
        all(steps.values())
        and len(set(listed)) == len(listed)
        and not any(v.isdecimal() for v in others if not sheet.coded)
    ):
        scale = Line(
            "scale", [values[0] if len(values) == 1 else values for values in steps.values()], comment
        )
        return [scale, Line("no_answer", others, "CHECK: read as blank")] if others else [scale]
    five = [str(n) for n in range(1, 6)]
    if all(profile.column.kind == "stars" for profile in rated) and {o.value for o in options} <= set(five):
        return [Line("scale", five, f"CHECK: five stars. {comment}")]
    todo = f"TO DO, with the ratings above: list all five steps in order. {comment}"
    return [Line("scale", sorted({option.value for option in options}), todo, active=False)]
