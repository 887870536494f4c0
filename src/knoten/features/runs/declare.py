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
    """What a draft has been asked to declare already. An import asks again for every row."""


def declare(
    draft: Draft,
    node_type: str,
    statuses: Sequence[str] = (),
    metric: str | None = None,
    goal: Goal | None = None,
) -> None:
    """Adds to `graph.yaml` what it lacks of these. A metric is added only with a goal.

    A list that the graph does not keep allows any word already, and so is not started.
    """
    asked, declared = (node_type, *statuses, metric, goal), draft.kept(_Declared)
    if asked in declared:
        return
    declared.add(asked)
    config = draft.config
    added: list[str] = []

    def add_missing(editor: YamlEditor) -> None:
        if config.node_types and node_type not in config.node_types:
            _add_type(editor, config, node_type)
            added.append(f"the type {node_type}")
        lacking = [word for word in statuses if word not in config.statuses]
        if config.statuses and lacking:
            editor.extend(("statuses",), list(lacking))
            added.append(f"the statuses {' '.join(lacking)}")
        if metric and goal and metric not in config.metrics:
            if not config.metrics:  # the rules stay last, since people append to them
                _make_room_for_metrics(editor)
            editor.set(("metrics", metric), {"goal": goal})
            added.append(f"the metric {metric} ({goal})")

    new_file = edited(draft.read(CONFIG_FILE) or b"", add_missing)
    if added:
        draft.reconfigure(new_file)
        draft.call.notes.append(f"{CONFIG_FILE} now declares {', '.join(added)}.")


def _add_type(editor: YamlEditor, config: Config, node_type: str) -> None:
    if isinstance(config.settings["node_types"], dict):
        editor.set(("node_types", node_type), config.words.descriptions[node_type])
    else:
        editor.extend(("node_types",), [node_type])


def _make_room_for_metrics(editor: YamlEditor) -> None:
    """Puts the key `metrics` above the key `rules` and its comments, if `rules` opens a line."""
    _, line_numbers = read_yaml(editor.text)
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|\Z)", editor.text)
    at = line_numbers.get("rules", 0) - 1
    if at < 0 or not lines[at].startswith("rules:"):
        return
    while at and lines[at - 1].startswith("#"):
        at -= 1
    editor.text = "".join([*lines[:at], f"metrics:{line_ending(editor.text) * 2}", *lines[at:]])
