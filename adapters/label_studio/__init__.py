"""Label Studio: a study as ready-made projects, and exports as judgments."""

from ciphe.adapters.label_studio.writing import export

__all__ = ["export"]
