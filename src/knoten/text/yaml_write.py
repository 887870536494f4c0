"""Values to YAML text that reads back equal under YAML 1.1 and 1.2 alike."""

import math
import re
from collections.abc import Mapping

from yaml.nodes import ScalarNode
from yaml.resolver import Resolver

from knoten.errors import InvalidInput
from knoten.text.files import encode
from knoten.text.values import Spelled, Value, as_text, scalar

_YAML_1_1 = Resolver()
_INDICATORS = "-?:,[]{}#&*!|>'\"%@` "
# PyYAML's resolver leaves out the one-letter booleans of 1.1, and 1.2 reads 089 as a number.
_RETYPED_ELSEWHERE = r"[yYnN]|[-+]?[0-9]+(?:[eE][-+]?[0-9]+)?|[-+.0-9]+[eE][-+]?[0-9]+"
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}


def inline(value: Value, *, in_flow: bool = False) -> str:
    """A value on one line. `in_flow` says that it will stand between brackets or braces."""
    if isinstance(value, str):
        return value if _can_be_plain(value, in_flow) else double_quoted(value)
    if isinstance(value, list):
        return f"[{', '.join(inline(item, in_flow=True) for item in value)}]"
    if isinstance(value, dict):
        return "{" + ", ".join(pair(key, item, in_flow=True) for key, item in value.items()) + "}"
    if isinstance(value, float) and not isinstance(value, Spelled):
        return _float(value)
    if value is None:
        return "null"
    if isinstance(value, int | float):
        return as_text(value)
    raise InvalidInput(f"a {type(value).__name__} cannot be stored; give text, a number or a list")


def pair(key: str, value: Value, *, in_flow: bool = False) -> str:
    """One `key: value` entry on one line."""
    return f"{key_text(key, in_flow=in_flow)}: {inline(value, in_flow=in_flow)}"


def key_text(key: str, *, in_flow: bool = False) -> str:
    # `n` is the commonest name for a result, and no reader in use takes that key for a boolean.
    return key if key in ("n", "N", "y", "Y") else inline(key, in_flow=in_flow)


def block(key: str, value: Value) -> list[str]:
    """An entry as lines, one result or link to a line so that git can merge them."""
    if isinstance(value, dict) and value:
        inner = [line for name, item in value.items() for line in block(name, item)]
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        inner = [f"- {inline(item)}" for item in value]
    else:
        return [pair(key, value)]
    return [f"{key_text(key)}:", *(f"  {line}" for line in inner)]


def node_file(fields: Mapping[str, Value], body: str = "") -> bytes:
    """The bytes of a new node file."""
    lines = [line for key, value in fields.items() for line in block(key, value)]
    return encode("\n".join(["---", *lines, "---", body]))


def double_quoted(text: str) -> str:
    return '"' + "".join(map(_escape, text)) + '"'


def _escape(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isprintable():
        return character
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def _float(number: float) -> str:
    if not math.isfinite(number):
        return float.__repr__(number).replace("nan", ".nan").replace("inf", ".inf")
    # YAML 1.1 needs the dot to see a float in 1e-05.
    return re.sub(r"^(-?\d+)e", r"\1.0e", float.__repr__(number))


def _can_be_plain(text: str, in_flow: bool) -> bool:
    """Whether the text, without quotes, reads back as the same text in every YAML reader."""
    return (
        text.isprintable()
        and scalar(text) == text
        and text[0] not in _INDICATORS
        and not text.startswith(("...", "<<<<<<<"))
        and not text.endswith((" ", ":"))
        and ": " not in text
        and " #" not in text
        and not (in_flow and re.search(r"[,\[\]{}?]", text))
        and not re.fullmatch(_RETYPED_ELSEWHERE, text)
        and _YAML_1_1.resolve(ScalarNode, text, (True, False)).endswith(":str")  # type: ignore[no-untyped-call]
    )
