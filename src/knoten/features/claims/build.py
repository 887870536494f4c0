"""The graph as claimgraph.json, for claimgraph's viewer and other readers of that format."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Unpack

from knoten.analysis.doubt import in_question
from knoten.analysis.effective import limits, limits_of
from knoten.analysis.grounds import Grounds
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput
from knoten.features.claims.effective import Standing, standing
from knoten.features.claims.history.replay import Replay, Step
from knoten.features.claims.source import history_of
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.model.vocabulary import Pack, Vocabulary

SCHEMA = "https://raw.githubusercontent.com/hotherio/claimgraph/main/schema/claimgraph.schema.json"

Json = dict[str, Any]


@dataclass
class ClaimGraph(Report):
    meta: Json
    nodes: list[Json]
    edges: list[Json]
    warnings: list[str]

    def to_json(self) -> Json:
        """The format allows no other key at its top level."""
        faults = {"unreadable": [vars(file) for file in self.unreadable]} if self.unreadable else {}
        return {
            "$schema": SCHEMA,
            "meta": self.meta | faults,
            "nodes": self.nodes,
            "edges": self.edges,
        }


@operation("build")
def build(call: Call, *, timeline: bool = False, **scope: Unpack[Scope]) -> ClaimGraph:
    """The graph in claimgraph's format. `timeline` adds the state after each commit."""
    snapshot = call.read(exporting=True, **scope)
    history = history_of(call.store, snapshot.config, call.moment)
    if timeline and not history:
        raise InvalidInput("a timeline replays claims made in commits, and this graph reads none")
    export = _Export(
        call.store.pack("ckc"), snapshot.config.words, history.replay() if history else None
    )
    frames = [export.take(step, timeline) for step in export.steps()]
    export.add_nodes(snapshot)
    meta: Json = {"generator": "claimgraph", "spec_version": "0.1.0", "written_by": "knoten"}
    meta |= {"sources": ["commits"]} if history else {}
    meta |= {"timeline": [{"i": i, **frame} for i, frame in enumerate(frames)]} if timeline else {}
    warnings = snapshot.remarks()
    if export.omitted:
        meta["omitted_links"] = export.omitted
        warnings.append(f"left out {export.omitted} links whose relation the format does not have")
    return ClaimGraph(
        meta, [export.nodes[key] for key in sorted(export.nodes)], export.edges, warnings
    )


class _Export:
    def __init__(self, pack: Pack, words: Vocabulary, replay: Replay | None) -> None:
        self.nodes: dict[str, Json] = {}
        self.edges: list[Json] = []
        self.omitted = 0
        self._pack = pack
        self._words = words
        self._replay = replay
        self._present: set[str] = set()

    def steps(self) -> Iterator[Step]:
        return self._replay.steps() if self._replay else iter(())

    def take(self, step: Step, framed: bool) -> Json:
        """Note a step's edges and its event, and give its frame if asked to."""
        header = step.statement.header
        for source, relation, target in step.edges:
            edge = {"source": source, "target": target, "relation": relation}
            self.edges.append(edge | {"breaking": step.statement.breaking})
            self._present |= {target, source} if step.subjects or header.scope else {target}
            if not step.subjects and header.scope:
                self.nodes.setdefault(
                    source, self._node(_event(source), header.type, header.description)
                )
        self._present.update(step.subjects)
        return self._frame(step) if framed else {}

    def add_nodes(self, snapshot: Snapshot) -> None:
        weakened, doubted = limits_of(snapshot), in_question(snapshot)
        for node in snapshot.nodes():
            found = standing(node.id, node.status, weakened, doubted)
            self.nodes[node.id] = self._node(found, node.type, node.title)
            if node.path:
                self._add_file(node)
            elif names := node.other_names:
                self.nodes[node.id] |= {"lean": names, "aliases": names}

    def _add_file(self, node: Node) -> None:
        self.nodes[node.id]["knoten_status"] = node.status or None
        footers = {
            traits["rel"]: footer for footer, traits in self._pack["relation_footers"].items()
        }
        for source, rel, target in node.links:
            if relation := footers.get(rel) or self._pack["exported_relations"].get(rel):
                self.edges.append({"source": source, "target": target, "relation": relation})
            else:
                self.omitted += 1

    def _node(self, found: Standing, kind: str, statement: str) -> Json:
        described = {"id": found.id, "kind": kind or None, "statement": statement or None}
        return described | self._state(found) | {"weakest_dep": found.weakest_dep}

    def _state(self, found: Standing) -> Json:
        return {
            "status": self._exported(found.status, found.id),
            "effective_status": self._exported(
                found.effective_status, found.weakest_dep or found.id
            ),
            "in_question": found.in_question,
        }

    def _exported(self, status: str | None, owner: str) -> Any:
        if status is None or status in self._pack["meanings"]:
            return status
        claim = self._replay and self._replay.claims.get(owner)
        if self._replay and claim and claim.death:
            return self._pack["profiles"][self._replay.profile(claim)]["broken"]
        return self._pack["exported_statuses"].get(status)

    def _frame(self, step: Step) -> Json:
        assert self._replay
        statuses, links, stated = self._replay.facts()
        grounds = Grounds(self._words, statuses, links, {}, stated)
        weakened, doubted = limits(grounds), grounds.in_question()
        present = sorted(self._present)
        said = step.statement
        return {
            "hash": step.commit.hash,
            "date": step.commit.date,
            "subject": said.message.subject,
            "type": said.header.type,
            "event": self._event_of(step),
            "focus": next(iter([*step.broken, *step.subjects]), None),
            "present": present,
            "edges": ["{source}|{relation}|{target}".format(**edge) for edge in self.edges],
            "state": {
                key: self._state(standing(key, statuses.get(key, ""), weakened, doubted))
                for key in present
            },
        }

    def _event_of(self, step: Step) -> str | None:
        does = {self._pack["relation_footers"][footer]["does"] for _, footer, _ in step.edges}
        events = {"break": "refuted", "replace": "superseded", "close": "promoted"}
        asserted = "asserted" if step.subjects and step.statement.status else None
        return next((event for deed, event in events.items() if deed in does), asserted)


def _event(name: str) -> Standing:
    """A commit with no subject, which the format lists among its nodes."""
    return Standing(name, None, None, False, None)
