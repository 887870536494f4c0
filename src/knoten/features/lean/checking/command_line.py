"""The flags that these commands share, and their ways of printing."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence

from knoten.console.command import Argument, Flag, Spec
from knoten.console.failure import explain
from knoten.console.flags import BLUEPRINT, HISTORY, capped
from knoten.console.invocation import Invocation
from knoten.console.output import write_output
from knoten.console.terminal import say, warn
from knoten.features.claims.build import ClaimGraph
from knoten.features.lean.blueprint.commands.common import more_lines
from knoten.features.lean.kernel.programs import LeanFailed
from knoten.store.git.repository import Repository

_ROWS_SHOWN = 40
_WARNINGS_SHOWN = 10


def _named_or_around(invocation: Invocation, repo: str | None) -> str | None:
    here = invocation.folder or "."
    return repo or (here if os.path.isdir(here) and Repository.around(here) else None)


TEX: Mapping[str, Spec] = {"tex": Argument("[TEX]", is_required=False), "blueprint": BLUEPRINT}
REPO = Argument("[REPO]", is_required=False, convert=_named_or_around)
COMMITS: Mapping[str, Spec] = {
    key: HISTORY[key]._replace(setting=None) for key in ("fixture", "claims")
}
PROJECT = Flag("Ask Lean about this Lake project, which must be built.", "DIR", "-p --project")
LEAN_DEPS = Flag("Saved dependencies, as rows of NAME :: NAMES.", "FILE")
AXIOMS: Mapping[str, Spec] = {
    "axioms": Flag("Saved output of `#print axioms`, or a table. Lean is not run.", "FILE"),
    "axiom_report": Flag("Ask this program for a table of axioms.", "PROGRAM"),
    "allow_axioms": Flag("Count this axiom as standard. `*` is any text.", "NAME", "--allow-axiom"),
}
KERNEL: Mapping[str, Spec] = {"project": PROJECT, **AXIOMS, "lean_deps": LEAN_DEPS}
ALL = capped(_ROWS_SHOWN, "List every row and every warning.")


def group_lines(heading: str, rows: Sequence[str], limit: int | None) -> Iterator[str]:
    """A heading and its first rows, or nothing if there are none. A row may have several lines."""
    if not rows:
        return
    yield heading
    for row in rows[:limit]:
        yield from (f"    {line}" for line in row.split("\n"))
    yield from more_lines(len(rows), len(rows[:limit]), "    ")


def print_warnings(warnings: Sequence[str], limit: int | None) -> None:
    shown = warnings[:_WARNINGS_SHOWN] if limit else warnings
    for warning in shown:
        warn(f"warning: {warning}")
    if len(warnings) > len(shown):
        warn(f"{len(warnings) - len(shown)} more warnings; --all lists them")


def write_graph(invocation: Invocation, graph: ClaimGraph, out: str | None) -> None:
    """Writes claimgraph.json to a file and says so, or else prints it."""
    write_output(json.dumps(graph.to_json(), indent=2, ensure_ascii=False) + "\n", out)
    if out not in (None, "-") and not invocation.as_json:
        say([f"wrote {out}  ({len(graph.nodes)} nodes, {len(graph.edges)} edges)"])


@contextlib.contextmanager
def exiting_2_if_lean_fails(invocation: Invocation) -> Iterator[None]:
    try:
        yield
    except LeanFailed as error:
        explain(error, invocation)
        invocation.exit_code = 2
