"""The table of a goal's looks at its answers."""

from dataclasses import fields, replace
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from ciphe.goals.findings import Look
from ciphe.service.storage.base import Base, Id, StudyId


class StoredLook(Base):
    """A `Look`. It closes its round and all earlier ones, whose empty seats then take nobody."""

    __tablename__ = "looks"

    id: Mapped[Id]
    study_id: Mapped[StudyId] = mapped_column(index=True)
    basis: Mapped[str]
    """A digest of the question and of the answers that counted."""

    round: Mapped[int]
    judgments: Mapped[int]
    cost: Mapped[float]
    settled: Mapped[bool]
    undecided: Mapped[int]
    margin: Mapped[float | None]
    differences: Mapped[list[Any]]

    fixed_fits: Mapped[list[Any] | None] = mapped_column(deferred=True)
    """On the first look, the answers of the model under `prediction.rater`. All later looks use these too."""

    @property
    def look(self) -> Look:
        look = Look(**{field.name: getattr(self, field.name) for field in fields(Look)})
        return replace(look, differences=[tuple(each) for each in self.differences])
