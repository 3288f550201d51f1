"""Styles and scripts, which browsers keep until their content changes."""

import hashlib
from pathlib import Path

from flask import Flask

from ciphe.service.web.guards import public

YEAR = 365 * 24 * 3600


def install(app: Flask) -> None:
    addresses = {
        file.name: f"{app.static_url_path}/{file.name}?v={hashlib.sha256(file.read_bytes()).hexdigest()[:8]}"
        for file in Path(app.static_folder or "").iterdir()
    }
    app.jinja_env.globals["assets"] = addresses
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = YEAR
    public("styles and scripts are the same for everyone")(app.view_functions["static"])
