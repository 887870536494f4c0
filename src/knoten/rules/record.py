"""The checks that keep the past from being edited unnoticed."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator

from knoten.analysis.evidence import experiments, expression_in, gate_failures
from knoten.analysis.successors import is_on_record, lost_post_mortem, with_verified_renames
from knoten.analysis.versions import Versions
from knoten.model.amendments import rewritten_results
from knoten.model.node import CHECK, KILL_IF, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.violation import Violation
from knoten.model.vocabulary import Vocabulary
from knoten.rules.weakening import BY_HAND, WEAKENED, dropped_evidence, now_pass, weakened_rules
from knoten.text.values import as_text, is_missing

REWRITTEN, DELETED = "rewritten-result", "deleted-record"

EVENT_CHANGED = "rewritten-event"
DEATH = "status"
"""The subject of a death that a merge dropped."""
SHARED_ID = "namesake"
"""The subject of a node that a merge dropped for another one with the same id."""


def check_record(before: Snapshot, after: Snapshot, pairs: Iterable[Versions]) -> list[Violation]:
    """What a change took from the record of its nodes, and the rules that it weakened."""
    return [*check_nodes(before, after, pairs), *weakened_rules(before.config, after)]


def check_nodes(before: Snapshot, after: Snapshot, pairs: Iterable[Versions]) -> list[Violation]:
    """What a change took from the record of its nodes, each violation once."""
    words = before.config.words
    found: list[Violation] = []
    for old, new in with_verified_renames(pairs, words):
        if not old or not old.path:
            continue
        if new:
            found += check_edit(old, new, before, after)
        else:
            found += check_deletion(old, words)
    return list({violation.identity: violation for violation in found}.values())


def changed_events(paths: Iterable[str]) -> Iterator[Violation]:
    """A violation for each of these event files, which were changed or removed."""
    message = "An event is never changed or removed. Restore this file."
    return (Violation(path, EVENT_CHANGED, message, path=path, line=1) for path in paths)


def check_deletion(node: Node, words: Vocabulary) -> Iterator[Violation]:
    if is_on_record(node, words):
        yield deleted(node)


def deleted(node: Node) -> Violation:
    """The violation of deleting a node that is on record."""
    message = "It had a verdict or results, and is gone. Restore it, and retract it instead."
    return Violation.on(node, DELETED, message)


def dropped_death(old: Node, new: Node) -> Violation:
    """The violation of a merge that revives a node and keeps no sign of its death."""
    message = (
        f"It was {old.status}, and a merge left no trace of that. Restore its status, and "
        "reopen it in a commit of its own if you disagree."
    )
    return Violation.on(new, DELETED, message, key="status", subject=DEATH)


def dropped_namesake(old: Node, missing: list[str], source: str | None) -> Violation:
    """The violation of a merge that keeps only one of two nodes that were filed under one id.

    `source` is a commit that has the dropped one, or None while the merge can still be aborted.
    """
    rename = f"`knoten rename {shlex.quote(old.id)} NEW`"
    if source:
        restore = f"`git checkout {source[:12]} -- {shlex.quote(old.path or '')}`"
        advice = f"{rename}, then {restore}, and check which of the two each link means"
    else:
        advice = f"`git merge --abort`, then {rename}, and sync"
    message = (
        f"Both sides of a merge filed a node under this id, and the merge drops the "
        f"{' and the '.join(missing)} of '{old.title}'. To keep both nodes: {advice}."
    )
    return Violation.on(old, DELETED, message, subject=SHARED_ID)


def check_edit(old: Node, new: Node, before: Snapshot, after: Snapshot) -> Iterator[Violation]:
    """What the edit of one node took from the record."""
    yield from check_contents(old, new, before.config.words)
    yield from check_criterion(old, new, before)
    yield from dropped_evidence(old, new, before, after)
    yield from _weakened_gate(old, new, after)


def _weakened_gate(old: Node, new: Node, after: Snapshot) -> Iterator[Violation]:
    """A violation if a gate's new check passes claims that its old one fails."""
    if not was_changed(CHECK, old, new):
        return
    citers = Filter(after.citers(new.id, after.config.words.rel.survived))
    passing = [
        claim.id
        for claim in after.nodes(citers)
        if gate_failures(old, claim, after) and not gate_failures(new, claim, after)
    ]
    if passing:
        message = f"Its check was `{old.fields[CHECK]}`, and {now_pass(passing)} {BY_HAND}"
        yield Violation.on(new, WEAKENED, message, key=CHECK, subject=CHECK)


def check_contents(old: Node, new: Node, words: Vocabulary) -> Iterator[Violation]:
    """The results and the post-mortem that `old` has on record and `new` lacks."""
    for name in rewritten_results(old, new):
        message = (
            f"The result '{name}' is on record as {as_text(old.results.get(name))}, and stays, as "
            "do its amendments. Mend a slip with `update --amend REASON`. If the measurement was "
            "wrong, retract this node and file a correction."
        )
        yield Violation.on(new, REWRITTEN, message, key="results", subject=name)
    if lost_post_mortem(old, new, words):
        heading = words.heading.death
        message = (
            f"Its post-mortem is gone. Restore the section '{heading}', which stays even if the "
            "node is reopened."
        )
        yield Violation.on(new, DELETED, message, key="status", subject=heading)


def check_criterion(old: Node, new: Node, before: Snapshot) -> Iterator[Violation]:
    """A violation if `kill_if` was changed after results had come in."""
    if not was_changed(KILL_IF, old, new):
        return
    if any(not is_missing(node.results) for node in (old, *experiments(old, before))):
        message = (
            f"`{KILL_IF}` was `{old.fields[KILL_IF]}` when the results came in, and stays. File "
            f"what you believe now as a new hypothesis. {BY_HAND}"
        )
        yield Violation.on(new, REWRITTEN, message, key=KILL_IF, subject=KILL_IF)


def was_changed(key: str, old: Node, new: Node) -> bool:
    """Whether the expression under `key` was removed or given another meaning.

    To write one where there was none, or only a malformed one, is no change.
    """
    earlier, later = expression_in(old, key), expression_in(new, key)
    return earlier is not None and (later is None or earlier.meaning != later.meaning)
