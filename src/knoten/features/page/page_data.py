"""All that the page knows about a graph. What is empty is left out, to keep the page small."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from knoten.analysis.compression import general_ids
from knoten.analysis.doubt import challengers, grounds_of, retractors
from knoten.analysis.effective import limits_of
from knoten.analysis.runs import runs
from knoten.analysis.unblocked import unblocked
from knoten.daily.frontier import survey
from knoten.daily.metric import track
from knoten.errors import InvalidInput
from knoten.features.page.images import inlined
from knoten.features.page.markdown_html import Targets, prose_html
from knoten.model.node import OWN_KEY, Node
from knoten.model.plain import plain
from knoten.model.records import amendments, describe_amendment
from knoten.model.snapshot import Filter, Snapshot
from knoten.rules.engine import violations
from knoten.text.values import Value, as_text

Json = dict[str, Any]

_EXCERPT = 160
_TOLD_APART = {"id", "type", "status", "tags", "cause", "created", "updated", "links", "results",
               "repro", "attachments", "commits", OWN_KEY}  # fmt: skip
_BANDS = ("in_question", "challenged", "unblocked", "open", "unchecked", "reopenable",
          "untested_gates")  # fmt: skip


def page_data(snapshot: Snapshot, judged: Snapshot) -> Json:
    """The rules are checked on `judged`, of which `snapshot` may be a part."""
    config, words = snapshot.config, snapshot.config.words
    attached = snapshot.nodes(Filter(field="attachments"))
    images, left_out = inlined(
        snapshot,
        (snapshot.attachment(node, name) for node in attached for name in node.attachments),
    )
    records, frontier = _Records(snapshot, images), survey(snapshot, None)
    return {
        "description": as_text(config.settings.get("description")),
        "types": list(config.node_types.items()),
        "roles": {**vars(words.type), "gate": config.gate_type, **vars(words.rel)},
        "tones": [*words.meaning.items(), *((word, word) for word in words.outcomes)],
        "relations": [[name, each.inverse, each.closes] for name, each in words.relations.items()],
        "nodes": [records.of(node) for node in snapshot.nodes()],
        "bands": {band: [row.id for row in getattr(frontier, band)] for band in _BANDS},
        "clusters": plain(frontier.compressible),
        "metrics": [_metric(snapshot, name) for name in config.metrics],
        "problems": [each for each in _problems(judged) if _is_shown(each["node"], snapshot)],
        "elsewhere": _elsewhere(snapshot, judged),
        "images": list(images.items()),
        "leftOut": left_out,
    }


class _Records:
    def __init__(self, snapshot: Snapshot, images: Mapping[str, str]) -> None:
        self._snapshot = snapshot
        self._words = words = snapshot.config.words
        self._targets = Targets(snapshot.resolve, images.__contains__)
        self._grounds = grounds = grounds_of(snapshot, kinds=[words.status.retracted])
        self._trail = grounds.spread()
        self._carrying = set(grounds.carrying(words.status.retracted))
        self._retractors, self._limits = retractors(snapshot), limits_of(snapshot)
        self._general = set(general_ids(snapshot))
        self._needs = self._needed_proofs()

    def of(self, node: Node) -> Json:
        snapshot, words = self._snapshot, self._words
        run, limit = runs(snapshot).get(node.id), self._limits.get(node.id)
        record = {
            **node.head._asdict(),
            "cause": as_text(node.fields.get("cause")),
            "path": node.path,
            "mount": snapshot.config.mount_of(node.id),
            "html": prose_html(node, self._targets),
            "why": node.says(words.heading.death, _EXCERPT),
            "reopen": node.says(words.heading.reopen, _EXCERPT),
            "results": _pairs(node.results),
            "repro": _pairs(node.mapping("repro")),
            "fields": _pairs({k: v for k, v in node.fields.items() if k not in _TOLD_APART}),
            "amended": [describe_amendment(entry, None) for entry in amendments(node)],
            "commits": [] if node.path else node.listed("commits"),
            "files": [snapshot.attachment(node, name) for name in node.attachments],
            "links": [
                [*link[1:], int(link in self._carrying)] for link in dict.fromkeys(node.links)
            ],
            "general": node.id in self._general,
            "retractedBy": self._retractors.get(node.id),
            "challengedBy": challengers(snapshot).get(node.id),
            "unblocked": unblocked(snapshot).get(node.id),
            "effective": limit if limit and limit[1] and limit[0] != node.status else None,
            "run": run
            and {k: v for k, v in plain(run).items() if k not in ("id", "title", "status")},
            **self._doubt(node),
        }
        return {key: value for key, value in record.items() if value}

    def _doubt(self, node: Node) -> Json:
        """One step towards the fall that reaches it, and what it takes to spread a new one."""
        excused = self._grounds.despite.get(node.id, ())
        reasons = node.mapping(OWN_KEY).get("despite")
        told: Json = {
            "despite": [fall.id for fall in excused if fall.kind == self._words.status.retracted],
            "excuses": [
                [key, as_text(entry.get("reason") if isinstance(entry, dict) else entry)]
                for key, entry in (reasons.items() if isinstance(reasons, dict) else ())
            ],
            "needs": self._needs.get(node.id),
        }
        if node.id in self._trail:
            fall, link = self._trail[node.id]
            rel = link.rel if link.source == node.id else self._words.inverse(link.rel)
            told["doubt"] = [fall.id, rel, link.other_end(node.id)]
        return told

    def _needed_proofs(self) -> dict[str, list[str]]:
        """The goals that fall with the last of their proofs."""
        borrowed = self._grounds.borrowed()
        return {goal: [link.source for link in links] for goal, links in borrowed.items()}


def _pairs(values: Mapping[str, Value]) -> list[list[str]]:
    return [[key, as_text(value)] for key, value in values.items()]


def _metric(snapshot: Snapshot, name: str) -> Json:
    tracked = track(snapshot, name, None)
    points = [
        {"id": point.id, "value": plain(point.value), "counts": point.counts, "apart": point.apart}
        | {"buildsOn": [] if point.run else point.builds_on}
        for point in tracked.points
    ]
    return {"name": name, "goal": tracked.goal, "points": points}


def _elsewhere(snapshot: Snapshot, judged: Snapshot) -> list[str]:
    """What it links to in other partitions and in mounts."""
    if snapshot is judged and not snapshot.config.mounts:
        return []
    ends = {link.to for link in snapshot.links()}.difference(snapshot.ids())
    return sorted(end for end in ends if snapshot.head(end) or snapshot.is_out_of_reach(end))


def _is_shown(subject: str, snapshot: Snapshot) -> bool:
    return not snapshot.head(subject) or bool(snapshot.count(Filter([subject])))


def _problems(snapshot: Snapshot) -> list[Json]:
    problems: list[Json] = [
        {"node": file.path, "rule": "unreadable", "message": str(file.error())}
        for file in snapshot.unreadable
    ]
    try:
        found = violations(snapshot)
    except InvalidInput as error:
        found = []
        fault = {"node": error.path or "", "rule": "unreadable", "message": str(error)}
        problems += [fault] * (fault not in problems)
    problems += [
        {"node": each.node, "rule": each.rule, "message": each.message, "warning": each.warning}
        for each in found
    ]
    remarks = (
        {"node": "commits", "rule": "history", "message": text} for text in snapshot.remarks()
    )
    return [*problems, *(remark | {"warning": True} for remark in remarks)]
