"""The sections of a primer: which nodes each holds, and its share of the budget."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from knoten.analysis.compression import general_ids
from knoten.analysis.doubt import in_question, retracted_or_in_question
from knoten.features.agents.priming import node_lines
from knoten.features.agents.priming.budget import Item, Section
from knoten.features.agents.priming.dead_ends import dead_ends
from knoten.features.agents.priming.focus import Focus, Pool
from knoten.features.agents.priming.frame import Commands
from knoten.model.snapshot import Filter
from knoten.text.values import is_missing

if TYPE_CHECKING:
    from knoten.features.runs.lessons.answer import Digest

_HEADINGS_AND_SHARES = {
    "questions": ("QUESTION", 4),
    "standing": ("WHAT STANDS", 4),
    "experiments": ("EXPERIMENTS DONE", 1),
    "dead_ends": ("DEAD ENDS: claims that failed", 12),
    "in_question": ("IN QUESTION: what these rest on fell", 2),
    "held_by_you": ("HELD IN YOUR NAME", 4),
    "held_by_others": ("HELD BY OTHERS", 2),
    "open": ("OPEN, and held by nobody", 2),
    "digest_lines": ("PRESENT SERIES OF RUNS", 4),
    "failed_runs": ("EDITS AND VALUES THAT WERE TRIED, and not kept", 8),
    "sources_and_notes": ("SOURCES AND NOTES ON THE TOPIC", 1),
}


def sections(focus: Focus, digest: Digest | None, commands: Commands) -> Iterator[Section]:
    """Every section, in the order in which they are printed."""
    yield from _settled(focus, digest, commands)
    yield from _unsettled(focus, commands.read("frontier", "--all"))
    if digest:
        yield from _series(focus, digest, commands)
    yield _reading(focus, commands)


def _settled(focus: Focus, digest: Digest | None, commands: Commands) -> Iterator[Section]:
    words = focus.words
    questions, fallen = Filter(types=[words.type.question]), Filter(statuses=words.fallen)
    alive = focus.meaning(words.status.alive)
    spoiled = retracted_or_in_question(focus.snapshot)
    tests = focus.pool(alive._replace(types=_test_types(focus)), but_ids=spoiled)
    dead = dead_ends(focus, digest.series if digest else None)
    for key, pool, line, where in (
        ("questions", _questions(focus, questions), node_lines.question, questions),
        ("standing", _standing(focus, alive), node_lines.standing, alive),
        ("experiments", tests, node_lines.standing, alive),
        ("dead_ends", dead, node_lines.dead_end, fallen),
    ):
        items = map(functools.partial(line, focus), pool.heads)
        yield _section(key, items, pool.total, _index(focus, where, commands))


def _unsettled(focus: Focus, frontier: str) -> Iterator[Section]:
    others = focus.holds.keys() - focus.mine
    for key, pool, line in (
        ("in_question", focus.pool(Filter(ids=in_question(focus.snapshot))), node_lines.doubted),
        ("held_by_you", focus.pool(Filter(ids=focus.mine)), node_lines.waiting),
        ("held_by_others", focus.pool(Filter(ids=others)), node_lines.waiting),
        ("open", focus.free, node_lines.waiting),
    ):
        yield _section(key, map(functools.partial(line, focus), pool.heads), pool.total, frontier)


def _series(focus: Focus, digest: Digest, commands: Commands) -> Iterator[Section]:
    from knoten.features.agents.priming.series_lines import digest_items, discard_items

    facts, outcome = digest_items(digest), focus.words.outcome
    yield _section("digest_lines", facts, len(facts), commands.read("digest", "--all"))
    failed = Filter(statuses=[outcome.discarded, outcome.crashed])
    items = () if digest.wrong_goal else discard_items(focus, digest)
    total = focus.snapshot.count(failed)
    yield _section("failed_runs", items, total, _index(focus, failed, commands))


def _reading(focus: Focus, commands: Commands) -> Section:
    """Sources and notes may be thousands, so only those on the topic get a line."""
    snapshot = focus.snapshot
    counts = {kind: snapshot.count(Filter(types=[kind])) for kind in focus.reading}
    where = Filter(types=[kind for kind, count in counts.items() if count])
    items = (node_lines.reading(focus, head) for head in focus.matching(where))
    command = _index(focus, where, commands)
    return _section("sources_and_notes", items, sum(counts.values()), command)


def _section(key: str, items: Iterable[Item], total: int, command: str) -> Section:
    heading, share = _HEADINGS_AND_SHARES[key]
    return Section(key, heading, items, total, command, share)


def _index(focus: Focus, where: Filter, commands: Commands) -> str:
    """The command that lists these nodes. It names only the statuses that are in use."""
    words = [word for kind in where.types or () for word in ("--type", kind)]
    for status in where.statuses or ():
        if focus.snapshot.count(Filter(statuses=[status])):
            words += ["--status", status]
    return commands.read("index", *words)


def _test_types(focus: Focus) -> list[str]:
    return [focus.words.type.experiment, focus.words.type.replication]


def _questions(focus: Focus, questions: Filter) -> Pool:
    """The questions that still stand. The oldest comes first, as the others stem from it."""
    closed = [*focus.words.fallen, focus.words.status.superseded]
    stated = (head for head in focus.snapshot.heads(questions) if not is_missing(head.title))
    heads = [head for head in stated if head.status not in closed]
    heads.sort(key=lambda head: (focus.topic_rank([head.id]), head.created))
    return Pool(len(heads), heads)


def _standing(focus: Focus, alive: Filter) -> Pool:
    """Alive claims that are not in question: those on the topic, the general, and the newest.

    An idea comes last, since it is only a direction.
    """
    idea = focus.words.type.idea
    general = set(general_ids(focus.snapshot))
    total, heads = focus.pool(
        alive,
        but_types=[*focus.background, *_test_types(focus)],
        but_ids=retracted_or_in_question(focus.snapshot),
        also=general,
    )
    heads.sort(
        key=lambda head: (focus.topic_rank([head.id]), head.id not in general, head.type == idea)
    )
    return Pool(total, heads)
