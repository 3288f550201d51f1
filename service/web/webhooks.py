"""Where Prolific sends its events."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from ciphe.adapters.prolific.signature import SIGNATURE_HEADER, TIMESTAMP_HEADER
from ciphe.service.recruitment import webhooks
from ciphe.service.web import context
from ciphe.service.web.guards import declare

blueprint = Blueprint("webhooks", __name__)


def prolific() -> ResponseReturnValue:
    timestamp, signature = (request.headers.get(name, "") for name in (TIMESTAMP_HEADER, SIGNATURE_HEADER))
    if not webhooks.receive(context.database(), request.get_data(), timestamp, signature):
        return {"error": "The signature does not match."}, 403
    return "", 204


blueprint.add_url_rule(webhooks.PATH, view_func=declare(prolific, "signature"), methods=["POST"])
