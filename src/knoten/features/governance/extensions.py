"""Where governance takes part in the core's work. `GovernedWrites.around` is the way in for writes.

The rest of governance needs an extra, so each step imports it only once the graph is governed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from knoten.engine.call import Answer, Call
from knoten.errors import InvalidInput, NotFound
from knoten.extensions import AnswerPart, SyncPart, Validator, WriteWrapper
from knoten.model.config import CHARTER_FILE
from knoten.model.names import VERDICTS
from knoten.store.kinds import is_governed

if TYPE_CHECKING:
    from knoten.engine.workspace import Workspace
    from knoten.features.queries.rdf.mapping import Mapping, Triple
    from knoten.model.change import Edit
    from knoten.model.node import Node
    from knoten.model.snapshot import Snapshot
    from knoten.model.violation import Violation
    from knoten.store.store import Store


class GovernedWrites(WriteWrapper):
    """Sends every write of a governed graph through the gate."""

    def around(self, call: Call, perform: Callable[[], Answer]) -> Answer:
        """Has the write decided on if this graph is governed, or is an overlay of one that is."""
        if is_governed(call.store.root):
            from knoten.features.governance.gate import perform_governed

            return perform_governed(call, perform)
        if _names_principals(call.store.folder().read(CHARTER_FILE)):
            hint = "Restore it from git, or start a record with `knoten govern init`."
            raise NotFound(f"{CHARTER_FILE} names principals, but {VERDICTS}/ is gone", hint=hint)
        parent = call.store.parent
        if parent and is_governed(parent):
            from knoten.features.governance.overlays import under_parent_policies

            return under_parent_policies(call, parent, perform)
        return perform()

    def actor(self, call: Call) -> str | None:
        """The name of whoever signs."""
        if not call.workspace.key or not is_governed(call.store.root):
            return None
        from knoten.features.governance.gate import Gate

        return Gate(call).signer_name()


class SealedBy(AnswerPart):
    """Has `show` say who sealed a node's file, or that nobody did."""

    def node_details(self, call: Call, snapshot: Snapshot, node: Node) -> dict[str, Any]:
        if not node.path or snapshot.config.mount_of(node.id):
            return {}
        from knoten.features.governance.sealed import sealed_files

        sealed = sealed_files(call.store, call.moment)
        if sealed is None:
            return {}
        sealer = sealed.sealed_by(node.path, snapshot.read(node.path))
        return {"sealed_by": sealer, "unsealed": sealer is None}


class SealedCommits(Validator):
    """Keeps each commit of a governed graph a sealed state, even one that removes the record."""

    def staged_faults(self, store: Store) -> Iterable[Violation]:
        has_charter = store.folder().size(CHARTER_FILE) or store.last_commit().size(CHARTER_FILE)
        if has_charter is None and not is_governed(store.root):
            return ()
        from knoten.features.governance.in_git import index_faults

        return index_faults(store)

    def excused_paths(self, store: Store, merge: str | None, parents: Iterable[str]) -> set[str]:
        from knoten.features.governance.voided import voided_paths

        return voided_paths(store, merge, parents)


class GovernedSync(SyncPart):
    """Has `sync` and `take` commit sealed states only, and join the records of two clones."""

    undo_command = "knoten govern restore"
    seal_command = "knoten govern seal"

    def takes_part(self, root: str) -> bool:
        return is_governed(root)

    def paths_to_commit(self, store: Store) -> set[str]:
        from knoten.features.governance.in_git import sealed_paths

        return sealed_paths(store)

    def describe_staged(self, store: Store) -> list[str]:
        from knoten.features.governance.in_git import describe_staged_verdicts

        return describe_staged_verdicts(store)

    def edits_for_merge(self, workspace: Workspace, theirs: str, merged: str) -> list[Edit]:
        from knoten.features.governance.in_git import join_commit

        return join_commit.run(workspace, theirs, merged).edits

    def edits_for_commit(self, call: Call, commit: str, edits: list[Edit]) -> list[Edit]:
        from knoten.features.governance.in_git import sealed_on

        return sealed_on(call, commit, edits)

    def remarks(self, workspace: Workspace, pulled: bool) -> list[str]:
        from knoten.features.governance.in_git import remarks_after_sync

        return remarks_after_sync.run(workspace)


def meta_triples(call: Call, terms: Mapping) -> Iterable[Triple]:
    """The verdicts, for SPARQL."""
    if not is_governed(call.store.root):
        return ()
    from knoten.features.governance.triples import record_triples

    return record_triples(call, terms)


def _names_principals(charter: bytes | None) -> bool:
    """Whether a governance.yaml grants anything. If it cannot be parsed, the bare word counts."""
    if charter is None:
        return False
    from knoten.text.files import decode, unix_lines
    from knoten.text.yaml_read import read_yaml

    try:
        settings, _ = read_yaml(unix_lines(decode(charter)))
    except InvalidInput:
        return b"principals" in charter
    return isinstance(settings, dict) and bool(settings.get("principals"))
