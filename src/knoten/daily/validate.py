"""Does the graph keep its own rules?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from knoten import extensions
from knoten.analysis.runs import mixed_series
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput
from knoten.extensions import Validator
from knoten.model.violation import Violation
from knoten.rules.engine import violations
from knoten.store.locate import is_graph, no_graph
from knoten.text.values import as_text

if TYPE_CHECKING:
    from knoten.daily.record.review import Blame, Review
    from knoten.store.cache.snapshot import CachedSnapshot


@dataclass
class Validation(Report):
    nodes: int
    valid: bool
    violations: list[Violation]
    warnings: list[Violation]
    consequences: list[Violation] | None = None
    """When a change is judged: what its bad news does to other nodes. These do not block."""
    older_violations: list[Violation] | None = None
    """When a change is judged: those that were there before it. These do not block."""
    amended: list[Violation] | None = None
    """What it did to the record, with a reason given."""
    hint: str | None = None


@operation("validate")
def validate(
    call: Call,
    *,
    staged: bool = False,
    against: str | None = None,
    commit_message: str | None = None,
    as_of: str | None = None,
) -> Validation:
    """Check every node against the built-in checks and the graph's rules.

    With `staged`, judge what `git commit` would record, as one write on top of the last commit.
    `against` judges the change since a revision or date as one write, and protects the record too.
    So does `commit_message`, for the staged commit that will have it.
    """
    staged = staged or commit_message is not None
    if staged and not (against or as_of) and _is_on_other_branches(call.workspace.start):
        return Validation(0, True, [], [], [], [], hint="This branch has no graph to check.")
    if not call.store.place.has_files:
        raise no_graph(call.store.root)
    if staged and as_of:
        raise InvalidInput("the index has no past: give either --staged or --as-of")
    if against is not None:
        return _since(call, against, staged, as_of)
    if staged:
        return _next_commit(call, commit_message)
    snapshot = call.read_whole(as_of)
    found = violations(snapshot)
    broken = [violation for violation in found if not violation.warning]
    warnings = [violation for violation in found if violation.warning]
    warnings += [Violation("commits", "history", text, warning=True) for text in snapshot.remarks()]
    for validator in extensions.active(Validator, settings=snapshot.config.settings):
        warnings += validator.warnings(snapshot)
    warnings += [*_oddities(snapshot), *mixed_series(snapshot)]
    return Validation(snapshot.count(), not broken and not snapshot.unreadable, broken, warnings)


def _is_on_other_branches(folder: str) -> bool:
    """Hooks are shared by all branches, and so run on those that never had the graph too."""
    from knoten.store.git.hooks import graph_is_elsewhere

    return not is_graph(folder) and graph_is_elsewhere(folder)


def _oddities(snapshot: CachedSnapshot) -> list[Violation]:
    def find() -> list[list[Any]]:
        from knoten.rules.graph_warnings import self_dependencies, shared_uuids

        uuids = {key: as_text(value) for key, value in snapshot.field_values("uuid")}
        if snapshot.config.kinds:  # then every node has one, written down or not
            uuids = snapshot.catalogue.uuids()
        found = [*self_dependencies(snapshot), *shared_uuids(snapshot, uuids.items())]
        return [list(vars(violation).values()) for violation in found]

    return [Violation(*row) for row in snapshot.remember("oddities", find)]


def _next_commit(call: Call, message: str | None) -> Validation:
    from knoten.daily.record.review import Blame, hidden_offences, review, staged_faults
    from knoten.store.git.messages import as_recorded
    from knoten.text.commits import reason_in

    after = call.store.staged()
    found = review(call.store.next_parents(), after)
    found.judgement.added.extend(staged_faults(call.store))
    if message is None:
        return _outcome(call, after, found, None)
    found.offences.extend(hidden_offences(call.store, after, found))
    excused = reason_in(as_recorded(message, call.store.repository()))
    blamed = Blame(found.offences, [], []) if excused else Blame([], found.offences, [])
    return _outcome(call, after, found, blamed)


def _since(call: Call, against: str, staged: bool, as_of: str | None) -> Validation:
    from knoten.daily.record.review import blame, review

    store = call.store
    since = store.moment(against)
    after = store.staged() if staged else call.read_whole(as_of)
    found = review([store.at(since._replace(time=None), "base")], after)
    tip = call.moment.commit if call.moment else None
    return _outcome(call, after, found, blame(store, found.offences, since.commit, tip, after))


def _outcome(call: Call, after: CachedSnapshot, found: Review, blamed: Blame | None) -> Validation:
    call.unreadable = after.unreadable
    added, consequences, older, warnings = found.judgement
    broken = [*added, *blamed.unexplained] if blamed else added
    valid = not broken and not found.unreadable
    warnings = [*warnings, *_oddities(after)]
    if blamed and blamed.is_cut_off:
        message = "This clone is shallow, so some commits of the range were not checked."
        warnings.append(Violation("commits", "history", message, warning=True))
    result = Validation(after.count(), valid, broken, warnings, consequences, older)
    if blamed:
        result.amended, result.hint = blamed.amended, blamed.advice()
    return result
