"""Taking a bundle's nodes into a partition of their own."""

from __future__ import annotations

from dataclasses import dataclass, field

from knoten.engine.call import Call
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.features.mounts.archive import MOUNTS, Bundle, BundledGraph, bundled_snapshot
from knoten.features.mounts.canon import node_content
from knoten.features.mounts.composition import Composition
from knoten.features.mounts.labels import OBLIGATIONS
from knoten.features.mounts.stores import mounted
from knoten.model import names
from knoten.model.config import CONFIG_FILE
from knoten.model.node import Node
from knoten.model.partitions import META, ROOT, SELF
from knoten.model.snapshot import Snapshot
from knoten.model.violation import Violation
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.locate import is_governed
from knoten.text.values import Value, lookup
from knoten.text.yaml_edit import YamlEditor, edited

_REFUSAL_HINT = (
    "Nothing was written. An import must fit this graph's ids, words and rules. A mount keeps its "
    f"own: write `mounts: {{NAME: FILE}}` in {CONFIG_FILE}."
)

_DATES = ("created", "updated")


@dataclass
class ImportedBundle:
    name: str
    identity: str
    signer: str | None
    partition: str
    known: list[str] = field(default_factory=list)
    """The nodes that were there already, with the same content."""


def import_bundle(
    call: Call, draft: Draft, path: str, expect: str | None
) -> tuple[ImportedBundle, list[str]]:
    """With the ids of the new nodes. Its rules stay behind: it is this graph's that judge them."""
    bundle = Bundle(path, call.store.cleanup)
    bundle.check_expected(signer := bundle.verify(), expect)
    source = BundledGraph(bundle)
    theirs = bundled_snapshot(mounted(call.store, "", path), source)
    for fault in theirs.unreadable:
        raise InvalidInput(f"{fault.path} in it cannot be read: {fault.message}")
    draft.partition = partition = draft.partition or _partition(bundle.name, draft)
    outcome, new = ImportedBundle(bundle.name, bundle.identity, signer, partition), []
    for node in theirs.nodes():
        ours = draft.before.node(draft.before.resolve(node.id) or node.id)
        if node.path is None:
            call.notes += _standing(node, ours)
        elif ours and _content(ours) == _content(node):
            outcome.known.append(node.id)
        elif draft.before.resolve(node.id):
            differs = ours and ours.status != node.status
            message = "This graph has another node of that id."
            message += f" In the bundle it is {node.status}." if differs else ""
            draft.objections.append(Violation(node.id, "taken", message))
        else:
            _add(draft, node, theirs)
            new.append(node.id)
    draft.refusal_hint = _REFUSAL_HINT
    if lacking := ", ".join(theirs.config.packs.keys() - draft.config.packs.keys()):
        draft.refusal_hint += f"\nIt uses packs that this graph lacks: add `packs: [{lacking}]`."
    if source.listing(MOUNTS):
        call.notes.append("The graphs that it mounts were not imported. Mount it to read those.")
    if new:
        _label(call, draft, theirs, partition)
    return outcome, new


def _partition(name: str, draft: Draft) -> str:
    """Never one that has a label, which its nodes have not earned."""
    declared, wanted = Composition(draft.config), names.slug(name, 60) or "imported"
    taken = {ROOT, META, SELF, *declared.mounts, *declared.datasets}
    taken |= {
        key
        for key, label in declared.labels.items()
        if label.inherits or {*label.axes} - {OBLIGATIONS}
    }
    while wanted in taken:
        wanted += "-imported"
    return wanted


def _content(node: Node) -> str:
    return node_content(node.fields, node.body, but=_DATES)


def _standing(stand_in: Node, ours: Node | None) -> list[str]:
    if ours is None or (ours.status == stand_in.status and not stand_in.links):
        return []
    return [f"Where the bundle was made, {stand_in.id} has fallen or is in doubt. Look at yours."]


def _add(draft: Draft, node: Node, theirs: Snapshot) -> None:
    draft.create(node.id, theirs.read(node.path or "") or b"")
    for name in node.attachments:
        path = names.attachment_path(node.id, name)
        if draft.before.size(path) is not None:
            draft.objections.append(Violation(node.id, "taken", f"{path} is there already."))
        elif (data := theirs.read(path)) is not None:
            draft.put(path, data)


def _label(call: Call, draft: Draft, theirs: CachedSnapshot, partition: str) -> None:
    """The partition takes on the bundle's obligations, and none of this graph's good name."""
    now, opinion = call.workspace.clock(), Composition(theirs.config)
    owed = {
        token
        for name in theirs.partitions
        for token in opinion.label(name, now).get(OBLIGATIONS, ())
    }
    declared, entry = (
        Composition(draft.config),
        lookup(draft.config.settings, ("labels", partition)),
    )
    owed -= declared.label(partition, now).get(OBLIGATIONS, {}).keys()
    is_new = entry is None and partition != ROOT and partition not in draft.before.partitions
    if not is_new and (lent := declared.label(partition, now).keys() - {OBLIGATIONS}):
        call.notes.append(f"They now have the {' and '.join(sorted(lent))} of {partition}.")
    # Under governance it takes `meta` to write a label, so none is written for a later day's sake.
    can_wait = is_governed(call.store.root) and SELF not in declared.labels
    if not owed and (can_wait or not is_new):
        return

    def change(editor: YamlEditor) -> None:
        if is_new:
            editor.set(("labels", partition, "inherit"), False)
        if owed:
            tokens: list[Value] = [
                *sorted({*owed, *declared.label(partition, now).get(OBLIGATIONS, ())})
            ]
            editor.set(("labels", partition, OBLIGATIONS), tokens)

    draft.reconfigure(edited(draft.before.read(CONFIG_FILE) or b"", change))
    call.notes.append(f"{CONFIG_FILE} now has a label for {partition}.")
