"""Has this been tried?"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Unpack

from knoten.analysis.doubt import challengers, in_question, retracted
from knoten.analysis.runs import Run, runs
from knoten.analysis.unblocked import unblocked
from knoten.daily.summary import Summary, summarise
from knoten.engine.arguments import check_limit
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.model.snapshot import Filter, Match, Snapshot

_MISS = (
    "No node shares a word with this. That proves nothing: it may have been tried in other words. "
    "Read `knoten index` before you call it new."
)
_CLOSEST = "These are the closest by word and by meaning, however far. Judge for yourself."
_HIT = "Matched by keyword. Work that is worded differently shows up in `knoten index`."


@dataclass
class Hit:
    id: str
    status: str
    verdict: str
    title: str
    matched: list[str]
    weak: bool
    """It shares only parts of words with the query."""
    in_question: bool
    retracted: bool
    challenged: bool
    unblocked: str | None = None
    by_meaning: bool | None = None
    """It shares no word with the query, and the semantic search found it."""
    folded: list[Run] | None = None
    """The matching runs that this claim derives from. They are not listed on their own."""


@dataclass
class QueryResult(Report):
    query: str
    total: int
    """How many runs and nodes with a verdict share a word with the query."""
    truncated: bool
    claims: list[Summary]
    related_gates: list[str]
    related: list[str]
    """The nodes without a verdict that share a word."""
    hits: list[Hit]
    note: str


@operation("query")
def query(call: Call, term: str, *, limit: int = 20, **scope: Unpack[Scope]) -> QueryResult:
    """Search every node by keyword, best first. A miss is no proof that something is untried."""
    check_limit(limit)
    snapshot = call.read(**scope)
    words = snapshot.config.words
    matches, folded = _fold_runs(snapshot.search(term, weak_limit=limit), snapshot)
    sharing = [match for match in matches if not match.weak]
    gates = set(snapshot.ids(Filter(types=[snapshot.config.gate_type])))
    claims = [match.id for match in sharing if match.status in words.tried]
    best = {match.id: match.weak for match in matches[:limit]}
    heads = {head.id: head for head in snapshot.heads(Filter(ids=best))}
    doubted, freed, withdrawn = in_question(snapshot), unblocked(snapshot), retracted(snapshot)
    matched, by_meaning = snapshot.matched_words(term, best), bool(call.workspace.embeddings)
    return QueryResult(
        query=term,
        total=len(claims),
        truncated=len(claims) > limit,
        claims=[summarise(snapshot.require(node_id), snapshot) for node_id in claims[:limit]],
        related_gates=[match.id for match in sharing if match.id in gates],
        related=[match.id for match in sharing if match.status not in words.tried],
        hits=[
            Hit(
                key,
                heads[key].status,
                words.verdict(heads[key].status),
                heads[key].title,
                matched[key],
                weak,
                key in doubted,
                key in withdrawn,
                key in challengers(snapshot),
                freed.get(key),
                (by_meaning and not matched[key] and key not in folded) or None,
                folded.get(key),
            )
            for key, weak in best.items()
        ],
        note=_CLOSEST if by_meaning and sharing else _HIT if sharing else _MISS,
    )


def _fold_runs(
    matches: list[Match], snapshot: Snapshot
) -> tuple[list[Match], dict[str, list[Run]]]:
    """A claim takes the place of the runs that it derives from, whether or not it matched."""
    words = snapshot.config.words
    matching = [match.id for match in matches if match.status in words.outcomes and not match.weak]
    if not matching:
        return matches, {}
    links = snapshot.links([words.rel.derived], targets=matching)
    claims = snapshot.statuses(Filter({link.source for link in links}, statuses=words.verdicts))
    derived = defaultdict(list)
    for link in dict.fromkeys(links):
        if link.source in claims and link.to in runs(snapshot):
            derived[link.to].append(link.source)
    places: dict[str, Match] = {}
    folded = defaultdict(list)
    for match in matches:
        for claim in derived.get(match.id, ()):
            places[claim] = Match(claim, claims[claim], False)
            folded[claim].append(runs(snapshot)[match.id])
        if match.id not in derived:
            places.setdefault(match.id, match)
    return list(places.values()), folded
