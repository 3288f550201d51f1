"""Holds both our requests and the stand-in's replies to Prolific's own API description."""

import json
import re
from functools import cache
from pathlib import Path

import yaml
from jsonschema import Draft202012Validator

DESCRIPTION = Path(__file__).parents[3] / "shared/formats/prolific/openapi.yaml"


@cache
def _description():
    # Its alternatives overlap, so that no filter matches exactly one of them.
    return yaml.load(DESCRIPTION.read_text().replace("oneOf:", "anyOf:"), yaml.CSafeLoader)


@cache
def _templates():
    """Literal paths first, so that /submissions/bulk-approve/ is not taken for a submission."""
    ordered = sorted(_description()["paths"], key=lambda template: template.count("{"))
    return [(re.compile(re.sub(r"\{\w+\}", "[^/]+", template)), template) for template in ordered]


class Contract:
    def __init__(self):
        self.breaches = []
        self._seen = set()

    @classmethod
    def if_present(cls):
        return cls() if DESCRIPTION.is_file() else None

    def check(self, call, status, reply):
        template = next((t for pattern, t in _templates() if pattern.fullmatch(f"/api/v1{call.path}")), None)
        operation = _description()["paths"].get(template, {}).get(call.method.lower())
        place = f"{call.method} {template or call.path}"
        if not operation:
            self.breaches.append(f"{place} is not described")
            return

        parameters = {
            p["name"]: p.get("required") for p in operation.get("parameters", []) if p["in"] == "query"
        }
        # The description leaves paging out.
        unknown = call.query.keys() - parameters - {"page", "limit", "offset"}
        self.breaches += [f"{place} takes no {name}" for name in unknown]
        self.breaches += [
            f"{place} needs {n}" for n, needed in parameters.items() if needed and n not in call.query
        ]

        if schema := _schema(operation.get("requestBody", {})):
            self._validate(f"{place} request", schema, call.body)
            if known := schema.get("properties"):
                self.breaches += [f"{place} takes no {name}" for name in call.body.keys() - known]
        elif call.body is not None:
            self.breaches.append(f"{place} takes no body")

        if status >= 400:
            self._validate(f"{place} error", {"$ref": "#/components/schemas/Error"}, reply)
        elif str(status) not in operation["responses"]:
            self.breaches.append(f"{place} does not answer {status}")
        elif reply is not None:
            schema = _schema(operation["responses"][str(status)])
            if "results" in reply:  # Item by item, since a sync reads the same ones again and again.
                for item in reply["results"]:
                    self._validate(f"{place} reply", schema, {"results": [item]})
            else:
                self._validate(f"{place} reply", schema, reply)

    def _validate(self, place, schema, value):
        if (key := (place, json.dumps(value))) not in self._seen:
            self._seen.add(key)
            validator = Draft202012Validator({**schema, "components": _description()["components"]})
            self.breaches += [f"{place}: {error.message}" for error in validator.iter_errors(value)]


def _schema(part):
    schema = part.get("content", {}).get("application/json", {}).get("schema", {})
    if "$ref" in schema:
        return _description()["components"]["schemas"][schema["$ref"].rsplit("/", 1)[1]]
    return schema
