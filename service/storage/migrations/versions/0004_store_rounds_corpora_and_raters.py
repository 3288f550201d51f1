"""Make rows of each study's samples and seats, and add room for its corpus and for models as raters."""

import re
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    corpora = op.create_table(
        "corpora",
        _study_id(),
        sa.Column("size", sa.Integer(), nullable=True),
        sa.Column("cluster_sizes", sa.JSON(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=True),
    )
    samples = _create_drawn_table(
        "samples",
        sa.Column("clustering", sa.Text(), nullable=True),
        sa.Column("cluster", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("documents", sa.JSON(), nullable=False),
        sa.Column("intruders", sa.JSON(), nullable=False),
    )
    seats = _create_drawn_table(
        "seats",
        sa.Column("condition", sa.Text(), nullable=False),
        sa.Column("samples", sa.JSON(), nullable=False),
    )
    layouts = sa.text("SELECT id, layout_json FROM studies").columns(layout_json=sa.JSON)
    for study, layout in op.get_bind().execute(layouts).all():
        _insert(corpora, [(study, _corpus_size(layout), layout["cluster_sizes"], layout["notes"], None)])
        # Participants' seats and pages were positions in these lists, and stay valid as ids.
        for table in (samples, seats):
            _insert(table, [(study, id, 1, *values) for id, values in enumerate(layout[table.name])])
    # Not as a batch, which would drop the table on SQLite, and with it every row that refers to a study.
    op.execute("ALTER TABLE studies DROP COLUMN layout_json")

    for name in ("participants", "judgments"):
        op.add_column(name, sa.Column("rater_model", sa.Text(), nullable=True))


def _study_id() -> sa.Column[int]:
    return sa.Column(
        "study_id", sa.Integer(), sa.ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True
    )


def _create_drawn_table(name: str, *columns: sa.Column[Any]) -> sa.Table:
    id = sa.Column("id", sa.Integer(), primary_key=True)
    return op.create_table(name, _study_id(), id, sa.Column("round", sa.Integer(), nullable=False), *columns)


def _insert(table: sa.Table, rows: list[tuple[Any, ...]]) -> None:
    op.bulk_insert(table, [dict(zip(table.columns.keys(), row, strict=True)) for row in rows])


def _corpus_size(layout: dict[str, Any]) -> int | None:
    """Return the corpus's size. For ciphe 0.1, that is what one clustering holds and what it set aside."""
    if "corpus_size" in layout:
        size: int | None = layout["corpus_size"]
        return size
    clustering = layout["cluster_sizes"][0][0]
    held: int = sum(size for name, _, size in layout["cluster_sizes"] if name == clustering)
    note = next((note for note in layout["notes"] if note.startswith("Documents set aside: ")), "")
    whose = re.escape(f" in {clustering}") if clustering else ""
    counts = re.findall(rf"([\d,]+) (?:outlier|no label|low probability){whose}(?=, \d|\.$)", note)
    return held + sum(int(count.replace(",", "")) for count in counts)
