"""The parameters of an operation. Flags, JSON Schemas and `verbs()` are all derived from them."""

import inspect
import types
import typing
from collections.abc import Callable
from typing import Any

from knoten.declaration import Declaration


class Parameter(Declaration):
    hint: Any
    """Its type."""
    default: Any = None
    is_required: bool = False
    is_positional: bool = False


def parameters_of(function: Callable[..., Any]) -> dict[str, Parameter]:
    """A function's parameters by name. `**rest: Unpack[Keys]` counts as one for each key."""
    found: dict[str, Parameter] = {}
    for each in inspect.signature(function).parameters.values():
        hint = _evaluated(each.annotation, function.__globals__)
        if each.kind is each.VAR_KEYWORD:
            found |= _keys_of(typing.get_args(hint)[0])
        else:
            is_required = each.default is each.empty
            default = None if is_required else each.default
            is_positional = each.kind is not each.KEYWORD_ONLY
            found[each.name] = Parameter(hint, default, is_required, is_positional)
    return found


def alternatives(hint: Any) -> tuple[Any, ...]:
    """The members of a union, or else the type itself."""
    is_union = typing.get_origin(hint) in (types.UnionType, typing.Union)
    return typing.get_args(hint) if is_union else (hint,)


def _keys_of(typed_dict: type) -> dict[str, Parameter]:
    return {key: Parameter(hint) for key, hint in typing.get_type_hints(typed_dict).items()}


def _evaluated(annotation: Any, names: dict[str, Any]) -> Any:
    # Under `from __future__ import annotations` a type is text, and this is our own source.
    return eval(annotation, names) if isinstance(annotation, str) else annotation
