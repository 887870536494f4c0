"""The flags with which `commit`, `update` and `run` say what goes into a node."""

from __future__ import annotations

from typing import TYPE_CHECKING

from knoten.console.command import Flag, Spec
from knoten.console.flags import Pairs, expand_ids, grouped, text_file
from knoten.errors import InvalidInput
from knoten.text.document import is_name
from knoten.text.values import Value, measurement

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation


def read_links(invocation: Invocation, links: Pairs) -> list[tuple[str, str]]:
    """Each `REL=TO`, where a TO of `-` stands for the ids on standard input."""
    return [(rel, to) for rel, name in links for to in expand_ids(invocation, name)]


def _read_sections(invocation: Invocation, sections: Pairs) -> dict[str, list[str]]:
    return grouped(sections)


def _read_results(invocation: Invocation, results: Pairs) -> dict[str, Value]:
    return typed_results(results)


def typed_results(results: Pairs) -> dict[str, Value]:
    """The results that some `NAME=VALUE`s stand for."""
    for name, texts in grouped(results).items():
        if len(set(texts)) > 1:
            raise InvalidInput(f"the result '{name}' is given twice: {' and '.join(texts)}")
    return {name: _result_value(name, text.strip()) for name, text in results}


def _result_value(name: str, text: str) -> Value:
    """A typed result as a number, if it is one. A result that names something stays text."""
    return text if is_name(("results", name)) else measurement(text)


ADDITION_FLAGS: dict[str, Spec] = {
    "status": Flag("Such as open, alive, dead or retracted."),
    "title": Flag("The claim, in one line."),
    "sections": Flag("Prose under a heading.", "HEADING=TEXT", "--section", convert=_read_sections),
    "links": Flag(
        "A link, such as kn:tests=ID. REL=- reads the ids from stdin.",
        "REL=TO",
        "--link",
        convert=read_links,
    ),
    "valid_from": Flag("The first day on which these links are valid.", "DATE"),
    "valid_to": Flag("The first day on which they are no longer valid.", "DATE"),
    "results": Flag("A measurement.", "KEY=VALUE", "--result", convert=_read_results),
    "fields": Flag("Frontmatter, such as cause or repro.cmd.", "KEY=VALUE", "--field"),
    "tags": Flag("A tag.", "TAG", "--tag"),
}
"""The flags for the keys of `Additions`."""

FILE_FLAGS: dict[str, Spec] = {
    "text": text_file("A whole node; - is stdin.", "NODE.md", "--file"),
    "frontmatter": text_file("The node's YAML; - is stdin."),
    "body": text_file("The node's markdown; - is stdin."),
}
"""The flags for the keys of `Content` that come from a file."""
