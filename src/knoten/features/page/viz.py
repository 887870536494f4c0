"""The graph as one page."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from knoten.console.command import Command, Flag, UsageError
from knoten.console.flags import HISTORY, OUT
from knoten.console.invocation import Invocation
from knoten.console.output import write_output
from knoten.console.prose import counted, some
from knoten.console.terminal import warn
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report, Result
from knoten.errors import NotFound
from knoten.features.page.blueprint_data import add_blockers, blueprint_of
from knoten.features.page.document import Live, document
from knoten.features.page.images import IMAGE_BUDGET, LARGEST_IMAGE
from knoten.features.page.page_data import Json, page_data
from knoten.features.page.runs.edits import EDIT_BUDGET, edits_data
from knoten.features.page.search_data import search_data
from knoten.features.page.shapes import Shape, shaped
from knoten.features.page.timeline import Timeline
from knoten.features.page.watch import keep_up_to_date
from knoten.model import names
from knoten.model.snapshot import Filter, Snapshot
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.git.repository import Repository
from knoten.store.kinds import is_governed

if TYPE_CHECKING:
    from knoten.features.governance.sealed import SealedFiles

_DEFAULT_FILE = "knoten.html"


@dataclass
class Page(Report):
    nodes: int
    left_out: list[str]
    """The images that did not fit."""
    html: str
    edits: int = 0
    """How many runs' edits it holds."""
    edits_left_out: int = 0


@dataclass
class PageState(Result):
    stamp: str


@dataclass
class _Saved(Report):
    """What the command reports: a `Page` with its path in place of its HTML."""

    path: str
    nodes: int
    left_out: list[str]
    edits: int
    edits_left_out: int


@operation("viz", local=("served", "watched"))
def viz(
    call: Call,
    *,
    title: str | None = None,
    shape: Shape = "page",
    timeline: bool = True,
    edits: bool = False,
    reload: float | None = None,
    served: str | None = None,
    watched: str | None = None,
    **scope: Unpack[Scope],
) -> Page:
    """One HTML page that shows the whole graph, and works offline.

    It holds the runs' edits, which are source code, only with `edits`.
    With `reload`, it loads itself again whenever its reader has been idle for that many seconds.
    With `served` or `watched`, it takes new data once `serve` or `--watch` has another stamp.
    """
    snapshot = call.read(exporting=True, **scope)
    fixture = call.store.place.fixture
    title = title or snapshot.config.name or os.path.basename(fixture or call.store.root)
    selection = call.selection
    judged = selection.home if selection and scope.get("within") else snapshot
    data = page_data(snapshot, judged)
    if blueprint := blueprint_of(call, judged.config):
        add_blockers(data["nodes"], blueprint, snapshot)
    if sealed := _sealed_files(call):
        _add_seals(data["nodes"], snapshot, sealed)
    data |= {
        "reload": reload,
        "title": title,
        "edits": edits_data(snapshot, edits),
        "frames": [],
        "gone": [],
        "asOf": call.moment.commit if call.moment else None,
        "validAt": scope.get("valid_at"),
        "label": selection.label.in_words() if selection else None,
        "imageLimits": [LARGEST_IMAGE, IMAGE_BUDGET],
        "search": search_data(snapshot, edits=edits),
    }
    if timeline and isinstance(snapshot, CachedSnapshot):  # and so not narrowed by valid_at
        data |= Timeline(call, snapshot, blueprint).as_data()
    html = document(title, data, _live(served, watched))
    counts = len(data["edits"]["shown"]), len(data["edits"]["leftOut"])
    return Page(len(data["nodes"]), data["leftOut"], shaped(html, title, shape), *counts)


def _live(served: str | None, watched: str | None) -> Live | None:
    if served is not None:
        return Live("server", served)
    return None if watched is None else Live("watch", watched)


@operation("page_state")
def page_state(call: Call) -> PageState:
    """A short text that differs whenever the page would, and is far cheaper to find."""
    snapshot, root = call.read_whole(), call.store.root
    config, repository = snapshot.config, Repository.around(root)
    parts: list[object] = [
        [graph.digests() for graph in snapshot.members().values()],
        config.settings,
        snapshot.unreadable,
    ]
    if sealed := _sealed_files(call):
        parts.append(sealed.ledger.heads)
    parts += [source.open(call.store, config, None).state for source in config.sources]
    parts.append(repository.commit_id("HEAD") if repository else None)
    parts += _attachment_times(snapshot, root)
    return PageState(hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:16])


def _attachment_times(snapshot: Snapshot, root: str) -> list[int]:
    """When each attachment was last modified."""
    times = []
    for node in snapshot.nodes(Filter(field="attachments")):
        for name in node.attachments:
            with contextlib.suppress(OSError, ValueError):
                path = os.path.join(root, snapshot.attachment(node, name))
                times.append(os.lstat(path).st_mtime_ns)
    return times


def _sealed_files(call: Call) -> SealedFiles | None:
    if not is_governed(call.store.root):
        return None
    from knoten.features.governance.sealed import sealed_files

    return sealed_files(call.store, call.moment)


def _add_seals(records: list[Json], snapshot: Snapshot, sealed: SealedFiles) -> None:
    """Notes which verdict seals each of the graph's own node files."""
    for record in records:
        path = record.get("path")
        if path and not snapshot.config.mount_of(record["id"]):
            record["sealedBy"] = sealed.sealed_by(path, snapshot.read(path)) or ""


def _prose(saved: _Saved) -> Iterator[str]:
    yield f"{saved.path}: {counted(saved.nodes, 'node')}"
    if saved.left_out:
        yield f"Images left out for their size: {some(saved.left_out, 5)}"
    if saved.edits:
        yield f"It holds source code: the edits of {counted(saved.edits, 'run')}."
    if saved.edits_left_out:
        why = "--edits adds them, and they are source code"
        if saved.edits:
            why = f"they did not fit in {EDIT_BUDGET / 1e6:g} MB"
        yield f"The edits of {counted(saved.edits_left_out, 'run')} are left out: {why}."


def _run(
    invocation: Invocation,
    out: str | None,
    in_browser: bool,
    watch: float | None,
    **options: Any,
) -> None:
    path = out or _DEFAULT_FILE
    if path == "-" and (watch or in_browser):
        raise UsageError("--watch and --open need a file.")
    if watch and options["shape"] != "page":
        raise UsageError("--watch needs --shape page.")

    def write(stamp: str | None) -> str:
        page = viz.run(invocation.workspace, watched=stamp, **options)
        _save(invocation, page, path)
        return page.html

    def show() -> None:
        if in_browser:
            _open_in_browser(path)

    if watch:
        keep_up_to_date(
            path, watch, lambda: page_state.run(invocation.workspace).stamp, write, show
        )
    else:
        write(None)
        show()


def _save(invocation: Invocation, page: Page, path: str) -> None:
    if not page.nodes:
        _require_nodes_folder(invocation.workspace.root)
    write_output(page.html, path)
    if path != "-":
        report = {field.name: getattr(page, field.name) for field in fields(Report)}
        saved = _Saved(path, page.nodes, page.left_out, page.edits, page.edits_left_out, **report)
        invocation.report(saved, _prose)
        sys.stdout.flush()
    else:
        invocation.name_unreadable(page.unreadable)
        invocation.exit_code = 1 if page.unreadable else 0


def _require_nodes_folder(root: str) -> None:
    if not os.path.isdir(os.path.join(root, names.NODES)):
        hint = "File a first node with `knoten commit`, or name another graph with -C."
        raise NotFound(f"{root} has no nodes/ folder, so there is nothing to draw", hint=hint)


def _open_in_browser(path: str) -> None:
    import webbrowser

    if not webbrowser.open(Path(path).absolute().as_uri()):
        warn(f"no browser was found; open {path} yourself")


COMMAND = Command(
    viz,
    help=f"Write the graph as one offline page, {_DEFAULT_FILE}.",
    flags={
        **HISTORY,
        "out": OUT,
        "in_browser": Flag("Open it in the browser.", spelling="--open", kind=bool),
        "watch": Flag(
            "Keep it up to date, looking every 2 seconds.",
            "[SECONDS]",
            kind=float,
            at_least=0.1,
            at_most=86400,
            bare=2,
        ),
        "title": Flag("The page's heading. The default is the graph's name."),
        "timeline": Flag("Whether to include the history."),
        "shape": Flag("fragment is an iframe to paste into a site, and branded adds a banner."),
        "edits": Flag(f"Include the runs' edits, up to {EDIT_BUDGET / 1e6:g} MB of source code."),
    },
    omit=("reload", "served", "watched"),
    run=_run,
)
