"""What every endpoint shares: the token, the schemas, the form of errors, and its description."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import Flask, g, request
from flask.typing import ResponseReturnValue
from flask_smorest import Api, Blueprint
from marshmallow import RAISE, Schema
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import HTTPException, Unauthorized

from ciphe.errors import CipheError
from ciphe.service.admins import accounts
from ciphe.service.web import context, statuses
from ciphe.service.web.api import schemas
from ciphe.service.web.guards import declare, public

PREFIX = "/api/v1"
JSON, FILES = "application/json", "multipart/form-data"

blueprint = Blueprint("api", __name__, url_prefix=PREFIX)

View = Callable[..., Any]


class _Api(Api):  # type: ignore[misc]
    ERROR_SCHEMA = schemas.Error


def install(app: Flask) -> None:
    app.config.update(API_TITLE="ciphe", API_VERSION="1", OPENAPI_VERSION="3.0.3", OPENAPI_URL_PREFIX=PREFIX)
    api = _Api(app, spec_kwargs={"security": [{"token": []}]})
    api.spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    api.register_blueprint(blueprint)
    description = app.view_functions["api-docs.openapi_json"]
    public("the description is the same on every server, and holds no data")(description)


def endpoint(
    method: str,
    rule: str,
    returns: type[Schema],
    query: type[Schema] | None = None,
    body: type[Schema] | None = None,
    files: type[Schema] | None = None,
) -> Callable[[View], View]:
    """Register a view. It gets the checked query and body as keywords, and its result is serialised."""

    def register(view: View) -> View:
        checked = blueprint.response(200, returns)(blueprint.doc(operationId=view.__name__)(view))
        for location, schema in (("query", query), ("json", body)):
            if schema:
                arguments = blueprint.arguments(schema, location=location, as_kwargs=True, unknown=RAISE)
                checked = arguments(checked)
        if files:  # Only described, since the library would read them before the limit is raised.
            required = any(field.required for field in files().fields.values())
            described = {"required": required, "content": {FILES: {"schema": files}}}
            checked = blueprint.doc(requestBody=described)(checked)

        @wraps(checked)
        def guarded(**arguments: Any) -> Any:
            g.admin = _token_holder()
            if body:
                _check_json()
            return checked(**arguments)

        blueprint.route(rule, methods=[method])(declare(guarded, "token"))
        return view

    return register


def _token_holder() -> str:
    sent = request.authorization
    with context.database().read() as session:
        admin = accounts.token_holder(session, sent.token or "") if sent and sent.type == "bearer" else None
        if admin is None:
            message = "Send a valid API token, as `Authorization: Bearer TOKEN`."
            raise Unauthorized(message, www_authenticate=WWWAuthenticate("bearer"))
        return f"{admin.name} (API)"


def _check_json() -> None:
    """Answer 400 or 415 to a body that is not JSON, which the library takes for an empty one."""
    try:
        request.get_json()
    except RecursionError:
        raise CipheError("The JSON is nested too deeply.") from None


def _invalid(error: Any) -> ResponseReturnValue:
    (fields,) = error.data["messages"].values()
    return {"error": "The request does not match its schema.", "fields": fields}, 422


def _refused(error: CipheError) -> ResponseReturnValue:
    return {"error": error.worded_for("command")}, statuses.of(error)


def failed(error: HTTPException) -> ResponseReturnValue:
    headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
    return {"error": error.description}, error.code or 500, headers


blueprint.register_error_handler(422, _invalid)
blueprint.register_error_handler(CipheError, _refused)
blueprint.register_error_handler(HTTPException, failed)
