"""The checks that hold in every graph, whatever it declares."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from knoten.errors import InvalidInput, nearest, suggest
from knoten.model import names
from knoten.model.node import Link, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.validity import FROM, TO, interval
from knoten.model.violation import Violation
from knoten.text.tags import comma_warnings
from knoten.text.values import Value, as_text, is_missing, is_number

RESERVED_IDS = (
    "mismatched-id",
    "malformed-results",
    "malformed-repro",
    "missing-type",
    "unknown-type",
    "malformed-tags",
    "unknown-tag",
    "missing-status",
    "unknown-status",
    "authored-backlink",
    "unknown-relation",
    "dangling-edge",
    "missing-attachment",
    "not-a-gate",
    "supersession",
)
"""The names of built-in checks that no rule may take as its id, in the order of output.

Later checks stay off this list, so that no rule's id turns illegal.
"""

MISSING_MOUNT = "missing-mount"

_MISSPELT = {"link": "links", "tag": "tags", "attachment": "attachments", "Status": "status"}
_MISSPELT |= {"kill-if": "kill_if", "killif": "kill_if"}
_SETS = {"type": "--field type=...", "status": "--status ..."}
_SECOND_BLOCK = r"\s*---[ \t]*\n(?:[\w-]+:.*\n(?:[ \t-].*\n)*)+---"


def check_node(node: Node, snapshot: Snapshot) -> Iterator[Violation]:
    """Run the built-in checks that look at a node and its direct neighbours only."""
    yield from _check_id(node, snapshot)
    yield from _check_field_shapes(node)
    yield from _check_intervals(node)
    yield from _check_slips(node, snapshot)
    yield from _check_vocabulary(node, snapshot)
    yield from _check_links(node, snapshot)
    yield from _check_former_gate(node, snapshot)
    if re.match(_SECOND_BLOCK, node.body):
        message = "The body opens with a second frontmatter block, which is read as prose."
        yield Violation.on(node, "second-frontmatter", message, warning=True)


def check_attachments(snapshot: Snapshot, only: Collection[str] | None) -> Iterator[Violation]:
    suspects = snapshot.may_lack_attachments() if only is None else only
    for node in snapshot.nodes(Filter(ids=suspects, field="attachments")):
        if not isinstance(node.fields["attachments"], list | None):
            message = "`attachments` must be a list of file names."
            yield Violation.on(node, "missing-attachment", message, key="attachments")
        for name in node.attachments:
            path = snapshot.attachment(node, name)
            if snapshot.size(path) is None:
                message = f"{path} is listed, but is not a file of the graph."
                yield Violation.on(
                    node, "missing-attachment", message, key="attachments", subject=name
                )


def _check_id(node: Node, snapshot: Snapshot) -> Iterator[Violation]:
    written = as_text(node.fields.get("id"))
    if written not in ("", node.id):
        message = f"`id` is '{written}', but the file's name makes it '{node.id}'."
        yield Violation.on(node, "mismatched-id", message, key="id")
    if reason := names.unportable(f"{node.id}.md"):
        yield Violation.on(node, "unportable-id", f"Rename the file: {reason}.")
    if node.id != node.id.casefold():
        for other in snapshot.namesakes(node.id):
            message = f"'{other}' differs only in case, so macOS and Windows see one file."
            yield Violation.on(node, "unportable-id", message, subject=other)


def _check_field_shapes(node: Node) -> Iterator[Violation]:
    for key in ("results", "repro"):
        if not isinstance(node.fields.get(key), dict | None):
            message = f"`{key}` must hold `name: value` pairs."
            yield Violation.on(node, f"malformed-{key}", message, key=key)
    if not isinstance(node.fields.get("tags"), list | None):
        message = "`tags` must be a list: [a, b]."
        yield Violation.on(node, "malformed-tags", message, key="tags", mend="--field tags=...")


def _check_intervals(node: Node) -> Iterator[Violation]:
    """Check the valid time of the node and of each of its links."""
    if problem := _interval_problem(node.fields):
        key = FROM if FROM in node.fields else TO
        yield Violation.on(node, "malformed-interval", f"Its interval: {problem}", key=key)
    for link, raw in zip(node.links, node.listed("links"), strict=True):
        if problem := _interval_problem(raw):
            subject = f"{link.rel}={link.to}"
            message = f"{subject}: {problem}"
            yield Violation.on(node, "malformed-interval", message, key="links", subject=subject)


def _interval_problem(holder: Value) -> str | None:
    if isinstance(holder, dict) and (FROM in holder or TO in holder):
        try:
            interval(holder)
        except InvalidInput as error:
            return f"{error.message}. {error.hint or ''}".rstrip()
    return None


def _check_slips(node: Node, snapshot: Snapshot) -> Iterator[Violation]:
    """Warn of what is legal, but has no effect where the writer surely expected one."""
    for key, meant in _MISSPELT.items():
        if key in node.fields and meant not in node.fields:
            message = f"knoten reads `{meant}`, and gives `{key}` no meaning."
            yield Violation.on(node, "misspelt-key", message, key=key, subject=key, warning=True)
    for name in snapshot.config.metrics:
        value = node.results.get(name)
        if not is_missing(value) and not is_number(value):
            message = f"{name} is '{as_text(value)}', which is no number, so the metric skips it."
            yield Violation.on(
                node, "not-a-number", message, key="results", subject=name, warning=True
            )


def _check_vocabulary(node: Node, snapshot: Snapshot) -> Iterator[Violation]:
    config = snapshot.config
    if not node.type:
        choices = f" {suggest('', config.node_types)}" if config.node_types else ""
        message = f"A node needs a type.{choices}"
        yield Violation.on(node, "missing-type", message, mend=_SETS["type"])
    elif config.node_types and node.type not in config.node_types:
        yield _undeclared(node, "type", "type", node.type, config.node_types)
    if config.tags:
        for tag in node.tags:
            if tag not in config.tags:
                yield _undeclared(node, "tag", "tags", tag, config.tags)
    if not config.statuses or (not node.status and node.type in config.kinds):
        return
    if not node.status:
        message = f"A node needs a status. {suggest('', config.statuses)}"
        yield Violation.on(node, "missing-status", message, mend=_SETS["status"])
    elif node.status not in config.statuses:
        yield _undeclared(node, "status", "status", node.status, config.statuses)


def _undeclared(node: Node, kind: str, key: str, word: str, known: Collection[str]) -> Violation:
    message = f"graph.yaml declares no {kind} '{word}'. {suggest(word, known)}"
    if kind == "tag":
        message = " ".join([message, *comma_warnings([word])])
    mend = _SETS.get(kind)
    return Violation.on(node, f"unknown-{kind}", message, key=key, subject=word, mend=mend)


def _check_links(node: Node, snapshot: Snapshot) -> Iterator[Violation]:
    for position, link in enumerate(node.links):
        for fault in (_relation_fault(link, snapshot), _target_fault(link, snapshot)):
            if fault:
                rule, message = fault
                subject, key = f"{link.rel}={link.to}", f"links.{position}"
                warning = rule == MISSING_MOUNT
                yield Violation.on(node, rule, message, key=key, subject=subject, warning=warning)


def _relation_fault(link: Link, snapshot: Snapshot) -> tuple[str, str] | None:
    """The check that a link's relation fails, and the message."""
    words = snapshot.config.words
    if written := words.written_as.get(link.rel):
        message = f"{link.rel} is computed. Write {written}={link.source} on '{link.to}' instead."
        return "authored-backlink", message
    if link.rel not in words.relations:
        advice = suggest(_with_prefix(link.rel, words.relations), words.relations)
        return "unknown-relation", f"There is no relation '{link.rel}'. {advice}"
    return None


def _with_prefix(rel: str, known: Collection[str]) -> str:
    """The known relation that a name without a prefix comes close to, or else the name itself."""
    if ":" in rel:
        return rel
    by_short_name = {name.partition(":")[2]: name for name in known}
    return by_short_name.get(nearest(rel, by_short_name) or "", rel)


def _target_fault(link: Link, snapshot: Snapshot) -> tuple[str, str] | None:
    """The check that a link's target fails, and the message."""
    config, words = snapshot.config, snapshot.config.words
    target = snapshot.head(link.to)
    if snapshot.is_out_of_reach(link.to):
        return MISSING_MOUNT, f"{link.rel} points at '{link.to}', whose mount is missing."
    if target is None and not snapshot.resolve(link.to):
        return "dangling-edge", f"{link.rel} points at '{link.to}', which does not exist."
    if target and link.rel in (words.rel.survived, words.rel.killed):
        if target.id == link.source:
            return "not-a-gate", f"{link.rel} points at the node itself."
        is_gate = target.type in (config.gate_type, words.type.former_gate)
        if config.gate_type in config.node_types and not is_gate:
            message = f"{link.rel} points at '{link.to}', of type '{target.type}'."
            return "not-a-gate", f"{message} `knoten gates` lists the gates."
    return None


def _check_former_gate(node: Node, snapshot: Snapshot) -> Iterator[Violation]:
    """Report a node that is cited as a gate, but has the former type for gates.

    The violation is on that node and not on its citers, since one change of type mends them all.
    """
    config, words = snapshot.config, snapshot.config.words
    if node.type != words.type.former_gate or words.type.gate not in config.node_types:
        return
    for link in snapshot.links([words.rel.survived, words.rel.killed], targets=[node.id]):
        message = f"'{link.source}' cites it as a gate, but its type is '{node.type}'."
        mend = f"--field type={words.type.gate}"
        yield Violation.on(node, "not-a-gate", message, key="type", subject=link.source, mend=mend)
