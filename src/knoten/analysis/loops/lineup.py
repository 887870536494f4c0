"""How a graph's runs line up: their order in each series, and which of them share a setup.

A *setup* is a run's code, command and parameters, but for comments and seeds.
"""

from __future__ import annotations

import operator
from collections import deque
from collections.abc import Collection, Container, Hashable, Iterable, Iterator, Mapping

from knoten.analysis.loops.run_facts import RunFacts, run_facts
from knoten.model.snapshot import Snapshot
from knoten.text.settings import is_seed


class Lineup:
    """What follows from the facts of all runs together. It is shared, and must not be changed."""

    def __init__(self, facts: dict[str, RunFacts], earlier: Lineup | None = None) -> None:
        """`earlier` spares it the work for the runs that it has. It must be one that `leads_to`."""
        self.facts = facts
        self.members: dict[str, list[str]] = dict(earlier.members) if earlier else {}
        """The ids of each series' runs by step, in the order of the series' names."""
        self.setups: dict[str, Hashable] = dict(earlier.setups) if earlier else {}
        """By run: a value that is equal for runs of one setup."""
        self.by_setup: dict[Hashable, list[str]] = dict(earlier.by_setup) if earlier else {}
        self.telling: set[str] = set(earlier.telling) if earlier else set()
        """The runs that declare noise, or whose setup was measured more than once."""
        self._codes: dict[str, int] = dict(earlier._codes) if earlier else {}
        self._numbers: dict[Hashable, int] = dict(earlier._numbers) if earlier else {}
        self._linked: set[str] = set(earlier._linked) if earlier else set()
        added = in_order(facts.keys() - earlier.facts.keys() if earlier else facts, facts)
        self._add_members(added)
        self._add_setups(added)
        self._group_by_setup(added)

    def leads_to(self, facts: dict[str, RunFacts]) -> bool:
        """Whether these are the same runs, and perhaps others that none of them built on."""
        awaited = self._linked.difference(self.facts)
        return self.facts.items() <= facts.items() and facts.keys().isdisjoint(awaited)

    def _add_members(self, added: list[str]) -> None:
        by_series: dict[str, list[str]] = {}
        for run_id in added:
            by_series.setdefault(self.facts[run_id].series, []).append(run_id)
        for name, new in by_series.items():
            old = self.members.get(name, [])
            seam = [*old[-1:], new[0]]
            is_sorted = seam == in_order(seam, self.facts)
            self.members[name] = old + new if is_sorted else in_order(old + new, self.facts)
        self.members = dict(sorted(self.members.items()))

    def _add_setups(self, added: list[str]) -> None:
        facts, codes, numbers = self.facts, self._codes, self._numbers
        for run_id, base in bases_first(added, facts, codes):
            run = facts[run_id]
            code = _code(run_id, run, facts[base] if base else None, codes[base] if base else None)
            codes[run_id] = (
                code if isinstance(code, int) else numbers.setdefault(code, len(numbers))
            )
            self.setups[run_id] = codes[run_id], run.arguments
            self._linked.update(run.links)
            if run.seed_draws or run.declared_noise is not None:
                self.telling.add(run_id)

    def _group_by_setup(self, added: list[str]) -> None:
        groups: dict[Hashable, list[str]] = {}
        for run_id in added:
            groups.setdefault(self.setups[run_id], []).append(run_id)
        for setup, alike in groups.items():
            if setup in self.by_setup:
                groups[setup] = in_order(self.by_setup[setup] + alike, self.facts)
            if len(groups[setup]) > 1:
                self.telling.update(groups[setup])
        self.by_setup |= groups


_recent: deque[Lineup] = deque(maxlen=3)
"""The last that this process made. A loop asks again and again, each time with one more run."""


def lineup(snapshot: Snapshot) -> Lineup:
    def make() -> Lineup:
        facts = run_facts(snapshot)
        earlier = next((each for each in list(_recent) if each.leads_to(facts)), None)
        if earlier and len(earlier.facts) == len(facts):
            return earlier
        made = Lineup(facts, earlier)
        _recent.appendleft(made)
        return made

    return snapshot.keep("lineup of runs", make)


def in_order(ids: Collection[str], facts: Mapping[str, RunFacts]) -> list[str]:
    """The ids by series, then by step, then by id."""
    places = map(operator.attrgetter("series", "step"), map(facts.__getitem__, ids))
    return [run_id for _, run_id in sorted(zip(places, ids, strict=True))]


def bases_first(
    ids: Iterable[str], facts: Mapping[str, RunFacts], known: Container[str] = ()
) -> Iterator[tuple[str, str | None]]:
    """These runs and all before them that are not `known`, each with its base, and after it.

    The runs of a circle count as having no base.
    """
    given: set[str] = set()
    for run_id in ids:
        base = facts[run_id].base_among(facts)
        if base in given and run_id not in given:  # as for nearly all, if they come in order
            given.add(run_id)
            yield run_id, base
            continue
        waiting: dict[str, str | None] = {}
        key: str | None = run_id
        while key and key not in known and key not in given and key not in waiting:
            waiting[key] = facts[key].base_among(facts)
            key = waiting[key]
        while key and key in waiting:
            waiting[key], key = None, waiting[key]
        given.update(waiting)
        yield from reversed(waiting.items())


def _code(run_id: str, run: RunFacts, base: RunFacts | None, base_code: int | None) -> Hashable:
    """The number of the base's code if the run has the same, or else what tells its code apart."""
    change = run.code_change
    if change is None:
        return _unrecorded_code(run_id, run, base_code)
    if base is None:  # its edit is to a commit, or to a run that this read leaves out
        return run.commit or run_id, change, *run.links, *run.left_out
    if run.left_out != base.left_out:
        return run_id
    return (base_code, change) if change else base_code


def _unrecorded_code(run_id: str, run: RunFacts, base_code: int | None) -> Hashable:
    """The same for a run without a diff. Only a change of seed shows that its code is another's."""
    if run.command is not None:  # it was executed, and its files may have held anything
        return run_id
    if run.changes_in_title and all(map(is_seed, run.changes_in_title)) and base_code is not None:
        return base_code
    if any(map(is_seed, run.given)):
        return run.series, run.commit, None if run.is_trial else run.title
    return run_id
