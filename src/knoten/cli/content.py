"""The options with which `commit` and `update` say what goes into a node."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from knoten.cli.options import (
    PAIR,
    TEXT,
    Command,
    dry_run_option,
    expand_ids,
    grouped,
    json_option,
    read_text,
)
from knoten.console.invocation import Invocation
from knoten.console.prose import badge, counted, fact
from knoten.console.run_prose import placed
from knoten.daily.writing.look_alikes import LookAlike
from knoten.daily.writing.supersede import Compression
from knoten.errors import InvalidInput
from knoten.text.document import is_name
from knoten.text.values import Value, measurement

Pairs = tuple[tuple[str, str], ...]

_pairs = functools.partial(click.option, type=PAIR, multiple=True)
_OPTIONS = [
    click.option("--status", type=TEXT, help="Such as open, alive, dead or retracted."),
    click.option("--title", type=TEXT, help="The claim, in one line."),
    _pairs("--section", "sections", metavar="HEADING=TEXT", help="Prose under a heading."),
    _pairs("--link", "links", metavar="REL=TO", help="A link; TO of - reads ids from stdin."),
    click.option("--valid-from", type=TEXT, metavar="DATE", help="The links hold from this day."),
    click.option("--valid-to", type=TEXT, metavar="DATE", help="They hold until before this day."),
    _pairs("--result", "results", metavar="KEY=VALUE", help="A measurement."),
    _pairs(
        "--field", "fields", metavar="KEY=VALUE", help="Frontmatter, such as cause or repro.cmd."
    ),
    click.option("--tag", "tags", type=TEXT, multiple=True, metavar="TAG", help="A tag."),
    dry_run_option,
    json_option,
]
_FILE_OPTIONS = [
    click.option("--file", "text", metavar="NODE.md", help="A whole node; - is stdin."),
    click.option("--frontmatter", metavar="FILE", help="The node's YAML; - is stdin."),
    click.option("--body", metavar="FILE", help="The node's markdown; - is stdin."),
]


def content_options(command: Command) -> Command:
    return _with(_OPTIONS, command)


def file_options(command: Command) -> Command:
    return _with(_FILE_OPTIONS, command)


def _with(options: Sequence[Callable[[Command], Command]], command: Command) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def content_arguments(
    invocation: Invocation,
    *,
    sections: Pairs,
    links: Pairs,
    results: Pairs,
    fields: Pairs,
    **rest: Any,
) -> dict[str, Any]:
    """The parsed options as an operation's arguments."""
    for name, texts in grouped(results).items():
        if len(set(texts)) > 1:
            raise InvalidInput(f"the result '{name}' is given twice: {' and '.join(texts)}")
    for key in ("text", "frontmatter", "body"):
        if key in rest:
            rest[key] = read_text(invocation, rest[key])
    return {
        "sections": grouped(sections),
        "links": link_arguments(invocation, links),
        "results": {name: _result(name, text.strip()) for name, text in results},
        "fields": dict(fields),
        **rest,
    }


def link_arguments(invocation: Invocation, links: Pairs) -> list[tuple[str, str]]:
    return [(rel, to) for rel, name in links for to in expand_ids(invocation, name)]


def compression_lines(compressed: Compression | None) -> Iterator[str]:
    if compressed and compressed.flipped:
        yield f"  superseded: {', '.join(compressed.flipped)}"
        rules, specifics = (
            counted(compressed.rules, "rule"),
            counted(compressed.specifics, "specific"),
        )
        yield f"  the graph now stands on {rules} and {specifics}"


def look_alike_lines(warning: str | None, similar: list[LookAlike] | None) -> Iterator[str]:
    yield from filter(None, [warning])
    for other in similar or []:
        yield f"  [{badge(other)}] {other.id}  {other.title}"
        yield from fact("run", placed(other.run), "    ")
        yield from fact("why it died", other.why_it_died, "    ")
        yield from fact("UNBLOCKED", other.unblocked, "    ")


def _result(name: str, text: str) -> Value:
    return text if is_name(("results", name)) else measurement(text)
