"""A graph's text as quoted data, which cannot pass for knoten's own words."""

from __future__ import annotations

import json
import re

from knoten.features.agents.priming.tokens import tokens
from knoten.text.markdown import one_line

_PLAIN_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:/@+-]*")
_LONGEST_NAME = 200
_SHORTEST = 8
_DECEPTIVE = re.compile(
    r"<(?=[/|!?A-Za-z])"  # the start of a tag, such as a host puts around context
    r"|[\u02ba\u02dd\u02ee\u05f4\u201c-\u201f\u2033\u2036\u275d\u275e\u3003\u301d-\u301f\uff02]"
    r"|[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    r"\U000e0100-\U000e01ef]"
)
"""Tags, what looks like a double quote, and what Python calls printable but shows nothing."""


def quoted(text: str, limit: int) -> str:
    """A text as a JSON string on one line, cut to `limit` characters and about as many tokens."""
    length = limit
    while True:
        quotation = escaped(json.dumps(one_line(text, length), ensure_ascii=False))
        if length <= _SHORTEST or tokens(quotation) <= limit:
            return quotation
        length = length * 4 // 5


def name(text: str) -> str:
    """An id or another name: bare if it is one plain word, and else quoted."""
    is_plain = len(text) <= _LONGEST_NAME and _PLAIN_NAME.fullmatch(text)
    return text if is_plain else quoted(text, _LONGEST_NAME)


def escaped(text: str) -> str:
    """The text with an escape for each character that is hidden or could deceive."""
    if not text.isprintable():
        text = "".join(each if each.isprintable() else _escape(each) for each in text)
    return _DECEPTIVE.sub(lambda found: _escape(found[0]), text)


def _escape(character: str) -> str:
    return f"\\u{ord(character):04x}" if character.isascii() else json.dumps(character)[1:-1]
