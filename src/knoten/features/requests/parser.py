"""A request's text as a list of calls: one, a chain with `|`, or a batch in brackets."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from knoten.errors import InvalidInput, ParseError

LARGEST_REQUEST, MOST_CALLS, DEEPEST = 1024 * 1024, 100, 64

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_ACCESSOR = rf"\.({_NAME})|\[([0-9]{{1,9}})\]"
_REFERENCE = re.compile(rf"\$prev(?:{_ACCESSOR})*")
_SCALARS = json.JSONDecoder(strict=False)  # which lets a string hold a raw line break
_SPACE = re.compile(r"\s*")


class Reference(NamedTuple):
    """A part of the result before, such as `$prev[0].id`."""

    text: str

    @property
    def path(self) -> list[str | int]:
        return [key or int(index) for key, index in re.findall(_ACCESSOR, self.text)]


class Step(NamedTuple):
    """One call in a request."""

    tool: str
    arguments: dict[str, Any]


class Request(NamedTuple):
    steps: list[Step]
    chained: bool


def parse(text: str) -> Request:
    if len(text.encode(errors="replace")) > LARGEST_REQUEST:
        raise InvalidInput("the request is larger than the limit of 1 MiB")
    return _Parser(text.removeprefix("\ufeff")).request()


def parse_arguments(text: str) -> dict[str, Any]:
    """One JSON object, within the same limits. No text at all is an empty one."""
    return _Parser(text or "{}", references=False).arguments()


class _Parser:
    """A parser by recursive descent. Without `references`, "$prev" is a string like any other."""

    def __init__(self, text: str, *, references: bool = True) -> None:
        self._references = references
        self._text = text
        self._at = 0
        self._calls = 0
        self._first_reference: int | None = None

    def request(self) -> Request:
        if self._takes("["):
            if self._sees("]"):
                self._fail("a batch needs a call")
            parse_step = self._json_step if self._sees("{") else self._step
            steps, chained = self._listed(parse_step, "]"), False
        elif self._sees("{"):
            steps, chained = [self._json_step()], False
        else:
            steps = [self._step()]
            while self._takes("|"):
                steps.append(self._step())
            chained = len(steps) > 1
        if self._sees(","):
            self._fail("put a batch in brackets, and no chain in it")
        self._finish()
        if self._first_reference is not None and not chained:
            self._fail(
                "$prev belongs in a chain of calls with | between them", self._first_reference
            )
        return Request(steps, chained)

    def arguments(self) -> dict[str, Any]:
        self._expect("{")
        entries = self._entries(self._key, ":", "}", 0)
        self._finish()
        return entries

    def _finish(self) -> None:
        self._skip_space()
        if self._at < len(self._text):
            self._fail("expected the end of the request")

    def _count_call(self) -> None:
        self._calls += 1
        if self._calls > MOST_CALLS:
            self._fail(f"a request holds at most {MOST_CALLS} calls")

    def _step(self) -> Step:
        """Parses a call such as `get(id="x")`."""
        self._count_call()
        tool = self._match(rf"{_NAME}(\.{_NAME})?", "expected a call such as stats()")
        self._expect("(")
        return Step(tool, self._entries(self._argument_name, "=", ")", 0))

    def _argument_name(self) -> str:
        return self._match(_NAME, "expected name=value")

    def _json_step(self) -> Step:
        """Parses a call such as `{"tool": "get", "args": {"id": "x"}}`."""
        self._count_call()
        start, call = self._at, self._value(0)
        complaint = 'expected {"tool": NAME, "args": {...}}'
        if not isinstance(call, dict) or call.keys() - {"tool", "args"}:
            self._fail(complaint, start)
        tool, arguments = call.get("tool"), call.get("args", {})
        if not (isinstance(tool, str) and isinstance(arguments, dict)):
            self._fail(complaint, start)
        return Step(tool, arguments)

    def _value(self, depth: int) -> Any:
        if depth > DEEPEST:
            self._fail(f"this is nested more than {DEEPEST} deep")
        if self._takes("["):
            return self._listed(lambda: self._value(depth + 1), "]")
        if self._takes("{"):
            return self._entries(self._key, ":", "}", depth + 1)
        return self._scalar_or_reference() if self._references else self._scalar()

    def _scalar_or_reference(self) -> Any:
        """Parses a value that may be `$prev`, bare or quoted. After a backslash that is text."""
        start = self._at
        if self._sees("$"):
            value = self._match(_REFERENCE.pattern, "expected $prev")
        else:
            value = self._scalar()
        if not isinstance(value, str):
            return value
        if _REFERENCE.fullmatch(value):
            self._first_reference = self._first_reference or start
            return Reference(value)
        if value.startswith("\\") and _REFERENCE.fullmatch(value[1:]):
            return value[1:]
        return value

    def _scalar(self) -> Any:
        start = self._at
        try:
            value, self._at = _SCALARS.raw_decode(self._text, start)
            if isinstance(value, str):
                value.encode()  # fails on a lone surrogate
        except ValueError:
            if self._text.startswith('"', start):
                self._fail("this string is malformed", start)
            self._fail('expected "text", a number, true, false or null', start)
        if isinstance(value, float) and not math.isfinite(value):
            self._fail("this is not a finite number", start)
        return value

    def _key(self) -> str:
        if not self._sees('"'):
            self._fail('expected a key in "..."')
        return str(self._scalar())

    def _entries(
        self, key: Callable[[], str], separator: str, end: str, depth: int
    ) -> dict[str, Any]:
        """Parses pairs of a key and a value, up to `end`."""
        entries: dict[str, Any] = {}

        def entry() -> None:
            self._skip_space()
            start, name = self._at, key()
            if name in entries:
                self._fail(f"'{name}' is given twice", start)
            self._expect(separator)
            entries[name] = self._value(depth)

        self._listed(entry, end)
        return entries

    def _listed(self, item: Callable[[], Any], end: str) -> list[Any]:
        """Parses items with commas between them, up to `end`."""
        items: list[Any] = []
        while not self._takes(end):
            if items and not self._takes(","):
                self._fail(
                    "a batch can hold no chain" if self._sees("|") else f"expected , or {end}"
                )
            items.append(item())
        return items

    def _skip_space(self) -> None:
        self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]

    def _sees(self, mark: str) -> bool:
        """Whether `mark` comes next, after any space."""
        self._skip_space()
        return self._text.startswith(mark, self._at)

    def _takes(self, mark: str) -> bool:
        """Moves past `mark` if it comes next, and says whether it did."""
        if not self._sees(mark):
            return False
        self._at += len(mark)
        return True

    def _expect(self, mark: str) -> None:
        if not self._takes(mark):
            self._fail(f"expected {mark}")

    def _match(self, pattern: str, complaint: str) -> str:
        self._skip_space()
        found = re.compile(pattern).match(self._text, self._at)
        if not found:
            self._fail(complaint)
        self._at = found.end()
        return found[0]

    def _fail(self, message: str, position: int | None = None) -> NoReturn:
        raise ParseError(message, self._text, self._at if position is None else position)
