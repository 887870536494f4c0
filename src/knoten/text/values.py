"""The values that frontmatter holds, and how plain text becomes one (YAML 1.2, core schema)."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import TypeAlias, TypeGuard

Value: TypeAlias = "bool | int | float | str | list[Value] | dict[str, Value] | None"
KeyPath: TypeAlias = tuple[str | int, ...]

PLACEHOLDER = "TODO"

_NUMBER = (
    r"(?P<integer>[-+]?(?:0|[1-9][0-9]*)|0x[0-9a-fA-F]+|0o[0-7]+)"
    r"|[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)"
)
_NOT_FINITE = {".nan": math.nan, ".inf": math.inf, "+.inf": math.inf, "-.inf": -math.inf}
_CONSTANTS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_AS_FLOAT_PRINTS = {"nan": ".nan", "inf": ".inf", "-inf": "-.inf"}
_LONGEST_INTEGER = 250  # digits; beyond this it may not fit a float


class Spelled(float):
    """A float that remembers how it was written, so that `1.10` never turns into `1.1`."""

    text: str

    def __new__(cls, text: str) -> Spelled:
        number = super().__new__(cls, _NOT_FINITE.get(text.lower(), text))
        number.text = text
        return number

    def __reduce__(self) -> tuple[type[Spelled], tuple[str]]:
        return Spelled, (self.text,)

    def __str__(self) -> str:
        return self.text


def scalar(text: str) -> Value:
    """What unquoted `text` means. A number too large to hold stays text, like a commit hash."""
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if text[0] not in "0123456789+-.":
        return text
    return _number_or_text(text)


def _number_or_text(text: str) -> Value:
    if text.lower() in _NOT_FINITE:
        return Spelled(text)
    match = re.fullmatch(_NUMBER, text)
    if not match:
        return text
    if match["integer"]:
        return int(text, 0) if len(text) <= _LONGEST_INTEGER else text
    number = float(text)
    if math.isinf(number):
        return text
    return number if repr(number) == text else Spelled(text)


def measurement(text: str) -> Value:
    """What a result means, as a person types it or a program prints it."""
    text = text.strip()
    value = scalar(_AS_FLOAT_PRINTS.get(text.lower(), text))
    return text if value is None else value


def is_number(value: object) -> TypeGuard[int | float]:
    """Whether `value` can be compared and subtracted: booleans and NaN cannot."""
    return isinstance(value, int | float) and not isinstance(value, bool) and value == value


def as_text(value: Value) -> str:
    """A value as a person would type it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list):
        return f"[{', '.join(map(as_text, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {as_text(item)}" for key, item in value.items()) + "}"
    return "" if value is None else str(value)


def comma_list(value: Value) -> list[str]:
    """The words of a list, or of one string with commas."""
    texts = map(as_text, value) if isinstance(value, list) else as_text(value).split(",")
    return [word for word in map(str.strip, texts) if word]


def leaves(value: Value, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Value]]:
    """Every scalar inside `value`, with the keys and positions that lead to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from leaves(item, (*path, position))
    else:
        yield path, value


def is_missing(value: Value) -> bool:
    """Whether `value` says nothing: it is empty, a placeholder or NaN throughout."""
    if isinstance(value, str):
        # Dots are what a refusal's advice leaves for the user's own words.
        return value.strip() in ("", PLACEHOLDER, "...", "NaN", "nan")
    if isinstance(value, list | dict):
        return all(is_missing(leaf) for _, leaf in leaves(value))
    return value is None or value != value


def is_placeholder(value: Value) -> bool:
    """Whether `value` is missing because someone has yet to fill it in."""
    return is_missing(value) and any(
        as_text(leaf).strip() == PLACEHOLDER for _, leaf in leaves(value)
    )


def key_path(fields: Mapping[str, Value], dotted: str) -> tuple[str, ...]:
    """The keys that a dotted name stands for. An existing key may hold dots itself."""
    first, dot, rest = dotted.partition(".")
    if dotted in fields or not (first and dot and rest):
        return (dotted,)
    inner = fields.get(first)
    return (first, *key_path(inner if isinstance(inner, dict) else {}, rest))


def lookup(value: Value, path: KeyPath) -> Value:
    """What lies at `path`, or None."""
    for step in path:
        if isinstance(value, dict) and isinstance(step, str):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def same(one: Value, other: Value) -> bool:
    """Equality of meaning: NaN equals NaN, 30 equals 30.0, and `true` is not 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    if isinstance(one, bool) or isinstance(other, bool):
        return one is other
    return one == other or (one != one and other != other)
