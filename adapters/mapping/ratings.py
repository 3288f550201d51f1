"""Reading the ratings of a page's statements."""

from functools import cache

from ciphe.adapters.mapping.choices import AGREEMENT, Choices
from ciphe.adapters.mapping.file import Spellings
from ciphe.adapters.mapping.sheet import Cell, items
from ciphe.adapters.mapping.text import fold, whole
from ciphe.errors import InputError
from ciphe.judgments import Rating


class Ratings:
    """Shared by the pages that have the same statements and scale."""

    def __init__(
        self, statements: tuple[str, ...], scale: tuple[Spellings, ...], no_answer: Spellings, unanswered: str
    ) -> None:
        self._statements, self._unanswered, self._usual = statements, unanswered, not scale
        key = "steps of the scale" if scale else "usual words for agreement, so the mapping needs a scale"
        steps = zip(Rating, scale or AGREEMENT.values(), strict=True)
        self._scale = Choices[Rating | None]([*steps, (None, no_answer)], key)
        self._met: dict[Rating, str] = {}
        self.read = cache(self._read)

    def _read(self, cells: tuple[Cell, ...]) -> dict[str, Rating]:
        ratings = {}
        for statement, cell in zip(self._statements, cells, strict=True):
            try:
                if rating := self._rating(", ".join(items(cell))):
                    ratings[statement] = rating
            except InputError as error:
                raise InputError(f"ratings.{statement}: {error.cause}") from None
        return ratings

    def _rating(self, text: str) -> Rating | None:
        if whole(text) in ("", self._unanswered) and not self._scale.meanings(text):
            return None
        rating = self._scale.one(text)
        # Agree and Somewhat agree are each the fourth step of some scale, but two steps of a longer one.
        other = self._met.setdefault(rating, text) if rating and self._usual else text
        if other != text and fold(other).startswith("somewhat") != fold(text).startswith("somewhat"):
            raise InputError(f"both “{other}” and “{text}” occur, so the mapping needs a scale")
        return rating
