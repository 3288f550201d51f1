"""The database: its tables, transactions and migrations."""

# Every table is registered whichever one is imported, so that foreign keys resolve.
from ciphe.service.storage import (
    admin_models,
    design_models,
    goal_models,
    import_models,
    models,
    prolific_models,
    rating_models,
)

__all__ = [
    "admin_models",
    "design_models",
    "goal_models",
    "import_models",
    "models",
    "prolific_models",
    "rating_models",
]
