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

_JSON_TYPES: dict[type, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    tuple: "array",
    dict: "object",
    type(None): "null",
}
_LONGEST_QUOTE = 60


class Parameter(NamedTuple):
    """A parameter as a server offers it."""

    schema: Schema
    required: bool
    default: object = None


@functools.cache
def parameters(operation: Runnable[..., Any]) -> dict[str, Parameter]:
    """The parameters that a server may offer: all but those that make the operation local."""
    hidden = operation.local if isinstance(operation.local, tuple) else ()
    return {
        name: Parameter(_schema(parameter.hint), parameter.is_required, parameter.default)
        for name, parameter in operation.parameters.items()
        if name not in hidden
    }


def object_schema(offered: Mapping[str, Parameter]) -> Schema:
    """The schema of an object that has these parameters as its keys."""
    properties = {name: parameter.schema for name, parameter in offered.items()}
    schema: Schema = {"type": "object", "properties": properties}
    required = [name for name, parameter in offered.items() if parameter.required]
    if required:
        schema["required"] = required
    return schema


def checked(operation: Runnable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments, unless one is unknown, missing or of the wrong type."""
    known = parameters(operation)
    unknown = [name for name in arguments if name not in known]
    if unknown:
        raise _no_such_argument(operation.name, unknown[0], known)
    for name, (schema, required, _) in known.items():
        if required and name not in arguments:
            raise InvalidInput(f"{operation.name} needs the argument '{name}'")
        if name in arguments and not fits(arguments[name], schema):
            given = _quoted(arguments[name])
            raise InvalidInput(f"'{name}' must be {described(schema)}, and not {given}")
    return dict(arguments)


def _no_such_argument(operation: str, name: str, known: Mapping[str, Parameter]) -> InvalidInput:
    hint = f"It takes: {', '.join(known) or 'nothing'}."
    if guess := nearest(name, known):
        hint = f"Did you mean '{guess}'? {hint}"
    return InvalidInput(f"{operation} has no argument '{name}'", hint=hint)


def _quoted(value: object) -> str:
    text = repr(value)
    return text if len(text) < _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 3]}..."


def described(schema: Schema) -> str:
    """A schema in words, such as `string or array of string`."""
    if "anyOf" in schema:
        return " or ".join(map(described, schema["anyOf"]))
    if "enum" in schema:
        return " or ".join(f'"{word}"' for word in schema["enum"])
    json_type: str = schema.get("type", "any value")
    members = schema.get("items") or schema.get("additionalProperties")
    if not members:
        return json_type
    if "anyOf" in members:
        return f"{json_type} of ({described(members)})"
    return f"{json_type} of {described(members)}"


def _schema(hint: Any) -> Schema:
    """The schema of a Python type. An empty one allows any value."""
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if origin is Literal:
        return {"enum": list(inner)}
    if origin in (types.UnionType, typing.Union):
        return _union_schema(inner)
    if origin in (tuple, Sequence, list, Mapping, dict):
        return _container_schema(origin, inner)
    if origin is os.PathLike:
        return {"type": "string"}
    return {"type": _JSON_TYPES[hint]} if hint in _JSON_TYPES else {}


def _union_schema(members: tuple[Any, ...]) -> Schema:
    options: list[Schema] = []
    for option in map(_schema, members):
        if option not in options:
            options.append(option)
    if {} in options:
        return {}
    return {"anyOf": options} if len(options) > 1 else options[0]


def _container_schema(container: Any, inner: tuple[Any, ...]) -> Schema:
    if container is tuple:
        size = len(inner)
        return {"type": "array", "items": _schema(inner[0]), "minItems": size, "maxItems": size}
    if container in (Sequence, list):
        json_type, members_key = "array", "items"
    else:
        json_type, members_key = "object", "additionalProperties"
    schema: Schema = {"type": json_type}
    if members := _schema(inner[-1]):
        schema[members_key] = members
    return schema


def fits(value: Any, schema: Schema) -> bool:
    """Whether the schema allows the value."""
    if "anyOf" in schema:
        return any(fits(value, option) for option in schema["anyOf"])
    if "enum" in schema:
        return value in schema["enum"]
    actual = _json_type(value)
    wanted = schema.get("type", actual)
    if actual != wanted:
        return actual == "integer" and wanted == "number"
    if actual == "array":
        size_fits = schema.get("minItems", 0) <= len(value) <= schema.get("maxItems", len(value))
        return size_fits and all(fits(item, schema.get("items", {})) for item in value)
    if actual == "object":
        return all(fits(item, schema.get("additionalProperties", {})) for item in value.values())
    return True


def _json_type(value: object) -> str | None:
    for python_type, name in _JSON_TYPES.items():
        if isinstance(value, python_type):
            return name
    return None
