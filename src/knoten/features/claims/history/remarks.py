"""The warnings about a replayed history, such as a claim that no commit states, or a cycle."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from knoten.features.claims.history.replay import Claim, Replay
from knoten.model.vocabulary import Vocabulary
from knoten.store.cache.view import Remark

_IDS_NAMED = 10

_Dependencies = list[tuple[str, str]]
"""Pairs of a claim and a claim that it rests on."""


def remarks(replay: Replay, words: Vocabulary) -> Iterator[Remark]:
    """Each warning, with the id of the claim that it is about, if it is about one."""
    for warning in replay.warnings:
        yield warning, None
    spellings: dict[str, str] = {}
    checked_with = replay.checked_with()
    for key, claim in replay.claims.items():
        if not claim.steps and key not in replay.registry:
            remark = f"'{key}' is depended on, but no commit states it"
            if key in checked_with:
                remark += f"; it counts as machine-checked with {checked_with[key]}"
            yield remark, key
        first = spellings.setdefault(key.casefold(), key)
        if first != key:
            yield f"the ids '{first}' and '{key}' differ only in case, and are two claims", None
    if cycle := _ids_in_cycles(replay.claims, words):
        named = ", ".join(cycle[:_IDS_NAMED])
        if len(cycle) > _IDS_NAMED:
            named += " and more"
        yield f"a cycle of dependencies, which proves nothing: {named}", None


def _ids_in_cycles(claims: dict[str, Claim], words: Vocabulary) -> list[str]:
    """The claims that are left after peeling off those below every cycle, and then those above."""
    dependencies = _dependencies(claims, words)
    age = {key: position for position, key in enumerate(claims)}
    if all(age[ground] < age[dependent] for dependent, ground in dependencies):
        return []
    upside_down = [(ground, dependent) for dependent, ground in _peeled(dependencies)]
    return sorted({key for _, key in _peeled(upside_down)})


def _dependencies(claims: dict[str, Claim], words: Vocabulary) -> _Dependencies:
    """A claim rests on what it depends on, and a goal on the proofs that close it."""
    rests, closes = words.relations_that("rests"), words.relations_that("closes")
    dependencies = []
    for key, claim in claims.items():
        for rel, to in claim.links:
            if rel in rests:
                dependencies.append((key, to))
            if rel in closes:
                dependencies.append((to, key))
    return dependencies


def _peeled(dependencies: _Dependencies) -> _Dependencies:
    """The dependencies that remain once claims that rest on nothing are removed, over and over."""
    grounds_left: dict[str, int] = defaultdict(int)
    dependents: dict[str, list[str]] = defaultdict(list)
    for dependent, ground in dependencies:
        grounds_left[dependent] += 1
        dependents[ground].append(dependent)
    removable = [ground for ground in dependents if ground not in grounds_left]
    while removable:
        for dependent in dependents.get(removable.pop(), ()):
            grounds_left[dependent] -= 1
            if not grounds_left[dependent]:
                removable.append(dependent)
    return [
        (dependent, ground)
        for dependent, ground in dependencies
        if grounds_left[dependent] and grounds_left[ground]
    ]
