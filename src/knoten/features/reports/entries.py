"""Builds the entry of each claim. An experiment stands in one entry, and others point to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from knoten.analysis.doubt import challengers
from knoten.analysis.evidence import (
    experiments,
    fallen_experiments,
    gate_failures,
    is_retracted,
    killing_trial,
)
from knoten.analysis.loops.runs import runs
from knoten.analysis.unblocked import Releases
from knoten.analysis.unsupported import unsupported
from knoten.features.reports.outline import Outline
from knoten.features.reports.passages import mention, passages, section_text
from knoten.features.reports.selection import Selection
from knoten.features.reports.write_up import (
    Claim,
    Described,
    Excused,
    Measurement,
    Mention,
    Passage,
)
from knoten.model.amendments import amendments
from knoten.model.node import OWN_KEY, Node
from knoten.text.values import as_text, is_missing

_PLANS = ("Why it might", "Kill criterion", "What would make it false", "Where it came from")
"""Sections that were written before the test, and that its verdict has overtaken."""


class Entries:
    """Makes the `Claim` of each selected node."""

    def __init__(self, outline: Outline, selection: Selection) -> None:
        self._outline, self._period = outline, selection.period
        self._words = outline.words
        self._runs = runs(outline.snapshot)
        self._homes = self._homes_of_experiments(selection.entries)
        self._shaken: dict[str, list[str]] = defaultdict(list)
        for key, fallen in outline.doubted.items():
            self._shaken[fallen].append(key)
        self._freed: dict[str, list[str]] = defaultdict(list)
        self._freed_by: dict[str, list[str]] = defaultdict(list)
        for key, _, falls in Releases(outline.snapshot).all():
            for fall in falls:
                self._freed[fall.id].append(key)
                self._freed_by[key].append(fall.id)

    def _homes_of_experiments(self, entries: list[str]) -> dict[str, str]:
        """The entry under which each experiment stands: its own, else the one that it tests."""
        outline, homes = self._outline, {key: key for key in entries}
        homes |= outline.retracted_with
        for key in entries:
            for test in outline.citers(key, self._words.rel.tests):
                homes.setdefault(test.id, key)
        for key in entries:
            for test in self._evidence(key):
                homes.setdefault(test.id, key)
        return homes

    def _evidence(self, key: str) -> list[Node]:
        members = self._outline.members(key)
        found = {test.id: test for node in members for test in self._outline.evidence(node)}
        return sorted(found.values(), key=lambda test: test.head.created)

    def claim(self, key: str) -> Claim:
        outline, rel, heading = self._outline, self._words.rel, self._words.heading
        node, findings = outline.nodes[key], outline.findings.get(key, [])
        has_fallen = key in outline.states.fallen
        gates = self._linked([node, *findings], rel.survived)
        effective, weakest = outline.limits.get(key, (node.status, None))
        fallen = [node, *outline.retracted_experiments.get(key, ())] if has_fallen else []
        shaken = list(dict.fromkeys(each for fall in fallen for each in self._shaken_by(fall)))
        return Claim(
            id=key,
            title=mention(node).title,
            type=node.type,
            status=node.status,
            has_fallen=has_fallen,
            is_new=key in self._period.new if self._period else None,
            passages=self._passages(node),
            results=self.measurement(node).results,
            metric=self._metric(node),
            corrections=[entry for entry in amendments(node) if "result" in entry],
            despite=list(self._excused(node)),
            lost_its_evidence=not has_fallen and self._lost_its_evidence(node),
            findings=[self._finding(finding) for finding in findings],
            supersedes=list(map(mention, outline.supersedes.get(key, ()))),
            experiments=self._experiments(key),
            experiments_elsewhere=self._experiments_elsewhere(key),
            survived=list(map(mention, gates)),
            killed_by=list(map(mention, self._linked([node, *findings], rel.killed))),
            fails=[] if has_fallen else self._failed_gates([node, *findings]),
            meets_kill_criterion=not has_fallen and bool(killing_trial(node, outline.snapshot)),
            challenged_by=self._mentions(challengers(outline.snapshot).get(key, ())),
            blocked_by=list(map(mention, outline.targets(node, rel.blocked))),
            rests_on_fallen=self._mention(outline.doubted.get(key)),
            limited_by=self._mention(weakest),
            effective_status=effective,
            unblocked_by=self._mentions(self._freed_by.get(key, ())),
            cause=(as_text(node.fields.get("cause")) or None) if has_fallen else None,
            why_it_died=section_text(node, heading.death) if has_fallen else None,
            what_would_reopen_this=section_text(node, heading.reopen) if has_fallen else None,
            retracted_by=[self._retraction(each) for each in self._retractors(fallen)],
            shook=self._mentions(each for each in shaken if each not in self._runs),
            shook_runs=sum(each in self._runs for each in shaken),
            freed=self._mentions(each for fall in fallen for each in self._freed.get(fall.id, ())),
            sources=self._sources(key),
        )

    def measurement(self, test: Node) -> Measurement:
        """An experiment with its results. Of a run's results only its metric is told."""
        results = test.results
        if (run := self._runs.get(test.id)) and run.metric and run.value is not None:
            results = {run.metric: run.value}
        has_fallen = test.id in self._outline.states.fallen
        return Measurement(
            id=test.id,
            title=mention(test).title,
            results=results,
            is_run=run is not None,
            metric=self._metric(test),
            remarks=self._remarks(test),
            why_it_died=test.says(self._words.heading.death) if has_fallen else None,
        )

    def _remarks(self, test: Node) -> list[str]:
        states, words = self._outline.states, self._words
        reruns = self._outline.citers(test.id, words.rel.supports)
        applies = {
            "retracted": test.id in states.retracted,
            "failed": test.id in states.fallen and test.id not in states.retracted,
            "crashed": test.status == words.outcome.crashed,
            "planned": test.status == words.status.open and is_missing(test.results),
            "not finished": test.status == words.status.open and not is_missing(test.results),
            "superseded": test.id in states.superseded,
            "in question": test.id in states.in_question,
            "challenged": test.id in states.challenged,
            "replicated": any(
                rerun.type == words.type.replication and rerun.id not in states.fallen
                for rerun in reruns
            ),
        }
        return [remark for remark, is_so in applies.items() if is_so]

    def _experiments(self, key: str) -> list[Measurement]:
        """Those that stand here. A run is a side of a comparison, and stands in each of them."""
        outline = self._outline
        found = [
            self.measurement(test) for test in self._evidence(key) if self._stands_under(test, key)
        ]
        replaced = outline.supersedes.get(key, [])
        if len(replaced) == 1:
            own = {test.id for test in outline.evidence(outline.nodes[key])}
            earlier = {test.id for test in outline.evidence(replaced[0])} - own
            for each in found:
                if each.id in earlier:
                    each.remarks.append("for the earlier claim")
        findings = outline.findings.get(key, ())
        return [*found, *(self.measurement(each) for each in findings if each.results)]

    def _stands_under(self, test: Node, key: str) -> bool:
        if test.id in self._runs:
            return test.id not in self._outline.states.retracted
        return self._homes[test.id] == key

    def _experiments_elsewhere(self, key: str) -> dict[str, list[Mention]]:
        found: dict[str, list[Mention]] = {}
        for test in self._evidence(key):
            if not self._stands_under(test, key):
                found.setdefault(self._homes[test.id], []).append(mention(test))
        return found

    def _metric(self, node: Node) -> str | None:
        compared = (self._runs.get(key) for key in node.targets(self._words.rel.derived))
        metrics = {run.metric for run in compared if run}
        return metrics.pop() if len(metrics) == 1 else None

    def _passages(self, node: Node, *also_without: str) -> list[Passage]:
        heading = self._words.heading
        without = [*also_without, heading.death, heading.reopen, heading.covers, heading.superseded]
        without += [heading.attachments, heading.output, heading.edit, "How to reproduce"]
        if self._outline.parts.get(node.id) != "open":
            without += _PLANS
        return passages(node, without)

    def _finding(self, node: Node) -> Described:
        """A finding, less the evidence that its hypothesis shows. A dead one has its reason."""
        has_numbers = any(test.results for test in self._outline.evidence(node))
        said = self._passages(node, "Evidence") if has_numbers else self._passages(node)
        if node.id in self._outline.states.fallen:
            reason = section_text(node, self._words.heading.death)
            said = [Passage(None, reason)] if reason else []
        return Described(node.id, mention(node).title, said)

    def _failed_gates(self, claims: list[Node]) -> list[Mention]:
        outline = self._outline
        return self._mentions(
            gate.id
            for claim in claims
            for gate in outline.targets(claim, self._words.rel.survived)
            if claim.id not in outline.doubted and gate_failures(gate, claim, outline.snapshot)
        )

    def _retractors(self, fallen: list[Node]) -> list[Node]:
        rel, alive = self._words.rel.retracts, self._words.status.alive
        citers = (each for node in fallen for each in self._outline.citers(node.id, rel))
        return list({each.id: each for each in citers if each.status == alive}.values())

    def _retraction(self, node: Node) -> Described:
        """A node that retracts another. If it is a claim, it speaks in its own entry."""
        said = [] if self._outline.is_claim(node) else passages(node)
        return Described(node.id, mention(node).title, said)

    def _shaken_by(self, fallen: Node) -> list[str]:
        """What stands, and is in question through a fall.

        The engine names one fall for each node, so the nodes in question that link here are added.
        """
        outline = self._outline
        carrying = self._words.relations_that("carries")
        citers = outline.citers(fallen.id, *carrying)
        found = self._shaken.get(fallen.id, [])
        if fallen.id in outline.states.retracted:
            found = [*found, *(each.id for each in citers if each.id in outline.doubted)]
        return [key for key in dict.fromkeys(found) if key not in outline.states.fallen]

    def _sources(self, key: str) -> list[str]:
        """The sources that an entry's nodes cite, or its experiments, or the ideas behind it."""
        outline, kinds = self._outline, self._words.type
        members = outline.members(key)
        ideas = [node for node in self._linked(members) if node.type == kinds.idea]
        cited = self._linked([*members, *ideas, *self._evidence(key)])
        return [node.id for node in cited if node.type == kinds.source]

    def _linked(self, nodes: list[Node], *rels: str) -> list[Node]:
        targets = (target for node in nodes for target in self._outline.targets(node, *rels))
        return list({target.id: target for target in targets}.values())

    def _lost_its_evidence(self, node: Node) -> bool:
        snapshot = self._outline.snapshot
        if node.id in unsupported(snapshot):
            return True
        if node.status != self._words.status.alive or node.results:
            return False
        return bool(fallen_experiments(node, snapshot)) and not experiments(node, snapshot)

    def _excused(self, node: Node) -> Iterator[Excused]:
        """The reasons that `update --despite` recorded, for nodes that are still fallen."""
        snapshot, entries = self._outline.snapshot, node.mapping(OWN_KEY).get("despite")
        if not isinstance(entries, dict):
            return
        for key, entry in entries.items():
            other = self._outline.node(key)
            if other and (other.status in self._words.fallen or is_retracted(other, snapshot)):
                reason = entry.get("reason") if isinstance(entry, dict) else entry
                yield Excused(key, mention(other).title, reason=as_text(reason))

    def _mention(self, key: str | None) -> Mention | None:
        return self._mentions([key])[0] if key else None

    def _mentions(self, ids: Iterable[str]) -> list[Mention]:
        found = ((key, self._outline.node(key)) for key in dict.fromkeys(ids))
        return [mention(node) if node else Mention(key, key) for key, node in found]
