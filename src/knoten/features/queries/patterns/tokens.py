"""A query's words and marks, taken one at a time."""

from __future__ import annotations

import re
from typing import NamedTuple, NoReturn

from knoten.errors import InvalidInput, ParseError
from knoten.text.values import Value, is_number, scalar

LONGEST_QUERY = 20_000

_TOKEN = re.compile(
    r"""(?:\s|//[^\n]*)*+(?:
        (?P<number>[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)
      | (?P<word>[^\W\d]\w*)
      | (?P<quoted>`[^`]+`)
      | (?P<text>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
      | (?P<mark><>|!=|<=|>=|\.\.|\S)
      | (?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)
_CONSTANTS = {"TRUE": True, "FALSE": False, "NULL": None}
_ESCAPES = {"n": "\n", "t": "\t"}
_UNSUPPORTED = ("OPTIONAL", "UNION", "UNWIND", "WITH")
_WRITES = ("CREATE", "DELETE", "DETACH", "INSERT", "MERGE", "REMOVE", "SET")


class Token(NamedTuple):
    kind: str
    text: str
    start: int


class Tokens:
    """A cursor over the tokens of a query. Keywords match in any case."""

    def __init__(self, source: str) -> None:
        if len(source) > LONGEST_QUERY:
            raise InvalidInput(f"the query is longer than {LONGEST_QUERY:,} characters")
        self._source = source.removeprefix("\ufeff")
        self._tokens: list[Token] = []
        for found in _TOKEN.finditer(self._source):
            kind = str(found.lastgroup)
            self._tokens.append(Token(kind, found[kind], found.start(kind)))
        self._at = 0

    @property
    def next(self) -> Token:
        return self._tokens[self._at]

    def sees(self, *words: str) -> bool:
        """Whether these words come next."""
        coming = self._tokens[self._at : self._at + len(words)]
        return [token.text.upper() for token in coming] == list(words)

    def takes(self, *words: str) -> bool:
        """Moves past these words if they come next, and says whether it did."""
        if not self.sees(*words):
            return False
        self._at += len(words)
        return True

    def expect(self, *words: str) -> None:
        if not self.takes(*words):
            self.fail(f"expected {' '.join(words)}")

    def has_name(self) -> bool:
        return self.next.kind in ("word", "quoted")

    def name(self, what: str) -> str:
        """Takes a name. `what` describes it for the error if there is none."""
        if not self.has_name():
            self.fail(f"expected {what}")
        return self._take().strip("`")

    def count(self) -> int:
        """Takes a whole number."""
        if not re.fullmatch("[0-9]{1,9}", self.next.text):
            self.fail("expected a whole number")
        return int(self._take())

    def has_literal(self) -> bool:
        return self.next.kind in ("number", "text") or self.next.text.upper() in ("-", *_CONSTANTS)

    def literal(self) -> Value:
        """Takes a text, a number, true, false or null."""
        if self.next.kind == "text":
            text = self._take()[1:-1]
            return re.sub(r"(?s)\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text)
        if self.next.text.upper() in _CONSTANTS:
            return _CONSTANTS[self._take().upper()]
        sign = "-" if self.takes("-") else ""
        number = scalar(sign + self.next.text) if self.next.kind == "number" else None
        if not is_number(number):
            self.fail("expected a number, 'text', true or false")
        self._take()
        return number

    def finish(self) -> None:
        self.takes(";")
        if self.next.kind != "end":
            self.fail("expected the end of the query")

    def fail(self, message: str, token: Token | None = None) -> NoReturn:
        """Raises at a token, or at the next. A common mistake gets a message of its own."""
        token = token or self.next
        if token.text.upper() in _WRITES:
            message = f"queries only read, so there is no {token.text.upper()}"
        elif token.text.upper() in _UNSUPPORTED:
            message = f"there is no {token.text.upper()} here; `knoten sparql` can ask that"
        elif re.match(r"\d{4}-\d\d-", self._source[max(token.start - 4, 0) :]):
            message = "a date goes in quotes"
        elif token.text in ("'", '"', "`"):
            message = "this quotation is never closed"
        raise ParseError(message, self._source, token.start)

    def _take(self) -> str:
        self._at += 1
        return self._tokens[self._at - 1].text
