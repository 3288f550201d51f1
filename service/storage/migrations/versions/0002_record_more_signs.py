"""Record how names were entered, which rules gave a verdict, and what holds screening or a seat up."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("judgments", sa.Column("keys", sa.Integer(), nullable=True))
    op.add_column("judgments", sa.Column("pasted", sa.Integer(), nullable=True))
    op.add_column("participants", sa.Column("responses", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column(
        "participants", sa.Column("counts_typing", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("participants", sa.Column("rules_version", sa.Integer(), nullable=True))
    op.execute("UPDATE participants SET rules_version = 1")
    op.add_column("studies", sa.Column("seats_reopened_at", sa.DateTime(), nullable=True))
    op.add_column("studies", sa.Column("screening_problem", sa.Text(), nullable=True))
    op.add_column("studies", sa.Column("screening_failed_at", sa.DateTime(), nullable=True))
    # These times hold a break. When each page was saved is still on record.
    op.execute("UPDATE judgments SET seconds = NULL WHERE seconds > 1800")
