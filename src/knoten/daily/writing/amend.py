"""Mending a slip of the keyboard, with the old value and the reason left in the node."""

from __future__ import annotations

from knoten.daily.writing.content import Sections
from knoten.engine.arguments import several
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.model.amendments import AMENDED, replaced_results
from knoten.model.node import Node
from knoten.text.values import Value, is_missing


def record_amendment(
    draft: Draft, old: Node, reason: str, title: str | None, sections: Sections
) -> None:
    """Replaces the title and sections, and records their old values and those of set results."""
    why = _why(draft, reason)
    editor, new = draft.edit(old), draft.require(old.id)
    entries: list[dict[str, Value]] = [
        {"result": name, "was": old.results[name], "now": new.results.get(name)}
        for name in replaced_results(old, new)
    ]
    if title is not None and title.strip() != old.title:
        editor.set_title(title)
        if not is_missing(old.title):
            entries.append({"title": True, "was": old.title})
    for heading, text in sections.items():
        old_text = editor.replace_section(heading, "\n\n".join(several(text)))
        if old_text:
            entries.append({"section": heading, "was": old_text})
    if entries:
        editor.frontmatter.extend(AMENDED, [entry | why for entry in entries])


def amend_status(draft: Draft, old: Node, status: str, reason: str) -> None:
    """Replaces a status that was given by mistake, and records the old one."""
    entry: dict[str, Value] = {"field": "status", "was": old.status, "now": status}
    editor = draft.edit(old)
    editor.frontmatter.set(("status",), status)
    editor.frontmatter.extend(AMENDED, [entry | _why(draft, reason)])
    draft.stamp(old.id)


def _why(draft: Draft, reason: str) -> dict[str, Value]:
    if is_missing(reason):
        raise InvalidInput("give the reason for the amendment")
    return {"reason": reason.strip(), "date": draft.today}
