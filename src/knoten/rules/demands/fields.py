"""Demands on a node's frontmatter."""

from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar

from knoten.errors import InvalidInput, nearest, suggest
from knoten.model.config import CONFIG_FILE, Config
from knoten.model.node import OWN_KEY, Node
from knoten.model.snapshot import Snapshot
from knoten.rules.demands.base import (
    WORD_SCHEMA,
    WORDS_SCHEMA,
    Blank,
    Demand,
    Named,
    Unmet,
    describe_missing,
    flag,
    one_word,
    words,
)
from knoten.rules.measuring import measure_node
from knoten.text.values import (
    Value,
    as_text,
    is_missing,
    is_number,
    is_placeholder,
    key_path,
    lookup,
)

# Fields that are not plain text, and so have a flag of their own.
_OWN_FLAGS = {
    "results": None,
    "repro": "--field repro.cmd=...",
    "tags": "--tag ...",
    "links": "--link REL=ID",
    "attachments": None,
}
# Fields that `update --unset` refuses to remove, or removes only with a reason.
_NOT_UNSET = {"type", "status", "updated", "links", "attachments", "results", OWN_KEY}
_TYPES: dict[str, Callable[[Value], bool]] = {
    "text": lambda value: isinstance(value, str),
    "integer": lambda value: type(value) is int,
    "number": is_number,
    "boolean": lambda value: isinstance(value, bool),
    "list": lambda value: isinstance(value, list),
    "mapping": lambda value: isinstance(value, dict),
}


def _unmet(node: Node, field: str, detail: str, snapshot: Snapshot, kind: str = "") -> Unmet:
    """A field that is missing or wrong, with the way to set it. `kind` is the type it must have."""
    path = key_path(node.fields, field)
    value = lookup(node.fields, path)
    unmet = Unmet(field, detail, None, path[0], is_placeholder(value))
    if path[0] == "results":
        advice = measure_node(node, snapshot, path[1:]) if is_missing(value) else None
        return unmet._replace(advice=advice)
    if field in _OWN_FLAGS:
        return unmet._replace(mend=_OWN_FLAGS[field])
    if kind == "mapping":  # only a field that holds nothing can be given a key
        mend = flag("field", f"{field}.KEY=...") if is_missing(value) else None
        return unmet._replace(mend=mend)
    return unmet._replace(mend=flag("field", f"{field}=..."))


def _blanks(fields: Iterable[str]) -> list[Blank]:
    """A blank for each field, but for those in which a TODO would be malformed."""
    return [Blank(path=key_path({}, field)) for field in fields if field not in _OWN_FLAGS]


class RequireField(Demand):
    """The frontmatter has this key, with a value."""

    key = "require_field"
    schema = WORD_SCHEMA

    def __init__(self, setting: Value, config: Config) -> None:
        self.field = one_word(setting)

    def check(self, node: Node, snapshot: Snapshot) -> Iterator[Unmet]:
        value = lookup(node.fields, key_path(node.fields, self.field))
        if is_missing(value):
            detail = describe_missing(f"field '{self.field}'", value)
            yield _unmet(node, self.field, detail, snapshot)

    def blanks(self) -> list[Blank]:
        return _blanks([self.field])


class RequireFieldOneOf(Demand):
    """Each of these fields holds one of the values listed for it."""

    key = "require_field_one_of"
    schema: ClassVar[Value] = {
        "type": "object",
        "additionalProperties": {"type": "array", "minItems": 1},
    }

    def __init__(self, setting: Value, config: Config) -> None:
        if not isinstance(setting, dict) or not all(
            isinstance(values, list) and values for values in setting.values()
        ):
            raise InvalidInput("takes a list of values for each field: `{cause: [a, b]}`")
        self.allowed = {field: words(values) for field, values in setting.items()}

    def check(self, node: Node, snapshot: Snapshot) -> Iterator[Unmet]:
        for field, allowed in self.allowed.items():
            value = lookup(node.fields, key_path(node.fields, field))
            text = as_text(value)
            if is_missing(value):
                detail = describe_missing(f"field '{field}'", value)
            elif text in allowed:
                continue
            else:
                detail = f"{field} is '{text}'"
                if guess := nearest(text, allowed):
                    detail += f", a slip for '{guess}'?"
            detail += f"; one of: {', '.join(allowed)}"
            if not is_missing(value):
                detail += f"; to allow another, add it to this rule in {CONFIG_FILE}"
            yield _unmet(node, field, detail, snapshot)

    def blanks(self) -> list[Blank]:
        return _blanks(self.allowed)

    def named(self) -> Iterator[Named]:
        if "status" in self.allowed:
            yield Named("status", self.allowed["status"])
        if "type" in self.allowed:
            yield Named("type", self.allowed["type"])


class RequireFieldType(Demand):
    """Each of these fields holds a value of the type named for it."""

    key = "require_field_type"
    schema: ClassVar[Value] = {"type": "object", "additionalProperties": {"enum": [*_TYPES]}}

    def __init__(self, setting: Value, config: Config) -> None:
        usage = "takes a type for each field: `{a.b: integer}`"
        if not isinstance(setting, dict):
            raise InvalidInput(usage, hint=suggest("", _TYPES))
        self.types = {field: as_text(name) for field, name in setting.items()}
        for name in self.types.values():
            if name not in _TYPES:
                raise InvalidInput(usage, hint=suggest(name, _TYPES))

    def check(self, node: Node, snapshot: Snapshot) -> Iterator[Unmet]:
        for field, name in self.types.items():
            value = lookup(node.fields, key_path(node.fields, field))
            if is_missing(value):
                found = describe_missing(f"field '{field}'", value)
            elif _TYPES[name](value):
                continue
            else:
                found = f"{field} is {value!r}"
            yield _unmet(node, field, f"{found}; it must be {name}", snapshot, name)

    def blanks(self) -> list[Blank]:
        return _blanks(self.types)


class ForbidFields(Demand):
    """The frontmatter has none of these keys."""

    key = "forbid_fields"
    schema = WORDS_SCHEMA

    def __init__(self, setting: Value, config: Config) -> None:
        self.fields = words(setting)

    def check(self, node: Node, snapshot: Snapshot) -> Iterator[Unmet]:
        for field in dict.fromkeys(self.fields):
            if field in node.fields:
                mend = None if field in _NOT_UNSET else flag("unset", field)
                yield Unmet(field, f"must not have: {field}", mend, field)
