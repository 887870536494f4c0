"""A digest in the words of `knoten digest`, in pieces that a page can lay out and link."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from knoten.features.page.runs.cells import cell
from knoten.features.runs.lessons.answer import Digest, Parameter, Pile, RunGroup, Suggestion
from knoten.features.runs.lessons.prose import Keep, digest_sections, head_paragraphs
from knoten.features.runs.lessons.screen import Section
from knoten.text.settings import name_key

Json = dict[str, Any]

_ITEMS = 200
"""The most lines in one section."""
_RUNS_LINKED = 8
_HEADING = r"([A-Z ]+\b)[,: ]*(.*)"
"""A section's title is in capitals, and a note may follow it."""


def digest_fields(digest: Digest, rows: Mapping[str, int], crashed: str) -> Json:
    """The head, the sections and a plot for each parameter. `rows` has each run's place."""
    sections = [each for each in digest_sections(digest, everything=False) if each.items]
    sections.sort(key=lambda each: each.items is not digest.suggestions)
    return {
        "head": list(map(_unwrapped, head_paragraphs(digest))),
        "sections": [
            _section(each) | {"hasPlots": each.items is digest.parameters} for each in sections
        ],
        "plots": [_plot(each, digest, rows, crashed) for each in digest.parameters[:_ITEMS]],
    }


def _unwrapped(lines: Iterable[str]) -> str:
    return " ".join(map(str.strip, lines))


def _section(section: Section) -> Json:
    title, note = re.findall(_HEADING, section.heading)[0]
    return {
        "title": title.strip().capitalize(),
        "note": note,
        "count": len(section.items),
        "items": [_item(item, section.lines_of(item)) for item in section.items[:_ITEMS]],
    }


def _item(item: object, lines: list[str]) -> Json:
    """One entry of a section, with the runs that it tells of."""
    if isinstance(item, Keep):
        share = None if item.share is None else f"{item.share:.0%}"
        return {"keep": item.run.id, "effect": item.effect, "share": share, "text": item.lead}
    if isinstance(item, Suggestion):
        return {"name": item.what, "text": f"{item.why}.", "command": item.command}
    if isinstance(item, Pile):
        return {"text": lines[0].strip(), "command": item.command, "runs": item.runs[:_RUNS_LINKED]}
    text = _unwrapped(lines)
    if isinstance(item, RunGroup):
        return {"text": text, "runs": [run.id for run in item.runs[:_RUNS_LINKED]]}
    if isinstance(item, Parameter):
        return {"name": item.name, "text": text.removeprefix(f"{item.name}: ")}
    return {"text": text}


def _plot(parameter: Parameter, digest: Digest, rows: Mapping[str, int], crashed: str) -> Json:
    """The runs to plot: all in a sweep, and else those that tell of this parameter alone."""
    tries = [
        each
        for each in parameter.tries
        if digest.is_sweep
        or each.effect is not None
        or (each.status == crashed and not each.with_others)
    ]
    return {
        "key": name_key(parameter.name),
        "start": cell(parameter.start),
        "best": None if parameter.matters is False else cell(parameter.best),
        "rows": [rows[each.id] for each in tries if each.value is not None],
    }
