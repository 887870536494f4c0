"""The small phrases of a write-up."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date

from knoten.features.reports.quoting import PLAIN
from knoten.features.reports.write_up import Mention

NAMES_SHOWN = 8
NOT_SHOWN = "*Not shown here:"


def plain_words(code: str) -> str:
    """`no_signal` as "no signal", and `math.proved-informal` as "proved informal"."""
    return PLAIN.line(re.sub(r"[_-]+", " ", re.sub(r"^(?:math|sci|lean)\.", "", code)))


def result_name(name: str, metric: str | None = None) -> str:
    """`gain_pct` as "gain (%)". A `gain` names the metric that it is a gain in."""
    if name == "gain" and metric:
        return f"gain in {result_name(metric)}"
    if "$" in name:
        return name
    words = re.sub(r"_|(?<=[^\W\d])\.", " ", name.removesuffix("_pct"))
    return f"{words} (%)" if name.endswith("_pct") else words


def capitalised(text: str) -> str:
    """The text with a capital, if it starts with a plain word and not with a name like `nDCG`."""
    return text[0].upper() + text[1:] if re.match(r"[a-z]{2,}(?:[ ,:]|$)", text) else text


def sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!", "…")) else f"{text}."


def title_of(node: Mention) -> str:
    """A title on one line, without a leading "Gate:" or a closing full stop."""
    return PLAIN.line(capitalised(re.sub(r"(?i)^gate:\s*(?=\S)|(?<=[\w)])\.$", "", node.title)))


def named(nodes: Sequence[Mention], limit: int | None = NAMES_SHOWN) -> str:
    """Titles in quotation marks, as a list in a sentence."""
    return listed([f"“{title_of(node)}”" for node in nodes], limit)


def listed(items: Sequence[str], limit: int | None = None) -> str:
    """`a, b and c`, or `a, b and 3 more`."""
    shown = list(items[:limit])
    if len(shown) < len(items):
        shown.append(f"{len(items) - len(shown)} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def left_out(total: int, limit: int | None) -> list[str]:
    """The paragraph that ends a list which was cut short."""
    return [f"{NOT_SHOWN} {total - limit} more.*"] if limit and total > limit else []


def long_date(day: str) -> str:
    parsed = date.fromisoformat(day)
    return f"{parsed.day} {parsed:%B %Y}"
