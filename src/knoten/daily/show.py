"""One node in full."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Unpack

from knoten import extensions
from knoten.analysis.doubt import Chain, Explainer
from knoten.daily.summary import Summary, summarise
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.extensions import AnswerPart
from knoten.model.snapshot import Snapshot
from knoten.text.markdown import trim
from knoten.text.values import Value


@dataclass
class AttachmentFile:
    path: str
    size_kb: float | None = None
    missing: bool | None = None


@dataclass(kw_only=True)
class NodeDetail(Report, Summary):
    path: str | None
    frontmatter: dict[str, Value]
    links: list[dict[str, Value]]
    backlinks: list[dict[str, str]]
    body: str
    covers: str | None = None
    attachment_files: list[AttachmentFile] | None = None
    chains: list[Chain] | None = None
    """If it is in question, how each fall reaches it."""
    commits: list[Value] | None = None
    """For a claim made in commits, those commits and their footers."""
    sealed_by: str | None = None
    unsealed: bool | None = None
    """Both only in a governed graph."""
    missing_commit: str | None = None
    """The commit that its code is restored from, if no repository nearby has it."""


@operation("show")
def show(call: Call, node: str, **scope: Unpack[Scope]) -> NodeDetail:
    """The whole of one node: its fields, its links both ways, its prose and its files."""
    snapshot = call.read(about=[node], **scope)
    words = snapshot.config.words
    found = snapshot.require(node)
    summary = summarise(found, snapshot)
    added: dict[str, Any] = {}
    for part in extensions.active(AnswerPart, call.store.root):
        added |= part.node_details(call, snapshot, found)
    return NodeDetail(
        **added,
        **vars(summary),
        path=found.path,
        frontmatter=found.fields,
        links=[link for link in found.listed("links") if isinstance(link, dict)],
        backlinks=[
            {"rel": words.inverse(link.rel), "to": link.source}
            for link in snapshot.links(targets=[found.id])
        ],
        body=trim(found.body),
        covers=found.says(words.heading.covers),
        attachment_files=[_file(path, snapshot) for path in summary.attachments or []] or None,
        chains=Explainer(snapshot).chains(found.id) if summary.in_question else None,
        commits=None if found.path else found.listed("commits"),
    )


def _file(path: str, snapshot: Snapshot) -> AttachmentFile:
    size = snapshot.size(path)
    if size is None:
        return AttachmentFile(path, missing=True)
    return AttachmentFile(path, size_kb=round(size / 1024, 1))
