"""The click type of a flag or an argument, going by the Python type of its parameter."""

from __future__ import annotations

import contextlib
import os
import typing
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import click

from knoten.console.command import Argument, Flag
from knoten.engine.signature import alternatives
from knoten.errors import KnotenError


class _Text(click.ParamType[str]):
    """UTF-8 text. Under an ASCII locale Python hands over other characters as escaped bytes."""

    name = "text"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return value.encode("utf-8", "surrogateescape").decode("utf-8")
        except UnicodeError:
            self.fail("the text is not UTF-8", param, ctx)


class _Pair(click.ParamType[tuple[str, str]]):
    """`KEY=VALUE`."""

    name = "pair"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, str]:
        key, equals, text = TEXT.convert(value, param, ctx).partition("=")
        if not equals or not key.strip():
            self.fail(f"{value!r} is not of the form {param and param.metavar}", param, ctx)
        return key.strip(), text


TEXT = _Text()
PAIR = _Pair()


def kinds_of(hint: Any) -> dict[Any, Any]:
    """The members of a type, each under its bare class: `Sequence[str]` under `Sequence`."""
    return {typing.get_origin(each) or each: each for each in alternatives(hint)}


def takes_several(hint: Any) -> bool:
    return not kinds_of(hint).keys().isdisjoint([Mapping, dict, Sequence, list])


def word_count(hint: Any) -> int:
    """How many words follow a flag: one, or one for each member of a tuple."""
    return len(typing.get_args(kinds_of(hint).get(tuple))) or 1


def value_type(hint: Any, spec: Flag | Argument) -> click.ParamType[Any]:
    """The type of one word."""
    kinds = kinds_of(hint)
    choices = spec.choices or typing.get_args(kinds.get(Literal))
    if choices:
        return click.Choice(choices)
    if Mapping in kinds or dict in kinds:
        return PAIR
    if os.PathLike in kinds:
        return click.Path(readable=False)
    if float in kinds or int in kinds:
        return _number_type(float in kinds, spec)
    return TEXT


def _number_type(is_float: bool, spec: Flag | Argument) -> click.ParamType[Any]:
    if isinstance(spec, Argument) or (spec.at_least, spec.above, spec.at_most) == (None,) * 3:
        return click.FLOAT if is_float else click.INT
    lowest = spec.at_least if spec.above is None else spec.above
    ranged: Any = click.FloatRange if is_float else click.IntRange
    number: click.ParamType[Any] = ranged(lowest, spec.at_most, min_open=spec.above is not None)
    return number


def complete_node_id(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    """What the shell offers for an argument that is a node."""
    from knoten.daily.index import index
    from knoten.engine.workspace import Workspace

    with contextlib.suppress(KnotenError):
        rows = index.run(Workspace(context.find_root().params.get("folder")), all=True, limit=None)
        return [row.id for row in rows.nodes if row.id.startswith(typed)]
    return []
