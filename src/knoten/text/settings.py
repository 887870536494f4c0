"""Names with literal values, as they stand in code, in a command and in a run's title."""

from __future__ import annotations

import math
import re
import shlex
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from knoten.text.code import AMOUNT, is_number, is_string
from knoten.text.values import Value, as_text, scalar

SEED_PLACE = "{seed}"
"""What `run --seeds` replaces in a command."""

_CONSTANTS = {
    "True": True,
    "False": False,
    "None": None,
    "true": True,
    "false": False,
    "null": None,
}
_OPERATORS = ("+", "-", "*", "/", "**")
_DECLARING = ("(", ",", "const", "let", "mut", "static", "val", "var")
_SEED = re.compile(r"(?i)(?:^|[\W_])(?:seeds?|random.?state)$")
_SCALES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "G": 1e9, "%": 0.01, "x": 1}


class Setting(NamedTuple):
    """A name with a literal beside it in a line's tokens."""

    name: str
    value: Value
    start: int
    """The index of the name's token."""
    value_start: int
    end: int


def settings_in(tokens: Sequence[str], *, is_config: bool) -> list[Setting]:
    """The assignments, keyword arguments and keys of one line that have a literal as their value.

    In a file such as YAML, which `is_config`, a bare word is a literal too.
    """
    found = _unpacked(tokens) or _options(tokens)
    if found:
        return found
    for place in range(1, len(tokens) - 1):
        if found and place < found[-1].end:
            continue
        start = _name_before(tokens, place)
        end = None if start is None else _literal_end(tokens, place + 1, is_config)
        if start is not None and end is not None:
            value = _value_of(tokens[place + 1 : end])
            found.append(Setting(_name_at(tokens, start), value, start, place + 1, end))
    return found


def _unpacked(tokens: Sequence[str]) -> list[Setting]:
    """The settings of a line such as `low, high = 5, 30`."""
    middle = len(tokens) // 2
    names, values = tokens[:middle:2], tokens[middle + 1 :: 2]
    commas = {*tokens[1:middle:2], *tokens[middle + 2 :: 2]}
    if len(tokens) % 4 != 3 or tokens[middle] != "=" or commas != {","}:
        return []
    if not all(map(str.isidentifier, names)) or not all(map(_is_literal, values)):
        return []
    places = range(middle + 1, len(tokens), 2)
    return [
        Setting(name, _value_of([tokens[place]]), 0, place, place + 1)
        for name, place in zip(names, places, strict=True)
    ]


def _options(tokens: Sequence[str]) -> list[Setting]:
    """The settings of a script's line such as `python train.py --lr 0.1 --depth=3`."""
    found = []
    for start, token in enumerate(tokens):
        place = start + 2 if tokens[start + 1 : start + 2] == ("=",) else start + 1
        if token.startswith("--") and place < len(tokens) and _is_literal(tokens[place]):
            found.append(Setting(token[2:], _value_of([tokens[place]]), start, place, place + 1))
    return found


def _name_before(tokens: Sequence[str], place: int) -> int | None:
    """Where the name stands to which the token at `place` gives a value, if it gives one."""
    mark, before = tokens[place], tokens[place - 1]
    if mark == "(":  # as in torch.manual_seed(1)
        return place - 1 if is_seed(before) else None
    if mark == "=" and tokens[1:2] == (":",) and "=" not in tokens[:place] and place > 2:
        is_annotated = "," not in tokens[:place] or before == "]"
        if is_annotated and tokens[0].isidentifier():  # as in lr: float = 0.1
            return 0
    if mark == "=" and before == "]" and place > 2 and is_string(tokens[place - 2]):
        return place - 2  # as in config["lr"] = 0.1
    if mark == "=" and place > 3 and tokens[place - 2] == ":" and tokens[place - 4] in _DECLARING:
        return place - 3  # as in def f(lr: float = 0.1)
    is_name = before.isidentifier() or (mark == ":" and is_string(before))
    is_slice = mark == ":" and tokens[:place].count("[") > tokens[:place].count("]")
    if mark in ("=", ":", ":=") and is_name and not (is_slice and not is_string(before)):
        return place - 1
    return None


def _name_at(tokens: Sequence[str], start: int) -> str:
    name = tokens[start].strip("\"'")
    if name == "default":  # as in add_argument("--lr", default=0.1)
        options = (token[3:-1] for token in tokens[:start] if token[1:3] == "--")
        return next(options, name)
    return name


def _literal_end(tokens: Sequence[str], start: int, is_config: bool) -> int | None:
    """Where the value that begins at `start` ends. None if it is more than a literal."""
    depth, end = 0, start
    for token in tokens[start:]:
        if depth == 0 and token in (",", ";", ")", "]", "}"):
            break
        if token in ("(", "["):
            depth += 1
        elif token in (")", "]"):
            depth -= 1
        elif token == "{" or not (is_config or _is_literal(token) or token in (",", *_OPERATORS)):
            return None
        end += 1
    has_value = any(token[-1].isalnum() or is_string(token) for token in tokens[start:end])
    return end if has_value and depth == 0 else None


def _is_literal(token: str) -> bool:
    return is_number(token) or is_string(token) or token in _CONSTANTS


def _value_of(tokens: Sequence[str]) -> Value:
    text = re.sub(r"(?<!\w) | (?!\w)", "", " ".join(tokens)) if len(tokens) > 1 else tokens[0]
    if len(tokens) == 1 and is_string(text):
        return text[1:-1]
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if re.fullmatch(r"[-+]?[\d_]+", text):
        text = text.replace("_", "")
    return literal(text.replace(",", ", "))


def literal(text: str) -> Value:
    """A number or a truth value if the text is one, and else the text."""
    value = scalar(text)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else text
    return value if isinstance(value, int) else text


def of_command(command: str) -> tuple[dict[str, Value], list[str]]:
    """A command's `--name value`, `--name=value` and `name=value`, and its other words."""
    words = list(_words(command))
    settings: dict[str, Value] = {}
    others = []
    while words:
        word = words.pop(0)
        if joined := re.fullmatch(r"(?:--|\+{0,2})([A-Za-z_][\w./-]*)=(\S*)", word):
            settings[joined[1]] = literal(joined[2])
        elif re.fullmatch(r"--[A-Za-z][\w.-]*", word) and words and _is_value(words[0]):
            settings[word[2:]] = literal(words.pop(0))
        else:
            others.append(word)
    return {name: value for name, value in settings.items() if value != SEED_PLACE}, others


def _words(command: str) -> Iterator[str]:
    """The words of a command, with those of a line that it gives to a shell."""
    if not any(mark in command for mark in "\"'\\"):
        yield from command.split()  # the same, and many times quicker
        return
    try:
        words = shlex.split(command)
    except ValueError:
        words = command.split()
    for place, word in enumerate(words):
        is_script = place > 1 and words[place - 1] == "-c" and words[place - 2].endswith("sh")
        yield from _words(word) if is_script else [word]


def _is_value(word: str) -> bool:
    is_operator = word in ("|", "||", "&&", ";", "&") or word.startswith(("<", ">", "2>"))
    return not is_operator and (not word.startswith("-") or bool(re.fullmatch(AMOUNT, word)))


def of_title(title: str) -> dict[str, tuple[Value, Value]]:
    """The old and the new value of each name in a title such as "matrix LR 0.04 to 0.045"."""
    from knoten.text.titles import is_about_a_seed_alone, spoken_changes  # slow to import

    changes = spoken_changes(title)
    if all(map(is_seed, changes)) and not is_about_a_seed_alone(title):
        return {}  # it would pass for a rerun of the same code
    return {name: (old and literal(old), literal(new)) for name, (old, new) in changes.items()}


def is_seed(name: str) -> bool:
    return bool(_SEED.search(name))


def name_key(name: str) -> str:
    """The same for MATRIX_LR, matrix-lr and "matrix LR"."""
    return re.sub(r"[\W_]+", "", name).casefold()


def identity(value: Value) -> Hashable:
    """What is equal for two spellings of one value, such as 0.05 and 5%."""
    size = magnitude(value)
    return as_text(value) if size is None else size


def magnitude(value: Value) -> float | None:
    """A value as a number to order by, also if it is written as 524K, 5%, 1/8, 2**19 or 2^19."""
    if isinstance(value, int | float):
        return None if isinstance(value, bool) or not abs(value) < math.inf else value
    text = as_text(value)
    if scaled := re.fullmatch(rf"({AMOUNT})([kKMBGx%])", text):
        return magnitude(float(scaled[1]) * _SCALES[scaled[2]])
    if parts := re.fullmatch(r"(\d{1,3})(/|\*\*|\*)([1-9]\d?)", text.replace("^", "**")):
        left, right = int(parts[1]), int(parts[3])
        results: dict[str, float] = {
            "/": left / right,
            "*": left * right,
            "**": float(left) ** right,
        }
        return results[parts[2]]
    return None
