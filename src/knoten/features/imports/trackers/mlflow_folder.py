"""MLflow's file store: `mlruns/EXPERIMENT/RUN/`, with a file for each parameter, tag and metric."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from knoten.errors import InvalidInput
from knoten.features.imports.source import Source
from knoten.features.imports.trackers.parts.mlflow_records import (
    DELETED,
    RUN_ID,
    STATES,
    RunRecord,
    study_in_store,
)
from knoten.features.imports.trackers.parts.times import read_time, seconds_between
from knoten.features.imports.trackers.study import Study
from knoten.text.files import decode_any_size
from knoten.text.values import Value, as_text
from knoten.text.yaml_read import read_yaml

_META = "meta.yaml"
_GLANCE = 50  # entries of a folder, by which it is known
_STATES = {str(number): state for number, state in enumerate(STATES.values(), 1)} | STATES


def read(source: Source) -> list[Study] | None:
    folder = source.path
    if not folder.is_dir():
        return None
    if _is_run(folder):
        raise InvalidInput("this is a single MLflow run", hint="Import the folder that holds it.")
    if _is_experiment(folder):
        experiments = [folder]
    elif folder.resolve().name == "mlruns" or _holds_experiments(folder):
        experiments = [
            path for path in _folders(folder) if path.name.isdigit() or _is_experiment(path)
        ]
    else:
        return None
    studies = [study for path in experiments if (study := _study(path))]
    remarks = [remark for study in studies if not study.trials for remark in study.remarks]
    studies = [study for study in studies if study.trials]
    if remarks and not studies:
        hint = "If MLflow keeps its runs in a database, such as mlflow.db, import that."
        raise InvalidInput(f"none of these MLflow runs can be read; {remarks[0]}", hint=hint)
    if remarks:
        studies[0].remarks += remarks
    return studies


def _is_experiment(folder: Path) -> bool:
    """Whether a folder says that it is an experiment, or has lost that file and holds runs."""
    return _meta_has(folder, b"artifact_location:") or any(map(_is_run, _glance(folder, RUN_ID)))


def _is_run(folder: Path) -> bool:
    return _meta_has(folder, b"artifact_uri:")


def _holds_experiments(folder: Path) -> bool:
    return any(map(_is_experiment, _glance(folder, r"\d+")))


def _meta_has(folder: Path, key: bytes) -> bool:
    return os.path.isfile(folder / _META) and key in Source(folder / _META).opening


def _glance(folder: Path, pattern: str) -> list[Path]:
    """The folders whose names match, among the first few entries of one that may be huge."""
    with os.scandir(folder) as entries:
        first = itertools.islice(entries, _GLANCE)
        return [
            Path(entry) for entry in first if re.fullmatch(pattern, entry.name) and entry.is_dir()
        ]


def _folders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and path.name != ".trash")


def _study(folder: Path) -> Study | None:
    """An experiment, with a remark for its runs that cannot be read. None if it was deleted."""
    meta = _meta(folder) if (folder / _META).exists() else {"name": folder.resolve().name}
    if meta.get("lifecycle_stage") == DELETED:
        return None
    runs, faults = [], []
    for path in _folders(folder):
        try:
            if re.fullmatch(RUN_ID, path.name):
                runs.append(_run(path))
        except InvalidInput as error:
            faults.append(f"{path.name}: {error.message}")
    study = study_in_store(as_text(meta.get("name")) or None, runs)
    if faults:
        study.remarks.append(f"runs left out as unreadable: {len(faults)}, such as {faults[0]}")
    return study


def _run(folder: Path) -> RunRecord:
    meta = _meta(folder)
    state = _STATES.get(as_text(meta.get("status")))
    if state is None:
        raise InvalidInput(f"its {_META} has no status of MLflow's")
    started = read_time(meta.get("start_time"))
    return RunRecord(
        run_id=folder.name,
        state="deleted" if meta.get("lifecycle_stage") == DELETED else state,
        name=as_text(meta.get("run_name") or meta.get("name")),
        start=started,
        seconds=seconds_between(started, read_time(meta.get("end_time"))),
        params=dict(_files(folder / "params")),
        metrics={name: _latest(name, text) for name, text in _files(folder / "metrics")},
        tags=dict(_files(folder / "tags")),
    )


def _meta(folder: Path) -> dict[str, Value]:
    path = folder / _META
    if not path.is_file():
        raise InvalidInput(f"it has no {_META}")
    try:
        meta = read_yaml(decode_any_size(path.read_bytes())).value
    except InvalidInput as error:
        raise InvalidInput(f"its {_META} is damaged: {error}", path=str(folder)) from None
    return meta if isinstance(meta, dict) else {}


def _files(folder: Path, prefix: str = "") -> Iterator[tuple[str, str]]:
    """The name and text of each file. A name such as `val/loss` lies in a folder of its own.

    Symbolic links are passed over, since MLflow makes none and they may lead to any file.
    """
    if folder.is_symlink() or not folder.is_dir():
        return
    for entry in list(os.scandir(folder)):
        if entry.is_dir():
            yield from _files(Path(entry), f"{prefix}{entry.name}/")
        elif entry.is_file(follow_symlinks=False) and not entry.name.startswith((".DS_", "._")):
            yield prefix + entry.name, decode_any_size(Path(entry).read_bytes()).strip()


def _latest(name: str, history: str) -> float | None:
    """The value that MLflow reports for a metric: that of the highest step, and then the newest."""
    lines = [line.split() for line in history.splitlines()]
    try:
        points = [_point(*words) for words in lines if len(words) > 1]
    except ValueError:
        raise InvalidInput(f"its metric {name} is damaged") from None
    return max(points)[-1] if points else None


def _point(time: str, value: str, step: str = "0", *_dataset: str) -> tuple[int, int, float]:
    return int(step), int(time), float(value)
