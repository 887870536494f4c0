"""What `run` says of earlier runs, before its command starts and once it is filed."""

from __future__ import annotations

from knoten.analysis.loops.runs import Run
from knoten.daily.writing.look_alikes import LookAlike, look_alikes
from knoten.features.runs.filing import RunRequest
from knoten.features.runs.repeats.before_run import Precedent, precedent
from knoten.features.runs.repository.patches import SECRET, Tracking
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot


def earlier_tries(request: RunRequest, snapshot: Snapshot) -> Precedent:
    """What earlier runs say of the one that is about to start, once its edit has been taken."""
    execution = request.execution
    found = precedent(
        snapshot,
        request.series,
        execution.edit,
        execution.line,
        request.params,
        base=request.diff_from,
        top=execution.code.top if execution.code else None,
    )
    if found.skip_for and not _is_surely_a_repeat(request, found.skip_for):
        return found._replace(skip_for=None)
    return found


def _is_surely_a_repeat(request: RunRequest, earlier: Run) -> bool:
    """More seeds would tell more, and an edited file that the diff lacks may be another edit."""
    execution = request.execution
    left_out = execution.patch.left_out if execution.patch else []
    is_whole = all(each.tracking != Tracking.EDITED or each.omitted == SECRET for each in left_out)
    return is_whole and execution.seed_count <= (earlier.seeds or 1)


def alike_by_title(
    node: Node, run: Run | None, tries: Precedent, snapshot: Snapshot
) -> list[LookAlike]:
    """The look-alikes of a filed node, but for runs of which its edit has told better already."""

    def is_known_better(other: Run) -> bool:
        if tries.lines or (other.changes_nothing and not other.same_by_seed):
            return True
        return run is not None and not {*(run.params or ())}.isdisjoint(other.params or ())

    found = look_alikes(node, snapshot)
    return [each for each in found if each.run is None or not is_known_better(each.run)]
