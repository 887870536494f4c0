"""Checking a charter's policies and shapes against the graph that they are meant for."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from knoten.errors import InvalidInput, suggest
from knoten.features.governance.deciding.charter import Charter
from knoten.features.governance.deciding.facts import Facts, State
from knoten.features.governance.deciding.policy import Policy, declared_types
from knoten.features.queries.rdf.mapping import KN
from knoten.features.queries.rdf.tokens import tokens
from knoten.model.config import Config
from knoten.text.files import decode

_COMMON_FIELDS = ("status", "type", "title", "body", "results", "links", "tags", "cause")


def check_charter(
    charter: Charter, state: State, facts: Facts, in_force: Sequence[Policy] = ()
) -> None:
    """Raises for a policy or a shape that would not do what its writer meant."""
    accepted_claims = {policy.claim for policy in in_force}
    for policy in charter.policies:
        with charter.reading(policy.place):
            _check_policy(policy, state, facts, accepted_claims)
    if charter.shapes:
        with charter.reading("shapes"):
            _check_shapes(charter.shapes, state, facts)


def _check_policy(
    policy: Policy, state: State, facts: Facts, accepted_claims: Collection[str | None]
) -> None:
    policy.check_against(state.snapshot.config, former=facts.former)
    if policy.claim:
        where = f"in the claim of '{policy.id}'"
        has_target = _run_check(facts, state, where, "check", policy.claim)
        if not has_target and policy.claim not in accepted_claims:
            raise InvalidInput(f"{where}, $target is only in a string, comment or IRI")
    if policy.probe:
        _run_check(facts, state, f"in the probe of '{policy.id}'", "check", policy.probe)


def _check_shapes(path: str, state: State, facts: Facts) -> None:
    data = state.snapshot.read(path)
    if data is None:
        raise InvalidInput(f"there is no file {path}")
    classes = _run_check(facts, state, f"in {path}", "shaped", decode(data)) or ()
    targeted = [iri[len(KN) + 1 : -1] for iri in classes if iri[1:].startswith(KN)]
    known = declared_types(state.snapshot.config)
    for word in targeted:
        if known and word not in known:
            message = f"{path} targets the unknown type '{word}'"
            raise InvalidInput(message, hint=suggest(word, known))


def _run_check(facts: Facts, state: State, where: str, job: str, text: str) -> Any:
    """Runs a job of the child process, and says in its error `where` the text stands."""
    try:
        with facts.about(state, empty=True):
            return facts.run(job, text)
    except InvalidInput as error:
        raise InvalidInput(f"{where}, {error.message}") from None


def cautions(charter: Charter, config: Config) -> Iterator[str]:
    """Notes on what is legal in a charter, but more often a slip."""
    relations = config.words.relations
    for policy in charter.policies:
        for name in policy.approvers:
            if not charter.named(name):
                yield f"'{policy.id}' has the approver {name}, who has no grant yet."
        for key in policy.watched:
            similar = difflib.get_close_matches(key, _COMMON_FIELDS, 1, 0.75)
            if similar and similar[0] != key.partition(".")[0]:
                yield f"'{policy.id}' watches the field {key}. Did you mean {similar[0]}?"
        for word in dict.fromkeys(_relations_named(policy.claim or "")):
            if word in relations:
                continue
            similar = difflib.get_close_matches(word, relations, 1, 0.85)
            if similar:
                yield f"'{policy.id}' asks about {word}. Did you mean {similar[0]}?"


def _relations_named(claim: str) -> Iterator[str]:
    for token in tokens(claim):
        prefix, _, name = token.text.partition(":")
        if token.kind == "name" and prefix in ("kn", "prov", "mp", "npx") and name[:1].islower():
            yield token.text
