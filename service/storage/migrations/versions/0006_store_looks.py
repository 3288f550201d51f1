"""Store the looks of studies with a goal, and what their rounds need to run unattended."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "looks",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("study_id", sa.Integer(), sa.ForeignKey("studies.id", ondelete="CASCADE"), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("judgments", sa.Integer(), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.Column("undecided", sa.Integer(), nullable=False),
        sa.Column("margin", sa.Double(), nullable=True),
        sa.Column("differences", sa.JSON(), nullable=False),
    )
    op.create_index("ix_looks_study_id", "looks", ["study_id"])
    op.add_column("studies", sa.Column("round_problem", sa.Text(), nullable=True))
    op.add_column("studies", sa.Column("round_failed_at", sa.DateTime(), nullable=True))
    op.add_column("studies", sa.Column("quoted_place_cost", sa.Double(), nullable=True))
