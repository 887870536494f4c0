"""Every way to bind a pattern's variables. Two of them may stand for the same node."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from typing import Any

from knoten.errors import TimeLimit
from knoten.features.queries.patterns.compare import compare, is_null
from knoten.features.queries.patterns.graph_view import GraphView, Path
from knoten.features.queries.patterns.syntax import (
    Constant,
    Field,
    Pattern,
    Step,
    Term,
    Test,
    fields_in,
)
from knoten.model.node import Link

Binding = dict[str, Any]
"""For each variable, a node's id or a path of links."""
Reader = Callable[[Binding], Any]
"""Gives the value of a term under a binding."""

_Stage = Callable[[Binding], Iterator[object]]
"""Binds some variables in turn to each of their values."""


class Matcher:
    """Finds the matches of a pattern by backtracking, within a time limit."""

    def __init__(self, pattern: Pattern, world: GraphView, seconds: float) -> None:
        self._pattern = pattern
        self._world = world
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self._symmetric = set(world.config.words.relations_that("symmetric"))
        self._steps = [
            step._replace(relations=tuple(map(world.relation, step.relations)))
            for step in pattern.steps
        ]
        self._candidates = {name: self._find_candidates(name) for name in pattern.labels}

    def bindings(self) -> Iterator[Binding]:
        """Each match. The same dictionary is yielded every time, so read it before the next."""
        plan = self._plan()
        binding: Binding = {}

        def extend(depth: int) -> Iterator[Binding]:
            stage, conditions = plan[depth]
            for _ in stage(binding):
                self.check_time()
                if conditions and not all(holds(binding) is True for holds in conditions):
                    continue
                if depth + 1 < len(plan):
                    yield from extend(depth + 1)
                else:
                    yield binding

        return extend(0)

    def reader(self, term: Term) -> Reader:
        """Compiles a term to a function of a binding."""
        if isinstance(term, Constant):
            return lambda _: term.value
        if isinstance(term, Field):
            return self._field_reader(term)
        return _test_reader(term.operator, [self.reader(operand) for operand in term.operands])

    def hopeless(self) -> list[str]:
        """A warning for each step whose relations allow no link between its ends' types."""
        warnings = []
        for step in self._steps:
            source_type, target_type = self._type_of(step.source), self._type_of(step.target)
            if source_type and target_type and not self._may_link(step, source_type, target_type):
                relations = " or ".join(step.relations)
                warnings.append(f"{relations} never leads from {source_type} to {target_type}")
        return warnings

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimeLimit(self._seconds)

    def _field_reader(self, field: Field) -> Reader:
        name = field.variable
        read: Callable[[Any], Any]
        if name in self._pattern.labels:
            read = self._world.of_node(field.path)
        else:
            read = self._world.of_links(field.path)
        return lambda binding: read(binding[name])

    def _type_of(self, name: str) -> str | None:
        """A variable's first label, if the graph declares that as a type."""
        config, labels = self._world.config, self._pattern.labels[name]
        if labels and labels[0] in (*config.node_types, *config.kinds):
            return labels[0]
        return None

    def _may_link(self, step: Step, source_type: str, target_type: str) -> bool:
        if not step.relations or step.hops:
            return True
        directions = [(source_type, target_type)]
        if not step.directed:
            directions.append((target_type, source_type))
        allows = self._world.config.allows
        return any(allows(rel, *ends) for rel in step.relations for ends in directions)

    def _find_candidates(self, name: str) -> dict[str, None] | None:
        """The ids that a variable's labels and `id = ...` leave, in order. None stands for all."""
        id_lists = [self._world.labelled(label) for label in self._pattern.labels[name]]
        for condition in self._pattern.conditions:
            match condition:
                case Test("=", (Field(variable, ("id",)), Constant(str() as text))):
                    if variable == name:
                        id_lists.append(self._world.with_id(text))
        if not id_lists:
            return None
        candidates = dict.fromkeys(id_lists.pop())
        for others in map(set, id_lists):
            candidates = {node_id: None for node_id in candidates if node_id in others}
        return candidates

    def _plan(self) -> list[tuple[_Stage, list[Reader]]]:
        """The stages of the search, each with the conditions that can be tested after it.

        The search starts where fewest nodes fit, and follows links from there.
        """
        steps = list(self._steps)
        untested = list(self._pattern.conditions)
        bound: set[str] = set()
        plan = []
        while steps or not bound.issuperset(self._candidates):
            step = _next_step(steps, bound)
            if step:
                steps.remove(step)
                stage = self._link_stage(step, bound)
                bound |= {step.source, step.variable, step.target}
            else:
                unbound = (name for name in self._candidates if name not in bound)
                name = min(unbound, key=self._scan_cost)
                stage = self._scan_stage(name)
                bound.add(name)
            testable = [term for term in untested if _variables_in(term) <= bound]
            untested = [term for term in untested if not _variables_in(term) <= bound]
            plan.append((stage, list(map(self.reader, testable))))
        return plan

    def _scan_cost(self, name: str) -> tuple[bool, bool, float]:
        """Ranks a variable as a start: one candidate is best, then a condition, then the fewest."""
        candidates = self._candidates[name]
        count = math.inf if candidates is None else len(candidates)
        has_condition = any(_variables_in(term) == {name} for term in self._pattern.conditions)
        return count > 1, not has_condition, count

    def _scan_stage(self, name: str) -> _Stage:
        """A stage that binds a node's variable to each of its candidates."""
        candidates = self._candidates[name]
        ids = self._world.everything() if candidates is None else candidates

        def stage(binding: Binding) -> Iterator[None]:
            for node_id in ids:
                binding[name] = node_id
                yield

        return stage

    def _link_stage(self, step: Step, bound: set[str]) -> _Stage:
        """A stage that follows a step from an end that is bound, and binds the rest of it."""
        forwards = step.source in bound
        near, far = (step.source, step.target) if forwards else (step.target, step.source)
        is_far_bound = far in bound
        candidates = self._candidates[far]

        def stage(binding: Binding) -> Iterator[None]:
            for path, end in self._paths(step, forwards, (), [binding[near]]):
                if is_far_bound:
                    fits = end == binding[far]
                else:
                    fits = candidates is None or end in candidates
                if fits:
                    binding[far] = end
                    binding[step.variable] = path if forwards else path[::-1]
                    yield

        return stage

    def _paths(
        self, step: Step, forwards: bool, path: Path, visited: list[str]
    ) -> Iterator[tuple[Path, str]]:
        """Each way to continue `path` that fits a step, with the node where it ends.

        A path of several links visits no node twice.
        """
        for there, link in self._neighbours(step, forwards, visited[-1]):
            if step.hops is None:
                yield (link,), there
            elif there not in visited:
                self.check_time()
                least, most = step.hops
                longer = (*path, link)
                if len(longer) >= least:
                    yield longer, there
                if len(longer) < most:
                    yield from self._paths(step, forwards, longer, [*visited, there])

    def _neighbours(self, step: Step, forwards: bool, here: str) -> list[tuple[str, Link]]:
        """The nodes that one link of a step leads to, each with that link."""
        world, symmetric = self._world, self._symmetric
        links = list(world.links(here, outward=forwards))
        if not step.directed or symmetric.intersection(step.relations or symmetric):
            links += self._opposite_links(step, forwards, here, links)
        if step.relations:
            links = [link for link in links if link.rel in step.relations]
        ends = ((link.other_end(here), link) for link in links)
        return [(there, link) for there, link in ends if world.has(there)]

    def _opposite_links(
        self, step: Step, forwards: bool, here: str, found: list[Link]
    ) -> list[Link]:
        """The links that a step may follow against their direction.

        A loop is among those `found` already, and so is a symmetric link that both ends state.
        """
        symmetric = self._symmetric
        stated = {(link.rel, link.other_end(here)) for link in found if link.rel in symmetric}
        return [
            link
            for link in self._world.links(here, outward=not forwards)
            if not step.directed or link.rel in symmetric
            if link.source != link.to and (link.rel, link.other_end(here)) not in stated
        ]


def _next_step(steps: list[Step], bound: set[str]) -> Step | None:
    """A step with a bound end. One with two comes first, since it can only rule matches out."""
    reachable = [step for step in steps if {step.source, step.target} & bound]
    return max(reachable, key=lambda step: {step.source, step.target} <= bound, default=None)


def _variables_in(term: Term) -> set[str]:
    return {field.variable for field in fields_in(term)}


def _test_reader(operator: str, operands: list[Reader]) -> Reader:
    """Compiles a test. As in SQL, its value is true, false or None for unknown."""
    first = operands[0]
    if operator == "IS NULL":
        return lambda binding: is_null(first(binding))
    if operator == "NOT":
        return lambda binding: _negated(first(binding))
    if operator in ("AND", "OR"):
        decisive = operator == "OR"
        return lambda binding: _combined([read(binding) for read in operands], decisive)
    second = operands[1]
    return lambda binding: compare(operator, first(binding), second(binding))


def _negated(value: bool | None) -> bool | None:
    return None if value is None else not value


def _combined(values: list[bool | None], decisive: bool) -> bool | None:
    """The OR of the values if one True is `decisive`, and their AND if one False is."""
    if decisive in values:
        return decisive
    if None in values:
        return None
    return not decisive
