"""Store models' graded ratings, and the fits that a goal's first look fixed."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("imports", sa.Column("model_ratings", sa.JSON(), nullable=True))
    op.add_column("looks", sa.Column("fixed_fits", sa.JSON(), nullable=True))
