"""Looks things up in the tables, and imports them when they are first asked for.

`Graph`, `knoten.__all__`, the commands, the verbs, MCP and HTTP all get their lists from here.
"""

from __future__ import annotations

import functools
import importlib
import keyword
from typing import Any

from knoten.daily import DAILY
from knoten.declaration import Declaration
from knoten.features import FEATURES
from knoten.table import Entry, Feature, Group

TABLE = (DAILY, *FEATURES)

_CORE_EXPORTS = {
    "knoten.analysis.chains": ("Chain",),
    "knoten.analysis.compression": ("Cluster",),
    "knoten.analysis.loops.contrast": ("Contrast",),
    "knoten.analysis.metrics": ("MetricSummary", "Point"),
    "knoten.analysis.loops.runs": ("Run",),
    "knoten.analysis.loops.series_summaries": ("Series",),
    "knoten.errors": (
        "Ambiguous",
        "InvalidInput",
        "KnotenError",
        "NotFound",
        "ParseError",
        "StorageError",
        "TimeLimit",
    ),
    "knoten.graph": ("Govern", "Graph", "Lean", "Verbs"),
    "knoten.model.read_label": ("Folded", "ReadLabel"),
    "knoten.model.snapshot": ("Unreadable",),
    "knoten.model.violation": ("Refused", "Violation"),
}


class Listed(Declaration):
    """An entry of the table, with the feature that holds it."""

    feature: Feature
    entry: Entry

    @property
    def group(self) -> str:
        return self.entry.name.rpartition(".")[0]

    @property
    def name(self) -> str:
        """Its name within its group."""
        return self.entry.name.rpartition(".")[2]

    @property
    def method(self) -> str:
        return self.entry.method or self.name.replace("-", "_")

    @property
    def module(self) -> str:
        return f"{self.feature.package}.{self.entry.module or self.method}"

    @property
    def attribute(self) -> str:
        """The operation's name in its module. One called `list` is `list_` there."""
        is_taken = keyword.iskeyword(self.method) or self.method == "list"
        return f"{self.method}_" if is_taken else self.method

    def operation(self) -> Any:
        return getattr(importlib.import_module(self.module), self.attribute)

    def command(self) -> Any:
        return importlib.import_module(self.module).COMMAND


def load(feature: Feature, target: str) -> Any:
    """Imports `module:name` from a feature's folder."""
    module, _, name = target.partition(":")
    return getattr(importlib.import_module(f"{feature.package}.{module}"), name)


@functools.cache
def entries() -> list[Listed]:
    return [Listed(feature, entry) for feature in TABLE for entry in feature.entries]


def methods(group: str = "") -> dict[str, Listed]:
    """The methods of `Graph`, or of one of its groups, by name."""
    return {
        listed.method: listed
        for listed in entries()
        if listed.group == group and listed.entry.has_method
    }


def commands(group: str = "") -> dict[str, Listed]:
    """The commands of `knoten`, or of one of its groups, by name."""
    return {
        listed.name: listed
        for listed in entries()
        if listed.group == group and listed.entry.heading
    }


def groups() -> dict[str, Group]:
    return {group.name: group for feature in TABLE for group in feature.groups}


@functools.cache
def exports() -> dict[str, str]:
    """The module of each name in `knoten.__all__`."""
    modules = {name: module for module, names in _CORE_EXPORTS.items() for name in names}
    for listed in entries():
        modules |= dict.fromkeys(listed.entry.exports, listed.module)
    for feature in TABLE:
        for target in feature.exports:
            module, _, name = target.partition(":")
            modules[name] = f"{feature.package}.{module}"
    return dict(sorted(modules.items()))


def settings() -> list[str]:
    """The keys that features add to `graph.yaml`."""
    return [key for feature in TABLE for key in feature.settings]


def packs() -> list[str]:
    """The packs that come with knoten, and that `graph.yaml` may turn on."""
    return [name for feature in TABLE for name in feature.packs]


def pack_file(name: str) -> str:
    """Where a pack that comes with knoten lies in the package."""
    for feature in TABLE:
        if name in feature.packs or name in feature.own_packs:
            folder = feature.package.removeprefix("knoten.").replace(".", "/")
            return f"{folder}/packs/{name}.yaml"
    return f"model/{name}.yaml"
