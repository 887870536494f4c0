"""All that the page knows about a graph. What is empty is left out, to keep the page small."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from knoten.analysis.compression import general_ids
from knoten.analysis.doubt import challengers, retractors
from knoten.analysis.loops.runs import Run, runs
from knoten.analysis.unblocked import unblocked
from knoten.daily.frontier import survey
from knoten.errors import InvalidInput
from knoten.features.page.doubt_data import Doubt
from knoten.features.page.finding import filter_fields, gate_tally
from knoten.features.page.images import inline_images
from knoten.features.page.prose.body import Targets, prose_html
from knoten.features.page.prose.lines import excerpt_fields, title_fields
from knoten.features.page.runs.charts import metric_data
from knoten.features.page.runs.edits import without_edit
from knoten.features.page.runs.series import series_data
from knoten.model.amendments import amendments, describe_amendment
from knoten.model.node import OWN_KEY, Node
from knoten.model.plain import plain
from knoten.model.snapshot import Filter, Snapshot
from knoten.rules.engine import violations
from knoten.text.values import Value, as_text

Json = dict[str, Any]

# The fields that the page shows in places of their own.
_SHOWN_APART = {"id", "type", "status", "tags", "cause", "created", "updated", "links", "results",
                "repro", "attachments", "commits", OWN_KEY}  # fmt: skip
_BANDS = ("in_question", "unsupported", "challenged", "unblocked", "open", "unchecked",
          "reopenable", "untested_gates")  # fmt: skip


def page_data(snapshot: Snapshot, judged: Snapshot) -> Json:
    """The page's data. The rules are checked on `judged`, of which `snapshot` may be a part."""
    config, words = snapshot.config, snapshot.config.words
    attached = snapshot.nodes(Filter(field="attachments"))
    images, left_out = inline_images(
        snapshot,
        (snapshot.attachment(node, name) for node in attached for name in node.attachments),
    )
    records, frontier = _Records(snapshot, images), survey(snapshot, None)
    return {
        "description": as_text(config.settings.get("description")),
        "types": list(config.node_types.items()),
        "roles": {**vars(words.type), "gate": config.gate_type, **vars(words.rel)},
        "tones": [*words.meaning.items(), *((word, word) for word in words.outcomes)],
        "relations": [[name, rel.inverse, rel.closes] for name, rel in words.relations.items()],
        "nodes": [records.of(without_edit(node, words.heading.edit)) for node in snapshot.nodes()],
        "bands": {band: [row.id for row in getattr(frontier, band)] for band in _BANDS},
        "nearMisses": [run.id for series in frontier.runs for run in series.nearest_misses],
        "superseded": words.status.superseded,
        "clusters": plain(frontier.compressible),
        "metrics": [metric_data(snapshot, name) for name in config.metrics],
        "series": series_data(snapshot),
        "problems": [
            problem for problem in _problems(judged) if _is_shown(problem["node"], snapshot)
        ],
        "elsewhere": _elsewhere(snapshot, judged),
        "fallout": records.doubt.fallout(snapshot.ids()),
        "images": list(images.items()),
        "leftOut": left_out,
    }


class _Records:
    """Makes the record that the page has for each node."""

    def __init__(self, snapshot: Snapshot, images: Mapping[str, str]) -> None:
        self._snapshot = snapshot
        self._words = snapshot.config.words
        self._targets = Targets(snapshot.resolve, images.__contains__)
        self.doubt = Doubt(snapshot)
        self._retractors = retractors(snapshot)
        self._general = set(general_ids(snapshot))

    def of(self, node: Node) -> Json:
        snapshot, words = self._snapshot, self._words
        other_fields = {key: value for key, value in node.fields.items() if key not in _SHOWN_APART}
        record = {
            **node.head._asdict(),
            "cause": as_text(node.fields.get("cause")),
            **filter_fields(node, snapshot),
            "tally": gate_tally(node, snapshot),
            "path": node.path or node.origin,
            "mount": snapshot.config.mount_of(node.id),
            "html": prose_html(node, self._targets),
            **title_fields(node.title),
            **excerpt_fields("why", node, words.heading.death),
            **excerpt_fields("reopen", node, words.heading.reopen),
            "results": _pairs(node.results),
            "repro": _pairs(node.mapping("repro")),
            "fields": _pairs(other_fields),
            "amended": [describe_amendment(entry, None) for entry in amendments(node)],
            "commits": [] if node.path else node.listed("commits"),
            "files": [snapshot.attachment(node, name) for name in node.attachments],
            "general": node.id in self._general,
            "retractedBy": self._retractors.get(node.id),
            "challengedBy": challengers(snapshot).get(node.id),
            "unblocked": unblocked(snapshot).get(node.id),
            "run": _run_fields(runs(snapshot).get(node.id)),
            **self.doubt.of(node),
        }
        return {key: value for key, value in record.items() if value}


def _run_fields(run: Run | None) -> Json:
    """The fields of a run that its node's record does not have already."""
    if run is None:
        return {}
    return {key: value for key, value in plain(run).items() if key not in ("id", "title", "status")}


def _pairs(values: Mapping[str, Value]) -> list[list[str]]:
    return [[key, as_text(value)] for key, value in values.items()]


def _elsewhere(snapshot: Snapshot, judged: Snapshot) -> list[str]:
    """The nodes in other partitions and in mounts that the page's nodes link to."""
    if snapshot is judged and not snapshot.config.mounts:
        return []
    ends = {link.to for link in snapshot.links()}.difference(snapshot.ids())
    return sorted(end for end in ends if snapshot.head(end) or snapshot.is_out_of_reach(end))


def _is_shown(subject: str, snapshot: Snapshot) -> bool:
    """Whether a problem belongs on the page: it is about one of its nodes, or about no node."""
    return not snapshot.head(subject) or bool(snapshot.count(Filter([subject])))


def _problems(snapshot: Snapshot) -> list[Json]:
    """The unreadable files, the violations of rules, and the warnings about the history."""
    problems = [_unreadable(file.path, file.error()) for file in snapshot.unreadable]
    try:
        problems += [
            {
                "node": found.node,
                "rule": found.rule,
                "message": found.message,
                "warning": found.warning,
            }
            for found in violations(snapshot)
        ]
    except InvalidInput as error:
        problem = _unreadable(error.path or "", error)
        if problem not in problems:
            problems.append(problem)
    problems += [
        {"node": "commits", "rule": "history", "message": remark, "warning": True}
        for remark in snapshot.remarks()
    ]
    return problems


def _unreadable(path: str, error: Exception) -> Json:
    return {"node": path, "rule": "unreadable", "message": str(error)}
