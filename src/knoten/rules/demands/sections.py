"""Demands on a node's prose."""

from collections.abc import Iterator

from knoten.model.config import Config
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.rules.demands.base import (
    WORDS_SCHEMA,
    Blank,
    Demand,
    Unmet,
    describe_missing,
    flag,
    words,
)
from knoten.text.values import Value, is_missing, is_placeholder


class RequireSections(Demand):
    """The body has these headings, each with something under it."""

    key = "require_sections"
    schema = WORDS_SCHEMA

    def __init__(self, setting: Value, config: Config) -> None:
        self.headings = [heading.lstrip("# ") for heading in words(setting)]

    def check(self, node: Node, snapshot: Snapshot) -> Iterator[Unmet]:
        for heading in self.headings:
            text = node.section(heading)
            if is_missing(text):
                detail = describe_missing(f"section '## {heading}'", text)
                mend = flag("section", f"{heading}=...")
                yield Unmet(heading, detail, mend, placeholder=is_placeholder(text))

    def blanks(self) -> list[Blank]:
        return [Blank(heading) for heading in self.headings]
