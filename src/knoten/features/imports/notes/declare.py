"""Adding the words that notes need to `graph.yaml`."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from knoten.console.prose import some
from knoten.engine.draft import Draft
from knoten.features.runs.declare import add_words, extend_config, make_room
from knoten.text.yaml_edit import YamlEditor

TYPE, STATUS = "note", "active"
MENTIONS, CITES = "kn:mentions", "kn:cites"
RELATIONS = {MENTIONS: "kn:mentionedBy", CITES: "kn:citedBy"}
"""The relations of notes, with their inverses. They carry no doubt, and lead to no question."""

_TAGS_NAMED = 5


def declare(draft: Draft, relations: Collection[str], tags: Collection[str]) -> None:
    """Adds to `graph.yaml` what it lacks of the type, the status, and these relations and tags.

    A list that the graph does not keep allows any word already, and so is not started.
    """
    config = draft.config

    def add_missing(editor: YamlEditor) -> Iterator[str]:
        yield from add_words(editor, config, TYPE, [STATUS])
        for name in sorted(set(relations).difference(config.words.relations)):
            make_room(editor, "relations")
            editor.set(("relations", name), {"inverse": RELATIONS[name]})
            yield f"the relation {name}"
        if config.tags and (lacking := sorted(set(tags).difference(config.tags))):
            editor.extend(("tags",), [*lacking])
            yield f"the tags {some(lacking, _TAGS_NAMED)}"

    extend_config(draft, add_missing)
