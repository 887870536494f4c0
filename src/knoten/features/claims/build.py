"""The graph as claimgraph.json, for claimgraph's viewer and other readers of that format."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any, Unpack

from knoten.analysis.doubt import in_question
from knoten.analysis.effective import limits, limits_of
from knoten.analysis.grounds import Grounds
from knoten.console.command import Command, Flag
from knoten.console.flags import HISTORY, OUT
from knoten.console.invocation import Invocation
from knoten.console.output import write_output
from knoten.console.terminal import print_warnings
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput
from knoten.features.claims.ckc import BREAK, CLOSE, REPLACE
from knoten.features.claims.history.replay import Replay, Step
from knoten.features.claims.source import PACK, history_of
from knoten.features.claims.standing import Standing, standing
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.model.vocabulary import Pack, Vocabulary

SCHEMA = "https://raw.githubusercontent.com/hotherio/claimgraph/main/schema/claimgraph.schema.json"

_EVENTS = {BREAK: "refuted", REPLACE: "superseded", CLOSE: "promoted"}
"""The timeline's word for each effect of a footer. The first that a commit has counts."""

Json = dict[str, Any]


@dataclass
class ClaimGraph(Report):
    """The content of claimgraph.json."""

    meta: Json
    nodes: list[Json]
    edges: list[Json]
    warnings: list[str]

    def to_json(self) -> Json:
        """The file's content. The format allows no other key at its top level."""
        meta = dict(self.meta)
        if self.unreadable:
            meta["unreadable"] = [vars(file) for file in self.unreadable]
        return {"$schema": SCHEMA, "meta": meta, "nodes": self.nodes, "edges": self.edges}


@operation("build")
def build(call: Call, *, timeline: bool = False, **scope: Unpack[Scope]) -> ClaimGraph:
    """The graph in claimgraph's format. `timeline` adds the state after each commit."""
    snapshot = call.read(exporting=True, **scope)
    history = history_of(call.store, snapshot.config, call.moment)
    if timeline and not history:
        raise InvalidInput("a timeline replays claims made in commits, and this graph reads none")
    export = _Export(call.store.pack(PACK), snapshot.config.words)
    meta: Json = {"generator": "claimgraph", "spec_version": "0.1.0", "written_by": "knoten"}
    if history:
        export.add_history(history.replay(), timeline)
        meta["sources"] = ["commits"]
    if timeline:
        meta["timeline"] = export.frames
    export.add_nodes(snapshot)
    warnings = snapshot.remarks()
    if omitted := export.omitted_links:
        meta["omitted_links"] = omitted
        warnings.append(f"left out {omitted} links whose relation the format does not have")
    nodes = [export.nodes[key] for key in sorted(export.nodes)]
    return ClaimGraph(meta, nodes, export.edges, warnings)


class _Export:
    """Gathers nodes, edges and the frames of a timeline, in claimgraph's words."""

    def __init__(self, pack: Pack, words: Vocabulary) -> None:
        self.nodes: dict[str, Json] = {}
        self.edges: list[Json] = []
        self.frames: list[Json] = []
        self.omitted_links = 0
        self._pack = pack
        self._words = words
        self._footer_of = {
            traits["rel"]: footer for footer, traits in pack["relation_footers"].items()
        }
        self._replay: Replay | None = None
        self._mentioned: set[str] = set()

    def add_history(self, replay: Replay, with_frames: bool) -> None:
        """Adds the edges that the commits make, and if asked the state after each."""
        self._replay = replay
        for step in replay.steps():
            self._add_step(step)
            if with_frames:
                self.frames.append(self._frame(step, replay))

    def add_nodes(self, snapshot: Snapshot) -> None:
        weakened, doubted = limits_of(snapshot), in_question(snapshot)
        for node in snapshot.nodes():
            claim = standing(node.id, node.status, weakened, doubted)
            self.nodes[node.id] = self._node(claim, node.type, node.title)
            if node.path:
                self.nodes[node.id]["knoten_status"] = node.status or None
                self._add_links(node)
            elif node.origin:
                self._add_statement(node)
            elif names := node.other_names:
                self.nodes[node.id] |= {"lean": names, "aliases": names}

    def _add_statement(self, node: Node) -> None:
        """Adds the names of a blueprint's statement, and the links that no commit made."""
        self.nodes[node.id] |= {"lean": node.listed("lean"), "aliases": node.other_names}
        self.nodes[node.id]["knoten_status"] = node.status
        for link in node.listed("links"):
            if isinstance(link, dict) and "in" in link:
                self.edges.append({"source": node.id, "target": link["to"], "relation": "Uses"})

    def _add_step(self, step: Step) -> None:
        header, breaking = step.statement.header, step.statement.breaking
        self._mentioned.update(step.subjects)
        for source, relation, target in step.edges:
            self.edges.append(
                {"source": source, "target": target, "relation": relation, "breaking": breaking}
            )
            self._mentioned.add(target)
            if header.scope and not step.subjects:
                # The format lists such a commit among its nodes, as `type:scope`.
                event = Standing(source, None, None, False, None)
                self.nodes.setdefault(source, self._node(event, header.type, header.description))
                self._mentioned.add(source)

    def _add_links(self, node: Node) -> None:
        for source, rel, target in node.links:
            if relation := self._footer_of.get(rel) or self._pack["exported_relations"].get(rel):
                self.edges.append({"source": source, "target": target, "relation": relation})
            else:
                self.omitted_links += 1

    def _node(self, claim: Standing, kind: str, statement: str) -> Json:
        return {
            "id": claim.id,
            "kind": kind or None,
            "statement": statement or None,
            **self._state(claim),
            "weakest_dep": claim.weakest_dep,
        }

    def _state(self, claim: Standing) -> Json:
        weakest = claim.weakest_dep or claim.id
        return {
            "status": self._ckc_status(claim.status, claim.id),
            "effective_status": self._ckc_status(claim.effective_status, weakest),
            "in_question": claim.in_question,
        }

    def _ckc_status(self, status: str | None, claim_id: str) -> Any:
        """The format's nearest word for the status that a claim has."""
        if status is None or status in self._pack["meanings"]:
            return status
        if self._replay:
            claim = self._replay.claims.get(claim_id)
            if claim and claim.death:
                return self._pack["profiles"][self._replay.profile(claim)]["broken"]
        return self._pack["exported_statuses"].get(status)

    def _frame(self, step: Step, replay: Replay) -> Json:
        """The state of every claim so far, just after a step."""
        statuses, links, stated = replay.facts()
        grounds = Grounds(self._words, statuses, links, {}, stated)
        weakened, doubted = limits(grounds), grounds.in_question()
        present = sorted(self._mentioned)
        return {
            "i": len(self.frames),
            "hash": step.commit.hash,
            "date": step.commit.date,
            "subject": step.statement.message.subject,
            "type": step.statement.header.type,
            "event": self._event(step),
            "focus": next(iter([*step.broken, *step.subjects]), None),
            "present": present,
            "edges": ["{source}|{relation}|{target}".format(**edge) for edge in self.edges],
            "state": {
                key: self._state(standing(key, statuses.get(key, ""), weakened, doubted))
                for key in present
            },
        }

    def _event(self, step: Step) -> str | None:
        effects = {self._pack["relation_footers"][footer]["does"] for _, footer, _ in step.edges}
        for effect, event in _EVENTS.items():
            if effect in effects:
                return event
        return "asserted" if step.subjects and step.statement.status else None


def _run(invocation: Invocation, out: str | None, timeline: bool, **scope: Unpack[Scope]) -> None:
    result = build.run(invocation.workspace, timeline=timeline, **scope)
    invocation.exit_code = 1 if result.unreadable else 0
    if out:
        write_output(json.dumps(result.to_json(), indent=2, ensure_ascii=False) + "\n", out)
    else:
        invocation.print_json(result.to_json())
    invocation.name_unreadable(result.unreadable)
    print_warnings(result.warnings)


COMMAND = Command(
    build,
    help="Print the graph as claimgraph.json.",
    flags={
        **HISTORY,
        "out": OUT,
        "timeline": Flag("Add the state after each commit.", spelling="-t --timeline"),
    },
    run=_run,
)
