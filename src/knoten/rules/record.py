"""The checks that keep the past from being edited unnoticed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from knoten.analysis.events import rule_changes
from knoten.analysis.versions import Versions
from knoten.model.config import CONFIG_FILE
from knoten.model.node import Node
from knoten.model.records import rewritten_results
from knoten.model.snapshot import Snapshot
from knoten.model.violation import Violation
from knoten.model.vocabulary import Vocabulary
from knoten.rules.engine import violations
from knoten.rules.rule import declared_rules
from knoten.text.values import as_text, is_missing

REWRITTEN, DELETED, WEAKENED = "rewritten-result", "deleted-record", "weakened-rule"

_NAMED = 5


def check_record(
    before: Snapshot, after: Snapshot, pairs: Iterable[Versions]
) -> Iterator[Violation]:
    words = before.config.words
    for old, new in pairs:
        if old is None or old.path is None:
            continue
        if new:
            yield from check_results(old, new)
        elif _is_on_record(old, words):
            message = (
                "It had a verdict or results, and is gone. Restore it, and retract it instead."
            )
            yield Violation.on(old, DELETED, message)
    yield from _weakened_rules(before, after)


def _is_on_record(node: Node, words: Vocabulary) -> bool:
    """A post-mortem shows that there was a verdict, even if the node was opened again."""
    settled = node.status in (*words.verdicts, words.status.superseded)
    return settled or not is_missing(node.results) or bool(node.says(words.heading.death))


def check_results(old: Node, new: Node) -> Iterator[Violation]:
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
            ids = ", ".join(list(let_off)[:_NAMED]) + " and more" * (len(let_off) > _NAMED)
            message = f"The rule '{rule.id}' was {changes[rule.id]}, and these now pass: {ids}."
            line = after.config.lines.get("rules")
            yield Violation(CONFIG_FILE, WEAKENED, message, "", rule.id, CONFIG_FILE, line)
