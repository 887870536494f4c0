"""How established a claim really is: the weakest status among it and all that it rests on."""

from __future__ import annotations

from collections import defaultdict

from knoten.analysis.doubt import grounds_of, in_question
from knoten.analysis.grounds import Grounds
from knoten.model.snapshot import Snapshot

Limits = dict[str, tuple[str, str | None]]
"""The claims that are weaker than their status says: how weak, and because of which other."""

_UNSTATED = -1  # no status at all is weaker than a conjecture, and stronger than a fall


def limits_of(snapshot: Snapshot) -> Limits:
    def compute() -> Limits:
        grounds = grounds_of(snapshot, whole=True)
        in_question(snapshot, grounds)  # every caller asks next, and would load them again
        return limits(grounds)

    return snapshot.whole.remember("limits", compute)


def limits(grounds: Grounds) -> Limits:
    words, statuses = grounds.words, grounds.statuses
    found: Limits = {
        key: (status, None if member == key else member)
        for key, (status, member) in _weakest_members(grounds).items()
        if key in statuses and key not in grounds.fallen
        if _rank(status, grounds) < _rank(statuses[key], grounds)
    }
    if lowerable := set(statuses.values()) - {"", *words.skip_falls, *words.fallen}:
        for key, (fall, _) in grounds.spread(resting_only=True).items():
            if statuses.get(key) in lowerable:
                found[key] = _fall_status(fall.id, grounds), fall.id
    for key in grounds.fallen:
        found.pop(key, None)
        if (status := _fall_status(key, grounds)) != statuses[key]:
            found[key] = status, None
    return found


def _weakest_members(grounds: Grounds) -> dict[str, tuple[str, str]]:
    """Statuses flood upwards, weakest first, so each claim is settled once, cycles or not.

    Fallen claims are passed through. A goal gives way only when all of its proofs have, and its own
    status too. Among equals the smallest id comes first.
    """
    statuses, fallen = grounds.statuses, grounds.fallen
    dependents: dict[str, list[str]] = defaultdict(list)
    for link in grounds.links_that("rests"):
        dependents[link.to].append(link.source)
    goals: dict[str, list[str]] = defaultdict(list)
    standing: dict[str, int] = {}
    for goal in grounds.stated.keys() & grounds.proofs.keys():
        proofs = [link.source for link in grounds.proofs[goal] if link.source not in fallen]
        standing[goal] = len(proofs) + 1
        for proof in proofs:
            goals[proof].append(goal)
    members = (dependents.keys() | goals.keys()) - fallen.keys()
    seeds = [(statuses.get(key, ""), key, False) for key in members]
    seeds += [(grounds.stated[goal], goal, True) for goal in standing]
    ranks = {status: _rank(status, grounds) for status in {seed[0] for seed in seeds}}
    weakest: dict[str, tuple[str, str]] = {}
    for status, member, is_alternative in sorted(
        seeds, key=lambda s: (ranks[s[0]], not s[2], s[1])
    ):
        if is_alternative:
            standing[member] -= 1
        waiting = [] if is_alternative and standing[member] else [member]
        while waiting:
            if (key := waiting.pop()) in weakest:
                continue
            weakest[key] = status, member
            waiting += dependents.get(key, ())
            for goal in goals.get(key, ()):
                standing[goal] -= 1
                waiting += [goal] * (not standing[goal])
    return weakest


def _rank(status: str, grounds: Grounds) -> float:
    """A status outside the ranks, such as a gate's `active`, weakens nothing."""
    ranks = grounds.words.ranks
    return ranks[status] if status in ranks else max(ranks.values()) if status else _UNSTATED


def _fall_status(key: str, grounds: Grounds) -> str:
    status = grounds.statuses[key]
    return status if status in grounds.words.fallen else grounds.words.status.retracted
