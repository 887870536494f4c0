"""Adding the words that runs and replications need to `graph.yaml`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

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

    def add_missing(editor: YamlEditor) -> Iterator[str]:
        yield from add_words(editor, config, node_type, statuses)
        if metric and goal and metric not in config.metrics:
            make_room(editor, "metrics")
            editor.set(("metrics", metric), {"goal": goal})
            yield f"the metric {metric} ({goal})"

    extend_config(draft, add_missing)


def extend_config(draft: Draft, add: Callable[[YamlEditor], Iterable[str]]) -> None:
    """Edits `graph.yaml` with `add`, which names each thing that it adds, and says so."""
    added: list[str] = []
    new_file = edited(draft.read(CONFIG_FILE) or b"", lambda editor: added.extend(add(editor)))
    if added:
        draft.reconfigure(new_file)
        draft.call.notes.append(f"{CONFIG_FILE} now declares {', '.join(added)}.")


def add_words(
    editor: YamlEditor, config: Config, node_type: str, statuses: Sequence[str]
) -> Iterator[str]:
    if config.node_types and node_type not in config.node_types:
        _add_type(editor, config, node_type)
        yield f"the type {node_type}"
    lacking = [word for word in statuses if word not in config.statuses]
    if config.statuses and lacking:
        editor.extend(("statuses",), list(lacking))
        yield f"the {'status' if len(lacking) == 1 else 'statuses'} {' '.join(lacking)}"


def _add_type(editor: YamlEditor, config: Config, node_type: str) -> None:
    if isinstance(config.settings["node_types"], dict):
        editor.set(("node_types", node_type), config.words.descriptions[node_type])
    else:
        editor.extend(("node_types",), [node_type])


def make_room(editor: YamlEditor, key: str) -> None:
    """Puts a missing key above `rules` and its comments. Rules stay last, for people to append."""
    _, line_numbers = read_yaml(editor.text)
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|\Z)", editor.text)
    at = line_numbers.get("rules", 0) - 1
    if key in editor.values() or at < 0 or not lines[at].startswith("rules:"):
        return
    while at and lines[at - 1].startswith("#"):
        at -= 1
    editor.text = "".join([*lines[:at], f"{key}:{line_ending(editor.text) * 2}", *lines[at:]])
