"""A graph that holds one log for the length of one command, for someone who has no graph yet."""

from __future__ import annotations

import contextlib
import os
import shlex
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from knoten.console.terminal import say, warn
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput, storage_errors
from knoten.features.imports.asking import asking
from knoten.features.imports.import_file import import_file
from knoten.features.imports.notes.vault import is_note
from knoten.features.imports.outcome import ImportedSeries
from knoten.features.imports.prose import first_remarks
from knoten.model.config import CONFIG_FILE

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation

_FOR_OTHERS = "To bring notes or references into a graph, give them to `knoten import`."
_CACHE = "KNOTEN_CACHE_DIR"


@contextlib.contextmanager
def throwaway_graph(
    invocation: Invocation, file: str, metric: Sequence[str], statuses: Mapping[str, str]
) -> Iterator[tuple[Workspace, str]]:
    """A graph with the runs of `file`, and the name of its last series. Nothing is left of it."""
    with storage_errors(), tempfile.TemporaryDirectory() as folder, _caching_in(folder):
        root = Path(folder, "graph")
        (root / "nodes").mkdir(parents=True)
        (root / CONFIG_FILE).write_text("name: throwaway\n")
        workspace = Workspace(root, progress=invocation.progress, semantic=False)
        name = Path(file).stem if is_note(Path(file)) else None  # which makes it a log
        imported = asking(
            invocation, import_file, workspace, metric, statuses, file=file, series=name
        )
        with_runs = [each for each in imported.series if each.kept + each.discarded + each.crashed]
        for series in imported.series:
            _say_how_it_was_read(series)
        if not with_runs:
            raise InvalidInput("there are no finished runs in it", path=file, hint=_FOR_OTHERS)
        yield workspace, with_runs[-1].name
    if not invocation.as_json:
        flags = [f"--metric={each}" for each in metric]
        flags += [f"--map={word}={meaning}" for word, meaning in statuses.items()]
        flags += [f"--series={name}"] if name else []
        keep = shlex.join(["knoten", "-C", "lab", "import", file, *flags])
        say(["", f"Nothing was written. To keep these runs: knoten init lab && {keep}"])


def _say_how_it_was_read(series: ImportedSeries) -> None:
    if series.is_derived:
        warn(f"{series.name}: with no keep decision given, a run that set a record counts as kept")
    for remark in first_remarks(series):
        warn(f"{series.name}: {remark}")


@contextlib.contextmanager
def _caching_in(folder: str) -> Iterator[None]:
    usual = os.environ.get(_CACHE)
    os.environ[_CACHE] = os.path.join(folder, "cache")
    try:
        yield
    finally:
        del os.environ[_CACHE]
        if usual is not None:
            os.environ[_CACHE] = usual
