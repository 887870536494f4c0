"""A graph's own vocabulary and rules, as `graph.yaml` declares them."""

from __future__ import annotations

import re
from collections.abc import Callable

from knoten.errors import InvalidInput, KnotenError, suggest
from knoten.model.numbers import Goal, Tolerance
from knoten.model.vocabulary import Pack, Vocabulary
from knoten.text.values import Value, as_text, comma_list

CONFIG_FILE = "graph.yaml"
FORMAT = 1
KEYS = (
    "format",
    "name",
    "description",
    "node_types",
    "statuses",
    "tags",
    "compressible",
    "metrics",
    "relations",
    "ranks",
    "commits",
    "rules",
)

RELATION_KEYS = ("inverse", "carries")


class NewerFormat(KnotenError):
    """The graph was written by a later knoten, so nothing in it can be trusted to mean the same."""


class Config:
    """An empty list of types, statuses or tags declares nothing, and so allows any word."""

    def __init__(self, settings: Value, lines: dict[str, int], pack: Callable[[str], Pack]) -> None:
        """`pack` loads a vocabulary pack by its name."""
        self.lines = lines
        if not isinstance(settings, dict | None):
            raise self.error("", "the file must be `key: value` lines")
        self.settings = settings or {}
        self._check_format()
        for key in self.settings:
            if key not in KEYS:
                raise self.error(key, f"unknown key '{key}'", suggest(key, KEYS))
        self.commits = self._commits()
        self.name = as_text(self.settings.get("name"))
        self.node_types = self._node_types()
        self.statuses = self._words("statuses")
        self.tags = self._words("tags")
        packs = [pack(name) for name in ["core", *["ckc"] * bool(self.commits)]]
        self.words = Vocabulary(*packs)
        if "relations" in self.settings or "ranks" in self.settings:
            self.words = Vocabulary(
                *packs, {"relations": self._relations(), "ranks": self._ranks()}
            )
        self.compressible = self._compressible()
        self.tolerances: dict[str, Tolerance] = {}
        self.metrics = self._metrics()
        self.rules = self._rules()

    @property
    def gate_type(self) -> str:
        """Gates were once called methods, and a graph that declares only that word still may."""
        gate, former = self.words.type.gate, self.words.type.former_gate
        return former if former in self.node_types and gate not in self.node_types else gate

    def error(self, key: str, message: str, hint: str | None = None) -> InvalidInput:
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

    def _words(self, key: str) -> list[str]:
        listed = self.settings.get(key)
        if listed is None:
            return []
        if not isinstance(listed, list) or any(isinstance(word, list | dict) for word in listed):
            raise self.error(key, f"`{key}` must be a list of words", f"Write `{key}: [a, b]`.")
        return [as_text(word) for word in listed]

    def _node_types(self) -> dict[str, str]:
        declared = self.settings.get("node_types")
        if not isinstance(declared, dict):
            return dict.fromkeys(self._words("node_types"), "")
        for name, meaning in declared.items():
            if not isinstance(meaning, str) or not meaning.strip():
                raise self.error("node_types", f"the type '{name}' needs its meaning, as text")
        return {name: as_text(meaning) for name, meaning in declared.items()}

    def _commits(self) -> str | None:
        path = self.settings.get("commits")
        if "commits" in self.settings and not (path and isinstance(path, str)):
            hint = (
                "Write `commits: .` for the graph's own repository, or `..` for the one around it."
            )
            raise self.error("commits", "`commits` must be a path", hint)
        return path if isinstance(path, str) else None

    def _relations(self) -> Pack:
        declared = self.settings.get("relations") or {}
        hint = "Write `NAME: {inverse: OTHER, carries: [dead, retracted]}` under `relations:`."
        if not isinstance(declared, dict):
            raise self.error("relations", "`relations` must be a mapping", hint)
        relations = {}
        for name, traits in declared.items():
            if not isinstance(traits, dict) or re.search(r"[\s=]|^$", name):
                raise self.error("relations", f"the relation '{name}' is malformed", hint)
            relations[name] = self._relation(name, traits)
        known = {name: relation.inverse for name, relation in self.words.relations.items()}
        inverses = known | {name: t["inverse"] for name, t in relations.items() if "inverse" in t}
        spellings = [*inverses, *inverses.values()]
        for word in (word for word in spellings if spellings.count(word) > 1):
            raise self.error("relations", f"'{word}' names more than one relation or inverse")
        return relations

    def _relation(self, name: str, traits: dict[str, Value]) -> dict[str, Value]:
        for key in traits.keys() - RELATION_KEYS:
            message = f"the relation '{name}' has the unknown key '{key}'"
            raise self.error("relations", message, suggest(key, RELATION_KEYS))
        inverse = traits.get("inverse", "kept" if name in self.words.relations else None)
        if not inverse or not isinstance(inverse, str):
            raise self.error("relations", f"the relation '{name}' needs an `inverse`")
        if "carries" not in traits:
            return traits
        kinds = comma_list(traits["carries"])
        for kind in (kind for kind in kinds if kind not in self.words.falls):
            message = f"the relation '{name}' cannot carry '{kind}'"
            raise self.error("relations", message, suggest(kind, self.words.falls))
        return traits | {"carries": list(kinds), "general": False}

    def _ranks(self) -> dict[str, float]:
        """Weakest first, spread over the span from open to alive. A fall stays lowest."""
        ladder = [
            word for word in self._words("ranks") if word not in ("fallen", *self.words.falls)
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
        types = self._words("compressible")
        if not types:
            raise self.error("compressible", "`compressible` must name at least one type")
        for name in types:
            if self.node_types and name not in self.node_types:
                message = f"`compressible` names '{name}', which is not in `node_types`"
                raise self.error("compressible", message, suggest(name, self.node_types))
        return types

    def _metrics(self) -> dict[str, Goal]:
        if "metrics" not in self.settings:
            return {}
        declared = self.settings["metrics"]
        hint = "Write `NAME: {goal: max}` or `NAME: {goal: min}` under `metrics:`."
        if not declared or not isinstance(declared, dict):
            raise self.error("metrics", "`metrics` must name at least one metric", hint)
        goals: dict[str, Goal] = {}
        for name, traits in declared.items():
            rest = dict(traits) if isinstance(traits, dict) else {"": None}
            goal, tolerance = rest.pop("goal", "max"), rest.pop("tolerance", 0)
            if rest or goal not in ("min", "max"):
                raise self.error("metrics", f"the metric '{name}' is malformed", hint)
            goals[name] = "min" if goal == "min" else "max"
            try:
                self.tolerances[name] = Tolerance(tolerance)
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
