"""The words by which search finds a diff."""

from __future__ import annotations

import re
from collections.abc import Iterator

from knoten.text.code import code_lines
from knoten.text.diffs import Block, blocks_of
from knoten.text.settings import settings_in
from knoten.text.values import Value, is_number

_WORD = re.compile(r"(?:\d[eE][-+](?=\d)|[\w.])+")
_LONGEST_CODE_LINE = 500  # characters; a longer one is data


def changed_words(diff: str) -> str:
    """The words of a diff's changed lines, once for each block, and its new values by name."""
    words: list[str] = []
    for block in blocks_of(diff):
        words += dict.fromkeys(_WORD.findall("\n".join([*block.removed, *block.added])))
        words += _new_values(block)
    return " ".join(words)


def _new_values(block: Block) -> Iterator[str]:
    """`n_2` and `head_2` for a change of `n_head` to 2. A 2 alone is in nearly every diff."""
    old = _numbers(block.path, block.removed)
    if not old:
        return
    names = {name for name, _ in old}
    for name, value in _numbers(block.path, block.added):
        if name in names and (name, value) not in old:
            yield from (f"{part}_{value}" for part in re.findall(r"[^\W_]+", name))


def _numbers(path: str, lines: list[str]) -> dict[tuple[str, Value], None]:
    """Each name that these lines give a number, with that number, in their order."""
    code = code_lines(path, [line for line in lines if len(line) <= _LONGEST_CODE_LINE])
    settings = (each for line in code for each in settings_in(line.tokens, is_config=False))
    return dict.fromkeys((each.name, each.value) for each in settings if is_number(each.value))
