"""The macros that a blueprint defines, of which only those that affect its graph are expanded."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from knoten.features.lean.blueprint.tex import Cursor

_COMMAND = re.compile(r"\\[a-zA-Z@]+")
_NEW_COMMANDS = (r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand")
_NEW_ENVIRONMENTS = (r"\newenvironment", r"\renewenvironment")
_DEFS = (r"\def", r"\gdef", r"\edef", r"\xdef")
_WITH_SPECIFICATION = (r"\NewDocumentCommand", r"\RenewDocumentCommand", r"\DeclareDocumentCommand")
DEFINERS = frozenset((*_NEW_COMMANDS, *_NEW_ENVIRONMENTS, *_DEFS, *_WITH_SPECIFICATION, r"\let"))


class Macro(NamedTuple):
    body: str
    arguments: int = 0
    default: str | None = None
    """The value of its first argument, if that is optional."""

    def expanded(self, cursor: Cursor) -> str:
        """Its body, with the arguments that follow the cursor."""
        values: list[str] = []
        if self.default is not None:
            given = cursor.option()
            values.append(self.default if given is None else given)
        while len(values) < self.arguments:
            values.append(cursor.argument())
        by_mark = {f"#{number}": value for number, value in enumerate(values, 1)} | {"##": "#"}
        return re.sub(r"#[#1-9]", lambda mark: by_mark.get(mark[0], ""), self.body)


class Macros:
    """The definitions so far. An environment's two halves are `\\begin{name}` and `\\end{name}`."""

    def __init__(self, built_in: Collection[str]) -> None:
        self._built_in = built_in
        """The commands that the reader acts on. A blueprint cannot redefine them."""
        self._defined: dict[str, Macro] = {}
        self._matters: dict[str, bool] = {}

    def define(self, definer: str, cursor: Cursor) -> None:
        """Reads the definition that follows one of the `DEFINERS`."""
        self._matters.clear()
        cursor.take(r"\*")
        name = cursor.argument().strip()
        if definer in _NEW_ENVIRONMENTS:
            self._defined[rf"\begin{{{name}}}"] = _latex_macro(cursor)
            self._defined[rf"\end{{{name}}}"] = Macro(cursor.argument())
            return
        macro = _macro(definer, cursor)
        if definer != r"\providecommand" or name not in self._defined:
            self._defined[name] = macro

    def to_expand(self, name: str) -> Macro | None:
        """The macro of this name, if it leads to a command that the reader acts on."""
        if name not in self._defined or name in self._built_in:
            return None
        if name not in self._matters:
            self._matters[name] = self._leads_to_built_in(name)
        return self._defined[name] if self._matters[name] else None

    def _leads_to_built_in(self, name: str) -> bool:
        seen, waiting = {name}, [name]
        while waiting:
            commands = set(_COMMAND.findall(self._defined[waiting.pop()].body)) - seen
            if any(command in self._built_in for command in commands):
                return True
            seen |= commands
            waiting += [command for command in commands if command in self._defined]
        return False


def _macro(definer: str, cursor: Cursor) -> Macro:
    if definer in _NEW_COMMANDS:
        return _latex_macro(cursor)
    if definer == r"\let":
        cursor.take("=")
        return Macro(cursor.argument())
    if definer in _WITH_SPECIFICATION:
        count = cursor.argument().split().count("m")
    else:
        count = cursor.take(r"[^{\n]*").count("#")
    return Macro(cursor.argument(), count)


def _latex_macro(cursor: Cursor) -> Macro:
    count = (cursor.option() or "").strip()
    default = cursor.option()
    return Macro(cursor.argument(), int(count) if re.fullmatch(r"[0-9]", count) else 0, default)
