"""What the start hook runs: it reads the agent's event, and answers with the primer."""

from __future__ import annotations

import contextlib
import json
import os
from pathlib import Path
from typing import Any

from knoten.console.prose import some
from knoten.engine.workspace import Workspace
from knoten.errors import KnotenError
from knoten.features.agents.hooks.hosts import CLAUDE, CURSOR, TIMEOUT_SECONDS, Host
from knoten.features.agents.hooks.settings import has_hook
from knoten.features.agents.priming.quoting import name
from knoten.features.agents.unasked import cut_to, unasked_primer, within
from knoten.store.directions import graphs_below

Event = dict[str, Any]

_SECONDS_FOR_EVENT = 1
_SECONDS_FOR_PRIMER = TIMEOUT_SECONDS - 10
# Claude Code and Cursor take 10,000 characters, and Codex about 2,500 tokens.
_MOST_BYTES = 9000
_LARGEST_EVENT = 1 << 20
_GRAPHS_NAMED = 5


def on_start(host: Host, folder: str | None) -> str:
    """What to print for the agent whose event is on standard input. Without a graph, nothing."""
    event = within(_SECONDS_FOR_EVENT, _read_event) or {}
    folders = [folder] if folder else _folders_of(event)
    if host == CLAUDE and "workspace_roots" in event and any(map(_cursor_has_hook, folders)):
        return ""  # Cursor runs Claude Code's hooks as well as its own
    for each in folders:
        # The primer spells its commands for the working folder.
        with contextlib.suppress(OSError), contextlib.chdir(each):
            if context := _context():
                return json.dumps(host.answer(cut_to(context, _MOST_BYTES)))
    return ""


def _read_event() -> Event:
    """The JSON object on standard input, as soon as it is whole. Anything else is no event."""
    data = b""
    with contextlib.suppress(OSError, RecursionError):
        while len(data) < _LARGEST_EVENT and (chunk := os.read(0, _LARGEST_EVENT)):
            data += chunk
            with contextlib.suppress(ValueError):
                event = json.loads(data)
                return event if isinstance(event, dict) else {}
    return {}


def _folders_of(event: Event) -> list[str]:
    """Where the agent says that it works, or else where it started the hook."""
    roots = event.get("workspace_roots")
    named = [event.get("cwd"), *(roots if isinstance(roots, list) else [])]
    folders = [each for each in named if isinstance(each, str) and os.path.isdir(each)]
    return list(dict.fromkeys(folders)) or ["."]


def _cursor_has_hook(folder: str) -> bool:
    try:
        return has_hook(Path(folder, CURSOR.settings).read_text("utf-8-sig"), CURSOR)
    except (OSError, ValueError, KnotenError):
        return False


def _context() -> str:
    """The primer of the graph that a command would find from here, or else of one just below."""
    try:
        workspace = Workspace(semantic=False)
    except KnotenError:
        workspace = None
    is_found = workspace is not None and workspace.place.has_files
    if not (is_found or os.environ.get("KNOTEN_GRAPH")):
        # Other programs have a graph.yaml too, but no `nodes`.
        below = graphs_below(workspace.root if workspace else os.getcwd())
        graphs = [graph for graph in below if Path(graph, "nodes").is_dir()]
        if len(graphs) > 1:
            listed = some([name(os.path.relpath(graph)) for graph in graphs], _GRAPHS_NAMED)
            return f"knoten has research memories in {listed}. `knoten -C DIR prime` sums one up.\n"
        if graphs:
            workspace = Workspace(graphs[0], semantic=False)
    return unasked_primer(workspace, _SECONDS_FOR_PRIMER) if workspace else ""
