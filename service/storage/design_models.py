"""The tables of what a study asks about: its corpus, and the samples and seats drawn from it.

A sample's or seat's id is a number within its study. Participants, their forms and their drafts refer to it,
so it never changes once the study has a participant. Ids need not be consecutive.
"""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from ciphe.service.storage.base import Base, StudyId


class StoredCorpus(Base):
    __tablename__ = "corpora"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    size: Mapped[int | None]
    cluster_sizes: Mapped[list[Any]]
    """A row of clustering, cluster and size for every cluster, sampled or not.

    The row of a cluster in `Design.same_as` goes on with its original's clustering and cluster.
    """
    notes: Mapped[list[str]]
    packed: Mapped[bytes | None] = mapped_column(deferred=True)
    """The documents and clusterings, from `corpora.pack`. ciphe 0.1 did not keep them."""


class StoredPredictions(Base):
    __tablename__ = "predictions"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    problem: Mapped[str | None]
    """Why they could not be made."""
    made_at: Mapped[datetime]
    fits: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    """From `Predictions.to_json`, and empty if there was a problem."""


class StoredSample(Base):
    __tablename__ = "samples"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)
    round: Mapped[int]
    clustering: Mapped[str | None]
    cluster: Mapped[str]
    name: Mapped[str]
    documents: Mapped[list[str]]
    intruders: Mapped[list[str]]


class StoredSeat(Base):
    __tablename__ = "seats"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)
    round: Mapped[int]
    condition: Mapped[str]
    samples: Mapped[list[int]]
    """Their ids, controls last."""
