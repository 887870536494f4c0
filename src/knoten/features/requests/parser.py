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
_STEP = rf"\.({_NAME})|\[([0-9]{{1,9}})\]"
_REFERENCE = re.compile(rf"\$prev(?:{_STEP})*")
_SCALARS = json.JSONDecoder(strict=False)  # which lets a string hold a raw line break
_SPACE = re.compile(r"\s*")


class Reference(NamedTuple):
    """A part of the result before."""

    text: str

    @property
    def steps(self) -> list[str | int]:
        return [key or int(index) for key, index in re.findall(_STEP, self.text)]


class Step(NamedTuple):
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
            as_json = self._sees("{")
            steps = self._listed(lambda: self._step(as_json), "]")
            chained = False
        else:
            steps = [self._step(as_json := self._sees("{"))]
            while not as_json and self._takes("|"):
                steps.append(self._step(False))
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
        if self._sees("") and self._at < len(self._text):
            self._fail("expected the end of the request")

    def _step(self, as_json: bool) -> Step:
        self._calls += 1
        if self._calls > MOST_CALLS:
            self._fail(f"a request holds at most {MOST_CALLS} calls")
        if as_json:
            return self._json_step()
        tool = self._match(rf"{_NAME}(\.{_NAME})?", "expected a call such as stats()")
        self._expect("(")
        return Step(
            tool, self._entries(lambda: self._match(_NAME, "expected name=value"), "=", ")", 0)
        )

    def _json_step(self) -> Step:
        start, call = self._at, self._value(0)
        tool, arguments = (
            (call.pop("tool", None), call.pop("args", {}))
            if isinstance(call, dict)
            else (None, None)
        )
        if call or not (isinstance(tool, str) and isinstance(arguments, dict)):
            self._fail('expected {"tool": NAME, "args": {...}}', start)
        return Step(tool, arguments)

    def _value(self, depth: int) -> Any:
        if depth > DEEPEST:
            self._fail(f"this is nested more than {DEEPEST} deep")
        if self._takes("["):
            return self._listed(lambda: self._value(depth + 1), "]")
        if self._takes("{"):
            return self._entries(self._key, ":", "}", depth + 1)
        if not self._references:
            return self._scalar()
        start = self._at
        value = (
            self._match(_REFERENCE.pattern, "expected $prev") if self._sees("$") else self._scalar()
        )
        if isinstance(value, str) and _REFERENCE.fullmatch(value):
            self._first_reference = self._first_reference or start
            return Reference(value)
        escaped = (
            isinstance(value, str) and value.startswith("\\") and _REFERENCE.fullmatch(value[1:])
        )
        return value[1:] if escaped else value

    def _scalar(self) -> Any:
        start = self._at
        try:
            value, self._at = _SCALARS.raw_decode(self._text, start)
            if isinstance(value, str):
                value.encode()
        except ValueError:
            opened = self._text.startswith('"', start)
            self._fail(
                "this string is malformed"
                if opened
                else 'expected "text", a number, true, false or null',
                start,
            )
        if isinstance(value, float) and not math.isfinite(value):
            self._fail("this is not a finite number", start)
        return value

    def _key(self) -> str:
        if not self._sees('"'):
            self._fail('expected a key in "..."')
        return str(self._scalar())

    def _entries(self, key: Callable[[], str], joint: str, end: str, depth: int) -> dict[str, Any]:
        entries: dict[str, Any] = {}

        def entry() -> None:
            self._sees("")
            start, name = self._at, key()
            if name in entries:
                self._fail(f"'{name}' is given twice", start)
            self._expect(joint)
            entries[name] = self._value(depth)

        self._listed(entry, end)
        return entries

    def _listed(self, item: Callable[[], Any], end: str) -> list[Any]:
        items: list[Any] = []
        while not self._takes(end):
            if items and not self._takes(","):
                self._fail(
                    "a batch can hold no chain" if self._sees("|") else f"expected , or {end}"
                )
            items.append(item())
        return items

    def _sees(self, mark: str) -> bool:
        self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
        return self._text.startswith(mark, self._at)

    def _takes(self, mark: str) -> bool:
        seen = self._sees(mark)
        self._at += len(mark) * seen
        return seen

    def _expect(self, mark: str) -> None:
        if not self._takes(mark):
            self._fail(f"expected {mark}")

    def _match(self, pattern: str, complaint: str) -> str:
        self._sees("")
        if not (found := re.compile(pattern).match(self._text, self._at)):
            self._fail(complaint)
        self._at = found.end()
        return found[0]

    def _fail(self, message: str, position: int | None = None) -> NoReturn:
        raise ParseError(message, self._text, self._at if position is None else position)
