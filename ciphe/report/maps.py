"""A sample's map of participants by documents, laid out so that each reading shows as a block."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import NamedTuple

from ciphe.explanations import SampleExplanation
from ciphe.judgments import Judgment

COLOURS = 4
STEP, CELL, GAP = 14, 12, 8
"""In pixels: from one participant to the next, a cell's side, and the extra space between readings."""


class Block(NamedTuple):
    """The columns of one reading, or of those who follow none."""

    letter: str
    """Empty for those who follow none."""
    colour: str
    """A class in the style sheet."""
    left: int
    judgments: Sequence[Judgment]

    @property
    def width(self) -> int:
        return len(self.judgments) * STEP - (STEP - CELL)

    def path(self, document: str, excluded: bool) -> str:
        """Return an SVG path with a stroke for each person who excluded, or else kept, the document."""
        columns = (i for i, j in enumerate(self.judgments) if (document in j.excluded) == excluded)
        return "".join(f"M{self.left + column * STEP} 7h{CELL}" for column in columns)


class Map(NamedTuple):
    blocks: Sequence[Block]
    documents: Sequence[str]

    @property
    def width(self) -> int:
        return self.blocks[-1].left + self.blocks[-1].width


def lay_out(sample: SampleExplanation) -> Map:
    """Place a sample's participants in one block for each reading, and order its documents to match."""
    blocks, left = [], 0
    groups = [(ascii_uppercase[i], f"r{i % COLOURS}", r.judgments) for i, r in enumerate(sample.readings)]
    for letter, colour, judgments in [*groups, ("", "none", sample.unmatched)]:
        if judgments:
            blocks.append(Block(letter, colour, left, judgments))
            left += len(judgments) * STEP + GAP

    def place(document: str) -> tuple[list[bool], int]:
        return [document in reading.outliers for reading in sample.readings], sample.exclusions[document]

    return Map(blocks, sorted(sample.exclusions, key=place))
