"""Mending a slip of the keyboard, with the old value and the reason left in the node."""

from __future__ import annotations

from knoten.daily.writing.content import Sections
from knoten.engine.arguments import several
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.model.node import Node
from knoten.model.records import AMENDED, replaced_results
from knoten.text.values import Value, is_missing


def record_amendment(
    draft: Draft, old: Node, reason: str, title: str | None, sections: Sections
) -> None:
    """Replace the title and sections, and account for them and for the results already set."""
    if is_missing(reason):
        raise InvalidInput("give the reason for the amendment")
    editor, new = draft.edit(old), draft.require(old.id)
    entries: list[dict[str, Value]] = [
        {"result": name, "was": old.results[name], "now": new.results.get(name)}
        for name in replaced_results(old, new)
    ]
    if title is not None and title.strip() != old.title:
        editor.set_title(title)
        entries += [{"title": True, "was": old.title}] * (not is_missing(old.title))
    for heading, text in sections.items():
        if was := editor.replace_section(heading, "\n\n".join(several(text))):
            entries.append({"section": heading, "was": was})
    if entries:
        why: dict[str, Value] = {"reason": reason.strip(), "date": draft.today}
        editor.frontmatter.extend(AMENDED, [entry | why for entry in entries])
