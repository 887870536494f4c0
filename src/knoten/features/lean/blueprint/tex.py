"""A cursor in TeX source, which finds commands and reads their arguments."""

from __future__ import annotations

import re

# Stands where a comment was, so that lines keep their numbers and TeX's joining can be followed.
_COMMENT = "\0"
_HIDDEN = re.compile(
    r"(?P<comment>%[^\n]*)"
    r"|(?P<quoted>\\begin\s*\{(?P<name>verbatim\*?|Verbatim|lstlisting|minted|comment)\}"
    r".*?(?:\\end\s*\{(?P=name)\}|\Z)"
    r"|\\verb\*?(?P<fence>[^a-zA-Z\s*])[^\n]*?(?P=fence))"
    r"|\\(?:url|href)\{[^{}\n]*\}|\\[\\%]",
    re.DOTALL,
)
_TOKEN = re.compile(r"\\(?:[a-zA-Z@]+|.)|[{}]", re.DOTALL)
_BRACKETS = re.compile(r"\\.|[{}\[\]]", re.DOTALL)
_SPACE = re.compile(rf"[\s{_COMMENT}]*")
_BARE_ARGUMENT = re.compile(r"\\[a-zA-Z@]+|\\?[^}]", re.DOTALL)
_JOINED_LINE = re.compile(rf"{_COMMENT}\n?[ \t]*")


def without_hidden(text: str) -> str:
    """The text without comments and verbatim passages. Every line keeps its number."""

    def visible(found: re.Match[str]) -> str:
        if found["comment"]:
            return _COMMENT
        return "\n" * found[0].count("\n") if found["quoted"] else found[0]

    return _HIDDEN.sub(visible, text.replace(_COMMENT, ""))


def joined(text: str) -> str:
    """The text with each line that ended in a comment joined to the next, as TeX does."""
    return _JOINED_LINE.sub("", text)


def words(text: str) -> str:
    """An argument on one line, with single spaces."""
    return " ".join(joined(text).split())


def items(text: str) -> tuple[str, ...]:
    """The items of a list with commas, each once, without the empty ones."""
    return tuple(dict.fromkeys(filter(None, map(words, text.split(",")))))


class Cursor:
    """A position in the text of a file, or in what a macro expanded to."""

    def __init__(self, text: str, file: str, line: int = 1, *, is_file: bool = True) -> None:
        self.text = text
        self.file = file
        self.is_file = is_file
        self.position = 0
        self.token_start = 0
        self._line = line
        self._counted = 0

    @property
    def line(self) -> int:
        """The line of the last token. In a macro, it is the line where that was used."""
        if self.is_file:
            self._line += self.text.count("\n", self._counted, self.token_start)
            self._counted = self.token_start
        return self._line

    def token(self) -> str | None:
        """Moves past the next command or brace, and gives it. None at the end."""
        found = _TOKEN.search(self.text, self.position)
        if not found:
            return None
        self.token_start, self.position = found.span()
        return found[0]

    def take(self, pattern: str) -> str:
        """Moves past what matches here, after any space, and gives it."""
        found = re.compile(pattern).match(self.text, self._after_space())
        if not found:
            return ""
        self.position = found.end()
        return found[0]

    def argument(self) -> str:
        """The next group without its braces, or else the next command or character."""
        group = self._enclosed("{", "}")
        return self.take(_BARE_ARGUMENT.pattern) if group is None else group

    def option(self) -> str | None:
        """What stands in square brackets here, if anything."""
        return self._enclosed("[", "]")

    def finish(self) -> None:
        self.position = len(self.text)

    def _after_space(self) -> int:
        space = _SPACE.match(self.text, self.position)
        return space.end() if space else self.position

    def _enclosed(self, opening: str, closing: str) -> str | None:
        start = self._after_space()
        if not self.text.startswith(opening, start):
            return None
        braces = squares = 0
        for found in _BRACKETS.finditer(self.text, start):
            mark = found[0]
            braces += {"{": 1, "}": -1}.get(mark, 0)
            if braces == 0 and opening == "[":
                squares += self._square_step(found, start)
            if braces < 0:
                break
            if mark == closing and braces == squares == 0:
                self.position = found.end()
                return self.text[start + 1 : found.start()]
        return None

    def _square_step(self, found: re.Match[str], start: int) -> int:
        """How a mark changes the depth of square brackets. Those in a formula do not count."""
        if self.text.count("$", start, found.start()) % 2:
            return 0
        return {"[": 1, "]": -1}.get(found[0], 0)
