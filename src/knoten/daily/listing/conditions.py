"""The conditions of `index --where`, and the nodes that pass them."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from knoten.daily.listing.columns import as_number, column
from knoten.errors import InvalidInput
from knoten.model.snapshot import Snapshot
from knoten.text.values import Spelled, Value, as_text, same, scalar

if TYPE_CHECKING:
    from knoten.engine.arguments import Words

_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_DATE = r"\d{4}-\d\d"


class Condition(NamedTuple):
    """One test of a name, such as `loss<0.5`."""

    name: str
    sign: str
    text: str


def parse_condition(text: str) -> Condition:
    """Reads a condition. The first `=` ends its name, so a value may hold any sign."""
    found = re.fullmatch(r"(?s)([^=]*?)([<>!]?=)(.*)", text)
    found = found or re.fullmatch(r"(?s)(.*?)([<>])(.*)", text)
    if not found or not found[1].strip():
        hint = "Write KEY=VALUE, or compare with <, >, <=, >= or != in quotes: 'loss<0.5'."
        raise InvalidInput(f"'{text}' is not a condition", hint=hint)
    name, sign, value = found.groups()
    return _checked(Condition(name.strip(), sign, value if sign == "=" else value.strip()))


def conditions_of(where: Mapping[str, Words | float] | Words) -> dict[str, list[Condition]]:
    """The conditions on each name. A mapping's key may end in a sign: `{"loss<": 0.5}`."""
    by_name: dict[str, list[Condition]] = {}
    if not isinstance(where, Mapping):
        for condition in map(parse_condition, [where] if isinstance(where, str) else where):
            by_name.setdefault(condition.name, []).append(condition)
        return by_name
    for key, wanted in where.items():
        signed = re.fullmatch(r"(?s)(.+?)\s*([<>]=?|!=)\s*", key)
        name, sign = signed.groups() if signed else (key, "=")
        values = [wanted] if isinstance(wanted, str | int | float) else wanted
        conditions = [_checked(Condition(name, sign, as_text(value))) for value in values]
        by_name.setdefault(name, []).extend(conditions)
    return by_name


def _checked(condition: Condition) -> Condition:
    name, sign, text = condition
    if sign in _ORDERINGS and as_number(scalar(text)) is None and not re.match(_DATE, text):
        raise InvalidInput(f"'{name}{sign}{text}' needs a number or a date after {sign}")
    return condition


def passing(
    snapshot: Snapshot, where: Mapping[str, Words | float] | Words
) -> tuple[set[str], list[str]]:
    """The nodes that pass the conditions on every name, and notes on those names."""
    passed, notes = [], []
    for name, conditions in conditions_of(where).items():
        values, written, note = column(snapshot, name)
        passed.append(
            {key for key, value in values.items() if _passes(value, conditions, key in written)}
        )
        if note:
            notes.append(note)
    return set.intersection(*passed), notes


def _passes(value: Value, conditions: Sequence[Condition], is_written: bool) -> bool:
    """Whether a value meets every comparison, and any one of the `=` conditions."""
    equalities, comparisons = [], []
    for _, sign, text in conditions:
        if sign == "=":
            equalities.append(_equals(value, text, is_written))
        elif sign == "!=":
            comparisons.append(not _equals(value, text, is_written))
        else:
            comparisons.append(_is_ordered(value, sign, text))
    return all(comparisons) and any(equalities or comparisons)


def _is_ordered(value: Value, sign: str, text: str) -> bool:
    """Whether a value, or any item of a list, lies on that side of a number or a date."""
    if isinstance(value, list):
        return any(_is_ordered(item, sign, text) for item in value)
    if re.match(_DATE, text):  # a time on that day is neither before it nor after it
        date = as_text(value)[: len(text)]
        return bool(re.match(_DATE, date)) and _ORDERINGS[sign](date, text)
    number = as_number(value)
    return number is not None and _ORDERINGS[sign](number, as_number(scalar(text)))


def _equals(value: Value, text: str, is_written: bool) -> bool:
    """Whether a value, or any item of a list, equals the text as written or as a value.

    In a key that a user wrote a final zero counts: version 1.10 is not 1.1.
    """
    if isinstance(value, list):
        return any(_equals(item, text, is_written) for item in value)
    if value is None:
        return False
    if as_text(value) == text:
        return True
    asked = scalar(text)
    if not same(value, asked):
        return False
    return not (is_written and (_has_final_zero(value) or _has_final_zero(asked)))


def _has_final_zero(value: Value) -> bool:
    return isinstance(value, Spelled) and bool(re.fullmatch(r"\d+\.\d+0", value.text))
