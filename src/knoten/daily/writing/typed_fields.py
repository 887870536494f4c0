"""Reading a field that was given as text, where it must be a list, a number or a boolean."""

from __future__ import annotations

from collections.abc import Iterable

from knoten.errors import InvalidInput
from knoten.model.node import Node
from knoten.rules.demands.fields import RequireFieldType
from knoten.rules.rule import Rule
from knoten.text.document import parse_frontmatter
from knoten.text.values import Value, comma_list, is_missing, measurement

_OTHER_WAYS = {
    "links": ("list", "Give each link as --link REL=ID."),
    "attachments": ("list", "Add files with `knoten attach ID FILE`."),
    "repro": ("mapping", "Set its keys one by one, such as --field repro.cmd=COMMAND."),
}


def built_in_value(key: str, text: str) -> Value:
    """What text means under a top-level key. `tags` is a list, and some keys take no text."""
    if is_missing(text):
        return text
    if key in _OTHER_WAYS:
        shape, hint = _OTHER_WAYS[key]
        raise InvalidInput(f"`{key}` must be a {shape}, and cannot be text", hint=hint)
    return _as_list(text, as_words=True) if key == "tags" else text


def demanded_types(node: Node, rules: Iterable[Rule]) -> dict[str, str]:
    """The type that the rules demand of each field of this node, by its dotted name."""
    demands = (demand for rule in rules if rule.selects(node) for demand in rule.demands)
    typed = (demand.types for demand in demands if isinstance(demand, RequireFieldType))
    return {field: name for types in typed for field, name in types.items()}


def typed_value(text: str, type_name: str) -> Value:
    """Text as a value of the named type. What cannot be one is left for the rule to refuse."""
    if is_missing(text) or type_name in ("text", "mapping"):
        return text
    return _as_list(text) if type_name == "list" else measurement(text)


def _as_list(text: str, *, as_words: bool = False) -> Value:
    """The items of `a, b`, or of a YAML list such as `[a, "b, c"]`."""
    if not text.startswith("["):
        return [word if as_words else measurement(word) for word in comma_list(text)]
    key = "tags" if as_words else "items"  # the parser reads tags as text
    try:
        return parse_frontmatter(f"{key}: {text}\n")[0][key]
    except InvalidInput:
        hint = 'Write a,b or, if an item has a comma, [a, "b, c"].'
        raise InvalidInput(f"{text!r} is not a list", hint=hint) from None
