"""Several operations in one call: one scan, one lock and one change."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Collection, Iterator
from typing import Any

from knoten.engine.call import Answer, Call
from knoten.engine.draft import refusal
from knoten.engine.operation import Operation
from knoten.errors import KnotenError
from knoten.model import names
from knoten.model.change import Change, Edit
from knoten.model.config import Config
from knoten.model.patched_files import with_files
from knoten.rules.engine import violations
from knoten.rules.judge import judge


class _Step(Call):
    """The call of one operation within a batch."""

    def __init__(self, outer: Call, name: str, arguments: dict[str, Any], is_atomic: bool) -> None:
        super().__init__(outer.workspace, name, arguments, outer.store)
        self._outer = outer
        self.is_judged_alone = not is_atomic

    @functools.cached_property
    def actor(self) -> str:
        return self._outer.actor


class Batch:
    """Runs operations in turn. Each sees what those before it wrote, though nothing is on disk."""

    def __init__(self, call: Call, *, apart: bool = False) -> None:
        """Starts an empty batch.

        With `apart`, each operation is a write of its own, unless it is run within `atomically`.
        """
        self._call = call
        self._apart = apart
        self._edits: dict[str, Edit] = {}
        self.is_atomic = not call.is_judged_alone
        """Whether the operations that run now are judged together, once all have run."""
        self.last = call
        """The call of the latest operation."""

    def run(self, operation: Operation[..., Answer], /, **arguments: Any) -> Answer:
        """Runs one operation. If it fails it leaves no trace, but for its record of the failure."""
        self.last = call = _Step(self._call, operation.name, arguments, self.is_atomic)
        mark = call.store.savepoint()
        perform = functools.partial(operation.perform, call, **arguments)
        is_wrapped = self._apart and operation.is_wrapped and not self.is_atomic
        try:
            answer = call.wrapped(perform) if is_wrapped else perform()
        except KnotenError as error:
            if error.drafted:
                drafted = dict(self._edits)
                _merge_edits(drafted, error.drafted)
                error.drafted = drafted.values()
            call.store.roll_back_to(mark)
            self.add(call.left_by_failure)
            raise
        if call.change and not arguments.get("dry_run"):
            self.add(call.change.edits)
        return answer

    def add(self, edits: Collection[Edit], *, alone: bool = False) -> None:
        """Adds edits to the change. With `alone` they are all of it, and nothing may follow."""
        call = self._call
        if alone:
            self._edits = {}
        _merge_edits(self._edits, edits)
        call.store.add_pending({edit.path: edit.after for edit in edits})
        # The change holds a live view, since copying it at each step would take quadratic time.
        actor, time = call.workspace.actor, call.workspace.clock()
        call.change = Change(self._edits.values(), call.name, call.arguments, actor, time)

    @contextlib.contextmanager
    def atomically(self, *, keep: bool = True) -> Iterator[None]:
        """Makes one change of the operations that run within: all land or none, judged once.

        Without `keep` they are judged and then taken back, as in a dry run.
        """
        store = self._call.store
        earlier_edits, was_atomic = dict(self._edits), self.is_atomic
        mark, earlier_config = store.savepoint(), self._call.read_whole().config
        is_judged_by_outer_block = was_atomic and keep
        self.is_atomic = True
        landed = False
        try:
            yield
            if not is_judged_by_outer_block:
                self._judge(earlier_edits, earlier_config)
            landed = keep
        finally:
            self.is_atomic = was_atomic
            if not landed:
                self._edits = earlier_edits
                store.roll_back_to(mark)
                self.add([])  # so that the call's change holds the earlier edits again

    def _judge(self, earlier_edits: dict[str, Edit], earlier_config: Config) -> None:
        """Refuses the edits made since `earlier_edits`, if they add a violation."""
        after = self._call.read_whole()
        old_files = {
            path: earlier_edits[path].after if path in earlier_edits else edit.before
            for path, edit in self._edits.items()
            if edit is not earlier_edits.get(path)
        }
        violations(after)  # so that the state before is checked only where it differs
        same_rules = earlier_config.premises == after.config.premises
        before = with_files(after, old_files, None if same_rules else earlier_config)
        changed = [names.node_id(path) for path in old_files if names.is_node_path(path)]
        if reasons := judge(before, after, changed).added:
            error = refusal([reasons[0].node], reasons, after)
            error.drafted = list(self._edits.values())
            raise error


def _merge_edits(earlier: dict[str, Edit], edits: Collection[Edit]) -> None:
    """Adds `edits` to `earlier`. A file keeps one edit, from its first state to its last."""
    for edit in edits:
        earlier[edit.path] = edit._replace(before=earlier.get(edit.path, edit).before)
