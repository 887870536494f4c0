"""Taking a bundle's nodes into a partition of their own."""

from __future__ import annotations

from datetime import datetime

from knoten.engine.call import Call
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.features.mounts.archive import MOUNTS, Bundle, BundledGraph, bundled_snapshot
from knoten.features.mounts.composition import Composition
from knoten.features.mounts.imported_nodes import ImportedBundle, NodeImporter, earlier_partition
from knoten.features.mounts.labels import OBLIGATIONS
from knoten.features.mounts.stores import mounted
from knoten.model import names
from knoten.model.config import CONFIG_FILE
from knoten.model.partitions import META, ROOT, SELF
from knoten.model.times import time_text
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.kinds import is_governed
from knoten.text.values import lookup
from knoten.text.yaml_edit import YamlEditor, edited

_REFUSAL_HINT = (
    "Nothing was written. An import must fit this graph's ids, words and rules. A mount keeps its "
    f"own: write `mounts: {{NAME: FILE}}` in {CONFIG_FILE}."
)


def import_bundle(
    call: Call, draft: Draft, path: str, expect: str | None
) -> tuple[ImportedBundle, list[str]]:
    """Adds a bundle's nodes to the draft. Gives an account of that, and the ids written.

    The bundle's rules stay behind: it is this graph's that judge the nodes.
    """
    bundle = Bundle(path, call.store.cleanup)
    signer = bundle.verify()
    bundle.check_expected(signer, expect)
    source = BundledGraph(bundle)
    theirs = bundled_snapshot(mounted(call.store, "", path), source)
    if theirs.unreadable:
        fault = theirs.unreadable[0]
        raise InvalidInput(f"{fault.path} in it cannot be read: {fault.message}")
    draft.partition = partition = (
        draft.partition
        or earlier_partition(draft.before, theirs, bundle.name)
        or _unlabelled_partition(bundle.name, draft)
    )
    report = ImportedBundle(bundle.name, bundle.identity, signer, partition)
    made = time_text(bundle.made())
    NodeImporter(draft, theirs, report, made, is_pinned=expect is not None).import_all()
    written = [*report.added, *report.updated]
    draft.refusal_hint = _REFUSAL_HINT
    if lacking := ", ".join(theirs.config.packs.keys() - draft.config.packs.keys()):
        draft.refusal_hint += f"\nIt uses packs that this graph lacks: add `packs: [{lacking}]`."
    if source.listing(MOUNTS):
        call.notes.append("The graphs that it mounts were not imported. Mount it to read those.")
    if written:
        _label_partition(call, draft, theirs, partition)
    return report, written


def _unlabelled_partition(name: str, draft: Draft) -> str:
    """A partition named after the bundle, but never one with a label that it has not earned."""
    declared = Composition(draft.config)
    taken = {ROOT, META, SELF, *declared.mounts, *declared.datasets}
    for key, label in declared.labels.items():
        if label.inherits or set(label.axes) - {OBLIGATIONS}:
            taken.add(key)
    partition = names.slug(name, 60) or "imported"
    while partition in taken:
        partition += "-imported"
    return partition


def _label_partition(call: Call, draft: Draft, theirs: CachedSnapshot, partition: str) -> None:
    """Gives the partition the bundle's obligations. A new one inherits nothing from this graph."""
    now, declared = call.workspace.clock(), Composition(draft.config)
    label = declared.label(partition, now)
    present = set(label.get(OBLIGATIONS, ()))
    added = _obligations(theirs, now) - present
    is_new = _is_new_partition(partition, draft)
    if not is_new and (axes := label.keys() - {OBLIGATIONS}):
        call.notes.append(f"They now have the {' and '.join(sorted(axes))} of {partition}.")
    # Under governance it takes `meta` to write a label, so none is written for a later day's sake.
    can_wait = is_governed(call.store.root) and SELF not in declared.labels
    if not added and (can_wait or not is_new):
        return

    def change(editor: YamlEditor) -> None:
        if is_new:
            editor.set(("labels", partition, "inherit"), False)
        if added:
            editor.set(("labels", partition, OBLIGATIONS), [*sorted(present | added)])

    draft.reconfigure(edited(draft.before.read(CONFIG_FILE) or b"", change))
    call.notes.append(f"{CONFIG_FILE} now has a label for {partition}.")


def _obligations(graph: CachedSnapshot, now: datetime) -> set[str]:
    """The obligations that a graph puts on any of its partitions."""
    declared = Composition(graph.config)
    return {
        obligation
        for partition in graph.partitions
        for obligation in declared.label(partition, now).get(OBLIGATIONS, ())
    }


def _is_new_partition(partition: str, draft: Draft) -> bool:
    """Whether a partition has neither nodes nor a label yet."""
    if partition == ROOT or partition in draft.before.partitions:
        return False
    return lookup(draft.config.settings, ("labels", partition)) is None
