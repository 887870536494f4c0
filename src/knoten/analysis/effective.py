"""How established a claim really is: the weakest status among it and all that it rests on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from knoten.analysis.doubt import grounds_of, in_question
from knoten.analysis.grounds import Grounds
from knoten.model.snapshot import Snapshot

Limits = dict[str, tuple[str, str | None]]
"""The claims that are weaker than their status says: how weak, and because of which other."""

_UNSTATED = -1  # no status at all is weaker than a conjecture, and stronger than a fall


def limits_of(snapshot: Snapshot) -> Limits:
    """The limits of a snapshot's claims, from the cache where it has them."""

    def compute() -> Limits:
        grounds = grounds_of(snapshot, whole=True)
        in_question(snapshot, grounds)  # every caller asks next, and would load them again
        return limits(grounds)

    return snapshot.whole.remember("limits", compute)


def limits(grounds: Grounds) -> Limits:
    """Find the claims that are weaker than their status says."""
    words, statuses = grounds.words, grounds.statuses
    found: Limits = {
        key: (status, None if member == key else member)
        for key, (status, member) in _weakest_members(grounds).items()
        if key in statuses and key not in grounds.fallen
        if _rank(status, grounds) < _rank(statuses[key], grounds)
    }
    lowerable = set(statuses.values()) - {"", *words.skip_falls, *words.fallen}
    if lowerable:
        for key, (fall, _) in grounds.spread(resting_only=True).items():
            if statuses.get(key) in lowerable:
                found[key] = _fall_status(fall.id, grounds), fall.id
    for key in grounds.fallen:
        found.pop(key, None)
        status = _fall_status(key, grounds)
        if status != statuses[key]:
            found[key] = status, None
    return found


def _weakest_members(grounds: Grounds) -> dict[str, tuple[str, str]]:
    """For each claim, the weakest status among it and all that it rests on, and who has that.

    Statuses flood upwards, weakest first, so each claim is settled once, cycles or not. Fallen
    claims are passed through. A goal gives way only when all of its proofs have, and its own
    status too.
    """
    dependents: dict[str, list[str]] = defaultdict(list)
    for link in grounds.links_that("rests"):
        dependents[link.to].append(link.source)
    goals, supports = _goals_and_supports(grounds)
    members = (dependents.keys() | goals.keys()) - grounds.fallen.keys()
    weakest: dict[str, tuple[str, str]] = {}
    for status, member, is_stated in _weakest_first(members, supports, grounds):
        if is_stated:
            supports[member] -= 1
            if supports[member]:
                continue
        waiting = [member]
        while waiting:
            key = waiting.pop()
            if key in weakest:
                continue
            weakest[key] = status, member
            waiting += dependents.get(key, ())
            for goal in goals.get(key, ()):
                supports[goal] -= 1
                if not supports[goal]:
                    waiting.append(goal)
    return weakest


def _goals_and_supports(grounds: Grounds) -> tuple[dict[str, list[str]], dict[str, int]]:
    """The goals of each standing proof, and each goal's count of those plus its own status."""
    goals: dict[str, list[str]] = defaultdict(list)
    supports: dict[str, int] = {}
    for goal in grounds.stated.keys() & grounds.proofs.keys():
        proofs = [link.source for link in grounds.proofs[goal] if link.source not in grounds.fallen]
        supports[goal] = len(proofs) + 1
        for proof in proofs:
            goals[proof].append(goal)
    return goals, supports


def _weakest_first(
    members: Iterable[str], goals: Iterable[str], grounds: Grounds
) -> list[tuple[str, str, bool]]:
    """The statuses to flood from: each with its claim, and whether it is a goal's stated one.

    Among equals the stated ones come first, and then the smallest id.
    """
    seeds = [(grounds.statuses.get(key, ""), key, False) for key in members]
    seeds += [(grounds.stated[goal], goal, True) for goal in goals]
    ranks = {status: _rank(status, grounds) for status in {seed[0] for seed in seeds}}

    def order(seed: tuple[str, str, bool]) -> tuple[float, bool, str]:
        status, key, is_stated = seed
        return ranks[status], not is_stated, key

    return sorted(seeds, key=order)


def _rank(status: str, grounds: Grounds) -> float:
    """How strong a status is. One outside the ranks, such as a gate's `active`, weakens nothing."""
    ranks = grounds.words.ranks
    if status in ranks:
        return ranks[status]
    return max(ranks.values()) if status else _UNSTATED


def _fall_status(key: str, grounds: Grounds) -> str:
    """A fallen node's status, which is `retracted` if it fell by another node's link."""
    status = grounds.statuses[key]
    return status if status in grounds.words.fallen else grounds.words.status.retracted
