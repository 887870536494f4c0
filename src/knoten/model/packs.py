"""The packs that a graph turns on. They only add, and a clash is an error."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from knoten import registry
from knoten.errors import InvalidInput, suggest
from knoten.model.names import PACKS
from knoten.model.relations import read_relations
from knoten.model.vocabulary import ANY, ENTITY, NOTE, Pack, Vocabulary
from knoten.text.values import Value, as_text, comma_list

BUILT_IN = registry.packs()
KEYS = ("description", "requires", "events", "entities", "notes", "relations", "rules")

_KIND_KEYS = ("meaning", "aliases", "entity_types", "type")


class Kind(NamedTuple):
    """A type of node that a pack adds. It needs no status."""

    name: str
    """The kind's name, as the verbs spell it."""
    type: str
    """The `type` in its nodes' files."""
    substrate: str
    """`ENTITY` or `NOTE`."""
    meaning: str
    aliases: list[str]
    entity_types: list[str]


def pack_path(name: str) -> str:
    return f"{PACKS}/{name}.yaml"


class Packs:
    """Gathers the kinds, relations and rules of packs, and of the packs that they require."""

    def __init__(
        self, load: Callable[[str], Pack | None], base: list[Pack], own: Collection[str]
    ) -> None:
        """`load` takes a built-in's name or a path in the graph. `own` are the graph's types."""
        self._load = load
        self._own = own
        self.vocabularies = list(base)
        self.loaded: dict[str, Pack] = {}
        self.kinds: dict[str, Kind] = {}
        self.rules: list[Value] = []

    def add(self, name: str, wanted_by: tuple[str, ...] = ()) -> None:
        name = name.removeprefix(f"{PACKS}/").removesuffix(".yaml")
        if name in wanted_by:
            raise InvalidInput(f"packs require each other: {' → '.join([*wanted_by, name])}")
        if name in self.loaded:
            return
        pack = self._find(name)
        for required in comma_list(pack.get("requires")):
            self.add(required, (*wanted_by, name))
        legal_keys = (*KEYS, "verbs") if name in BUILT_IN else KEYS
        try:
            self._join(pack, legal_keys)
        except InvalidInput as error:
            raise InvalidInput(f"in the pack '{name}', {error.message}", hint=error.hint) from None
        self.loaded[name] = pack

    def _find(self, name: str) -> Pack:
        own = self._load(pack_path(name)) if re.fullmatch(r"[\w-]+", name) else None
        if own is not None and name in BUILT_IN:
            raise InvalidInput(f"{pack_path(name)} has the name of a pack that comes with knoten")
        pack = self._load(name) if name in BUILT_IN else own
        if pack is None:
            hint = f"{suggest(name, BUILT_IN)} One of your own is the file {pack_path('NAME')}."
            raise InvalidInput(f"there is no pack '{name}'", hint=hint)
        if not isinstance(pack, dict):
            raise InvalidInput(f"{pack_path(name)} must be `key: value` lines")
        return pack

    def _join(self, pack: Pack, legal_keys: tuple[str, ...]) -> None:
        for key in pack:
            if key not in legal_keys:
                raise InvalidInput(f"'{key}' is an unknown key", hint=suggest(key, KEYS))
        words = Vocabulary(*self.vocabularies)
        for kind in (*_kinds(pack.get("entities"), ENTITY), *_kinds(pack.get("notes"), NOTE)):
            self._add_kind(kind, words)
        self._add_relations(pack.get("relations"), words)
        rules = pack.get("rules") or []
        if not isinstance(rules, list):
            raise InvalidInput("`rules` must be a list of rules")
        self.rules += rules

    def _add_kind(self, kind: Kind, words: Vocabulary) -> None:
        types = {*self._own, *self.kinds, *vars(words.type).values(), ENTITY, NOTE, ANY}
        names = {word for other in self.kinds.values() for word in (other.name, *other.aliases)}
        clashes = ({kind.type} & types) | ({kind.name, *kind.aliases} & names)
        if clashes:
            word, hint = min(clashes), None
            if word in self._own:
                hint = "Take it out of `node_types`, or leave the pack off."
            raise InvalidInput(f"the type '{word}' exists already", hint=hint)
        self.kinds[kind.type] = kind

    def _add_relations(self, declared: Value, words: Vocabulary) -> None:
        # A graph that declares no types allows any.
        types = [*self._own, *self.kinds] if self._own else []
        relations = read_relations(declared, words, types)
        for name, traits in relations.items():
            existing = words.relations.get(name)
            if existing and (traits.keys() != {"pairs"} or not existing.pairs):
                hint = "A pack can only add `pairs` to a relation that has some."
                raise InvalidInput(f"the relation '{name}' exists already", hint=hint)
        self.vocabularies.append({"relations": relations})


def _kinds(declared: Any, substrate: str) -> list[Kind]:
    if not declared:
        return []
    if not isinstance(declared, dict):
        raise InvalidInput(f"each kind of {substrate} must be written `NAME: {{meaning: TEXT}}`")
    return [_kind(name, traits or {}, substrate) for name, traits in declared.items()]


def _kind(name: str, traits: Any, substrate: str) -> Kind:
    if not isinstance(traits, dict):
        raise InvalidInput(f"the kind '{name}' must be written `{name}: {{meaning: TEXT}}`")
    for key in traits:
        if key not in _KIND_KEYS:
            message = f"the kind '{name}' has the unknown key '{key}'"
            raise InvalidInput(message, hint=suggest(key, _KIND_KEYS))
    return Kind(
        name=name,
        type=as_text(traits.get("type")) or name,
        substrate=substrate,
        meaning=as_text(traits.get("meaning")),
        aliases=comma_list(traits.get("aliases")),
        entity_types=comma_list(traits.get("entity_types")),
    )
