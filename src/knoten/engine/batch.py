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
from knoten.model.laying import laid_over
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
        """With `apart`, each operation is a write of its own, unless it is run within `as_one`."""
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
        earlier = call.store.mark()
        perform = functools.partial(operation.perform, call, **arguments)
        is_wrapped = self._apart and operation.is_wrapped and not self.is_atomic
        try:
            answer = call.wrapped(perform) if is_wrapped else perform()
        except KnotenError as error:
            if error.drafted:
                error.drafted = _following(dict(self._edits), error.drafted).values()
            call.store.return_to(earlier)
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
        _following(self._edits, edits)
        call.store.lay({edit.path: edit.after for edit in edits})
        # The change holds a live view, since copying it at each step would take quadratic time.
        who, when = call.workspace.actor, call.workspace.clock()
        call.change = Change(self._edits.values(), call.name, call.arguments, who, when)

    @contextlib.contextmanager
    def as_one(self, *, keep: bool = True) -> Iterator[None]:
        """All that is run within lands or none of it, and the result is judged once."""
        store, edits, was_atomic = self._call.store, dict(self._edits), self.is_atomic
        laid, config = store.mark(), self._call.read_whole().config
        self.is_atomic, landed = True, False
        try:
            yield
            if not (was_atomic and keep):
                self._judge(edits, config)
            landed = keep
        finally:
            self.is_atomic = was_atomic
            if not landed:
                self._edits = edits
                store.return_to(laid)
                self.add([])

    def _judge(self, earlier: dict[str, Edit], config: Config) -> None:
        after = self._call.read_whole()
        olds = {
            path: earlier[path].after if path in earlier else edit.before
            for path, edit in self._edits.items()
            if edit is not earlier.get(path)
        }

        violations(after)  # so that the state before is checked only where it differs
        same_rules = config.premises == after.config.premises
        before = laid_over(after, olds, None if same_rules else config)
        changed = [names.node_id(path) for path in olds if names.is_node_path(path)]
        if reasons := judge(before, after, changed).added:
            error = refusal([reasons[0].node], reasons, after)
            error.drafted = list(self._edits.values())
            raise error


def _following(earlier: dict[str, Edit], edits: Collection[Edit]) -> dict[str, Edit]:
    """Adds `edits` to `earlier`. A file keeps one edit, from its first state to its last."""
    for edit in edits:
        earlier[edit.path] = edit._replace(before=earlier.get(edit.path, edit).before)
    return earlier
