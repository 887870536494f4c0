"""Reading the `relations` of `graph.yaml` or of a pack."""

from __future__ import annotations

import re
from collections.abc import Collection

from knoten.errors import InvalidInput, suggest
from knoten.model.vocabulary import ANY, ENTITY, NOTE, Pack, Vocabulary
from knoten.text.values import Value, comma_list

FLAGS = ("symmetric", "weighted", "replaces")
RELATION_KEYS = ("inverse", "carries", "pairs", *FLAGS)

_FORM = "Write `NAME: {inverse: OTHER, carries: [dead, retracted]}` under `relations:`."


def read_relations(declared: Value, words: Vocabulary, types: Collection[str]) -> Pack:
    """Check the relations that are to be added to `words`, and give them as a pack has them.

    A pair must name some of `types`, or any type if there are none.
    """
    declared = declared or {}
    if not isinstance(declared, dict):
        raise InvalidInput("`relations` must be a mapping", hint=_FORM)
    relations = {}
    for name, traits in declared.items():
        if not isinstance(traits, dict) or re.search(r"[\s=]|^$", name):
            raise InvalidInput(f"the relation '{name}' is malformed", hint=_FORM)
        try:
            relations[name] = _relation(name, traits, words, types)
        except InvalidInput as error:
            raise InvalidInput(f"the relation '{name}' {error.message}", hint=error.hint) from None
    _check_distinct(relations, words)
    return relations


def _check_distinct(relations: Pack, words: Vocabulary) -> None:
    """Refuse a word that would name two relations, or a relation and an inverse."""
    inverses = {name: relation.inverse for name, relation in words.relations.items()}
    symmetric = set(words.relations_that("symmetric"))
    for name, traits in relations.items():
        if "inverse" in traits:
            inverses[name] = traits["inverse"]
        if traits.get("symmetric"):
            symmetric.add(name)
    spellings = [*inverses, *(word for name, word in inverses.items() if name not in symmetric)]
    for word in spellings:
        if spellings.count(word) > 1:
            raise InvalidInput(f"'{word}' names more than one relation or inverse")


def _relation(
    name: str, traits: dict[str, Value], words: Vocabulary, types: Collection[str]
) -> dict[str, Value]:
    """The checked traits of one relation. An error's message follows "the relation 'NAME'"."""
    _check_keys(traits)
    checked = dict(traits)
    if traits.get("symmetric") and checked.setdefault("inverse", name) != name:
        raise InvalidInput("is symmetric, and so its own inverse")
    inverse = checked.get("inverse")
    keeps_its_inverse = "inverse" not in checked and name in words.relations
    if not keeps_its_inverse and not (inverse and isinstance(inverse, str)):
        raise InvalidInput("needs an `inverse`")
    if "carries" in traits:
        checked |= {"carries": _carried_falls(traits["carries"], words), "general": False}
    if "pairs" in traits:
        checked["pairs"] = _pairs(traits["pairs"], types)
    return checked


def _check_keys(traits: dict[str, Value]) -> None:
    for key in traits:
        if key not in RELATION_KEYS:
            raise InvalidInput(f"has the unknown key '{key}'", hint=suggest(key, RELATION_KEYS))
    for key in FLAGS:
        if not isinstance(traits.get(key, False), bool):
            raise InvalidInput(f"takes true or false for `{key}`")


def _carried_falls(declared: Value, words: Vocabulary) -> Value:
    falls = comma_list(declared)
    for fall in falls:
        if fall not in words.falls:
            raise InvalidInput(f"cannot carry '{fall}'", hint=suggest(fall, words.falls))
    return list(falls)


def _pairs(declared: Value, types: Collection[str]) -> Value:
    if not declared or not isinstance(declared, dict):
        raise InvalidInput("has malformed `pairs`", hint="Write `pairs: {SOURCE: [TARGET, ...]}`.")
    pairs = [(source, to) for source, targets in declared.items() for to in comma_list(targets)]
    legal = [*types, ENTITY, NOTE, ANY]
    unknown = [word for pair in pairs for word in pair if word not in legal]
    if types and unknown:
        word = unknown[0]
        raise InvalidInput(f"pairs the unknown type '{word}'", hint=suggest(word, legal))
    return [[source, to] for source, to in pairs]
