"""Reads the words that a verb is given, in whatever spelling."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TypeVar

from knoten.errors import InvalidInput, nearest
from knoten.model.config import Config
from knoten.model.packs import Kind
from knoten.model.vocabulary import ENTITY, NOTE

Meaning = TypeVar("Meaning")

OUT, IN, BOTH = "outgoing", "incoming", "both"


def one_of(word: str, what: str, legal: Iterable[str]) -> str:
    """The legal spelling of a word: `Introduced-By` and `introducedby` give `introduced_by`."""
    return _look_up(word, what, {spelling: spelling for spelling in legal})


def parse_direction(word: str) -> str:
    return _look_up(word, "direction", {"out": OUT, OUT: OUT, "in": IN, IN: IN, BOTH: BOTH})


def parse_kinds(
    config: Config, kind: str, entity_kind: str | None = None, note_kind: str | None = None
) -> list[Kind]:
    """The kinds that a verb's arguments select: all of one substrate, in the order declared."""
    declared = config.kinds.values()
    spellings = {one.name: [one] for one in declared}
    spellings |= {word: [one] for one in declared for word in (one.type, *one.aliases)}
    groups = {word: [one for one in declared if one.substrate == word] for word in (ENTITY, NOTE)}
    if kind in config.node_types and kind not in spellings:
        hint = "Use knoten.commit, knoten.index or knoten.query."
        raise InvalidInput(f"{kind} is no kind of entity or note", hint=hint)
    chosen = _look_up(kind, "kind", groups | spellings)
    for substrate, word in ((ENTITY, entity_kind), (NOTE, note_kind)):
        if word is None:
            continue
        legal = {key: kinds for key, kinds in spellings.items() if kinds[0].substrate == substrate}
        narrower = _look_up(word, f"{substrate} kind", legal)
        if narrower[0] not in chosen:
            raise InvalidInput(f"kind '{kind}' contradicts {substrate}_kind '{word}'")
        chosen = narrower
    return chosen


def _look_up(word: str, what: str, legal: Mapping[str, Meaning]) -> Meaning:
    """What a word means, whatever its case and separators. `what` names it in the error."""
    if word in legal:
        return legal[word]
    for spelling, meaning in legal.items():
        if _normalized(spelling) == _normalized(word):
            return meaning
    close = nearest(word, legal)
    guess = f"Did you mean '{close}'? " if close else ""
    choices = f"Choose from: {', '.join(legal)}." if legal else "There are none."
    raise InvalidInput(f"there is no {what} '{word}'", hint=guess + choices)


def _normalized(word: str) -> str:
    return re.sub(r"[\s_-]", "", word.casefold())
