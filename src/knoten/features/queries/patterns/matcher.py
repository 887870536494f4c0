"""Every way to bind a pattern's variables. Two of them may stand for the same node."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from typing import Any

from knoten.errors import TimeLimit
from knoten.features.queries.patterns.compare import compare, is_null
from knoten.features.queries.patterns.syntax import (
    Constant,
    Field,
    Pattern,
    Step,
    Term,
    Test,
    fields_in,
)
from knoten.features.queries.patterns.world import Path, World
from knoten.model.node import Link

Binding = dict[str, Any]
Reader = Callable[[Binding], Any]

_Stage = Callable[[Binding], Iterator[object]]
"""Binds some variables in turn to each of their values."""


class Matcher:
    def __init__(self, pattern: Pattern, world: World, seconds: float) -> None:
        self._pattern = pattern
        self._world = world
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self._symmetric = set(world.config.words.relations_that("symmetric"))
        self.steps = [
            s._replace(relations=tuple(map(world.relation, s.relations))) for s in pattern.steps
        ]
        self._allowed = {name: self._candidates(name) for name in pattern.labels}

    def bindings(self) -> Iterator[Binding]:
        """It yields one dictionary, changed each time."""
        plan = self._plan()
        binding: Binding = {}

        def extend(depth: int) -> Iterator[Binding]:
            stage, conditions = plan[depth]
            for _ in stage(binding):
                self.check_time()
                if not conditions or all(holds(binding) is True for holds in conditions):
                    yield from extend(depth + 1) if depth + 1 < len(plan) else (binding,)

        return extend(0)

    def reader(self, term: Term) -> Reader:
        if isinstance(term, Constant):
            return lambda _: term.value
        if isinstance(term, Field):
            world, name = self._world, term.variable
            read: Reader = (world.of_node if name in self._pattern.labels else world.of_links)(
                term.path
            )  # type: ignore[assignment]
            return lambda binding: read(binding[name])
        operator, (first, *rest) = term.operator, map(self.reader, term.operands)
        if operator == "IS NULL":
            return lambda binding: is_null(first(binding))
        if operator == "NOT":
            return lambda binding: None if (value := first(binding)) is None else not value
        if operator in ("AND", "OR"):
            return lambda binding: _decided(
                operator == "OR", [read(binding) for read in (first, *rest)]
            )
        return lambda binding: compare(operator, first(binding), rest[0](binding))

    def hopeless(self) -> list[str]:
        """The steps whose relations allow no link between their ends' types."""
        config, told = self._world.config, []
        for step in (step for step in self.steps if step.relations and not step.hops):
            ends = [
                label
                for end in (step.source, step.target)
                for label in self._pattern.labels[end][:1]
            ]
            ways = [ends, ends[::-1]][: 2 - step.directed]
            known = len(ends) == 2 and all(
                end in (*config.node_types, *config.kinds) for end in ends
            )
            if known and not any(
                config.allows(rel, *way) for rel in step.relations for way in ways
            ):
                told.append(
                    f"{' or '.join(step.relations)} never leads from {ends[0]} to {ends[1]}"
                )
        return told

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimeLimit(self._seconds)

    def _candidates(self, name: str) -> dict[str, None] | None:
        """The nodes that its labels and its id leave, or None for all."""
        sets = [self._world.labelled(label) for label in self._pattern.labels[name]]
        for condition in self._pattern.conditions:
            match condition:
                case Test("=", (Field(variable, ("id",)), Constant(str() as text))) if (
                    variable == name
                ):
                    sets.append(self._world.with_id(text))
        allowed = dict.fromkeys(sets.pop()) if sets else None
        for other in map(set, sets):
            allowed = {key: None for key in allowed or () if key in other}
        return allowed

    def _plan(self) -> list[tuple[_Stage, list[Reader]]]:
        """It starts where fewest nodes fit, follows links, and tests each condition early."""
        steps, waiting, plan = self.steps[:], self._pattern.conditions[:], []
        bound: set[str] = set()
        while steps or not bound.issuperset(self._allowed):
            if reachable := [step for step in steps if {step.source, step.target} & bound]:
                step = max(reachable, key=lambda each: {each.source, each.target} <= bound)
                steps.remove(step)
                stage = self._following(
                    step, step.source in bound, {step.source, step.target} <= bound
                )
                bound |= {step.source, step.variable, step.target}
            else:
                name = min((name for name in self._allowed if name not in bound), key=self._breadth)
                stage = self._scanning(name)
                bound.add(name)
            ready = [term for term in waiting if all(f.variable in bound for f in fields_in(term))]
            waiting = [term for term in waiting if not any(term is each for each in ready)]
            plan.append((stage, list(map(self.reader, ready))))
        return plan

    def _breadth(self, name: str) -> tuple[bool, bool, int]:
        allowed = self._allowed[name]
        tested = any(
            {f.variable for f in fields_in(term)} == {name} for term in self._pattern.conditions
        )
        return (
            allowed is None or len(allowed) > 1,
            not tested,
            2**62 if allowed is None else len(allowed),
        )

    def _scanning(self, name: str) -> _Stage:
        ids = self._world.everything() if (allowed := self._allowed[name]) is None else allowed

        def stage(binding: Binding) -> Iterator[None]:
            for binding[name] in ids:
                yield

        return stage

    def _following(self, step: Step, forwards: bool, closing: bool) -> _Stage:
        near, far = (step.source, step.target) if forwards else (step.target, step.source)
        allowed = self._allowed[far]

        def stage(binding: Binding) -> Iterator[None]:
            for path, end in self._paths(step, forwards, (), [binding[near]]):
                if end == binding[far] if closing else allowed is None or end in allowed:
                    binding[far], binding[step.variable] = end, path if forwards else path[::-1]
                    yield

        return stage

    def _paths(
        self, step: Step, forwards: bool, path: Path, seen: list[str]
    ) -> Iterator[tuple[Path, str]]:
        """A path of several links visits no node twice."""
        for there, link in self._leading(step, forwards, seen[-1]):
            if step.hops is None:
                yield (link,), there
            elif there not in seen:
                self.check_time()
                if len(longer := (*path, link)) >= step.hops[0]:
                    yield longer, there
                if len(longer) < step.hops[1]:
                    yield from self._paths(step, forwards, longer, [*seen, there])

    def _leading(self, step: Step, forwards: bool, here: str) -> list[tuple[str, Link]]:
        world, both = self._world, self._symmetric
        links = [*world.links(here, outward=forwards)]
        if not step.directed or both.intersection(step.relations or both):
            twins = {(link.rel, link.other_end(here)) for link in links if link.rel in both}
            links += [
                link
                for link in world.links(here, outward=not forwards)
                if link.source != link.to and (not step.directed or link.rel in both)
                if (link.rel, link.other_end(here)) not in twins
            ]
        ends = (
            (k.other_end(here), k) for k in links if not step.relations or k.rel in step.relations
        )
        return [(there, link) for there, link in ends if world.has(there)]


def _decided(decisive: bool, values: list[bool | None]) -> bool | None:
    return decisive if decisive in values else None if None in values else not decisive
