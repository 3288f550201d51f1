"""What every endpoint shares: the token, the schemas, the form of errors, and its description."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any

from flask import Blueprint, Response, g, request
from flask.typing import ResponseReturnValue
from marshmallow import Schema, ValidationError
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


@dataclass(frozen=True)
class Endpoint:
    method: str
    rule: str
    returns: type[Schema]
    query: type[Schema] | None = None
    body: type[Schema] | None = None
    files: type[Schema] | None = None

    def __call__(self, view: View) -> View:
        """Register a view. It gets the checked query and body as keywords, and its result is serialised."""

        @wraps(view)
        def guarded(**arguments: Any) -> ResponseReturnValue:
            g.admin = _token_holder()
            if self.query:
                arguments |= self.query().load(request.args)
            if self.body:
                arguments |= self.body().load(_json())
            result = view(**arguments)
            return result if isinstance(result, Response) else dict(self.returns().dump(result))

        blueprint.add_url_rule(self.rule, view_func=declare(guarded, "token"), methods=[self.method])
        _ENDPOINTS[self] = view
        return view


_ENDPOINTS: dict[Endpoint, View] = {}


def _token_holder() -> str:
    sent = request.authorization
    with context.database().read() as session:
        admin = accounts.token_holder(session, sent.token or "") if sent and sent.type == "bearer" else None
        if admin is None:
            message = "Send a valid API token, as `Authorization: Bearer TOKEN`."
            raise Unauthorized(message, www_authenticate=WWWAuthenticate("bearer"))
        return f"{admin.name} (API)"


def _json() -> Any:
    try:
        return request.get_json()
    except RecursionError:
        raise CipheError("The JSON is nested too deeply.") from None


@blueprint.errorhandler(ValidationError)
def invalid(error: ValidationError) -> ResponseReturnValue:
    return {"error": "The request does not match its schema.", "fields": error.messages}, 422


@blueprint.errorhandler(CipheError)
def refused(error: CipheError) -> ResponseReturnValue:
    return {"error": error.worded_for("command")}, statuses.of(error)


@blueprint.errorhandler(HTTPException)
def failed(error: HTTPException) -> ResponseReturnValue:
    headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
    return {"error": error.description}, error.code or 500, headers


@blueprint.get("/openapi.json")
@public("the description is the same on every server, and holds no data")
@cache
def description() -> dict[str, Any]:
    from apispec import APISpec
    from apispec.ext.marshmallow import MarshmallowPlugin

    spec = APISpec(
        "ciphe", "1", "3.0.3", [MarshmallowPlugin()], servers=[{"url": PREFIX}], security=[{"token": []}]
    )
    spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    for endpoint, view in _ENDPOINTS.items():
        path = _PARAMETER.sub(r"{\2}", endpoint.rule)
        spec.path(path, operations={endpoint.method.lower(): _operation(endpoint, view)})
    return dict(spec.to_dict())


_PARAMETER = re.compile(r"<(int:)?(\w+)>")


def _operation(endpoint: Endpoint, view: View) -> dict[str, Any]:
    summary, _, more = (view.__doc__ or "").partition("\n\n")
    operation = {
        "operationId": view.__name__,
        "summary": summary,
        "description": " ".join(more.split()),
        "parameters": list(_parameters(endpoint)),
        "responses": {
            "200": {"description": "Done.", "content": {JSON: {"schema": endpoint.returns}}},
            "default": {"description": "Not done.", "content": {JSON: {"schema": schemas.Error}}},
        },
    }
    for kind, schema in ((JSON, endpoint.body), (FILES, endpoint.files)):
        if schema:
            operation["requestBody"] = {"required": True, "content": {kind: {"schema": schema}}}
    return operation


def _parameters(endpoint: Endpoint) -> Iterator[dict[str, Any]]:
    for whole, name in _PARAMETER.findall(endpoint.rule):
        yield {
            "in": "path",
            "name": name,
            "required": True,
            "schema": {"type": "integer" if whole else "string"},
        }
    if endpoint.query:
        yield {"in": "query", "schema": endpoint.query}
