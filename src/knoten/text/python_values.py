"""Turning what a Python program hands over, such as a NumPy scalar, into a value of frontmatter."""

from __future__ import annotations

import contextlib
import math
import struct
from collections.abc import Mapping
from typing import Any

from knoten.errors import InvalidInput
from knoten.text.values import Value, as_text

_NARROW_FLOATS = {"float16": "e", "float32": "f", "bfloat16": "f"}
"""The codes of `struct` for the types that hold fewer digits than Python's float."""
_DIGITS_OF_FLOAT32 = 9


def as_value(value: Any, name: str) -> Value:
    """A copy with plain numbers for NumPy scalars, and for arrays and tensors of one element.

    Those are known by their `shape` and `item`, so no library is imported. `name` is for errors.
    """
    if isinstance(value, Mapping):
        return {as_text(key): as_value(item, f"{name}.{key}") for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_value(item, name) for item in value]
    if hasattr(value, "shape") and hasattr(value, "item") and not isinstance(value, type):
        value = _only_element(value, name)
    if value is None or isinstance(value, str | int | float):
        return value
    raise InvalidInput(
        f"{name} is a {type(value).__name__}, which cannot be stored; give text, a number or a list"
    )


def _only_element(array: Any, name: str) -> object:
    size = math.prod(array.shape)
    if size != 1:
        hint = "Give one number, such as its .mean(), or a list, with .tolist()."
        raise InvalidInput(f"{name} is an array of {size} elements, and not a number", hint=hint)
    element = array.item()
    code = _NARROW_FLOATS.get(str(getattr(array, "dtype", "")).rpartition(".")[2])
    return _shortest(element, code) if code else element


def _shortest(number: float, code: str) -> float:
    """The shortest decimal that is the same narrow float: 0.31, and not 0.3100000023841858."""
    for digits in range(1, _DIGITS_OF_FLOAT32 + 1):
        rounded = float(f"{number:.{digits}g}")
        with contextlib.suppress(OverflowError):  # the largest ones round up out of range
            if struct.pack(code, rounded) == struct.pack(code, number):
                return rounded
    return number
