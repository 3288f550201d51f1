"""What the steps of one sync share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy.orm import Session

from ciphe.adapters.prolific.client import Client
from ciphe.service.storage.database import Database
from ciphe.service.storage.models import Study
from ciphe.service.storage.prolific_models import ProlificLink
from ciphe.service.study import studies


@dataclass(frozen=True)
class Run:
    """One sync of one linked study."""

    db: Database
    client: Client
    study_id: int
    prolific_id: str

    @contextmanager
    def read(self) -> Iterator[tuple[Session, Study, ProlificLink]]:
        with self.db.read() as session:
            yield session, session.get_one(Study, self.study_id), session.get_one(ProlificLink, self.study_id)

    @contextmanager
    def write(self) -> Iterator[tuple[Session, Study, ProlificLink]]:
        """Open a transaction under the study's lock. Arrivals wait for it, so keep the block short."""
        with self.db.write() as session:
            study = session.get_one(Study, self.study_id)
            studies.lock(session, study)
            yield session, study, session.get_one(ProlificLink, self.study_id)
