"""Several operations in one call: one scan, one lock and one change."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Collection, Iterator
from typing import Any

from knoten.engine.draft import refusal
from knoten.engine.operation import Answer, Call, Operation
from knoten.errors import KnotenError
from knoten.model import names
from knoten.model.change import Change, Edit
from knoten.model.config import Config
from knoten.model.laying import laid_over
from knoten.rules.engine import violations
from knoten.rules.gate import judge


class Batch:
    """Each operation sees what those before it wrote, though nothing is on disk yet."""

    def __init__(self, call: Call, *, apart: bool = False) -> None:
        """With `apart`, each operation is a write of its own, unless it is run within `as_one`."""
        self._call = call
        self._apart = apart
        self._edits: dict[str, Edit] = {}
        self._judged_later = call.judged_later
        self.last = call
        """The call of the latest operation."""

    @property
    def is_atomic(self) -> bool:
        return self._judged_later

    def run(self, operation: Operation[..., Answer], /, **arguments: Any) -> Answer:
        """One that fails leaves no trace, but for what it records of its own failure."""
        outer = self._call
        self.last = call = Call(outer.workspace, operation.name, arguments, outer.store)
        call.judged_later, call.outer = self._judged_later, outer
        earlier = outer.store.mark()
        perform = functools.partial(operation.perform, call, **arguments)
        gated = self._apart and operation.is_gated and not self._judged_later
        try:
            answer = call.governed(perform) if gated else perform()
        except KnotenError:
            outer.refused = (
                _following(dict(self._edits), call.refused).values() if call.refused else ()
            )
            outer.store.return_to(earlier)
            self.add(call.left_by_failure)
            raise
        if call.change and not arguments.get("dry_run"):
            self.add(call.change.edits)
        return answer

    def add(self, edits: Collection[Edit], *, alone: bool = False) -> None:
        """With `alone` they are all that will be written, and no operation may follow."""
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
        """All that is run within lands or none of it, and the state that results is judged once."""
        store, edits, later = self._call.store, dict(self._edits), self._judged_later
        laid, config = store.mark(), self._call.read_whole().config
        self._judged_later, landed = True, False
        try:
            yield
            if not (later and keep):
                self._judge(edits, config)
            landed = keep
        finally:
            self._judged_later = later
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
            self._call.refused = list(self._edits.values())
            raise refusal([reasons[0].node], reasons, after)


def _following(earlier: dict[str, Edit], edits: Collection[Edit]) -> dict[str, Edit]:
    for edit in edits:
        earlier[edit.path] = edit._replace(before=earlier.get(edit.path, edit).before)
    return earlier
