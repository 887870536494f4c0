"""Policies and shapes, evaluated for the nodes that a change writes and for their neighbours."""

from __future__ import annotations

import difflib
import functools
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from knoten.analysis.versions import versions_between
from knoten.errors import InvalidInput, suggest
from knoten.features.governance.deciding.charter import Charter
from knoten.features.governance.deciding.ended import without_ended_links
from knoten.features.governance.deciding.facts import Facts, State
from knoten.features.governance.deciding.ownership import is_attachment
from knoten.features.governance.deciding.policy import (
    DENY,
    SHAPES,
    WARN,
    Policy,
    declared_types,
    types_of,
)
from knoten.features.governance.verdict import Evaluation
from knoten.features.queries.rdf.mapping import KN
from knoten.features.queries.rdf.tokens import tokens
from knoten.model import names
from knoten.model.config import Config
from knoten.model.node import Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.files import decode


class Target(NamedTuple):
    node: Node
    types: set[str]
    """Those that it had before count too, so that a change of type is no escape."""
    written: bool


def written_nodes(paths: Collection[str], after: Snapshot) -> set[str]:
    """The nodes whose files or attachments these are."""
    owners = (after.resolve(path.split("/")[1]) for path in paths if is_attachment(path))
    return {*map(names.node_id, filter(names.is_node_path, paths)), *filter(None, owners)}


class Enforcement:
    def __init__(
        self, before: State, after: State, written: Collection[str], facts: Facts, now: datetime
    ) -> None:
        self._before, self._after, self._facts, self._now = before, after, facts, now
        self._targets = list(self._involved(written))

    def evaluations(self, policies: Sequence[Policy], shapes: bytes | None) -> Iterator[Evaluation]:
        for policy in policies:
            for target in self._targets:
                if policy.applies_to(target.types):
                    yield from self._evaluate(policy, target)
        if shapes is not None and self._targets:  # so shapes that are at fault can be replaced
            yield from self._shapes(decode(shapes))

    def _involved(self, written: Collection[str]) -> Iterator[Target]:
        before, after = self._before.snapshot, self._after.snapshot
        types: dict[str, set[str]] = {}
        for old, new in versions_between(before, after, written):
            if new:
                types.setdefault(new.id, set()).update(types_of(old, before.config))
        links = (
            link
            for side in (before, after)
            for link in (*side.links(sources=written), *side.links(targets=written))
        )
        near = {end for link in links for end in (link.source, link.to)}
        for node in after.nodes(Filter({*written, *near})):
            own = types_of(node, after.config) | types.get(node.id, set())
            yield Target(node, own, node.id in written)

    @functools.cached_property
    def _lasting_before(self) -> State:
        return without_ended_links(self._before, self._now)

    @functools.cached_property
    def _lasting_after(self) -> State:
        return without_ended_links(self._after, self._now)

    def _evaluate(self, policy: Policy, target: Target) -> Iterator[Evaluation]:
        node, after = target.node, self._after
        if policy.skips_ended:
            after = self._lasting_after
            node = after.snapshot.require(node.id)
        if not policy.rule(after.snapshot.config, former=self._facts.former).selects(node):
            return
        if policy.probe and not self._holds(policy.probe, node, after):
            yield Evaluation(policy.id, node.id, "unknown", "passed", "Its probe found nothing.")
        elif (why := self._failure(policy, node, after)) is None:
            yield Evaluation(policy.id, node.id, "satisfied", "passed")
        else:
            older = not target.written and self._failed_before(policy, node.id)
            yield Evaluation(
                policy.id, node.id, "unsatisfied", _response(policy.effect, older), why
            )

    def _failed_before(self, policy: Policy, node_id: str) -> bool:
        before = self._lasting_before if policy.skips_ended else self._before
        old = before.snapshot.node(node_id)
        return old is not None and self._failure(policy, old, before) is not None

    def _failure(self, policy: Policy, node: Node, state: State) -> str | None:
        rule = policy.rule(state.snapshot.config, former=self._facts.former)
        unmet = [v.message for each in rule.demands for v in rule.check(node, each, state.snapshot)]
        if policy.claim and not self._holds(policy.claim, node, state):
            with self._facts.about(state) as triples:
                met = self._facts.run("witnesses", policy.claim, triples.iri("node", node.id))
            unmet.append(policy.message + f" (see {', '.join(met)})" * bool(met))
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
            if classes is None
            or {*triples.classes(target.node), *(triples.iri("kn", t) for t in target.types)}
            & {*classes}
        }
        if not targets:
            return
        retyped = [
            f"{iri} {triples.iri('rdf', 'type')} {triples.iri('kn', word)} .\n"
            for iri, target in targets.items()
            for word in target.types
            if word
        ]
        failures = self._conform(text, targets, self._after, retyped)
        unwritten = [iri for iri, *_ in failures if not targets[iri].written]
        known = self._conform(text, unwritten, self._before, []) if unwritten else []
        for iri, target in targets.items():
            own = [failure for failure in failures if failure[0] == iri]
            for failure in own:
                response = _response(DENY if failure[1] == "Violation" else WARN, failure in known)
                yield Evaluation(SHAPES, target.node.id, "unsatisfied", response, failure[2])
            if not own:
                yield Evaluation(SHAPES, target.node.id, "satisfied", "passed")

    def _conform(
        self, text: str, iris: Collection[str], state: State, more: list[str]
    ) -> list[list[str]]:
        with self._facts.about(state):
            failures: list[list[str]] = self._facts.run("conform", text, [*iris], "".join(more))
        return failures


def _response(effect: str, older: bool) -> Literal["older", "blocked", "warned", "escalated"]:
    if older:
        return "older"
    return "blocked" if effect == DENY else "warned" if effect == WARN else "escalated"


def check_charter(
    charter: Charter, state: State, facts: Facts, in_force: Sequence[Policy] = ()
) -> None:
    """Raises for a policy or a shape that would not do what its writer meant."""
    config, accepted = state.snapshot.config, {policy.claim for policy in in_force}
    for policy in charter.policies:
        with charter.reading(policy.place):
            policy.check_against(config, former=facts.former)
            if policy.claim:
                where = f"in the claim of '{policy.id}'"
                has_target = _checked(facts, state, where, "check", policy.claim)
                if not has_target and policy.claim not in accepted:
                    raise InvalidInput(f"{where}, $target is only in a string, comment or IRI")
            if policy.probe:
                _checked(facts, state, f"in the probe of '{policy.id}'", "check", policy.probe)
    if charter.shapes:
        with charter.reading("shapes"):
            if (data := state.snapshot.read(charter.shapes)) is None:
                raise InvalidInput(f"there is no file {charter.shapes}")
            classes = _checked(facts, state, f"in {charter.shapes}", "shaped", decode(data)) or ()
            known = declared_types(config)
            for word in (iri[len(KN) + 1 : -1] for iri in classes if iri[1:].startswith(KN)):
                if known and word not in known:
                    message = f"{charter.shapes} targets the unknown type '{word}'"
                    raise InvalidInput(message, hint=suggest(word, known))


def cautions(charter: Charter, config: Config) -> Iterator[str]:
    """What is legal in a charter, and more often a slip."""
    relations = config.words.relations
    for policy in charter.policies:
        for name in (name for name in policy.approvers if not charter.named(name)):
            yield f"'{policy.id}' has the approver {name}, who has no grant yet."
        for word in dict.fromkeys(_relations_named(policy.claim or "")):
            if word not in relations and (
                meant := difflib.get_close_matches(word, relations, 1, 0.85)
            ):
                yield f"'{policy.id}' asks about {word}. Did you mean {meant[0]}?"


def _relations_named(claim: str) -> Iterator[str]:
    for token in tokens(claim):
        prefix, _, name = token.text.partition(":")
        if token.kind == "name" and prefix in ("kn", "prov", "mp", "npx") and name[:1].islower():
            yield token.text


def _checked(facts: Facts, state: State, where: str, job: str, text: str) -> Any:
    try:
        with facts.about(state, empty=True):
            return facts.run(job, text)
    except InvalidInput as error:
        raise InvalidInput(f"{where}, {error.message}") from None
