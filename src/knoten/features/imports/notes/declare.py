"""Adding the words that notes need to `graph.yaml`."""

from __future__ import annotations

import re
from collections.abc import Collection

from knoten.console.prose import some
from knoten.engine.draft import Draft
from knoten.model.config import CONFIG_FILE, Config
from knoten.text.files import line_ending
from knoten.text.yaml_edit import YamlEditor, edited

TYPE, STATUS = "note", "active"
MENTIONS, CITES = "kn:mentions", "kn:cites"
RELATIONS = {MENTIONS: "kn:mentionedBy", CITES: "kn:citedBy"}
"""The relations of notes, with their inverses. They carry no doubt, and lead to no question."""

_MEANING = "a page of notes, imported from markdown"
_TAGS_NAMED = 5
_RULES_WITH_COMMENTS = r"(?m)^(?:#.*\n)*rules:"


def declare(draft: Draft, relations: Collection[str], tags: Collection[str]) -> None:
    """Adds to `graph.yaml` what it lacks of the type, the status, and these relations and tags.

    A list that the graph does not keep allows any word already, and so is not started.
    """
    config = draft.config
    added: list[str] = []

    def add_missing(editor: YamlEditor) -> None:
        if config.node_types and TYPE not in config.node_types:
            _add_type(editor, config)
            added.append(f"the type {TYPE}")
        if config.statuses and STATUS not in config.statuses:
            editor.extend(("statuses",), [STATUS])
            added.append(f"the status {STATUS}")
        for name in sorted(set(relations).difference(config.words.relations)):
            _add_relation(editor, name)
            added.append(f"the relation {name}")
        if config.tags and (lacking := sorted(set(tags).difference(config.tags))):
            editor.extend(("tags",), [*lacking])
            added.append(f"the tags {some(lacking, _TAGS_NAMED)}")

    new_file = edited(draft.read(CONFIG_FILE) or b"", add_missing)
    if added:
        draft.reconfigure(new_file)
        draft.call.notes.append(f"{CONFIG_FILE} now declares {', '.join(added)}.")


def _add_type(editor: YamlEditor, config: Config) -> None:
    if isinstance(config.settings["node_types"], dict):
        editor.set(("node_types", TYPE), _MEANING)
    else:
        editor.extend(("node_types",), [TYPE])


def _add_relation(editor: YamlEditor, name: str) -> None:
    if "relations" not in editor.values():  # the rules stay last, since people append to them
        opening = f"relations:{line_ending(editor.text) * 2}"
        editor.text = re.sub(_RULES_WITH_COMMENTS, rf"{opening}\g<0>", editor.text, count=1)
    editor.set(("relations", name), {"inverse": RELATIONS[name]})
