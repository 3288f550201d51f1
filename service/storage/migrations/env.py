"""Alembic's entry point. It runs in the caller's transaction; see `ciphe.service.storage.upgrades`."""

from alembic import context

from ciphe.service.storage.base import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    # Migrations name plain types, so that they do not change when the models do.
    render_item=lambda kind, item, _: kind == "type" and type(item).__name__ == "Moment" and "sa.DateTime()",
)
context.run_migrations()
