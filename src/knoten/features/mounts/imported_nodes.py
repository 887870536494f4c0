"""Filing a bundle's nodes, and bringing a later bundle's changes to those that were imported."""

from __future__ import annotations

import hashlib
import shlex
from dataclasses import dataclass, field
from typing import NamedTuple

from knoten.analysis.versions import versions_between
from knoten.engine.draft import Draft
from knoten.features.mounts.canonical import canonical, node_content
from knoten.model import names
from knoten.model.node import OWN_KEY, Node
from knoten.model.partitions import ROOT, partition_of
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.violation import Violation
from knoten.rules.record import check_contents, check_criterion, check_nodes
from knoten.text.editor import NodeEditor
from knoten.text.values import Value, as_text, lookup

ORIGIN = (OWN_KEY, "bundle")
_DATES = ("created", "updated")


@dataclass
class ImportedBundle:
    name: str
    identity: str
    signer: str | None
    partition: str
    known: list[str] = field(default_factory=list)
    """The nodes that were there already, and of which the bundle says nothing new."""
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    """The nodes from an earlier bundle that this one has changed."""
    fallen: list[str] = field(default_factory=list)
    """Those of them that are now dead or retracted."""
    kept: dict[str, str] = field(default_factory=dict)
    """The nodes that still differ from the bundle's, each with the reason."""


class Origin(NamedTuple):
    """What an imported node records of the bundle that it last came from."""

    name: str
    signer: str
    """Empty if the bundle was not signed."""
    made: str
    status: str
    checksum: str
    """Of the node as it came, which tells whether it was edited since."""

    @classmethod
    def of(cls, node: Node) -> Origin | None:
        recorded = lookup(node.fields, ORIGIN)
        if not isinstance(recorded, dict):
            return None
        return cls(*(as_text(recorded.get(key)) for key in cls._fields))


def earlier_partition(graph: Snapshot, theirs: Snapshot, name: str) -> str | None:
    """Where an earlier bundle of this name put these nodes."""
    for node in graph.nodes(Filter(theirs.ids(), field=OWN_KEY)):
        origin = Origin.of(node)
        if origin and origin.name == name and node.path:
            return partition_of(node.path)
    return None


class NodeImporter:
    """Writes a bundle's nodes to the draft, and says in `report` what became of each."""

    def __init__(
        self, draft: Draft, theirs: Snapshot, report: ImportedBundle, made: str, *, is_pinned: bool
    ) -> None:
        """A bundle that `is_pinned` by `--expect` may follow one that another key signed."""
        self._draft, self._theirs, self._report = draft, theirs, report
        self._made, self._is_pinned = made, is_pinned

    def import_all(self) -> None:
        draft = self._draft
        for node in self._theirs.nodes():
            if node.path is None:
                self._heed_stand_in(node)
            else:
                self._import(node)
        if changed := {node.id for node in draft.originals}.union(self._report.updated):
            after = draft.after()
            versions = versions_between(draft.before, after, changed)
            draft.objections += check_nodes(draft.before, after, versions)

    def _heed_stand_in(self, stand_in: Node) -> None:
        """A stand-in has no reason for its fall, so it changes nothing and gets a note."""
        ours = self._ours(stand_in.id)
        if ours and (stand_in.links or ours.status != stand_in.status):
            self._draft.call.notes.append(
                f"Where the bundle was made, {stand_in.id} has fallen or is in doubt. The bundle "
                f"leaves that node out, so yours is unchanged. Ask for a bundle that holds it."
            )

    def _import(self, node: Node) -> None:
        our_id = self._draft.before.resolve(node.id)
        ours = self._ours(node.id) if our_id else self._under_former_id(node)
        if ours is None and not our_id:
            self._add(node)
        elif ours and self._is_from_here(ours, node):
            self._follow(ours, node)
        elif ours and _content(ours) == _content(node):
            self._report.known.append(node.id)
        else:
            self._draft.objections.append(self._id_taken(node, ours))

    def _ours(self, node_id: str) -> Node | None:
        before = self._draft.before
        return before.node(before.resolve(node_id) or node_id)

    def _under_former_id(self, node: Node) -> Node | None:
        """Our copy of a node that the bundle's maker has renamed since."""
        former = filter(None, map(self._draft.before.node, node.other_names))
        return next((ours for ours in former if self._is_from_here(ours, node)), None)

    def _is_from_here(self, ours: Node, node: Node) -> bool:
        """Whether our node came from an earlier bundle of the same graph."""
        if ours.path is None:
            return False
        if origin := Origin.of(ours):
            same_signer = origin.signer in ("", self._report.signer)
            return origin.name == self._report.name and (same_signer or self._is_pinned)
        # The first release recorded no origin, so its imports go by their place and their look.
        is_in_place = partition_of(ours.path) == self._report.partition != ROOT
        return is_in_place and _look(ours) == _look(node)

    def _follow(self, ours: Node, node: Node) -> None:
        """Brings the bundle's version of a node to our copy, without losing what was done here."""
        origin, report = Origin.of(ours), self._report
        our_sum, their_sum = _checksum(ours, self._draft.before), _checksum(node, self._theirs)
        if origin and their_sum == origin.checksum:
            report.known.append(node.id)
        elif their_sum == our_sum:
            report.known.append(node.id)
            if origin:  # both sides made the same edit, which is then no longer ours alone
                self._record_origin(self._draft.edit(ours), node)
        elif origin and self._made < origin.made:
            report.kept[ours.id] = "yours is from a later bundle"
        elif why := self._why_not_replaced(ours, node, origin, our_sum):
            self._keep(ours, node, why)
        else:
            self._replace(ours, node)

    def _keep(self, ours: Node, node: Node, why: str) -> None:
        """Keeps our text. A fall reaches it all the same, and only once."""
        origin = Origin.of(ours)
        if self._has_fallen(ours, node) and not (origin and origin.status == node.status):
            editor = self._take_fall(ours, node)
            if _content(self._draft.require(ours.id)) == _content(node):
                self._record_origin(editor, node)
                return
            if origin:
                editor.frontmatter.set((*ORIGIN, "status"), node.status)
        self._report.kept[ours.id] = why

    def _why_not_replaced(
        self, ours: Node, node: Node, origin: Origin | None, our_sum: str
    ) -> str | None:
        if origin is None:
            return "it does not record its import, so it may have been edited here"
        if our_sum != origin.checksum:
            return "it was edited here too"
        draft = self._draft
        losses = [
            *check_contents(ours, node, draft.words),
            *check_criterion(ours, node, draft.before),
        ]
        if losses:
            return "the bundle rewrites its results, post-mortem or kill criterion"
        return None

    def _add(self, node: Node) -> None:
        editor = self._draft.create(node.id, self._theirs.read(node.path or "") or b"")
        self._record_origin(editor, node)
        self._put_attachments(node, replacing=set())
        self._report.added.append(node.id)

    def _replace(self, ours: Node, node: Node) -> None:
        draft = self._draft
        former = {draft.before.attachment(ours, name) for name in ours.attachments}
        for path in sorted(former):
            draft.put(path, None)
        path = f"{(ours.path or '').rpartition('/')[0]}/{node.id}.md"
        if path != ours.path:
            draft.remove(ours)
        editor = NodeEditor(self._theirs.read(node.path or "") or b"")
        self._record_origin(editor, node)
        draft.replace(path, editor.to_bytes())
        self._put_attachments(node, replacing=former)
        self._report.updated.append(node.id)
        if self._has_fallen(ours, node):
            self._report.fallen.append(node.id)

    def _take_fall(self, ours: Node, node: Node) -> NodeEditor:
        """Gives our copy the status, the cause and the post-mortem of a node that has fallen."""
        editor, headings = self._draft.edit(ours), self._draft.words.heading
        editor.frontmatter.set(("status",), node.status)
        if cause := node.fields.get("cause"):
            editor.frontmatter.set(("cause",), cause)
        for heading in (headings.death, headings.reopen):
            if node.says(heading) not in (None, ours.says(heading)):
                editor.add_to_section(heading, node.section(heading) or "")
        self._draft.stamp(ours.id)
        self._report.updated.append(ours.id)
        self._report.fallen.append(ours.id)
        return editor

    def _has_fallen(self, ours: Node, node: Node) -> bool:
        """Whether the bundle's node has fallen further than ours. Retracted is the furthest."""
        words = self._draft.words
        if node.status not in words.fallen or ours.status == node.status:
            return False
        return ours.status not in words.fallen or node.status == words.status.retracted

    def _record_origin(self, editor: NodeEditor, node: Node) -> None:
        report, checksum = self._report, _checksum(node, self._theirs)
        origin = Origin(report.name, report.signer or "", self._made, node.status, checksum)
        filled: dict[str, Value] = {key: text for key, text in origin._asdict().items() if text}
        editor.frontmatter.set(ORIGIN, filled)

    def _put_attachments(self, node: Node, replacing: set[str]) -> None:
        draft = self._draft
        for name in node.attachments:
            path = names.attachment_path(node.id, name)
            if path not in replacing and draft.before.size(path) is not None:
                draft.objections.append(Violation(node.id, "taken", f"{path} is there already."))
            elif (data := self._theirs.read(path)) is not None:
                draft.put(path, data)

    def _id_taken(self, node: Node, ours: Node | None) -> Violation:
        message = "This graph has another node of that id."
        if ours and ours.status != node.status:
            message += f" In the bundle it is {node.status}."
        origin = ours and Origin.of(ours)
        if origin and origin.name == self._report.name:
            message += (
                f" Yours came in a bundle that {origin.signer} signed, and this one is not signed "
                f"by that key. If you trust it, add: --expect {shlex.quote(self._report.identity)}"
            )
        return Violation(node.id, "taken", message)


def _content(node: Node) -> str:
    """What a node says, without its dates and its origin."""
    fields = dict(node.fields)
    if Origin.of(node):
        fields[OWN_KEY] = {
            key: value for key, value in node.mapping(OWN_KEY).items() if key != ORIGIN[1]
        }
    return node_content(fields, node.body, without=_DATES)


def _checksum(node: Node, graph: Snapshot) -> str:
    """A hash of a node's content and its attachments. Imported nodes store it."""
    attachments = {
        name: hashlib.sha256(graph.read(graph.attachment(node, name)) or b"").hexdigest()
        for name in node.attachments
    }
    return hashlib.sha256(canonical([_content(node), attachments]).encode()).hexdigest()[:16]


def _look(node: Node) -> tuple[str, str, Value]:
    return node.type, node.title, node.fields.get("created")
