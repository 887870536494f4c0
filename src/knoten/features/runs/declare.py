"""Adding the words that runs and replications need to `graph.yaml`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from knoten.engine.draft import Draft
from knoten.model.config import CONFIG_FILE, Config
from knoten.model.numbers import Goal
from knoten.text.files import line_ending
from knoten.text.yaml_edit import YamlEditor, edited
from knoten.text.yaml_read import read_yaml


class _Declared(set[object]):
    """Kept on a draft: what was asked for already, since an import asks again for every row."""


def declare(
    draft: Draft,
    node_type: str,
    statuses: Sequence[str] = (),
    metric: tuple[str | None, Goal | None] = (None, None),
) -> None:
    """Adds to `graph.yaml` what it lacks of these. The metric needs a name and a goal.

    A list that the graph does not keep allows any word already, and so is not started.
    """
    asked, declared = (node_type, *statuses, metric), draft.kept(_Declared)
    if asked in declared:
        return
    declared.add(asked)
    added: list[str] = []
    new = edited(
        draft.read(CONFIG_FILE) or b"",
        lambda editor: _add(editor, draft.config, node_type, statuses, metric, added),
    )
    if added:
        draft.reconfigure(new)
        draft.call.notes.append(f"{CONFIG_FILE} now declares {', '.join(added)}.")


def _add(
    editor: YamlEditor,
    config: Config,
    node_type: str,
    statuses: Sequence[str],
    metric: tuple[str | None, Goal | None],
    added: list[str],
) -> None:
    if config.node_types and node_type not in config.node_types:
        if isinstance(config.settings["node_types"], dict):
            editor.set(("node_types", node_type), config.words.descriptions[node_type])
        else:
            editor.extend(("node_types",), [node_type])
        added.append(f"the type {node_type}")
    if config.statuses and (lacking := [word for word in statuses if word not in config.statuses]):
        editor.extend(("statuses",), list(lacking))
        added.append(f"the statuses {' '.join(lacking)}")
    name, goal = metric
    if name and goal and name not in config.metrics:
        if not config.metrics:  # the rules stay last, since people append to them
            _make_room_for_metrics(editor)
        editor.set(("metrics", name), {"goal": goal})
        added.append(f"the metric {name} ({goal})")


def _make_room_for_metrics(editor: YamlEditor) -> None:
    """Put the key `metrics` above the key `rules` and its comments, if that opens a line."""
    _, numbers = read_yaml(editor.text)
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|\Z)", editor.text)
    at = numbers.get("rules", 0) - 1
    if at < 0 or not lines[at].startswith("rules:"):
        return
    while at and lines[at - 1].startswith("#"):
        at -= 1
    editor.text = "".join([*lines[:at], f"metrics:{line_ending(editor.text) * 2}", *lines[at:]])
