"""Record which Prolific study each person came through, and whom an admin has counted."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column(
        "participants", sa.Column("counted", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("identities", sa.Column("prolific_study", sa.Text(), nullable=True))
    op.execute(
        "UPDATE identities SET prolific_study = "
        "(SELECT prolific_id FROM prolific_links WHERE prolific_links.study_id = identities.study_id) "
        "WHERE submission IS NOT NULL"
    )
