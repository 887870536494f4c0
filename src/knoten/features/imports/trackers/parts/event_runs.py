"""Which folders of event files make up one run, and how such a run becomes a trial."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from knoten.features.imports.trackers.parts.bookkeeping import add_params, add_results
from knoten.features.imports.trackers.parts.folders import Folder, remarking
from knoten.features.imports.trackers.parts.times import read_time
from knoten.features.imports.trackers.study import Trial

if TYPE_CHECKING:
    from knoten.features.imports.trackers.parts.event_files import Events

EVENT_FILE = re.compile(r".*\.tfevents\.\d+(?:\.(.+)\.\d+\.\d+.*|\.(.+))?")
"""The name of an event file. The group that matches is the host."""

_SPLITS = ("train", "training", "validation", "valid", "val", "eval", "test")
# PyTorch names a run by the time and the host, followed by the user's comment.
_TIME_AND_HOST = r"([A-Z][a-z]{{2}}\d\d_\d\d-\d\d-\d\d)_(?:{hosts}|[^/]*)"


def has_events(folder: Folder) -> bool:
    return any(map(EVENT_FILE.fullmatch, folder.files))


class RunNames:
    """Names the folders below a root, without the hosts that their event files show."""

    def __init__(self, root: Path, folders: list[Folder]) -> None:
        self._root = root
        matches = (EVENT_FILE.fullmatch(name) for folder in folders for name in folder.files)
        hosts = {found[1] or found[2] for found in matches if found and found.lastindex}
        either = "|".join(map(re.escape, sorted(hosts, key=len, reverse=True))) or "(?!)"
        self._default = re.compile(_TIME_AND_HOST.format(hosts=either))
        self._host = re.compile(rf"(?<![^\W_])(?:{either})(?![^\W_])")

    def of(self, path: Path) -> str:
        """A folder's path from the root. For the root or a folder above it, its own name."""
        is_below = self._root in path.parents
        name = path.relative_to(self._root).as_posix() if is_below else path.name
        return self._host.sub("HOST", self._default.sub(r"\1", name))


def read_runs(folders: list[Folder], names: RunNames, remarks: list[str]) -> dict[Path, Events]:
    """The events of each run in a tree of folders, which starts with its root."""
    from knoten.features.imports.trackers.parts.event_files import Events, read_events

    runs: dict[Path, Events] = {}
    for folder in filter(has_events, folders):
        with remarking(remarks, f"{names.of(folder.path)} was left out"):
            runs[folder.path] = read_events(
                folder, list(filter(EVENT_FILE.fullmatch, folder.files))
            )
    sessions = Counter(path.parent for path, events in runs.items() if events.params)
    for path in reversed([path for path in runs if path != folders[0].path]):
        is_only_session = sessions[path.parent] == 1
        tags = _tags_in_parent(path, runs, is_only_session)
        if tags is not None:
            runs.setdefault(path.parent, Events()).absorb(runs.pop(path), tags)
    return runs


def fill_trial(trial: Trial, events: Events, name: str, remarks: list[str]) -> None:
    """Gives a trial the parameters, results, start and state that its events show."""
    add_params(trial, events.params)
    add_results(trial, events.last_values())
    if events.activity:
        trial.started = read_time(events.activity.first)
        trial.state = events.activity.state(has_results=bool(trial.results))
    if events.has_failed:
        trial.state = "failed"
    if events.is_mixed:
        remarks.append(f"several runs wrote to {name}, and only the last values were read")
    if events.is_damaged and trial.state != "running":
        remarks.append(f"{name} has an event file that breaks off, and was read up to there")


def _tags_in_parent(
    path: Path, runs: dict[Path, Events], is_only_session: bool
) -> dict[str, str] | None:
    """If a folder is a part of the run above it, the new names of its tags. Otherwise None."""
    part, parent = runs[path], runs.get(path.parent)
    if path.name in _SPLITS:  # as Keras writes them
        return {tag: f"{path.name}/{tag}" for tag in part.scalars}
    if parent is None:
        return None
    if part.params:  # PyTorch's add_hparams
        return {} if is_only_session and parent.scalars and not parent.params else None
    if len(part.scalars) == 1:  # PyTorch's add_scalars writes `loss` to `loss_val`
        (tag,) = part.scalars
        curve = path.name.removeprefix(f"{tag.replace('/', '_')}_")
        if curve != path.name:
            return {tag: f"{tag}/{curve}"}
    return None
