"""The words that a verb is given, in whatever spelling."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TypeVar

from knoten.errors import InvalidInput, nearest
from knoten.model.config import Config
from knoten.model.packs import Kind
from knoten.model.vocabulary import ENTITY, NOTE

Meant = TypeVar("Meant")

OUT, IN, BOTH = "outgoing", "incoming", "both"


def meant(word: str, what: str, legal: Mapping[str, Meant]) -> Meant:
    """`Introduced-By` and `introducedby` both mean `introduced_by`."""
    if word in legal:
        return legal[word]
    for spelling, meaning in legal.items():
        if _bare(spelling) == _bare(word):
            return meaning
    guess = f"Did you mean '{close}'? " if (close := nearest(word, legal)) else ""
    listed = f"Choose from: {', '.join(legal)}." if legal else "There are none."
    raise InvalidInput(f"there is no {what} '{word}'", hint=guess + listed)


def one_of(word: str, what: str, legal: Iterable[str]) -> str:
    return meant(word, what, {each: each for each in legal})


def direction_meant(word: str) -> str:
    return meant(word, "direction", {"out": OUT, OUT: OUT, "in": IN, IN: IN, BOTH: BOTH})


def kinds_meant(
    config: Config, kind: str, entity_kind: str | None = None, note_kind: str | None = None
) -> list[Kind]:
    """All of one substrate, in the order declared."""
    every = config.kinds.values()
    spellings = {each.name: [each] for each in every}
    spellings |= {word: [each] for each in every for word in (each.type, *each.aliases)}
    groups = {word: [each for each in every if each.substrate == word] for word in (ENTITY, NOTE)}
    if kind in config.node_types and kind not in spellings:
        hint = "Use knoten.commit, knoten.index or knoten.query."
        raise InvalidInput(f"{kind} is no kind of entity or note", hint=hint)
    chosen = meant(kind, "kind", groups | spellings)
    for substrate, word in ((ENTITY, entity_kind), (NOTE, note_kind)):
        if word is not None:
            legal = {key: one for key, one in spellings.items() if one[0].substrate == substrate}
            if (narrower := meant(word, f"{substrate} kind", legal))[0] not in chosen:
                raise InvalidInput(f"kind '{kind}' contradicts {substrate}_kind '{word}'")
            chosen = narrower
    return chosen


def _bare(word: str) -> str:
    return re.sub(r"[\s_-]", "", word.casefold())
