"""Add what screening, identities and the sync with Prolific must remember."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _screening()
    _identities()
    _recruitment()


def _screening() -> None:
    """How names were entered, which rules gave a verdict, and what holds screening or a seat up."""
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


def _identities() -> None:
    """Which Prolific study each person came through, and what an admin or an export did to their listing."""
    op.add_column(
        "participants", sa.Column("counted", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("identities", sa.Column("prolific_study", sa.Text(), nullable=True))
    op.execute(
        "UPDATE identities SET prolific_study = "
        "(SELECT prolific_id FROM prolific_links WHERE prolific_links.study_id = identities.study_id) "
        "WHERE submission IS NOT NULL"
    )
    op.add_column("imported_submissions", sa.Column("earlier_unlisted", sa.Boolean(), nullable=True))


def _recruitment() -> None:
    """Why a study is not running on Prolific, and how far its readings can be trusted."""
    links = "prolific_links"
    for name in ("stop_requested", "paused_there", "restored"):
        op.add_column(links, sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    for name in ("lost", "places_asked"):
        op.add_column(links, sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    op.add_column(links, sa.Column("lost_while_running", sa.Integer(), nullable=True))
    for name in ("stopped_at", "odd_since"):
        op.add_column(links, sa.Column(name, sa.DateTime(), nullable=True))
    op.execute("UPDATE prolific_links SET paused_there = (status = 'paused' AND NOT our_pause)")
    # The time of a stop was not kept. One from before any submission leaves the stop standing.
    op.execute(
        "UPDATE prolific_links SET stopped_at = (SELECT created_at FROM studies WHERE id = study_id) "
        "WHERE stopped"
    )
    with op.batch_alter_table(links) as table:
        table.drop_column("stopped")
