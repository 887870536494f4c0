"""An operation's parameters as JSON Schema, and arguments checked against them."""

from __future__ import annotations

import functools
import os
import types
import typing
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from knoten.engine.operation import Runnable
from knoten.errors import InvalidInput, nearest

Schema = dict[str, Any]

_NAMES: dict[object, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    tuple: "array",
    dict: "object",
    type(None): "null",
}


class Parameter(NamedTuple):
    schema: Schema
    required: bool
    default: object = None


@functools.cache
def parameters(operation: Runnable[..., Any]) -> dict[str, Parameter]:
    """The parameters that a server may offer: all but those that make the operation local."""
    hidden = operation.local if isinstance(operation.local, tuple) else ()
    return {
        name: Parameter(_schema(each.hint), each.is_required, each.default)
        for name, each in operation.parameters.items()
        if name not in hidden
    }


def object_schema(offered: Mapping[str, Parameter]) -> Schema:
    schema: Schema = {"type": "object", "properties": {k: p.schema for k, p in offered.items()}}
    required = [name for name, parameter in offered.items() if parameter.required]
    return schema | ({"required": required} if required else {})


def checked(operation: Runnable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    known = parameters(operation)
    for name in (name for name in arguments if name not in known):
        guess = f"Did you mean '{close}'? " if (close := nearest(name, known)) else ""
        hint = f"{guess}It takes: {', '.join(known) or 'nothing'}."
        raise InvalidInput(f"{operation.name} has no argument '{name}'", hint=hint)
    for name, (schema, required, _) in known.items():
        if required and name not in arguments:
            raise InvalidInput(f"{operation.name} needs the argument '{name}'")
        if name in arguments and not _fits(arguments[name], schema):
            given = repr(arguments[name])
            given = given if len(given) < 60 else f"{given[:57]}..."
            raise InvalidInput(f"'{name}' must be {described(schema)}, and not {given}")
    return dict(arguments)


def described(schema: Schema) -> str:
    if "anyOf" in schema:
        return " or ".join(map(described, schema["anyOf"]))
    if "enum" in schema:
        return " or ".join(f'"{word}"' for word in schema["enum"])
    inner = schema.get("items") or schema.get("additionalProperties")
    shown = inner and (f"({described(inner)})" if "anyOf" in inner else described(inner))
    return str(schema.get("type", "any value")) + f" of {shown}" * bool(inner)


def _schema(hint: Any) -> Schema:
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if origin is Literal:
        return {"enum": list(inner)}
    if origin in (types.UnionType, typing.Union):
        options = [_schema(each) for each in inner]
        options = [each for place, each in enumerate(options) if each not in options[:place]]
        return {} if {} in options else {"anyOf": options} if len(options) > 1 else options[0]
    if origin is tuple:
        return {
            "type": "array",
            "items": _schema(inner[0]),
            "minItems": len(inner),
            "maxItems": len(inner),
        }
    if origin in (Sequence, list, Mapping, dict):
        kind, key = (
            ("array", "items") if origin in (Sequence, list) else ("object", "additionalProperties")
        )
        return {"type": kind} | ({key: each} if (each := _schema(inner[-1])) else {})
    if origin is os.PathLike:
        return {"type": "string"}
    return {"type": _NAMES[hint]} if hint in _NAMES else {}


def _fits(value: Any, schema: Schema) -> bool:
    if "anyOf" in schema:
        return any(_fits(value, option) for option in schema["anyOf"])
    if "enum" in schema:
        return value in schema["enum"]
    kind = next((name for python, name in _NAMES.items() if isinstance(value, python)), None)  # type: ignore[arg-type]
    if kind != schema.get("type", kind) and (kind, schema["type"]) != ("integer", "number"):
        return False
    if kind == "array":
        sized = schema.get("minItems", 0) <= len(value) <= schema.get("maxItems", len(value))
        return sized and all(_fits(item, schema.get("items", {})) for item in value)
    values = value.values() if kind == "object" else ()
    return all(_fits(item, schema.get("additionalProperties", {})) for item in values)
