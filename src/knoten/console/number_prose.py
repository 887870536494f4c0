"""Results as a person would write them: rounded, and each value beside its error."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import NamedTuple

from knoten.model.numbers import is_measure
from knoten.text.values import Value, as_text, is_missing, leaves

DIGITS = 4
_ALL_DIGITS = 17
_ERROR = re.compile(r"(?:(?P<stem>.+)[_.])?(?P<kind>se|sem|stderr|sd|std|stdev)")
_STANDARD_ERRORS = ("se", "sem", "stderr")
_LABEL_LIKE = re.compile(r"(?:^|[_.])(?:seed|id|year|date|commit)$")
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)


class Quantity(NamedTuple):
    """One result, with the other result that is its error."""

    name: str
    value: Value
    error: float | None = None
    is_spread: bool = False
    """Whether the error is a standard deviation, and not a standard error."""

    def text(self, digits: int = DIGITS) -> str:
        if self.error is not None and is_measure(self.value):
            return with_error(self.value, self.error) + (" (SD)" if self.is_spread else "")
        if isinstance(self.value, int) and _LABEL_LIKE.search(self.name):
            return as_text(self.value)
        return rounded(self.value, digits)


def quantities(results: Mapping[str, Value]) -> list[Quantity]:
    """The results that have a value. `loss_se` or `loss_std` is joined to `loss`."""
    flat = _flattened(results)
    found = {name: Quantity(name, value) for name, value in flat.items()}
    for name, error in flat.items():
        match = _ERROR.fullmatch(name)
        if not (match and is_measure(error) and error >= 0):
            continue
        owner = _owner_of_error(match["stem"] or "mean", flat)
        if owner and found[owner].error is None:
            found[owner] = Quantity(
                owner, flat[owner], error, match["kind"] not in _STANDARD_ERRORS
            )
            del found[name]
    return list(found.values())


def _flattened(results: Mapping[str, Value]) -> dict[str, Value]:
    flat: dict[str, Value] = {}
    for name, value in results.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in _flattened(value).items()}
        elif isinstance(value, float) or not is_missing(value):
            flat[name] = value
    return flat


def _owner_of_error(stem: str, results: Mapping[str, Value]) -> str | None:
    """The result that an error such as `gain_se` belongs to: `gain`, else `gain_pct`."""
    names = (stem, f"{stem}_mean", f"{stem}.mean", f"mean_{stem}", f"{stem}_pct")
    owners = (name for name in names if is_measure(results.get(name)))
    return next((name for name in owners if not _ERROR.fullmatch(name)), None)


def rounded(value: Value, digits: int = DIGITS) -> str:
    """A value with at most so many significant digits. No digit before the point is dropped."""
    if isinstance(value, list):
        return f"[{', '.join(rounded(item, digits) for item in value)}]"
    if isinstance(value, dict):
        return as_text({key: rounded(item, digits) for key, item in value.items()})
    if isinstance(value, float) and value != value:
        return "NaN"
    if not is_measure(value):
        return as_text(value)
    exact = _decimal(value)
    if isinstance(value, float) and value and not -5 < exact.adjusted() < 15:
        return f"{value:.{digits}g}"
    short = _to_place(exact, min(exact.adjusted() - digits + 1, 0))
    return _grouped(short.normalize(_EXACT) if short == exact else short)


def with_error(value: float, error: float) -> str:
    """`0.031 ± 0.004`: the value, rounded to the last digit of its rounded error."""
    if not error:
        return f"{rounded(value)} ± 0"
    exact = _decimal(error).normalize(_EXACT)
    figures = exact.as_tuple().digits
    kept = len(figures)
    if kept > 2:
        kept = 2 if figures[0] < 3 else 1
    place = min(exact.adjusted() - kept + 1, 0)
    return f"{_grouped(_to_place(_decimal(value), place))} ± {_grouped(_to_place(exact, place))}"


def digits_to_tell_apart(values: Iterable[Value]) -> int:
    """The fewest significant digits, from four, at which different numbers still look different."""
    numbers = {leaf for value in values for _, leaf in leaves(value) if is_measure(leaf)}
    for digits in range(DIGITS, _ALL_DIGITS):
        if len({rounded(number, digits) for number in numbers}) == len(numbers):
            return digits
    return _ALL_DIGITS


def results_text(results: Mapping[str, Value]) -> str:
    """`gain: 0.031 ± 0.004, seeds: 3`."""
    found = quantities(results)
    digits = digits_to_tell_apart(each.value for each in found)
    return ", ".join(f"{each.name}: {each.text(digits)}" for each in found)


def _decimal(number: float) -> Decimal:
    return Decimal(number) if isinstance(number, int) else Decimal(repr(float(number)))


def _to_place(number: Decimal, place: int) -> Decimal:
    result = number.quantize(Decimal(1).scaleb(place), context=_EXACT)
    return result if result else abs(result)


def _grouped(number: Decimal) -> str:
    """Thousands are set off by commas, except in what may be a year."""
    return f"{number:f}" if 1800 <= number <= 2100 else f"{number:,f}"
