"""What a write-up quotes of a node: its title, and the sections that a reader needs."""

from __future__ import annotations

import re
from collections.abc import Collection

from knoten.features.reports.write_up import Described, Mention, Passage, Source
from knoten.model.node import Node
from knoten.text.markdown import find_section, fold_heading, one_line, outline, trim
from knoten.text.values import as_text, is_missing

_AUTHORS_SHOWN = 3


def mention(node: Node) -> Mention:
    return Mention(node.id, node.title or as_text(node.fields.get("name")) or node.id)


def described(node: Node, without: Collection[str] = ()) -> Described:
    return Described(node.id, mention(node).title, passages(node, without))


def passages(node: Node, without: Collection[str] = ()) -> list[Passage]:
    """A node's text, less the sections whose headings start with one of `without`.

    A section that is unfinished, or only repeats the title, is left out too.
    """
    body, unwanted = _without_underlines_in_formulas(node.body), tuple(map(fold_heading, without))
    title, sections, _ = outline(body)
    start = title.content if title else 0
    sections = [section for section in sections if section.start >= start]
    end = sections[0].start if sections else len(body)
    found = [Passage(None, trim(body[start:end]))]
    for section in sections:
        if section.start < end:
            continue
        end = section.end
        if not fold_heading(section.heading).startswith(unwanted):
            found.append(Passage(section.heading, section.text(body)))
    return [each for each in found if not is_missing(each.text) and not _is_title(each.text, node)]


def _without_underlines_in_formulas(text: str) -> str:
    """Joins a formula's line of only `=` or `-` to the line before, which it would underline."""
    fences = outline(text).fences if "$$" in text else []

    def joined(formula: re.Match[str]) -> str:
        if any(formula.start() in fence for fence in fences):
            return formula[0]
        return re.sub(r"\r?\n[ \t]*([=-]+)(?=[ \t]*\r?\n)", r" \1", formula[0])

    return re.sub(r"(?s)\$\$.+?\$\$", joined, text)


def _is_title(text: str, node: Node) -> bool:
    return fold_heading(text).rstrip(".") == fold_heading(node.title).rstrip(".")


def section_text(node: Node, heading: str) -> str | None:
    body = _without_underlines_in_formulas(node.body)
    section = find_section(outline(body).sections, body, heading)
    text = section.text(body) if section else None
    return None if is_missing(text) else text


def source(node: Node) -> Source:
    """A source as a list of references gives it, with the first paragraph of what it says."""
    fields = node.fields
    people = fields.get("authors") or fields.get("author") or fields.get("editors")
    names = list(map(as_text, people)) if isinstance(people, list) else [as_text(people)]
    authors = f"{names[0]} et al." if len(names) > _AUTHORS_SHOWN else ", ".join(names)
    facts = [authors, as_text(fields.get("venue")), as_text(fields.get("year"))]
    addresses = (as_text(fields.get(key)) for key in ("origin", "url"))
    url = next((text for text in addresses if re.fullmatch(r"https?://[^\s<>]+", text)), None)
    opening = [Passage(None, one_line(each.text.split("\n\n")[0])) for each in passages(node)[:1]]
    return Source(node.id, mention(node).title, opening, ", ".join(filter(None, facts)), url)
