"""The charter, `governance.yaml`: who holds what, and the policies that writes must meet."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from typing import NamedTuple

from knoten.errors import InvalidInput, suggest
from knoten.features.governance.deciding.policy import Policy
from knoten.features.signing.keys import fingerprint, public_key
from knoten.model import names
from knoten.model.config import CHARTER_FILE
from knoten.model.partitions import EVERY
from knoten.rules.demands.base import words
from knoten.text.files import decode, refuse_conflict_markers, unix_lines
from knoten.text.values import Value, as_text
from knoten.text.yaml_read import read_yaml

KEYS = ("principals", "revoked", "policies", "shapes", "keep_refused", "tools")


class Principal(NamedTuple):
    """The holder of a grant."""

    name: str
    key: str
    partitions: frozenset[str]


class Tool(NamedTuple):
    """A way in which another system can act, for the audit of its trace."""

    name: str
    executable: bool
    enforced: bool
    reason: str


class Charter:
    """A parsed and checked `governance.yaml`. Its keys are looked up by their fingerprints."""

    def __init__(self, data: bytes) -> None:
        self.lines: dict[str, int] = {}
        with self.reading(""):
            text = unix_lines(decode(data))
            refuse_conflict_markers(text)
            settings, self.lines = read_yaml(text)
            self.settings = _mapping(settings, "the file")
        for key in self.settings:
            with self.reading(key):
                _check_key(key, KEYS)
        self.principals: dict[str, Principal] = {}
        with self.reading("principals"):
            for name, entry in _mapping(self.settings.get("principals"), "`principals`").items():
                self._add_principal(name, _mapping(entry, f"the principal '{name}'"))
        with self.reading("revoked"):
            revoked = _mapping(self.settings.get("revoked"), "`revoked`")
            self.revoked = {key: as_text(name) for key, name in revoked.items()}
        self.policies: list[Policy] = []
        for place, entry in self._entries("policies"):
            with self.reading(place):
                self._add_policy(Policy(_mapping(entry, "a policy"), place))
        self.tools: list[Tool] = []
        for place, entry in self._entries("tools"):
            with self.reading(place):
                self.tools.append(_tool(_mapping(entry, "a tool")))
        with self.reading("shapes"):
            self.shapes = _shapes_path(as_text(self.settings.get("shapes")))
        with self.reading("keep_refused"):
            self.keeps_refused = _keeps_content(self.settings.get("keep_refused", "content"))

    def holder(self, key: str) -> Principal | None:
        """The principal with this key, unless the key is revoked."""
        return None if key in self.revoked else self.principals.get(key)

    def named(self, name: str) -> Principal | None:
        return next((holder for holder in self.principals.values() if holder.name == name), None)

    @contextlib.contextmanager
    def reading(self, place: str) -> Iterator[None]:
        """Gives an error that is raised within the line of `place`, such as `policies.0`."""
        try:
            yield
        except InvalidInput as error:
            error.path, error.line = CHARTER_FILE, self.lines.get(place) if place else error.line
            raise

    def _entries(self, key: str) -> list[tuple[str, Value]]:
        """The place and the value of each entry of a list."""
        entries = self.settings.get(key) or []
        with self.reading(key):
            if not isinstance(entries, list):
                raise InvalidInput(f"`{key}` must be a list", hint="Open each entry with a dash.")
        return [(f"{key}.{number}", entry) for number, entry in enumerate(entries)]

    def _add_principal(self, name: str, entry: dict[str, Value]) -> None:
        check_name(name)
        for key in entry:
            _check_key(key, ("key", "partitions"))
        try:
            key = public_key(as_text(entry.get("key")))
            held = frozenset(map(check_partition, words(entry.get("partitions"))))
        except InvalidInput as error:
            raise InvalidInput(f"for '{name}', {error.message}", hint=error.hint) from None
        twin = self.principals.get(fingerprint(key))
        if twin:
            raise InvalidInput(f"'{name}' and '{twin.name}' have the same key")
        self.principals[fingerprint(key)] = Principal(name, key, held)

    def _add_policy(self, policy: Policy) -> None:
        if any(other.id == policy.id for other in self.policies):
            raise InvalidInput(f"two policies have the id '{policy.id}'")
        self.policies.append(policy)


@functools.lru_cache(maxsize=64)
def read_charter(data: bytes | None) -> Charter:
    return Charter(data or b"")


def check_name(name: str) -> None:
    """Raises unless a name has only plain letters, so that none can pass for another."""
    names.check_id(name, "name")


def check_partition(name: str) -> str:
    if name != EVERY and (not name or name[0] == "." or "," in name or names.unportable(name)):
        hint = f"Name a folder of nodes/, or give root, meta or '{EVERY}'."
        raise InvalidInput(f"'{name}' is not a partition", hint=hint)
    return name


def _mapping(value: Value, what: str) -> dict[str, Value]:
    if not isinstance(value, dict | None):
        raise InvalidInput(f"{what} must be `key: value` lines")
    return value or {}


def _check_key(key: str, known: tuple[str, ...]) -> None:
    if key not in known:
        raise InvalidInput(f"unknown key '{key}'", hint=suggest(key, known))


def _tool(entry: dict[str, Value]) -> Tool:
    for key in entry:
        _check_key(key, Tool._fields)
    return Tool(
        name=as_text(entry.get("name")),
        executable=entry.get("executable") is not False,
        enforced=entry.get("enforced") is True,
        reason=as_text(entry.get("reason")),
    )


def _shapes_path(path: str) -> str | None:
    path = path.removeprefix("./")
    owned = (names.NODES, names.ATTACHMENTS, names.EVENTS, names.VERDICTS)
    if path and not (names.stays_inside(path) and path.partition("/")[0] not in owned):
        raise InvalidInput("`shapes` must name a file beside this one, such as shapes.ttl")
    return path or None


def _keeps_content(setting: Value) -> bool:
    if setting not in ("content", "hash"):
        raise InvalidInput("`keep_refused` must be content or hash")
    return setting == "content"
