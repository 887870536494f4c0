"""The checks that keep the past from being edited unnoticed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from knoten.analysis.events import rule_changes
from knoten.analysis.evidence import experiments, gate_failures, written_in
from knoten.analysis.versions import Versions
from knoten.model.config import CONFIG_FILE
from knoten.model.node import CHECK, KILL_IF, Node
from knoten.model.records import rewritten_results
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.violation import Violation
from knoten.model.vocabulary import Vocabulary
from knoten.rules.engine import violations
from knoten.rules.rule import declared_rules
from knoten.text.values import as_text, is_missing

REWRITTEN, DELETED, WEAKENED = "rewritten-result", "deleted-record", "weakened-rule"

EVENT_CHANGED = "rewritten-event"

_NAMED = 5
_BY_HAND = "To mend a slip, edit the file and run `knoten sync --amend REASON`."


def check_record(
    before: Snapshot, after: Snapshot, pairs: Iterable[Versions]
) -> Iterator[Violation]:
    words = before.config.words
    for old, new in pairs:
        if old is None or old.path is None:
            continue
        if new:
            yield from check_edit(old, new, before, after)
        else:
            yield from check_deletion(old, words)
    yield from _weakened_rules(before, after)


def changed_events(paths: Iterable[str]) -> Iterator[Violation]:
    message = "An event is never changed or removed. Restore this file."
    return (Violation(path, EVENT_CHANGED, message, path=path, line=1) for path in paths)


def check_deletion(node: Node, words: Vocabulary) -> Iterator[Violation]:
    """A post-mortem shows that there was a verdict, even if the node was opened again."""
    settled = node.status in (*words.tried, words.status.superseded)
    if settled or not is_missing(node.results) or node.says(words.heading.death):
        message = "It had a verdict or results, and is gone. Restore it, and retract it instead."
        yield Violation.on(node, DELETED, message)


def check_edit(old: Node, new: Node, before: Snapshot, after: Snapshot) -> Iterator[Violation]:
    yield from _results(old, new)
    if _was_changed(KILL_IF, old, new) and any(
        not is_missing(node.results) for node in (old, *experiments(old, before))
    ):
        message = (
            f"`{KILL_IF}` was `{old.fields[KILL_IF]}` when the results came in, and stays. File "
            f"what you believe now as a new hypothesis. {_BY_HAND}"
        )
        yield Violation.on(new, REWRITTEN, message, key=KILL_IF, subject=KILL_IF)
    if _was_changed(CHECK, old, new):
        citers = Filter(after.citers(new.id, after.config.words.rel.survived))
        if let_off := [
            claim.id
            for claim in after.nodes(citers)
            if gate_failures(old, claim, after) and not gate_failures(new, claim, after)
        ]:
            message = f"Its check was `{old.fields[CHECK]}`, and {_now_pass(let_off)} {_BY_HAND}"
            yield Violation.on(new, WEAKENED, message, key=CHECK, subject=CHECK)


def _was_changed(key: str, old: Node, new: Node) -> bool:
    """To give an expression where there was none, or only a malformed one, changes none."""
    earlier, later = written_in(old, key), written_in(new, key)
    return earlier is not None and (later is None or earlier.meaning != later.meaning)


def _now_pass(ids: Sequence[str]) -> str:
    return f"these now pass: {', '.join(ids[:_NAMED])}{' and more' * (len(ids) > _NAMED)}."


def _results(old: Node, new: Node) -> Iterator[Violation]:
    for name in rewritten_results(old, new):
        message = (
            f"The result '{name}' is on record as {as_text(old.results.get(name))}, and stays, as "
            "do its amendments. Mend a slip with `update --amend REASON`. If the measurement was "
            "wrong, retract this node and file a correction."
        )
        yield Violation.on(new, REWRITTEN, message, key="results", subject=name)


def _weakened_rules(before: Snapshot, after: Snapshot) -> Iterator[Violation]:
    """Today's nodes under yesterday's rule. One that still fails, by any id, has not passed."""
    changes = rule_changes(before.config.settings, after.config.settings)
    suspects = [rule for rule in declared_rules(before) if rule.id in changes]
    if not suspects:
        return
    failing = {
        (found.node, found.demand, mark)
        for found in violations(after)
        if not found.warning
        for mark in (("subject", found.subject), ("rule", found.rule))
    }
    for rule in suspects:
        let_off = {
            node.id: None
            for node in after.nodes()
            for demand in rule.demands
            for found in rule.check(node, demand, after)
            if not found.warning
            and (node.id, found.demand, ("subject", found.subject)) not in failing
            and (node.id, found.demand, ("rule", rule.id)) not in failing
        }
        if let_off:
            message = f"The rule '{rule.id}' was {changes[rule.id]}, and {_now_pass([*let_off])}"
            line = after.config.lines.get("rules")
            yield Violation(CONFIG_FILE, WEAKENED, message, "", rule.id, CONFIG_FILE, line)
