"""The warning about nodes that still hold placeholders. Only plain `validate` gives it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from knoten.model.node import OWN_KEY, Node
from knoten.model.snapshot import ALL, Snapshot
from knoten.model.violation import Violation
from knoten.rules.demands.base import flag
from knoten.rules.measuring import measure_node
from knoten.text.markdown import fold_heading
from knoten.text.values import PLACEHOLDER, leaves

UNFINISHED = "unfinished"

_PLACEHOLDERS = (PLACEHOLDER, "...")
# Under these keys a TODO is a name, or something that knoten recorded.
_NOT_FILLED_IN = (OWN_KEY, "id", "type", "status", "tags", "links", "attachments")
_MOST_NAMED = 8


class _Gap(NamedTuple):
    """A title, a field or a section that is nothing but a placeholder."""

    name: str
    subject: str
    """What a rule's violation would call it."""
    mend: str | None
    is_result: bool = False


def unfinished_nodes(snapshot: Snapshot) -> dict[str, list[_Gap]]:
    """The gaps of each node that has any, by id."""
    return snapshot.per_node(
        UNFINISHED,
        ALL,
        lambda node: _gaps(node) or None,
        restore=lambda rows: [_Gap(*row) for row in rows],
    )


def unfinished_warnings(snapshot: Snapshot, reported: Iterable[Violation]) -> Iterator[Violation]:
    """A warning for each unfinished node. It leaves out the gaps that are `reported` already."""
    named = {(found.node, fold_heading(found.subject)) for found in reported if found.demand}
    for node_id, gaps in unfinished_nodes(snapshot).items():
        unnamed = [gap for gap in gaps if (node_id, fold_heading(gap.subject)) not in named]
        if unnamed:
            yield _warning(snapshot.require(node_id), unnamed, snapshot)


def _warning(node: Node, gaps: list[_Gap], snapshot: Snapshot) -> Violation:
    shown = gaps[:_MOST_NAMED]
    names = ", ".join(gap.name for gap in shown)
    if len(gaps) > len(shown):
        names += f" and {len(gaps) - len(shown)} more"
    mend = " ".join(dict.fromkeys(gap.mend for gap in shown if gap.mend)) or None
    advice = measure_node(node, snapshot) if any(gap.is_result for gap in gaps) else None
    message = f"Still to fill in: {names}."
    return Violation.on(node, UNFINISHED, message, mend=mend, advice=advice, warning=True)


def _gaps(node: Node) -> list[_Gap]:
    """A node's gaps. One without a file has none, nor has an imported note: it is as it was."""
    if node.path is None or "imported" in node.mapping(OWN_KEY):
        return []
    title = [_Gap("the title", "", "--title ...")] if node.title in _PLACEHOLDERS else []
    return [*title, *_field_gaps(node), *_section_gaps(node)]


def _field_gaps(node: Node) -> Iterator[_Gap]:
    for path, value in leaves(node.fields):
        if value not in _PLACEHOLDERS or path[0] in _NOT_FILLED_IN:
            continue
        name = ".".join(map(str, path))
        if path[0] == "results":
            yield _Gap(name, str(path[-1]), None, is_result=True)
        elif name == "repro":
            yield _Gap(name, name, "--field repro.cmd=...")
        elif all(isinstance(key, str) for key in path):
            yield _Gap(name, name, _setting("field", name))
        else:
            yield _Gap(name, name, None)


def _section_gaps(node: Node) -> Iterator[_Gap]:
    for section in node.document.sections:
        if section.text(node.body) in _PLACEHOLDERS:  # code keeps its fence or its indent
            heading = section.heading
            yield _Gap(f"'{'#' * section.level} {heading}'", heading, _setting("section", heading))


def _setting(kind: str, name: str) -> str | None:
    """The flag that fills a field or a section, if its name can stand before an equals sign."""
    return flag(kind, f"{name}=...") if name and "=" not in name else None
