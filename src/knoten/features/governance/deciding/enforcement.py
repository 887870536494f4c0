"""Policies and shapes, evaluated for the nodes that a change writes and for their neighbours."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from knoten.analysis.versions import versions_between
from knoten.features.governance.deciding.ended import without_ended_links
from knoten.features.governance.deciding.facts import Facts, State
from knoten.features.governance.deciding.ownership import is_attachment
from knoten.features.governance.deciding.policy import (
    DENY,
    SHAPES,
    WARN,
    Policy,
    types_of,
)
from knoten.features.governance.verdict import Evaluation
from knoten.features.queries.rdf.mapping import Mapping as Terms
from knoten.model import names
from knoten.model.node import Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.files import decode


class Target(NamedTuple):
    """A node that policies are evaluated for."""

    node: Node
    types: set[str]
    """Its types before and after the write, so that a change of type is no escape."""
    is_written: bool
    """False for a neighbour of a written node."""
    earlier: Sequence[Node] = ()
    """What a written node was before: nothing if it is new, and several nodes after a merge."""


class _ShapeFailure(NamedTuple):
    iri: str
    severity: str
    constraint: str
    message: str

    @property
    def fault(self) -> tuple[str, str, str]:
        """What tells one failure from another. The values that its message quotes do not."""
        return self.iri, self.severity, self.constraint


def written_nodes(paths: Collection[str], after: Snapshot) -> set[str]:
    """The nodes whose files or attachments these are."""
    nodes = {names.node_id(path) for path in paths if names.is_node_path(path)}
    owners = (after.resolve(path.split("/")[1]) for path in paths if is_attachment(path))
    return nodes | {owner for owner in owners if owner}


class Enforcement:
    """Evaluates policies and shapes for one change, from the state before it to the one after."""

    def __init__(
        self, before: State, after: State, written: Collection[str], facts: Facts, now: datetime
    ) -> None:
        self._before, self._after, self._facts, self._now = before, after, facts, now
        self._targets = list(self._involved(written))

    def evaluations(self, policies: Sequence[Policy], shapes: bytes | None) -> Iterator[Evaluation]:
        for policy in policies:
            for target in self._targets:
                if policy.applies_to(target.types):
                    evaluation = self._evaluate(policy, target)
                    if evaluation:
                        yield evaluation
        if shapes is not None and self._targets:  # so shapes that are at fault can be replaced
            yield from self._shapes(decode(shapes))

    def _involved(self, written: Collection[str]) -> Iterator[Target]:
        """The written nodes, and those that are linked to one before or after the change."""
        before, after = self._before.snapshot, self._after.snapshot
        types: dict[str, set[str]] = {}
        earlier: dict[str, list[Node]] = {}
        for old, new in versions_between(before, after, written):
            if new:
                types.setdefault(new.id, set()).update(types_of(old, before.config))
            if new and old:
                earlier.setdefault(new.id, []).append(old)
        links = (
            link
            for side in (before, after)
            for link in (*side.links(sources=written), *side.links(targets=written))
        )
        near = {end for link in links for end in (link.source, link.to)}
        for node in after.nodes(Filter({*written, *near})):
            own = types_of(node, after.config) | types.get(node.id, set())
            yield Target(node, own, node.id in written, earlier.get(node.id, ()))

    @functools.cached_property
    def _unended_before(self) -> State:
        return without_ended_links(self._before, self._now)

    @functools.cached_property
    def _unended_after(self) -> State:
        return without_ended_links(self._after, self._now)

    def _evaluate(self, policy: Policy, target: Target) -> Evaluation | None:
        """How a node fares under a policy. None if the policy's selectors pass it over."""
        if policy.watched and not self._is_news_to(policy, target):
            return None
        node, after = target.node, self._after
        if policy.skips_ended:
            after = self._unended_after
            node = after.snapshot.require(node.id)
        if not policy.rule(after.snapshot.config, former=self._facts.former).selects(node):
            return None
        if policy.probe and not self._holds(policy.probe, node, after):
            return Evaluation(policy.id, node.id, "unknown", "passed", "Its probe found nothing.")
        why = self._failure(policy, node, after)
        if why is None:
            return Evaluation.passing(policy.id, node.id)
        older = not target.is_written and self._failed_before(policy, node.id)
        return Evaluation(policy.id, node.id, "unsatisfied", _response(policy.effect, older), why)

    def _is_news_to(self, policy: Policy, target: Target) -> bool:
        """Whether a write changes a watched field or the type, or has the policy select a node."""
        if not target.is_written:
            return False
        config = self._before.snapshot.config
        return not target.earlier or any(
            policy.sees_change(old, target.node)
            or types_of(old, config) != types_of(target.node, config)
            or not policy.rule(config).selects(old)
            for old in target.earlier
        )

    def _failed_before(self, policy: Policy, node_id: str) -> bool:
        before = self._unended_before if policy.skips_ended else self._before
        old = before.snapshot.node(node_id)
        return old is not None and self._failure(policy, old, before) is not None

    def _failure(self, policy: Policy, node: Node, state: State) -> str | None:
        """Why a node fails a policy. None if it meets it."""
        rule = policy.rule(state.snapshot.config, former=self._facts.former)
        unmet = [
            violation.message
            for demand in rule.demands
            for violation in rule.check(node, demand, state.snapshot)
        ]
        if policy.claim and not self._holds(policy.claim, node, state):
            with self._facts.about(state) as triples:
                witnesses = self._facts.run("witnesses", policy.claim, triples.iri("node", node.id))
            pointer = f" (see {', '.join(witnesses)})" if witnesses else ""
            unmet.append(policy.message + pointer)
        return " ".join(unmet) or None

    def _holds(self, claim: str, node: Node, state: State) -> bool:
        with self._facts.about(state) as triples:
            return bool(self._facts.run("ask", claim, triples.iri("node", node.id)))

    def _shapes(self, text: str) -> Iterator[Evaluation]:
        with self._facts.about(self._after, empty=True) as triples:
            classes = self._facts.run("shaped", text)
        targets = {
            triples.iri("node", target.node.id): target
            for target in self._targets
            if classes is None or not _classes_of(target, triples).isdisjoint(classes)
        }
        if not targets:
            return
        failures = self._shape_failures(text, targets, self._after, _typing(targets, triples))
        neighbours = [failure.iri for failure in failures if not targets[failure.iri].is_written]
        older = self._shape_failures(text, neighbours, self._before) if neighbours else []
        older_faults = {failure.fault for failure in older}
        for iri, target in targets.items():
            own = [failure for failure in failures if failure.iri == iri]
            for failure in own:
                effect = DENY if failure.severity == "Violation" else WARN
                response = _response(effect, failure.fault in older_faults)
                yield Evaluation(SHAPES, target.node.id, "unsatisfied", response, failure.message)
            if not own:
                yield Evaluation.passing(SHAPES, target.node.id)

    def _shape_failures(
        self, text: str, iris: Collection[str], state: State, more_triples: str = ""
    ) -> list[_ShapeFailure]:
        with self._facts.about(state):
            failures = self._facts.run("conform", text, list(iris), more_triples)
        return [_ShapeFailure(*failure) for failure in failures]


def _classes_of(target: Target, triples: Terms) -> set[str]:
    return {*triples.classes(target.node), *(triples.iri("kn", word) for word in target.types)}


def _typing(targets: Mapping[str, Target], triples: Terms) -> str:
    """Triples that give each target all of its types, even those that it has lost."""
    return "".join(
        f"{iri} {triples.iri('rdf', 'type')} {triples.iri('kn', word)} .\n"
        for iri, target in targets.items()
        for word in target.types
        if word
    )


def _response(effect: str, older: bool) -> Literal["older", "blocked", "warned", "escalated"]:
    """What follows from a failure. One that is `older` than the write does not stop it."""
    if older:
        return "older"
    if effect == DENY:
        return "blocked"
    return "warned" if effect == WARN else "escalated"
