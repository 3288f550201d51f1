"""One call to an OpenAI-compatible endpoint for chat completions. The caller decides on repeating it."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

import requests
from marshmallow import EXCLUDE, Schema, ValidationError, fields, validate

from ciphe.adapters.language_models.endpoints import Endpoint
from ciphe.errors import CipheError

_CONNECT_SECONDS = 10
_ABOUT_THE_SCHEMA = re.compile(r"response_format|schema|grammar|structured", re.IGNORECASE)


class ChatError(CipheError):
    """A call that gave no reply. Unless it is one of the kinds below, no other call would give one."""

    def __init__(self, message: str, *, may_have_cost: bool = False) -> None:
        super().__init__(message)
        self.may_have_cost = may_have_cost


class Busy(ChatError):
    """The same call may succeed later."""

    def __init__(self, message: str, retry_after: float = 0, *, may_have_cost: bool = False) -> None:
        super().__init__(message, may_have_cost=may_have_cost)
        self.retry_after = retry_after


class Unreachable(Busy):
    """The connection could not be made, or was lost."""


class Failed(ChatError):
    """The server rejected this request, or took too long over it. Another request may succeed."""


class SchemaRejected(Failed):
    """The server takes no JSON schema, or not this one."""


class LimitRenamed(Failed):
    """The server calls the limit on a reply's tokens `max_completion_tokens`. Later calls use that name."""


class Completion(NamedTuple):
    text: str
    refused: bool = False
    truncated: bool = False
    model: str | None = None
    """As the server names it, without the folder of a model's file."""
    input_tokens: int | None = None
    output_tokens: int | None = None


class Chat:
    """Calls one model under fixed settings. Threads may share it."""

    def __init__(
        self, endpoint: Endpoint, model: str, temperature: float, reply_tokens: int, timeout: float
    ) -> None:
        self._endpoint = endpoint
        self._settings = {"model": model, "temperature": temperature}
        self._reply_tokens = reply_tokens
        self._limit_name = "max_tokens"
        self._timeout = timeout

    def complete(self, system: str, user: str, schema: dict[str, Any] | None) -> Completion:
        """Make exactly one request. Raises ChatError, whose message never holds the key."""
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        body = {**self._settings, self._limit_name: self._reply_tokens, "messages": messages}
        if schema:
            named = {"name": "judgment", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        response = self._post(body)
        if response.status_code == 200:
            return self._completion(response)
        explanation = self._explanation(response)
        if response.status_code in (400, 422):
            if "content_filter" in explanation:
                return Completion(explanation, refused=True, input_tokens=0, output_tokens=0)
            if "max_tokens" in body and "max_completion_tokens" in explanation and "support" in explanation:
                self._limit_name = "max_completion_tokens"
                raise LimitRenamed(explanation)
            if schema and _ABOUT_THE_SCHEMA.search(explanation):
                raise SchemaRejected(explanation)
        raise self._error(response, explanation)

    def _post(self, body: dict[str, Any]) -> requests.Response:
        host = self._endpoint.host
        try:
            with requests.Session() as session:
                session.trust_env = not self._endpoint.local  # A proxy would take the texts off this machine.
                return session.post(
                    self._endpoint.url,
                    json=body,
                    auth=self._sign,  # A plain header would be overwritten from ~/.netrc.
                    timeout=(_CONNECT_SECONDS, self._timeout),
                    allow_redirects=False,
                )
        except requests.ReadTimeout:
            raise Failed(f"{host} gave no reply within {self._timeout:g} s.", may_have_cost=True) from None
        except requests.exceptions.SSLError:
            raise ChatError(f"No secure connection could be made to {host}. Check the address.") from None
        except requests.RequestException:
            raise Unreachable(
                f"The connection to {host} failed. Check the address, and that the server is running.",
                may_have_cost=True,
            ) from None

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._endpoint.key:
            request.headers["Authorization"] = f"Bearer {self._endpoint.key}"
        return request

    def _completion(self, response: requests.Response) -> Completion:
        try:
            body = _BODY.load(response.json())
        except (ValueError, ValidationError, RecursionError):
            raise ChatError(f"{self._explanation(response)} That is no chat completion.") from None
        choice, usage = body["choices"][0], body.get("usage") or {}
        refusal, end = choice["message"].get("refusal"), choice.get("finish_reason")
        return Completion(
            self._masked(refusal or choice["message"].get("content") or ""),
            refused=bool(refusal) or end == "content_filter",
            truncated=end == "length",
            model=self._printable(without_folder(body.get("model") or "")) or None,
            input_tokens=usage.get("prompt_tokens"),
            output_tokens=usage.get("completion_tokens"),
        )

    def _error(self, response: requests.Response, explanation: str) -> ChatError:
        status, endpoint = response.status_code, self._endpoint
        if 300 <= status < 400:
            return ChatError(f"{endpoint.host} redirects, which is never followed. Give its final address.")
        if status in (401, 403):  # Their explanations quote parts of the key.
            cause = "does not accept the key" if endpoint.key else "wants a key"
            return ChatError(f"{endpoint.host} {cause} in {endpoint.key_variable} (status {status}).")
        if status in (404, 405):
            return ChatError(
                f"{explanation} Check the model's name, and the address, which often ends in /v1."
            )
        if status in (408, 409, 429, *range(500, 600)) and "insufficient_quota" not in explanation:
            return Busy(explanation, _retry_after(response), may_have_cost=status != 429)
        return Failed(explanation) if status in (400, 413, 422) else ChatError(explanation)

    def _explanation(self, response: requests.Response) -> str:
        try:
            body = response.json()
            error = body.get("error", body)
            said = error if isinstance(error, str) else error.get("message") or error.get("detail")
            code = error.get("code") if isinstance(error, dict) else None
        except (ValueError, AttributeError, RecursionError):
            said = code = None
        status = f"{response.status_code} ({code})" if isinstance(code, str) else response.status_code
        text = f"{self._endpoint.host} answered {status}: {said or response.reason}"
        return self._printable(text).rstrip(".") + "."

    def _printable(self, text: str) -> str:
        """Return what the server said as one short line, without the key."""
        if key := self._endpoint.key:
            text = re.sub(rf"\b{re.escape(key)}\b", "[key]", self._masked(text))
        return "".join(filter(str.isprintable, " ".join(text.split())))[:500]

    def _masked(self, text: str) -> str:
        key = self._endpoint.key
        # Local servers take dummies such as "x" or "ollama", which an answer may hold by chance.
        return text.replace(key, "[key]") if key and len(key) >= 8 else text


def without_folder(model: str) -> str:
    """Return a model's name. Local servers name a model by its path, which may tell who runs them."""
    path = PureWindowsPath(model)
    return path.name if path.anchor or model.startswith(("~", ".")) or path.suffix == ".gguf" else model


def _retry_after(response: requests.Response) -> float:
    """Return the seconds that a Retry-After header asks for, as a number or a date, or else 0."""
    value = response.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    try:
        return (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0


def _part(**keys: fields.Field[Any]) -> Schema:
    return Schema.from_dict(dict(keys))(unknown=EXCLUDE)


def _text() -> fields.String:
    return fields.String(allow_none=True)


def _count() -> fields.Integer:
    return fields.Integer(allow_none=True, validate=validate.Range(0, 10**9))


_CHOICE = _part(
    message=fields.Nested(_part(content=_text(), refusal=_text()), required=True), finish_reason=_text()
)
_BODY = _part(
    choices=fields.List(fields.Nested(_CHOICE), required=True, validate=validate.Length(min=1)),
    usage=fields.Nested(_part(prompt_tokens=_count(), completion_tokens=_count()), allow_none=True),
    model=_text(),
)
