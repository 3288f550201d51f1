"""Record how names were entered."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("judgments", sa.Column("keys", sa.Integer(), nullable=True))
    op.add_column("judgments", sa.Column("pasted", sa.Integer(), nullable=True))
    op.add_column("participants", sa.Column("responses", sa.JSON(), nullable=False, server_default="{}"))
