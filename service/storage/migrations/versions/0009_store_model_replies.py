"""Store the language models that rated a study, and their replies."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "model_raters",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("study_id", sa.Integer(), sa.ForeignKey("studies.id", ondelete="CASCADE"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("served_model", sa.Text(), nullable=True),
        sa.Column("temperature", sa.Double(), nullable=False),
        sa.Column("reply_tokens", sa.Integer(), nullable=False),
        sa.Column("by_schema", sa.Boolean(), nullable=False),
        sa.Column("prompts", sa.JSON(), nullable=False),
        sa.UniqueConstraint("study_id", "name"),
    )
    op.create_table(
        "model_replies",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column(
            "rater_id", sa.Integer(), sa.ForeignKey("model_raters.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("page", sa.Text(), nullable=False),
        sa.Column("repeat", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(32), nullable=False),
        sa.Column("answer", sa.JSON(), nullable=False),
        sa.Column("input_tokens", sa.Integer(), nullable=True),
        sa.Column("output_tokens", sa.Integer(), nullable=True),
        sa.Column("saved_at", sa.DateTime(), nullable=False),
    )
    op.create_index("ix_model_replies_rater_id", "model_replies", ["rater_id"])
