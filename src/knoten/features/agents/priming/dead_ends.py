"""The dead ends that matter most now: those that the work in hand is likeliest to walk into."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Collection

from knoten.analysis.compression import supersessions
from knoten.analysis.doubt import retracted, retractors
from knoten.analysis.loops.runs import by_series, runs
from knoten.analysis.unblocked import unblocked
from knoten.features.agents.priming.focus import Focus, Pool
from knoten.model.node import Head
from knoten.model.snapshot import Filter, Snapshot

_NEAR_HELD, _NEAR_WORK, _UNBLOCKED, _GENERAL, _ALIKE, _NEWEST, _SAME_TAG = 8, 4, 3, 2, 2, 2, 1
"""The points that a dead end gets for each reason to know of it now."""
_OPEN_NODES = 10
_ALIKE_TITLES = 30


def dead_ends(focus: Focus, series: str | None) -> Pool:
    """Dead and retracted claims: those on the topic, and then by their points."""
    snapshot = focus.snapshot
    work = [*snapshot.heads(Filter(ids=focus.mine)), *focus.free.heads][:_OPEN_NODES]
    points = _points(focus, work, series)
    covers = _covers(focus)
    pool = _fallen(focus, {*points, *covers})
    tags = {tag for head in work for tag in head.tags}
    days = sorted({head.moved for head in pool.heads})
    recency = {day: _NEWEST * place / len(days) for place, day in enumerate(days, 1)}

    def urgency(head: Head) -> tuple[int, float]:
        score = points[head.id] + recency[head.moved]
        if tags.intersection(head.tags):
            score += _SAME_TAG
        if head.id in covers:
            score += _GENERAL
        return focus.topic_rank([head.id]), -score

    own = {head.id: urgency(head) for head in pool.heads}
    covered = {target for targets in covers.values() for target in targets}

    def place(head: Head) -> tuple[int, bool, float]:
        """A general dead end is as urgent as the most urgent that it covers, and comes first."""
        rank, score = min(own[key] for key in (head.id, *covers.get(head.id, ())) if key in own)
        return rank, head.id in covered, score

    return Pool(pool.total, sorted(pool.heads, key=place))


def _fallen(focus: Focus, also: Collection[str]) -> Pool:
    """The claims that fell by their own status, and those that another node retracts."""
    fallen, background = focus.words.fallen, focus.background
    by_status = focus.pool(Filter(statuses=fallen), but_types=background, also=also)
    statuses = focus.snapshot.statuses(Filter(ids=retractors(focus.snapshot)))
    others = Filter(ids=[key for key, status in statuses.items() if status not in fallen])
    withdrawn = focus.pool(others, but_types=background, also=also)
    return Pool(by_status.total + withdrawn.total, [*by_status.heads, *withdrawn.heads])


def _points(focus: Focus, work: list[Head], series: str | None) -> Counter[str]:
    """The points of any nodes, dead or not, for being near the work in hand or unblocked."""
    snapshot, ids = focus.snapshot, [head.id for head in work]
    reasons = [
        (_NEAR_HELD, _neighbours(snapshot, focus.mine)),
        (_NEAR_WORK, _neighbours(snapshot, ids)),
        (_NEAR_WORK, _near_series(snapshot, series) if series else ()),
        (_UNBLOCKED, unblocked(snapshot)),
        (_ALIKE, _siblings(focus, ids)),
        (_ALIKE, _worded_alike(snapshot, work) if work else ()),
    ]
    points: Counter[str] = Counter()
    for worth, nodes in reasons:
        points.update(dict.fromkeys(nodes, worth))
    return points


def _neighbours(snapshot: Snapshot, ids: Collection[str]) -> set[str]:
    cited = {link.to for link in snapshot.links(sources=ids)}
    return cited | {link.source for link in snapshot.links(targets=ids)}


def _siblings(focus: Focus, ids: Collection[str]) -> set[str]:
    """The nodes that stem from the same node as one of these. Nearly all stem from the question."""
    snapshot, rooting = focus.snapshot, focus.words.rooting
    parents = {link.to for link in snapshot.links(rooting, sources=ids)}
    parents.difference_update(snapshot.ids(Filter(parents, types=[focus.words.type.question])))
    return {link.source for link in snapshot.links(rooting, targets=parents)}


def _worded_alike(snapshot: Snapshot, work: list[Head]) -> list[str]:
    titles = " ".join(head.title for head in work)
    search = functools.partial(snapshot.search_titles, titles, _ALIKE_TITLES)
    return snapshot.remember_while("titles like the open work", titles, search)


def _near_series(snapshot: Snapshot, series: str) -> list[str]:
    """The nodes that cite a series' runs, or that they cite."""

    def compute() -> list[str]:
        members = [run.id for run in by_series(runs(snapshot).values())[series]]
        return sorted(_neighbours(snapshot, members).difference(members))

    return snapshot.remember(f"near the series {series!a}", compute)


def _covers(focus: Focus) -> dict[str, list[str]]:
    """Each dead node that supersedes others, with those."""
    targets = supersessions(focus.snapshot)
    dead = focus.snapshot.ids(focus.meaning(focus.words.status.dead)._replace(ids=targets))
    withdrawn = retracted(focus.snapshot) if dead else set()
    return {key: targets[key] for key in dead if key not in withdrawn}
