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
    """They are to join `words`. With no `types`, a pair may name any."""
    if not isinstance(declared := declared or {}, dict):
        raise InvalidInput("`relations` must be a mapping", hint=_FORM)
    relations = {}
    for name, traits in declared.items():
        if not isinstance(traits, dict) or re.search(r"[\s=]|^$", name):
            raise InvalidInput(f"the relation '{name}' is malformed", hint=_FORM)
        try:
            relations[name] = _relation(name, traits, words, types)
        except InvalidInput as error:
            raise InvalidInput(f"the relation '{name}' {error.message}", hint=error.hint) from None
    known = {name: relation.inverse for name, relation in words.relations.items()}
    inverses = known | {name: t["inverse"] for name, t in relations.items() if "inverse" in t}
    symmetric = {name for name, traits in relations.items() if traits.get("symmetric")}
    symmetric.update(words.relations_that("symmetric"))
    spellings = [*inverses, *(word for name, word in inverses.items() if name not in symmetric)]
    for word in (word for word in spellings if spellings.count(word) > 1):
        raise InvalidInput(f"'{word}' names more than one relation or inverse")
    return relations


def _relation(
    name: str, traits: dict[str, Value], words: Vocabulary, types: Collection[str]
) -> dict[str, Value]:
    for key in traits.keys() - RELATION_KEYS:
        raise InvalidInput(f"has the unknown key '{key}'", hint=suggest(key, RELATION_KEYS))
    for key in (key for key in FLAGS if not isinstance(traits.get(key, False), bool)):
        raise InvalidInput(f"takes true or false for `{key}`")
    read = dict(traits)
    if traits.get("symmetric") and read.setdefault("inverse", name) != name:
        raise InvalidInput("is symmetric, and so its own inverse")
    inverse = read.get("inverse", "kept" if name in words.relations else None)
    if not inverse or not isinstance(inverse, str):
        raise InvalidInput("needs an `inverse`")
    if "carries" in traits:
        kinds = comma_list(traits["carries"])
        for kind in (kind for kind in kinds if kind not in words.falls):
            raise InvalidInput(f"cannot carry '{kind}'", hint=suggest(kind, words.falls))
        read |= {"carries": list(kinds), "general": False}
    if "pairs" in traits:
        read["pairs"] = _pairs(traits["pairs"], types)
    return read


def _pairs(declared: Value, types: Collection[str]) -> Value:
    if not declared or not isinstance(declared, dict):
        raise InvalidInput("has malformed `pairs`", hint="Write `pairs: {SOURCE: [TARGET, ...]}`.")
    pairs = [[source, to] for source, targets in declared.items() for to in comma_list(targets)]
    legal = [*types, ENTITY, NOTE, ANY]
    for word in (word for pair in pairs for word in pair if types and word not in legal):
        raise InvalidInput(f"pairs the unknown type '{word}'", hint=suggest(word, legal))
    return [[*pair] for pair in pairs]
