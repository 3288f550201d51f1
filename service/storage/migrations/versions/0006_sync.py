"""Record why a study is not running on Prolific, and how far its readings can be trusted."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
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
