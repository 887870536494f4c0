"""Where runs take part in `show`, `frontier` and `sync`."""

from __future__ import annotations

from typing import Any

from knoten.engine.call import Call
from knoten.engine.workspace import Workspace
from knoten.extensions import AnswerPart, FrontierPart, SyncPart
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.text.values import as_text


class MissingCommit(AnswerPart):
    """Has `show` say that the commit which a node's code is restored from is gone."""

    def node_details(self, call: Call, snapshot: Snapshot, node: Node) -> dict[str, Any]:
        repro = node.mapping("repro")
        commit = as_text(repro.get("diff_base") or repro.get("commit"))
        if commit and _is_lost(commit, call.store.root):
            return {"missing_commit": commit}
        return {}


class SeriesProgress(FrontierPart):
    """Has `frontier` give a few facts of each series' digest."""

    def progress(self, snapshot: Snapshot) -> dict[str, dict[str, Any]]:
        # `show` imports this module too, and needs no digest.
        from knoten.features.runs.lessons.summary import progress_of_each

        return progress_of_each(snapshot)


class MixedSeries(SyncPart):
    """Has `sync` name the series whose runs, once joined, pursue different metrics."""

    def remarks(self, workspace: Workspace, pulled: bool) -> list[str]:
        # `show` imports this module too, and needs no series.
        from knoten.features.runs.series import series_remarks

        return series_remarks.run(workspace).notes if pulled else []


def _is_lost(commit: str, graph: str) -> bool:
    """Whether there are repositories near the graph, and none of them has this commit."""
    # Most nodes cite no commit, and `show` then needs no git.
    from knoten.features.runs.repository.code import Code, is_hash

    if not is_hash(commit):
        return False
    nearby = [code for code in Code.nearby(graph) if isinstance(code, Code)]
    return bool(nearby) and not any(code.existing([commit]) for code in nearby)
