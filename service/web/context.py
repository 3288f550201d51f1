"""What every view needs from the application."""

import logging
from typing import cast

from flask import Flask, current_app

from ciphe.service.config import Config
from ciphe.service.storage.database import Database

log = logging.getLogger("ciphe.web")


def attach(app: Flask, store: Database) -> None:
    app.extensions["database"] = store


def database() -> Database:
    return cast(Database, current_app.extensions["database"])


def config() -> Config:
    return database().config
