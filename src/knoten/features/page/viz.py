"""The graph as one page."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report, Result
from knoten.features.claims.source import history_of
from knoten.features.page.document import document
from knoten.features.page.images import IMAGE_BUDGET, LARGEST_IMAGE
from knoten.features.page.page_data import page_data
from knoten.features.page.timeline import Timeline
from knoten.model.snapshot import Filter
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.git.repository import Repository
from knoten.store.locate import is_governed

if TYPE_CHECKING:
    from knoten.features.governance.sealed import SealedFiles


@dataclass
class Page(Report):
    nodes: int
    left_out: list[str]
    """The images that did not fit."""
    html: str


@operation("viz", local=("served",))
def viz(
    call: Call,
    *,
    title: str | None = None,
    timeline: bool = True,
    reload: float | None = None,
    served: str | None = None,
    **scope: Unpack[Scope],
) -> Page:
    """One HTML page that shows the whole graph, and works offline.

    With `reload`, it loads itself again whenever its reader has been idle for that many seconds.
    With `served`, it does so once its server's /state says something else.
    """
    snapshot = call.read(exporting=True, **scope)
    fixture = call.store.place.fixture
    title = title or snapshot.config.name or os.path.basename(fixture or call.store.root)
    data = page_data(
        snapshot, call.selection.home if call.selection and scope.get("within") else snapshot
    )
    if sealed := _sealed_files(call):
        for node in (
            node
            for node in data["nodes"]
            if "path" in node and not snapshot.config.mount_of(node["id"])
        ):
            node["sealedBy"] = sealed.sealed_by(node["path"], snapshot.read(node["path"])) or ""
    data |= {"reload": reload, "served": served, "frames": [], "gone": []}
    data |= {"asOf": call.moment and call.moment.commit, "validAt": scope.get("valid_at")}
    data["label"] = call.selection and call.selection.label.in_words()
    data["imageLimits"] = [LARGEST_IMAGE, IMAGE_BUDGET]
    if timeline and isinstance(snapshot, CachedSnapshot):  # and so not narrowed by valid_at
        data |= Timeline(call, snapshot).as_data()
    return Page(
        len(data["nodes"]), data["leftOut"], document(title, data, served=served is not None)
    )


@dataclass
class PageState(Result):
    stamp: str


@operation("page_state")
def page_state(call: Call) -> PageState:
    """Something that differs whenever the page would, and is far cheaper to find."""
    snapshot, root = call.read_whole(), call.store.root
    history, repository = history_of(call.store, snapshot.config), Repository.around(root)
    parts: list[object] = [
        [each.digests() for each in snapshot.members().values()],
        snapshot.config.settings,
        snapshot.unreadable,
    ]
    parts += [sealed.ledger.heads] if (sealed := _sealed_files(call)) else []
    parts += [history and history.state, repository and repository.commit_id("HEAD")]
    for node in snapshot.nodes(Filter(field="attachments")):
        for name in node.attachments:
            with contextlib.suppress(OSError, ValueError):
                parts.append(
                    os.lstat(os.path.join(root, snapshot.attachment(node, name))).st_mtime_ns
                )
    return PageState(repr(parts))


def _sealed_files(call: Call) -> SealedFiles | None:
    if not is_governed(call.store.root):
        return None
    from knoten.features.governance.sealed import sealed_files

    return sealed_files(call.store, call.moment)
