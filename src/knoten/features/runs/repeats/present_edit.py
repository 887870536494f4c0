"""The edit that a work tree holds now, taken as `run` would take it."""

from __future__ import annotations

import os
from typing import NamedTuple

from knoten.analysis.loops.runs import Run, best_of
from knoten.analysis.loops.series_runs import SeriesRuns
from knoten.errors import InvalidInput
from knoten.features.runs.repository.code import Code
from knoten.features.runs.repository.diffing import patch_since
from knoten.features.runs.repository.editing import StoredCode, edit_since
from knoten.features.runs.repository.secret_sources import find_secrets
from knoten.model.snapshot import Snapshot
from knoten.text.markdown import one_line

_GIVE_A_DIFF = "Give the edit with --diff FILE."


class PresentEdit(NamedTuple):
    diff: str
    series: str
    base: str | None
    """The run from whose code it is taken. With none, it is all that is not committed."""
    top: str
    notes: list[str]


def present_edit(snapshot: Snapshot, graph: str, folder: str, series: str | None) -> PresentEdit:
    """The difference of the code around `folder` from that of the run that the next builds on."""
    code = Code.around(os.path.realpath(folder), graph)
    head = code.head if code else None
    if code is None or head is None:
        message = f"{os.path.realpath(folder)} is in no repository with a commit, so it has no edit"
        raise InvalidInput(message, hint=_GIVE_A_DIFF)
    series = one_line(series or code.branch or os.path.basename(code.top))
    base = next_base(snapshot, series)
    stored = StoredCode.of(snapshot.require(base.id), snapshot) if base else None
    commit = base.commit if base and base.commit else ""
    start = code.existing([commit]).get(commit) if commit else None
    secrets = find_secrets(code, [folder, code.top])
    patch = patch_since(code, start or head, secrets)
    diff = edit_since(code, stored, patch, secrets)
    if base and not (start and stored):
        note = f"The code of {base.id} is not here, so the edit is all that is not committed."
        return PresentEdit(diff or "", series, None, code.top, [note, *patch.remarks()])
    if diff is None:
        raise InvalidInput("the code cannot be compared with the last keep's", hint=_GIVE_A_DIFF)
    return PresentEdit(diff, series, base.id if base else None, code.top, patch.remarks())


def next_base(snapshot: Snapshot, series: str) -> Run | None:
    """The keep from whose code the next run of a series takes its edit."""
    members, kept = SeriesRuns(snapshot, series), snapshot.config.words.outcome.kept
    tips = members.tips(members.metric)
    if not tips:
        return members.last(lambda run: run.status == kept)
    return best_of(tips, members.goal_of(members.metric)) or tips[-1]
