"""A graph's own vocabulary and rules, as `graph.yaml` declares them."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeGuard

from knoten import extensions, registry
from knoten.errors import InvalidInput, KnotenError, suggest
from knoten.extensions import NodeSource, ReadWrapper
from knoten.model.names import BINDING
from knoten.model.numbers import Goal, Tolerance
from knoten.model.vocabulary import ANY, ENTITY, Pack, Vocabulary
from knoten.text.values import Value, as_text

if TYPE_CHECKING:
    from knoten.model.packs import Kind

CONFIG_FILE = "graph.yaml"
CHARTER_FILE = "governance.yaml"
FORMAT = 1
KEYS = (
    "format",
    "name",
    "description",
    "base",
    "node_types",
    "statuses",
    "tags",
    "compressible",
    "metrics",
    "packs",
    "relations",
    "ranks",
    *registry.settings(),
    "rules",
)

_BASE_IRI = r"[A-Za-z][A-Za-z0-9+.-]*:[\w:/.~@!$&'()*+,;=-]*[/#:]"


class NewerFormat(KnotenError):
    """The graph was written by a later knoten, so nothing in it can be trusted to mean the same."""


class Config:
    """The checked contents of `graph.yaml`, joined with the packs that it turns on.

    An empty list of types, statuses or tags declares nothing, and so allows any word.
    """

    def __init__(
        self, settings: Value, lines: dict[str, int], pack: Callable[[str], Pack | None]
    ) -> None:
        """`pack` loads a built-in pack by its name, or one of the graph's own by its path."""
        self.lines = lines
        if not isinstance(settings, dict | None):
            raise self.error("", "the file must be `key: value` lines")
        self.settings = settings or {}
        self._check_format()
        self._check_keys()
        self.sources = extensions.active(NodeSource, settings=self.settings)
        """Where its nodes come from, besides its files."""
        for source in self.sources:
            source.check_settings(self)
        self.name = as_text(self.settings.get("name"))
        self.base = self._base()
        self.node_types = self._node_types()
        self.statuses = self._word_list("statuses")
        self.tags = self._word_list("tags")
        self.kinds: dict[str, Kind] = {}
        self.packs: dict[str, Pack] = {}
        pack_names = ["core", *(source.pack for source in self.sources)]
        vocabularies = [pack(name) or {} for name in pack_names]
        if self.settings.get("packs"):
            vocabularies = self._add_packs(vocabularies, pack)
        self.words = Vocabulary(*vocabularies)
        if "relations" in self.settings or "ranks" in self.settings:
            own = {"relations": self._relations(), "ranks": self._ranks()}
            self.words = Vocabulary(*vocabularies, own)
        self.compressible = self._compressible()
        self.tolerances: dict[str, Tolerance] = {}
        self.metrics = self._metrics()
        self.rules = self._rules()
        for wrapper in extensions.active(ReadWrapper, settings=self.settings):
            wrapper.check_settings(self)
        mounts = self.settings.get("mounts")
        self.mounts = list(mounts) if isinstance(mounts, dict) else []

    def mount_of(self, node_id: str) -> str | None:
        """The declared mount that an id such as `bio:x` starts with, if any."""
        name, colon, _ = node_id.partition(":")
        return name if colon and name in self.mounts else None

    @property
    def gate_type(self) -> str:
        """The type of a gate: `gate`, or `method` in a graph that declares only that word."""
        gate, former = self.words.type.gate, self.words.type.former_gate
        return former if former in self.node_types and gate not in self.node_types else gate

    @property
    def entity_types(self) -> list[str]:
        return [kind.type for kind in self.kinds.values() if kind.substrate == ENTITY]

    @property
    def premises(self) -> list[object]:
        """All that this config was made from, for use in the key of a cached answer."""
        return [self.settings, self.packs]

    @property
    def keeps_events(self) -> bool:
        return any(pack.get("events") for pack in self.packs.values())

    def may_be_outside(self, node_id: str) -> bool:
        """Whether a node of this id could exist without a file in this graph."""
        return bool(self.sources or self.mount_of(node_id))

    def allows(self, rel: str, source_type: str, target_type: str) -> bool:
        """Whether a relation may lead from a node of one type to a node of the other."""
        relation = self.words.relations[rel]
        if not relation.pairs:
            return True
        source, target = self._words_for_type(source_type), self._words_for_type(target_type)
        for start, end in relation.pairs:
            if start in source and end in target:
                return True
            if relation.symmetric and start in target and end in source:
                return True
        return False

    def _words_for_type(self, node_type: str) -> set[str]:
        """The words in a relation's pairs that cover this type."""
        if node_type in self.kinds:
            return {node_type, ANY, self.kinds[node_type].substrate}
        return {node_type, ANY}

    def error(self, key: str, message: str, hint: str | None = None) -> InvalidInput:
        """An error that points at the line of a top-level key of `graph.yaml`."""
        return InvalidInput(message, hint=hint, path=CONFIG_FILE, line=self.lines.get(key))

    def _check_format(self) -> None:
        number = self.settings.get("format", FORMAT)
        if type(number) is not int or number < 1:
            raise self.error("format", f"`format` must be a whole number, such as {FORMAT}")
        if number > FORMAT:
            raise NewerFormat(
                f"this graph has format {number} and this knoten reads {FORMAT}: upgrade knoten",
                path=CONFIG_FILE,
                line=self.lines.get("format"),
            )

    def _check_keys(self) -> None:
        if "overlay" in self.settings:
            hint = "An overlay is bound when it is made: knoten init NAME --overlay PARENT"
            raise self.error("overlay", f"this graph names a parent, and {BINDING} is gone", hint)
        for key in self.settings:
            if key not in KEYS:
                raise self.error(key, f"unknown key '{key}'", suggest(key, KEYS))

    def _base(self) -> str:
        base = as_text(self.settings.get("base"))
        if base and not re.fullmatch(_BASE_IRI, base):
            hint = "Write one such as `base: https://example.org/lab/`."
            raise self.error("base", "`base` must be an IRI that ends in /, # or :", hint)
        return base

    def _word_list(self, key: str) -> list[str]:
        listed = self.settings.get(key)
        if listed is None:
            return []
        if not isinstance(listed, list) or any(isinstance(word, list | dict) for word in listed):
            raise self.error(key, f"`{key}` must be a list of words", f"Write `{key}: [a, b]`.")
        return [as_text(word) for word in listed]

    def _node_types(self) -> dict[str, str]:
        """The declared types, each with its meaning, which is empty where they are a plain list."""
        declared = self.settings.get("node_types")
        if not isinstance(declared, dict):
            return dict.fromkeys(self._word_list("node_types"), "")
        for name, meaning in declared.items():
            if not isinstance(meaning, str) or not meaning.strip():
                raise self.error("node_types", f"the type '{name}' needs its meaning, as text")
        return {name: as_text(meaning) for name, meaning in declared.items()}

    def _add_packs(self, base: list[Pack], load: Callable[[str], Pack | None]) -> list[Pack]:
        """Take in the packs' kinds and rules, and give their vocabularies after those of `base`."""
        from knoten.model.packs import Packs

        packs, own_rules = Packs(load, base, self.node_types), self._rules()
        for name in self._word_list("packs"):
            try:
                packs.add(name)
            except InvalidInput as error:
                raise self.error("packs", error.message, error.hint) from None
        self.kinds, self.packs = packs.kinds, packs.loaded
        if self.node_types:
            self.node_types |= {name: kind.meaning for name, kind in self.kinds.items()}
        if packs.rules:
            self._add_rules(own_rules, packs.rules)
        return packs.vocabularies

    def _add_rules(self, own: list[dict[str, Value]], from_packs: list[Value]) -> None:
        self.settings = self.settings | {"rules": [*own, *from_packs]}
        ids = [as_text(rule.get("id")) for rule in self._rules()]
        for rule_id in ids[len(own) :]:
            if ids.count(rule_id) > 1:
                raise self.error("packs", f"a pack's rule '{rule_id}' has the id of another rule")

    def _relations(self) -> Pack:
        from knoten.model.relations import read_relations

        try:
            return read_relations(self.settings.get("relations"), self.words, self.node_types)
        except InvalidInput as error:
            raise self.error("relations", error.message, error.hint) from None

    def _ranks(self) -> dict[str, float]:
        """A rank for each status in `ranks`, spread evenly from open up to alive.

        The list has the weakest first. A fall stays lowest, wherever it is listed.
        """
        ladder = [
            word for word in self._word_list("ranks") if word not in ("fallen", *self.words.falls)
        ]
        for word in ladder:
            if self.statuses and word not in (*self.statuses, *self.words.meaning):
                message = f"`ranks` names '{word}', which is not in `statuses`"
                raise self.error("ranks", message, suggest(word, self.statuses))
        top = self.words.ranks[self.words.status.alive]
        return {word: top * step / max(len(ladder) - 1, 1) for step, word in enumerate(ladder)}

    def _compressible(self) -> list[str]:
        if "compressible" not in self.settings:
            return [self.words.type.finding]
        types = self._word_list("compressible")
        if not types:
            raise self.error("compressible", "`compressible` must name at least one type")
        for name in types:
            if self.node_types and name not in self.node_types:
                message = f"`compressible` names '{name}', which is not in `node_types`"
                raise self.error("compressible", message, suggest(name, self.node_types))
        return types

    def _metrics(self) -> dict[str, Goal]:
        """The goal of each declared metric. Its tolerance goes into `tolerances`."""
        if "metrics" not in self.settings:
            return {}
        declared = self.settings["metrics"]
        hint = "Write `NAME: {goal: max}` or `NAME: {goal: min}` under `metrics:`."
        if not declared or not isinstance(declared, dict):
            raise self.error("metrics", "`metrics` must name at least one metric", hint)
        goals: dict[str, Goal] = {}
        for name, traits in declared.items():
            if not _is_metric(traits):
                raise self.error("metrics", f"the metric '{name}' is malformed", hint)
            goals[name] = "min" if traits.get("goal") == "min" else "max"
            try:
                self.tolerances[name] = Tolerance(traits.get("tolerance", 0))
            except InvalidInput as error:
                raise self.error("metrics", f"for '{name}', {error.message}", error.hint) from None
        return goals

    def _rules(self) -> list[dict[str, Value]]:
        declared = self.settings.get("rules")
        if declared is None:
            return []
        if not isinstance(declared, list) or not all(isinstance(rule, dict) for rule in declared):
            raise self.error("rules", "`rules` must be a list of rules", "Open each with `- id:`.")
        return [rule for rule in declared if isinstance(rule, dict)]


def _is_metric(traits: Value) -> TypeGuard[dict[str, Value]]:
    return (
        isinstance(traits, dict)
        and traits.keys() <= {"goal", "tolerance"}
        and traits.get("goal", "max") in ("min", "max")
    )
