"""Remember which imported judgments are of a study with a goal."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("judgments", sa.Column("adaptive", sa.Boolean(), nullable=False, server_default=sa.false()))
