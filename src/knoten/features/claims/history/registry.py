"""The registry, `claims.toml`: the statement and kind of each claim that has a slug."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from knoten.errors import InvalidInput
from knoten.text.files import BOM, decode

REGISTRY_FILE = "claims.toml"

Registry = dict[str, dict[str, Any]]
"""Each claim's entry, by its slug."""


def parse_toml(data: bytes, path: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(decode(data))
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"invalid TOML: {error}", path=path) from None
    except InvalidInput as error:
        error.path = path
        raise


def read_registry(data: bytes | None, path: str) -> Registry:
    claims = parse_toml(data, path).get("claims", {}) if data else {}
    if not isinstance(claims, dict) or any(
        not isinstance(entry, dict) for entry in claims.values()
    ):
        raise InvalidInput("each claim must be a table `[claims.SLUG]`", path=path)
    registry: Registry = json.loads(json.dumps(claims, default=str))  # TOML's dates become text
    return registry


def with_statuses(data: bytes, statuses: Mapping[str, str]) -> bytes:
    """The registry with these cached statuses replaced, and every other byte as it was."""
    import tomlkit

    document: Any = tomlkit.parse(decode(data))
    for slug, status in statuses.items():
        document["claims"][slug]["status"] = status
    bom = BOM if data.startswith(BOM.encode()) else ""
    return (bom + tomlkit.dumps(document)).encode()
