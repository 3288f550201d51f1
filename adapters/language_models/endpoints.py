"""Where a language model is served, and which key may go there."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from ciphe.errors import InputError, Remedy

KEY_VARIABLE = "CIPHE_RATER_KEY"
_PATH = "/chat/completions"


@dataclass(frozen=True)
class Endpoint:
    url: str
    """Of its chat completions."""
    host: str
    """With its port, if the address has one."""
    local: bool
    key_variable: str
    key: str | None = field(repr=False)

    @property
    def encrypted(self) -> bool:
        return urlsplit(self.url).scheme == "https"

    @classmethod
    def at(cls, url: str, key_variable: str | None, environment: Mapping[str, str]) -> Self:
        """Return the endpoint at a base address, with its key from the environment. Raises InputError.

        No message repeats the address or the variable's name as given, since either may be a pasted key.
        """
        url = url.strip()
        hostname = _hostname(url)
        variable = key_variable or KEY_VARIABLE
        if not key_variable and hostname == "api.openai.com" and not environment.get(variable):
            variable = "OPENAI_API_KEY"
        key = environment.get(variable, "").strip() or None
        if key_variable and not key:
            raise InputError("The environment variable that was named for the key is not set.")
        # The HTTP library would quote a malformed header, key and all, in its error.
        if key and not re.fullmatch(r"[!-~]+", key):
            raise InputError(f"{variable} holds a space or another character that no key has.")
        address = url.rstrip("/").removesuffix(_PATH) + _PATH
        endpoint = cls(address, urlsplit(url).netloc, _is_local(hostname), variable, key)
        if key and not (key_variable or endpoint.local or endpoint.encrypted):
            raise InputError(
                f"The key in {variable} would travel to {endpoint.host} unencrypted. Use https://, or if you "
                "trust that network, add",
                remedy=Remedy(f"--key-variable {variable}.", f'key_variable="{variable}".'),
            )
        return endpoint


def _hostname(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.port != 0 and not re.search(r"[\s@?#\\]", url)
        if usable and parts.hostname and parts.hostname.encode("idna"):
            return parts.hostname
    except ValueError:
        pass
    raise InputError(
        "The endpoint's address must look like http://127.0.0.1:8080/v1, without a user, password or query. "
        f"A key goes in the environment variable {KEY_VARIABLE}."
    )


def _is_local(hostname: str) -> bool:
    try:
        return ipaddress.ip_address(hostname).is_loopback
    except ValueError:
        return hostname == "localhost"
