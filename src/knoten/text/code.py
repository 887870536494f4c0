"""Lines of source code as tokens, without their comments and the spaces that mean nothing.

A diff gives lines out of their context, so no language's parser can read them.
"""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

AMOUNT = r"[-+]?(?:\d++\.?\d*+|\.\d+)(?:[eE][-+]?\d+)?"

_HASH_AFTER_SPACE = r"(?<!\S)#.*"
_SLASHES = r"//.*|/\*.*?\*/"
_COMMENTS = {
    "#.*": "py pyi pyx r rb jl gin bzl",
    _HASH_AFTER_SPACE: "sh bash zsh slurm sbatch yaml yml toml cfg ini conf mk cmake pl nix",
    _SLASHES: "c cc cpp h hpp cu cuh js mjs jsx ts tsx java go rs swift kt scala cs zig jsonc",
    "--.*": "sql lua lean hs",
    r"(?<!\\)%.*": "tex",
}
_COMMENT_OF = {suffix: style for style, names in _COMMENTS.items() for suffix in names.split()}
_INDENTATION_COUNTS = ("py", "pyi", "pyx", "yaml", "yml", "hs", "lean", "")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_NUMBER = r"(?:\d[\d_]*+\.?[\d_]*+|\.\d[\d_]*+)(?:[eE][-+]?\d+)?(?![\w.])"
_OPTION = r"(?<!\S)--[A-Za-z][\w-]*"
_FLOAT = re.compile(r"(?=.*[.eE])(?:\d++\.?\d*+|\.\d+)(?:[eE][-+]?\d+)?")


class Line(NamedTuple):
    indentation: int
    """0 where it means nothing: in a language such as C, and in a list of arguments."""
    tokens: tuple[str, ...]


def suffix_of(path: str) -> str:
    """What says which language a file is in. A script, a Makefile or a nameless file has none."""
    name = path.rpartition("/")[2]
    return name.rpartition(".")[2].lower() if "." in name else ""


def code_lines(path: str, lines: list[str]) -> list[Line]:
    """Those of these neighbouring lines that hold more than spaces and comments."""
    suffix = suffix_of(path)
    comment = _COMMENT_OF.get(suffix) if suffix else _HASH_AFTER_SPACE
    if comment == _SLASHES:
        lines = re.sub(r"(?ms)^[ \t]*/\*.*?\*/", "", "\n".join(lines)).split("\n")
    find, found = _tokeniser(comment).findall, []
    for text in lines:
        if tokens := tuple(map(_one_spelling, filter(None, find(text)))):
            found.append(Line(_indentation(text, tokens, suffix), tokens))
    return found


def _indentation(text: str, tokens: tuple[str, ...], suffix: str) -> int:
    is_argument = tokens[-1] == "," and sum(map(_depth_step, tokens)) <= 0
    if suffix not in _INDENTATION_COUNTS or is_argument or tokens[0] in _CLOSING:
        return 0
    wide = text.expandtabs()
    return len(wide) - len(wide.lstrip())


def _depth_step(token: str) -> int:
    if token in _OPENING:
        return 1
    return -1 if token in _CLOSING else 0


def statements(lines: list[Line]) -> list[Line]:
    """The lines, with each joined to the one that it continues: in brackets, or after a comma."""
    joined: list[Line] = []
    depth = 0
    for line in lines:
        is_continued = joined and (depth > 0 or joined[-1].tokens[-1] == ",")
        if is_continued or (joined and line.tokens[0] in _CLOSING):
            earlier = joined.pop()
            has_spare_comma = earlier.tokens[-1] == "," and line.tokens[0] in _CLOSING
            start = earlier.tokens[:-1] if has_spare_comma else earlier.tokens
            joined.append(Line(earlier.indentation, start + line.tokens))
        else:
            joined.append(line)
        depth = max(depth + sum(map(_depth_step, line.tokens)), 0)
    return joined


def is_number(token: str) -> bool:
    return token[0].isdigit() or (token[0] == "." and token[1:2].isdigit())


def is_string(token: str) -> bool:
    return len(token) > 1 and token[0] in "\"'"


@functools.cache
def _tokeniser(comment: str | None) -> re.Pattern[str]:
    """Its one group is a token, and is empty for a comment."""
    token = rf"{_STRING}|{_NUMBER}|{_OPTION}|\w+|[=!<>:+*/-]=|\*\*|\S"
    return re.compile(f"{comment or '(?!)'}|({token})")


def _one_spelling(token: str) -> str:
    """So that 5e-3 and 0.005 are the same."""
    return repr(float(token)) if is_number(token) and _FLOAT.fullmatch(token) else token
