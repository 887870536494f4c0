"""The parameters of an operation. Flags, JSON Schemas and `verbs()` are all derived from them."""

from __future__ import annotations

import inspect
import types
import typing
from collections.abc import Callable
from typing import Any, NamedTuple

from knoten.engine.operation import Runnable

Target = Runnable[..., Any] | Callable[..., Any]
"""An operation, or a plain function for something that needs no graph."""


class Parameter(NamedTuple):
    hint: Any
    """Its type."""
    default: Any = None
    is_required: bool = False
    is_positional: bool = False


def parameters_of(target: Target) -> dict[str, Parameter]:
    """Those that a user gives. `**rest: Unpack[Keys]` counts as one parameter for each key."""
    function = target.function if isinstance(target, Runnable) else target
    listed = list(inspect.signature(function).parameters.values())
    if isinstance(target, Runnable):
        del listed[0]  # the call or the workspace
    found: dict[str, Parameter] = {}
    for each in listed:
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
