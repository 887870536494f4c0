"""The command `svg-timeline`."""

from __future__ import annotations

import os
from dataclasses import dataclass

from knoten.console.command import Command, Flag
from knoten.console.flags import HISTORY, OUT
from knoten.console.invocation import Invocation
from knoten.console.output import write_output
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import NotFound
from knoten.features.claims.source import history_of
from knoten.features.lean.timeline.drawing import Drawing
from knoten.features.lean.timeline.frames import MOST_FRAMES, frames_of

_USUAL_HINT = "Press Play, drag the slider or choose a commit."


@dataclass
class Animation(Report):
    nodes: int
    edges: int
    frames: int
    html: str | None
    """The command leaves it out of its JSON if it went to a file."""


@operation("svg_timeline")
def svg_timeline(call: Call, *, title: str | None = None, hint: str | None = None) -> Animation:
    """The claims made in commits, as one small offline page that replays them."""
    snapshot = call.read(exporting=True)
    words, history = snapshot.config.words, history_of(call.store, snapshot.config)
    frames = frames_of(history, words) if history else []
    if not frames or not frames[-1].claims:
        advice = "`knoten viz` has a timeline of any graph."
        raise NotFound("this graph has no claims made in commits to replay", hint=advice)
    name = snapshot.config.name or os.path.basename(call.store.place.fixture or call.store.root)
    statements = {head.id: head.title for head in snapshot.heads()}
    caption = _USUAL_HINT if hint is None else hint
    html = Drawing(frames, words).document(title or name, caption, statements)
    return Animation(len(frames[-1].claims), len(frames[-1].links), len(frames), html)


def _run(invocation: Invocation, out: str | None, title: str | None, hint: str | None) -> None:
    result = svg_timeline.run(invocation.workspace, title=title, hint=hint)
    html, lines = result.html or "", []
    if out not in (None, "-"):
        write_output(html, out)
        result.html = None
        lines.append(f"wrote {out}  ({result.nodes} nodes, {result.edges} edges)")
    elif not invocation.as_json:
        write_output(html, None)
    invocation.report(result, lambda _: lines)


COMMAND = Command(
    svg_timeline,
    help=f"Print an offline page that replays claims in commits, in up to {MOST_FRAMES} steps.",
    flags={
        **HISTORY,
        "out": OUT,
        "title": Flag("The heading, if not the graph's name."),
        "hint": Flag("The caption under the heading."),
    },
    run=_run,
)
