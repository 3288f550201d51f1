"""Settings of the server, as opposed to those of a study. All come from the environment."""

import os

from ciphe.home import home

DEFAULT_PORT = 8000


def database_url() -> str:
    return os.environ.get("CIPHE_DATABASE_URL") or f"sqlite:///{home() / 'ciphe.sqlite'}"


def public_url() -> str | None:
    """The address at which participants reach the server, when that is not its own."""
    return os.environ.get("CIPHE_PUBLIC_URL", "").rstrip("/") or None


def prolific_app_url() -> str:
    return (os.environ.get("PROLIFIC_APP_URL") or "https://app.prolific.com").rstrip("/")


def has_prolific_token() -> bool:
    return bool(os.environ.get("PROLIFIC_API_TOKEN"))
