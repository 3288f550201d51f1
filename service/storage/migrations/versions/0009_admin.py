"""Record what an imported submission did to its owner's listing, so that it can be undone."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("imported_submissions", sa.Column("earlier_unlisted", sa.Boolean(), nullable=True))
