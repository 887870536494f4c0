"""Adding the words that runs and replications need to `graph.yaml`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from knoten.model.config import Config
from knoten.model.numbers import Goal
from knoten.text.files import BOM, decode, encode, line_ending
from knoten.text.yaml_edit import YamlEditor


def with_words(
    data: bytes,
    config: Config,
    node_type: str,
    statuses: Sequence[str],
    metric: tuple[str | None, Goal | None],
) -> tuple[bytes, list[str]]:
    """The file, and what was added. A list that the graph does not keep allows any word already."""
    text, added = decode(data), []
    newline = line_ending(text)
    editor = YamlEditor(text + newline * (text[-1:] not in "\r\n"), newline)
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
            opening = f"metrics:{newline * 2}"
            editor.text = re.sub(r"(?m)^(?=(#.*\n)*rules:)", opening, editor.text, count=1)
        editor.set(("metrics", name), {"goal": goal})
        added.append(f"the metric {name} ({goal})")
    return encode(BOM * data.startswith(BOM.encode()) + editor.text), added
