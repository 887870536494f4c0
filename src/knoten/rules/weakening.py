"""Changes that let a node pass what it failed: to a rule, to its words, or to the evidence."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence

from knoten.analysis.events import rule_changes, rules_by_id
from knoten.analysis.evidence import (
    experiments,
    expression_in,
    gate_failures,
    is_retracted,
    killing_trial,
)
from knoten.model.amendments import explains_status
from knoten.model.config import CONFIG_FILE, Config
from knoten.model.node import CHECK, KILL_IF, Node
from knoten.model.patched import PatchedSnapshot
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.violation import Violation
from knoten.rules.engine import violations
from knoten.rules.rule import Rule
from knoten.text.values import Value, is_missing

WEAKENED = "weakened-rule"
BY_WORDS, BY_EVIDENCE = "words", "evidence"
"""The `demand` of a weakening that left the rule or the criterion itself as it was."""
CRITERIA = (KILL_IF, CHECK)
BY_HAND = "To mend a slip, edit the file and run `knoten sync --amend REASON`."

Terms = dict[str, Value]
"""The definitions that a graph's settings give, of rules or of words, each under its name."""

_MOST_NAMED = 5


def rule_terms(config: Config) -> Terms:
    """Each rule by its id, those of packs included."""
    return rules_by_id(config.settings)


def word_terms(config: Config) -> Terms:
    """What each relation and status means to a rule."""
    words = config.words
    terms: Terms = {f"the status '{word}'": meaning for word, meaning in words.meaning.items()}
    for name, rel in words.relations.items():
        traits: list[Value] = [rel.inverse, rel.general, rel.closes, *sorted(rel.carries)]
        terms[f"the relation '{name}'"] = traits
    return terms


def redefined_words(earlier: Config, later: Config) -> list[str]:
    """The keys of `word_terms` that mean something else now. A new word is not among them."""
    now = word_terms(later)
    return [word for word, meaning in word_terms(earlier).items() if now.get(word) != meaning]


def now_pass(ids: Sequence[str]) -> str:
    """The end of a message, which names the first few nodes that a weakening lets pass."""
    more = " and more" if len(ids) > _MOST_NAMED else ""
    return f"these now pass: {', '.join(ids[:_MOST_NAMED])}{more}."


def weakened_rules(earlier: Config, after: Snapshot) -> Iterator[Violation]:
    """A violation for each earlier rule that was edited or redefined so that nodes now pass it.

    Today's nodes are judged by yesterday's rules, and by yesterday's relations and statuses.
    """
    changes = rule_changes(earlier.settings, after.config.settings)
    redefined = redefined_words(earlier, after.config)
    if not changes and not redefined:
        return
    failing = _Failing(after)
    as_it_was = _in_words_of(earlier, after)
    for position, settings in enumerate(earlier.rules):
        rule = Rule(settings, earlier, position)
        by_edit = _newly_passing(rule, after, after, failing) if rule.id in changes else []
        if by_edit:
            message = f"The rule '{rule.id}' was {changes[rule.id]}, and {now_pass(by_edit)}"
            yield _in_config(after, message, "", rule.id, "rules")
        if not redefined:
            continue
        by_words = sorted(set(_newly_passing(rule, after, as_it_was, failing)) - set(by_edit))
        if by_words:
            message = f"The rule '{rule.id}' rests on {', '.join(redefined[:_MOST_NAMED])}, "
            message += f"whose meaning was changed, and {now_pass(by_words)}"
            yield _in_config(after, message, BY_WORDS, rule.id, "relations")


class _Failing:
    """The demands that nodes fail today."""

    def __init__(self, snapshot: Snapshot) -> None:
        errors = [found for found in violations(snapshot) if not found.warning]
        self._by_subject = {(found.node, found.demand, found.subject) for found in errors}
        self._by_rule = {(found.node, found.demand, found.rule) for found in errors}

    def includes(self, found: Violation) -> bool:
        """Whether the node fails that demand, about the same subject or under the same rule id."""
        same_subject = (found.node, found.demand, found.subject) in self._by_subject
        return same_subject or (found.node, found.demand, found.rule) in self._by_rule


def _in_config(after: Snapshot, message: str, demand: str, rule_id: str, key: str) -> Violation:
    line = after.config.lines.get(key)
    return Violation(CONFIG_FILE, WEAKENED, message, demand, rule_id, CONFIG_FILE, line)


def _in_words_of(earlier: Config, snapshot: Snapshot) -> Snapshot:
    """The snapshot, with its relations and statuses meaning what they did earlier."""
    config = copy.copy(snapshot.whole.config)
    config.words = earlier.words.extended_with([config.words])
    return PatchedSnapshot(snapshot.whole, {}, config=config)


def _newly_passing(
    rule: Rule, after: Snapshot, judged_in: Snapshot, failing: _Failing
) -> list[str]:
    """The nodes that fail an earlier rule, and no rule of today in the same way."""
    ids = (
        node.id
        for node in after.nodes()
        for demand in rule.demands
        for found in rule.check(node, demand, judged_in)
        if not found.warning and not failing.includes(found)
    )
    return list(dict.fromkeys(ids))


def dropped_evidence(
    old: Node, new: Node, before: Snapshot, after: Snapshot
) -> Iterator[Violation]:
    """Claims that pass because this edit detached an experiment, though that still stands."""
    rel = before.config.words.rel
    for source in old.targets(rel.derived):
        if (after.resolve(source) or source) not in new.targets(rel.derived):
            yield from _lost_evidence(old.id, source, before, after)
    judged = old.with_fields(status=new.status) if _was_rejudged(old, new, after) else old
    if not is_missing(old.results) and _evidence_role(judged, after) != _evidence_role(new, after):
        for claim in dict.fromkeys([*old.targets(rel.tests), *before.citers(old.id, rel.derived)]):
            yield from _lost_evidence(claim, old.id, before, after)


def _was_rejudged(old: Node, new: Node, after: Snapshot) -> bool:
    """Whether a run went from one outcome to another by an amendment, as `rejudge` leaves one."""
    words = after.config.words
    is_run = new.type == words.type.run and {old.status, new.status}.issubset(words.outcomes)
    return is_run and explains_status(old, new)


def _evidence_role(node: Node, after: Snapshot) -> tuple[str, str, set[str]]:
    """All that decides for which claims an experiment speaks."""
    tested = node.targets(after.config.words.rel.tests)
    return node.type, node.status, {after.resolve(claim) or claim for claim in tested}


def _lost_evidence(
    claim_id: str, experiment_id: str, before: Snapshot, after: Snapshot
) -> Iterator[Violation]:
    """A violation if an experiment that spoke against a claim has stopped counting for it."""
    was = before.node(claim_id)
    claim = after.node(after.resolve(claim_id) or claim_id)
    experiment = after.node(after.resolve(experiment_id) or experiment_id)
    if not (was and claim and experiment and _stands(claim, after) and _stands(experiment, after)):
        return
    counted = next((node for node in experiments(was, before) if node.id == experiment_id), None)
    if not counted or any(node.id == experiment.id for node in experiments(claim, after)):
        return
    if failure := _failure(was, claim, [counted.results, experiment.results], after):
        message = (
            f"The results of '{experiment.id}' {failure}, and no longer count for it. "
            f"Settle the claim, or retract '{experiment.id}'. {BY_HAND}"
        )
        yield Violation.on(claim, WEAKENED, message, demand=BY_EVIDENCE, subject=experiment.id)


def _failure(
    was: Node, claim: Node, results: list[dict[str, Value]], after: Snapshot
) -> str | None:
    """What the results, then and now, hold against a claim that passes without them."""
    criterion = expression_in(was, KILL_IF)
    kills = criterion and all(criterion.evaluate(version).holds for version in results)
    if kills and expression_in(claim, KILL_IF) and not killing_trial(claim, after):
        return f"meet its `{KILL_IF}`"
    if not is_missing(was.results):  # then its gates did not look at its experiments
        return None
    survived = after.config.words.rel.survived
    claimed = {after.resolve(gate) for gate in was.targets(survived)}
    still_claimed = [gate for gate in claim.targets(survived) if gate in claimed]
    for gate in after.whole.nodes(Filter(still_claimed)):
        check = expression_in(gate, CHECK)
        fails = check and all(check.evaluate(version).holds is False for version in results)
        if fails and not gate_failures(gate, claim, after):
            return f"fail its gate '{gate.id}'"
    return None


def _stands(node: Node, snapshot: Snapshot) -> bool:
    words = snapshot.config.words
    down = (*words.fallen, words.status.superseded, words.outcome.discarded, words.outcome.crashed)
    return node.status not in down and not is_retracted(node, snapshot)
