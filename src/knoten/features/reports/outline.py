"""The outline of a write-up: which nodes get an entry, in which part, and what goes under each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Literal

from knoten.analysis.doubt import in_question
from knoten.analysis.effective import limits_of
from knoten.features.past.diff_states import States
from knoten.model.node import Link, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.document import Document
from knoten.text.values import Value

Part = Literal["holds", "conditional", "in_question", "died", "retracted", "open", "other"]
_NOTE, _RETRACTION = "note", "retraction"


class Outline:
    """A graph's nodes, sorted into the entries of a write-up."""

    def __init__(self, snapshot: Snapshot, is_withheld: Callable[[str], bool]) -> None:
        self.snapshot = snapshot
        self._is_withheld = is_withheld
        self.words = words = snapshot.config.words
        self.limits = limits_of(snapshot)
        self.states = States.of(snapshot)
        self.doubted = in_question(snapshot)
        self.nodes = {node.id: node for node in snapshot.nodes()}
        self._incoming: dict[str, list[Link]] = defaultdict(list)
        for link in snapshot.links():
            self._incoming[link.to].append(link)
        self.tests = {words.type.experiment, words.type.replication, words.type.run}
        """The types of node that measure."""
        self.gates = {words.type.gate, words.type.former_gate}
        self.parts: dict[str, Part] = {
            key: part for key, node in self.nodes.items() if (part := self._part(node))
        }
        """The part of each node that gets an entry."""
        self.supersedes = self._take_out(self._successors())
        self.findings = self._take_out(self._hypotheses_of_findings())
        self.retracted_with = self._claims_of_retracted_experiments()
        """Each experiment that was retracted along with the claim that it tests, and that claim."""
        self.retracted_experiments = self._take_out(self.retracted_with)

    def node(self, node_id: str) -> Node | None:
        """Any node, even one that the read is not about. One that is withheld has no text."""
        if node_id in self.nodes:
            return self.nodes[node_id]
        node = self.snapshot.node(node_id)
        if node and self._is_withheld(node_id):
            fields: dict[str, Value] = {"type": node.type, "status": node.status}
            return Node(node_id, node.path, Document(fields, {}, "", f"{node_id} (withheld)", []))
        return node

    def citers(self, node_id: str, *rels: str) -> list[Node]:
        """The nodes that link to this one, by these relations or else by any."""
        links = self._incoming.get(node_id, ())
        return self._found(link.source for link in links if not rels or link.rel in rels)

    def targets(self, node: Node, *rels: str) -> list[Node]:
        """The nodes that this one links to, by these relations or else by any."""
        return self._found(link.to for link in node.links if not rels or link.rel in rels)

    def _found(self, ids: Iterable[str]) -> list[Node]:
        return [node for key in dict.fromkeys(ids) if (node := self.node(key))]

    def members(self, node_id: str) -> list[Node]:
        """An entry's own node, its findings, and the claims that it supersedes."""
        under = [*self.findings.get(node_id, ()), *self.supersedes.get(node_id, ())]
        return [self.nodes[node_id], *under]

    def evidence(self, claim: Node) -> list[Node]:
        """The experiments and runs that test a claim, bear on it, or that it was drawn from."""
        rel = self.words.rel
        linked = [
            *self.citers(claim.id, rel.tests, rel.supports, rel.challenges),
            *self.targets(claim, rel.derived),
        ]
        return list({node.id: node for node in linked if node.type in self.tests}.values())

    def is_claim(self, node: Node) -> bool:
        """Whether a node asserts something. One of another type does if it has a claim's status."""
        kinds = self.words.type
        if node.type in (kinds.hypothesis, kinds.finding, kinds.idea) or node.path is None:
            return True
        if node.type in (kinds.question, kinds.source, _NOTE, *self.gates, *self.tests):
            return False
        if node.type == _RETRACTION and node.targets(self.words.rel.retracts):
            return False
        return node.status in self.words.meaning

    def _part(self, node: Node) -> Part | None:
        if node.id in self.states.retracted:
            return "retracted"
        if not self.is_claim(node):
            return None
        if node.id in self.states.fallen:
            return "died"
        if node.type == self.words.type.idea:
            return None if self._is_taken_up(node) else "open"
        if node.id in self.states.alive:
            return self._part_of_alive(node)
        return "open" if self._means(node.status, self.words.status.open) else "other"

    def _part_of_alive(self, node: Node) -> Part:
        if node.id in self.doubted:
            return "in_question"
        effective, _ = self.limits.get(node.id, (node.status, None))
        return "holds" if self._means(effective, self.words.status.alive) else "conditional"

    def _means(self, status: str, core: str) -> bool:
        return self.words.meaning.get(status) == core

    def _is_taken_up(self, idea: Node) -> bool:
        """Whether a hypothesis was made of an idea, and so speaks for it."""
        heirs = self.citers(idea.id, self.words.rel.derived)
        return any(heir.type == self.words.type.hypothesis for heir in heirs)

    def _successors(self) -> dict[str, str]:
        """Each superseded claim that has not fallen, with the claim that now stands for it."""
        rels = [self.words.rel.supersedes, *self.words.relations_that("replaces")]
        latest: dict[str, str] = {}
        superseded = self.parts.keys() & (self.states.superseded - self.states.fallen)
        for head in sorted(self.parts.keys() - superseded):
            waiting = [self.nodes[head]]
            while waiting:
                for old in self.targets(waiting.pop(), *rels):
                    if old.id in superseded and old.id not in latest:
                        latest[old.id] = head
                        waiting.append(old)
        return latest

    def _hypotheses_of_findings(self) -> dict[str, str]:
        """Each finding that only tells the outcome of one hypothesis, with that hypothesis."""
        found = {}
        for key in self.snapshot.ids(Filter(types=[self.words.type.finding])):
            part = self.parts.get(key)
            if part not in ("holds", "in_question", "died") or self._needs_own_entry(key):
                continue
            hypotheses = self._hypotheses_behind(self.nodes[key])
            if len(hypotheses) == 1 and self.parts.get(hypotheses[0]) == part:
                found[key] = hypotheses[0]
        return found

    def _needs_own_entry(self, finding: str) -> bool:
        """Whether a finding has more to tell than a line under its hypothesis could hold."""
        node = self.nodes[finding]
        is_disputed = finding in self.states.challenged or node.targets(self.words.rel.challenges)
        return bool(finding in self.supersedes or is_disputed or finding in self.limits)

    def _hypotheses_behind(self, finding: Node) -> list[str]:
        rel = self.words.rel
        linked = self.targets(finding, rel.derived, rel.supports)
        tested = [claim for test in linked for claim in self.targets(test, rel.tests)]
        hypothesis = self.words.type.hypothesis
        return list({node.id for node in (*linked, *tested) if node.type == hypothesis})

    def _claims_of_retracted_experiments(self) -> dict[str, str]:
        retracted = [self.nodes[key] for key, part in self.parts.items() if part == "retracted"]
        return {
            test.id: claim.id
            for test in retracted
            if test.type == self.words.type.experiment
            for claim in self.targets(test, self.words.rel.tests)
            if self.parts.get(claim.id) == "retracted" and self.is_claim(claim)
        }

    def _take_out(self, homes: dict[str, str]) -> dict[str, list[Node]]:
        """Take these nodes' entries away, and group the nodes by the entry that tells of them."""
        grouped: dict[str, list[Node]] = {}
        for key, home in homes.items():
            del self.parts[key]
            grouped.setdefault(home, []).append(self.nodes[key])
        return grouped
