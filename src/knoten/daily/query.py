"""Has this been tried?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from knoten.analysis.doubt import challengers, in_question, retracted
from knoten.analysis.loops.runs import Run, runs
from knoten.analysis.unblocked import unblocked
from knoten.console.command import Argument, Command, Flag
from knoten.console.flags import SEMANTIC
from knoten.console.prose import badge, counted, fact, some
from knoten.console.run_prose import run_position, run_rows
from knoten.daily.summary import Summary, summarise, verdict_link_lines
from knoten.engine.arguments import check_limit
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.model.snapshot import Filter, Match, Snapshot
from knoten.text.markdown import one_line
from knoten.text.values import as_text

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation

_MISS = (
    "No node shares a word with this. That proves nothing: it may have been tried in other words. "
    "Read `knoten index` before you call it new."
)
_CLOSEST = "These are the closest by word and by meaning, however far. Judge for yourself."
_HIT = "Matched by keyword. Work that is worded differently shows up in `knoten index`."
_PROSE_LIMIT = 10
_JSON_LIMIT = 20
_WIDTH = 200
_FOLDED_SHOWN = 3
_CLAIMS_SHOWN = 3
_INDENT = "    "


@dataclass
class Hit:
    """A node that matches the query."""

    id: str
    status: str
    verdict: str
    title: str
    matched: list[str]
    weak: bool
    """Whether it shares only parts of words with the query."""
    in_question: bool
    retracted: bool
    challenged: bool
    unblocked: str | None = None
    by_meaning: bool | None = None
    """Whether the semantic search found it, though it shares no word with the query."""
    folded: list[Run] | None = None
    """The matching runs that this claim derives from. They are not listed on their own."""
    tested: dict[str, str] | None = None
    """The status of each claim that it tests. An alive experiment may have killed its claim."""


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
    matches, folded = fold_runs(snapshot.search(term, weak_limit=limit), snapshot)
    strong = [match for match in matches if not match.weak]
    gates = set(snapshot.ids(Filter(types=[snapshot.config.gate_type])))
    claims = [match.id for match in strong if match.status in words.tried]
    is_semantic = bool(call.workspace.embeddings)
    return QueryResult(
        query=term,
        total=len(claims),
        truncated=len(claims) > limit,
        claims=[summarise(snapshot.require(node_id), snapshot) for node_id in claims[:limit]],
        related_gates=[match.id for match in strong if match.id in gates],
        related=[match.id for match in strong if match.status not in words.tried],
        hits=list(_hits(snapshot, term, matches[:limit], folded, is_semantic)),
        note=_note(strong, is_semantic),
    )


def fold_runs(matches: list[Match], snapshot: Snapshot) -> tuple[list[Match], dict[str, list[Run]]]:
    """Puts each claim in the place of the runs that it derives from, whether or not it matched.

    Gives the new matches, and the runs that were folded into each claim.
    """
    claims_of_run = _derived_claims(matches, snapshot)
    if not claims_of_run:
        return matches, {}
    by_id: dict[str, Match] = {}
    folded = defaultdict(list)
    for match in matches:
        if match.id not in claims_of_run:
            by_id.setdefault(match.id, match)
            continue
        for claim in claims_of_run[match.id]:
            by_id[claim.id] = claim
            folded[claim.id].append(runs(snapshot)[match.id])
    return list(by_id.values()), folded


def _derived_claims(matches: list[Match], snapshot: Snapshot) -> dict[str, list[Match]]:
    """The claims that derive from each matching run, by the run's id."""
    words = snapshot.config.words
    run_ids = [match.id for match in matches if match.status in words.outcomes and not match.weak]
    if not run_ids:
        return {}
    links = snapshot.links([words.rel.derived], targets=run_ids)
    statuses = snapshot.statuses(Filter({link.source for link in links}, statuses=words.verdicts))
    claims = defaultdict(list)
    for link in dict.fromkeys(links):
        if link.source in statuses and link.to in runs(snapshot):
            claims[link.to].append(Match(link.source, statuses[link.source], weak=False))
    return claims


def _hits(
    snapshot: Snapshot,
    term: str,
    matches: list[Match],
    folded: dict[str, list[Run]],
    is_semantic: bool,
) -> Iterator[Hit]:
    is_weak = {match.id: match.weak for match in matches}
    heads = {head.id: head for head in snapshot.heads(Filter(ids=is_weak))}
    matched_words = snapshot.matched_words(term, is_weak)
    retracted_ids = retracted(snapshot)
    tested = _tested_claims(snapshot, is_weak)
    for node_id, weak in is_weak.items():
        head = heads[node_id]
        by_meaning = is_semantic and not matched_words[node_id] and node_id not in folded
        yield Hit(
            id=node_id,
            status=head.status,
            verdict=snapshot.config.words.verdict(head.status),
            title=head.title,
            matched=matched_words[node_id],
            weak=weak,
            in_question=node_id in in_question(snapshot),
            retracted=node_id in retracted_ids,
            challenged=node_id in challengers(snapshot),
            unblocked=unblocked(snapshot).get(node_id),
            by_meaning=by_meaning or None,
            folded=folded.get(node_id),
            tested=tested.get(node_id),
        )


def _tested_claims(snapshot: Snapshot, ids: Collection[str]) -> dict[str, dict[str, str]]:
    """For each of these nodes that tests something, the status of what it tests."""
    links = snapshot.links([snapshot.config.words.rel.tests], sources=ids)
    statuses = snapshot.whole.statuses(Filter(ids={link.to for link in links})) if links else {}
    tested: dict[str, dict[str, str]] = defaultdict(dict)
    for link in links:
        if link.to in statuses:
            tested[link.source][link.to] = statuses[link.to]
    return tested


def _note(strong_matches: list[Match], is_semantic: bool) -> str:
    if not strong_matches:
        return _MISS
    return _CLOSEST if is_semantic else _HIT


def _prose(result: QueryResult) -> Iterator[str]:
    claims = {claim.id: claim for claim in result.claims}
    for hit in result.hits:
        yield from _hit_lines(hit, claims.get(hit.id))
    strong_hits = sum(not hit.weak for hit in result.hits)
    if more := result.total + len(result.related) - strong_hits:
        yield f"{more} more match; --limit N shows more."
    yield result.note


def _hit_lines(hit: Hit, claim: Summary | None) -> Iterator[str]:
    yield f"[{badge(hit)}] {hit.id}  ({_how_it_matched(hit)})"
    if hit.title:
        yield _INDENT + one_line(hit.title, _WIDTH)
    if hit.tested:
        claims = [f"{claim_id} ({status})" for claim_id, status in hit.tested.items()]
        yield from fact("tests", some(claims, _CLAIMS_SHOWN), _INDENT)
    if claim:
        yield from _claim_lines(claim)
    else:
        yield from fact("UNBLOCKED", hit.unblocked, _INDENT)
    if hit.folded:
        yield from fact("from", counted(len(hit.folded), "matching run"), _INDENT)
        yield from run_rows(hit.folded[:_FOLDED_SHOWN], f"{_INDENT}  ")


def _how_it_matched(hit: Hit) -> str:
    if hit.by_meaning:
        return "by meaning"
    if hit.folded and not hit.matched:
        return "through its runs"
    if hit.weak:
        return "weak: parts of words only"
    return f"matched: {some(hit.matched, 8)}"


def _claim_lines(claim: Summary) -> Iterator[str]:
    yield from fact("run", run_position(claim.run), _INDENT)
    yield from verdict_link_lines(claim, _INDENT)
    if claim.rests_on_fallen:
        yield from fact("in question", f"{claim.rests_on_fallen} fell", _INDENT)
    yield from fact("UNBLOCKED", claim.unblocked, _INDENT)
    yield from fact("cause", claim.cause, _INDENT)
    yield from fact("why it died", one_line(claim.why_it_died or "", _WIDTH), _INDENT)
    yield from fact("reopen if", one_line(claim.what_would_reopen_this or "", _WIDTH), _INDENT)
    if not (claim.run and claim.run.metric):  # or else the run's line has the number that counts
        without_braces = as_text(claim.results)[1:-1]
        yield from fact("results", one_line(without_braces, _WIDTH), _INDENT)


def _joined(invocation: Invocation, words: Sequence[str]) -> str:
    return " ".join(words)


def _limit_or_default(invocation: Invocation, limit: int | None) -> int:
    return limit or (_JSON_LIMIT if invocation.as_json else _PROSE_LIMIT)


COMMAND = Command(
    query,
    _prose,
    help="Has this been tried? Search ids, titles, tags, frontmatter and prose, best first.",
    examples=['"has anyone tried many starting stops?"'],
    flags={
        "term": Argument(kind=Sequence[str], convert=_joined),
        "limit": Flag(
            f"Hits to show. The default is {_PROSE_LIMIT}, in JSON {_JSON_LIMIT}.",
            "N",
            default=None,
            at_least=1,
            convert=_limit_or_default,
        ),
        "semantic": SEMANTIC,
    },
)
