"""Results as plain data, in the shape that `--json` prints."""

import dataclasses
import functools
import math
from typing import Any


def plain(value: object) -> Any:
    """A value, or a tree of dataclasses, as the dicts and lists that JSON can hold.

    A field whose default is None is left out while it is None.
    """
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else _not_finite(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    kind: type = type(value)
    return {
        name: plain(item)
        for name, optional in _fields(kind)
        if (item := getattr(value, name)) is not None or not optional
    }


def _not_finite(number: float) -> str | None:
    """JSON has no NaN or infinity, so they become null and YAML's spellings."""
    if math.isnan(number):
        return None
    return ".inf" if number > 0 else "-.inf"


@functools.cache
def _fields(kind: type) -> list[tuple[str, bool]]:
    """The name of each field of a dataclass, and whether it is optional."""
    return [(field.name, field.default is None) for field in dataclasses.fields(kind)]
