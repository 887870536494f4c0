"""A blueprint's files as one stream of commands, with inputs, macros and conditions resolved."""

from __future__ import annotations

import contextlib
import posixpath
import re
from collections.abc import Collection, Iterator

from knoten.errors import InvalidInput
from knoten.features.lean.blueprint.files import OutsideProject, ReadFile
from knoten.features.lean.blueprint.macros import DEFINERS, Macros
from knoten.features.lean.blueprint.model import Problem
from knoten.features.lean.blueprint.tex import Cursor, without_hidden, words
from knoten.text.files import decode_any_size, unix_lines

_INPUTS = (r"\input", r"\include", r"\subfile")
# These end macros and inputs that call themselves, or that multiply.
_DEEPEST = 64
_MOST_CHARACTERS = 50_000_000
_LEAST_COST = 100
# Not all that starts with \if is closed by \fi: \iff and \ifthenelse are not.
_TEX_CONDITION = re.compile(r"\\if(x|num|dim|odd|case|cat|defined|csname|[hvm]mode|pdf)?")


class Stream:
    """Yields the commands and braces that TeX would act on. `cursor` stands just after each."""

    def __init__(self, root: str, text: str, read: ReadFile, wanted: Collection[str]) -> None:
        self.problems: list[Problem] = []
        self._folder = posixpath.dirname(root)
        self._read = read
        self._cursors = [_file_cursor(text, root)]
        self._macros = Macros({*wanted, *_INPUTS})
        self._switches = {r"\iftrue": True, r"\iffalse": False, r"\ifplastex": True}
        self._open_conditions: list[bool] = []
        """For each condition that is being read, whether it is known to hold."""
        self._allowance = _MOST_CHARACTERS

    @property
    def cursor(self) -> Cursor:
        return self._cursors[-1]

    def __iter__(self) -> Iterator[str]:
        while self._cursors:
            token = self.cursor.token()
            if token is None:
                self._cursors.pop()
            elif not self._resolve(token):
                yield token

    def argument(self) -> str:
        """The next argument, which may follow the macro that the command came from."""
        while not self.cursor.is_file and self.cursor.position == len(self.cursor.text):
            self._cursors.pop()
        return self.cursor.argument()

    def expand(self, name: str) -> bool:
        """Goes on in a macro's body, if the blueprint defines it and it affects the graph."""
        macro = self._macros.to_expand(name)
        if macro:
            here = self.cursor
            self._enter(Cursor(macro.expanded(here), here.file, here.line, is_file=False), name)
        return macro is not None

    def load_package(self, name: str) -> None:
        """Goes on in a package, if it is one of the project's own."""
        path = posixpath.normpath(posixpath.join(self._folder, f"{name}.sty"))
        with contextlib.suppress(InvalidInput):  # such as one in Latin-1, which TeX alone needs
            if (data := self._read(path)) is not None and not self._is_open(path):
                self._enter(_file_cursor(decode_any_size(data), path), name)

    def stop(self) -> None:
        """Reads no further in the current file."""
        self.cursor.finish()

    def report(self, kind: str, message: str) -> None:
        self.problems.append(Problem(kind, message, self.cursor.file, self.cursor.line))

    def _resolve(self, token: str) -> bool:
        """Acts on a token that decides what is read next. False for any other."""
        if token in DEFINERS:
            self._macros.define(token, self.cursor)
        elif token in _INPUTS:
            self._input(self.cursor.take(r"[\w./-]+") or words(self.argument()))
        elif token == r"\import":
            self._input(posixpath.join(words(self.argument()), words(self.argument())))
        elif token == r"\endinput":
            self.stop()
        else:
            return self._condition(token) or self.expand(token)
        return True

    def _condition(self, token: str) -> bool:
        """Acts on a part of `\\if … \\else … \\fi`. Both sides of an unknown condition are read."""
        if token == r"\newif":
            self._switches.setdefault(self.cursor.argument(), False)
        elif self._is_condition(token):
            holds = self._switches.get(token)
            if holds is not False or self._skip_branch() == r"\else":
                self._open_conditions.append(bool(holds))
        elif token in (r"\else", r"\fi") and self._open_conditions:
            held = self._open_conditions.pop()
            if token == r"\else" and held:
                self._skip_branch()
            elif token == r"\else":
                self._open_conditions.append(False)
        else:
            return self._set_switch(token)
        return True

    def _set_switch(self, token: str) -> bool:
        for ending, value in (("true", True), ("false", False)):
            if token.endswith(ending):
                switch = rf"\if{token[1:].removesuffix(ending)}"
                if switch in self._switches:
                    self._switches[switch] = value
                    return True
        return False

    def _is_condition(self, token: str) -> bool:
        return token.startswith(r"\if") and (
            token in self._switches or _TEX_CONDITION.fullmatch(token) is not None
        )

    def _skip_branch(self) -> str | None:
        """Moves past the `\\else` or `\\fi` that ends this branch, and gives it."""
        depth, line = 0, self.cursor.line
        while token := self.cursor.token():
            if depth == 0 and token in (r"\else", r"\fi"):
                return token
            if self._is_condition(token):
                depth += 1
            elif token == r"\fi":
                depth -= 1
        message = r"this condition has no \fi, so the rest of the file is hidden"
        self.problems.append(Problem("malformed-tex", message, self.cursor.file, line))
        return None

    def _input(self, name: str) -> None:
        try:
            cursor = self._opened(name)
        except OutsideProject:
            self.report("outside-input", f"the input {name} leads out of the project")
        except InvalidInput as error:
            self.report("unreadable-input", f"the input {name} cannot be read: {error}")
        else:
            if not cursor:
                self.report("missing-input", f"the input {name} is missing")
            elif self._is_open(cursor.file):
                self.report("cycle", f"the input {name} leads back to itself")
            else:
                self._enter(cursor, name)

    def _is_open(self, path: str) -> bool:
        return any(cursor.file == path for cursor in self._cursors)

    def _opened(self, name: str) -> Cursor | None:
        """The file that an input names: from the root's folder, or else from the current file's."""
        for folder in dict.fromkeys((self._folder, posixpath.dirname(self.cursor.file))):
            for ending in ("",) if name.endswith(".tex") else (".tex", ""):
                path = posixpath.normpath(posixpath.join(folder, name + ending))
                if (data := self._read(path)) is not None:
                    return _file_cursor(decode_any_size(data), path)
        return None

    def _enter(self, cursor: Cursor, name: str) -> None:
        self._allowance -= len(cursor.text) + _LEAST_COST
        if len(self._cursors) < _DEEPEST and self._allowance > 0:
            self._cursors.append(cursor)
            return
        self.report("malformed-tex", f"{name} expands without end")
        while not self.cursor.is_file:
            self._cursors.pop()


def _file_cursor(text: str, path: str) -> Cursor:
    return Cursor(without_hidden(unix_lines(text)), path)
