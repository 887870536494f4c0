"""A graph's own vocabulary and rules, as `graph.yaml` declares them."""

from __future__ import annotations

from typing import Literal

from knoten.errors import InvalidInput, KnotenError, suggest
from knoten.model.vocabulary import Vocabulary
from knoten.text.values import Value, as_text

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
    "rules",
)

Goal = Literal["min", "max"]


class NewerFormat(KnotenError):
    """The graph was written by a later knoten, so nothing in it can be trusted to mean the same."""


class Config:
    """An empty list of types, statuses or tags declares nothing, and so allows any word."""

    def __init__(self, settings: Value, lines: dict[str, int], core: Vocabulary) -> None:
        self.lines = lines
        if not isinstance(settings, dict | None):
            raise self.error("", "the file must be `key: value` lines")
        self.settings = settings or {}
        self._check_format()
        for key in self.settings:
            if key not in KEYS:
                raise self.error(key, f"unknown key '{key}'", suggest(key, KEYS))
        self.words = core
        self.name = as_text(self.settings.get("name"))
        self.node_types = self._node_types()
        self.statuses = self._words("statuses")
        self.tags = self._words("tags")
        self.compressible = self._compressible()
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
        for name, traits in declared.items():
            if traits not in ({}, {"goal": "max"}, {"goal": "min"}):
                raise self.error("metrics", f"the metric '{name}' is malformed", hint)
        return {name: "min" if declared[name] == {"goal": "min"} else "max" for name in declared}

    def _rules(self) -> list[dict[str, Value]]:
        declared = self.settings.get("rules")
        if declared is None:
            return []
        if not isinstance(declared, list) or not all(isinstance(rule, dict) for rule in declared):
            raise self.error("rules", "`rules` must be a list of rules", "Open each with `- id:`.")
        return [rule for rule in declared if isinstance(rule, dict)]
