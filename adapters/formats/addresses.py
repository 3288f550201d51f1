"""Replacing the e-mail and IP addresses that files use as participants' ids."""

import hashlib
import hmac
import ipaddress
import os
import re
import secrets
import tempfile
from contextlib import suppress
from dataclasses import replace

from ciphe.adapters.formats.protocol import Contents
from ciphe.home import home
from ciphe.prolific_ids import PROLIFIC_ID

_PASTED_ID = re.compile(rf"\s*({PROLIFIC_ID})(@email\.prolific\.com?)?\s*", re.IGNORECASE)
# What ciphe 0.1 made of a mapped address. Anyone can test a guess against it, so it is masked too.
_UNKEYED_HASH = re.compile(r"person-[0-9a-f]{12}")


def prolific_id(text: str) -> str | None:
    """Return the Prolific id in a text, if any. People often paste their Prolific address in its place."""
    found = _PASTED_ID.fullmatch(text)
    return found[1].lower() if found else None


def is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text.strip())
    except ValueError:
        return "@" in text
    return True


def masked(contents: Contents, key: str | None) -> Contents:
    """Return the contents with a keyed hash for each address. The default key is the data folder's own."""
    names = {judgment.participant for judgment in contents.judgments}
    addresses = [name for name in names if is_address(name) or _UNKEYED_HASH.fullmatch(name)]
    if not addresses:
        return contents
    key = key or _own_key()
    ids, former = {}, {}
    for address in addresses:
        id, former_id = stand_ins(address, key)
        ids[address], former[id] = id, former_id
    judgments = [
        replace(j, participant=ids[j.participant]) if j.participant in ids else j for j in contents.judgments
    ]
    return replace(contents.with_answers(judgments=judgments), former_ids=former)


def stand_ins(address: str, key: str) -> tuple[str, str]:
    """Return the id that is stored in place of an address, and the one that earlier imports stored."""
    if known := prolific_id(address):
        return known, _keyed_hash(address, key)
    unkeyed = hashlib.sha256(address.casefold().encode(errors="replace")).hexdigest()[:12]
    return _keyed_hash(address, key), _keyed_hash(f"person-{unkeyed}", key)


def _keyed_hash(address: str, key: str) -> str:
    return (
        "address-" + hmac.digest(key.encode(), address.lower().encode(errors="replace"), "sha256").hex()[:16]
    )


def _own_key() -> str:
    path = home() / "addresses.key"
    if not path.exists():
        # Linking makes the file appear whole, and lets the first of two rivals win.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_hex(32))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text()
