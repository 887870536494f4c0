"""`mounts`, `datasets`, `labels` and `trust_chains` in `graph.yaml`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from knoten.errors import InvalidInput, suggest
from knoten.features.mounts.labels import Declaration, Label, Ranks, lowered, parse_floor
from knoten.features.mounts.trust_chains import TRUST_CHAINS, TrustChains, parse_names
from knoten.model.names import check_id
from knoten.model.partitions import META, ROOT, SELF
from knoten.text.values import Value, as_text, comma_list

if TYPE_CHECKING:
    from knoten.model.config import Config


class Mount(NamedTuple):
    """One entry under `mounts:`."""

    path: str
    expect: str | None
    """A bundle's identity, or the fingerprint of its signer."""


class Dataset(NamedTuple):
    """One entry under `datasets:`: partitions and mounts that are read together."""

    members: list[str]
    floor: list[tuple[str, Ranks]]


class Composition:
    """The mounts, datasets and labels that a graph declares. Raises if they are malformed."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.mounts: dict[str, Mount] = {}
        self.datasets: dict[str, Dataset] = {}
        self.labels: dict[str, Declaration] = {}
        self.chains = self._trust_chains()
        for name, setting in self._entries("mounts"):
            with self._reading("mounts", f"the mount '{name}'"):
                self.mounts[self._checked_name(name)] = _parse_mount(setting)
        for name, setting in self._entries("datasets"):
            with self._reading("datasets", f"the dataset '{name}'"):
                self.datasets[self._checked_name(name)] = _parse_dataset(setting, self.chains)
        for name, setting in self._entries("labels"):
            with self._reading("labels", f"the label of '{name}'"):
                if name in self.datasets:
                    raise InvalidInput("is on a dataset, whose label is the fold of its members'")
                self.labels[name] = Declaration(setting, self.chains)
        self._refuse_nested_datasets()

    def label(self, member: str, now: datetime) -> Label:
        """The label that this graph gives a partition or a mount.

        The graph's own label fills in and caps that of a partition, but never that of a mount.
        """
        of_graph, declared = self.labels.get(SELF), self.labels.get(member)
        label = declared.at(now) if declared else {}
        if of_graph is None or member in self.mounts:
            return label
        whole = of_graph.at(now)
        if declared is None or declared.inherits:
            own_axes = declared.axes if declared else ()
            label |= {axis: ranks for axis, ranks in whole.items() if axis not in own_axes}
        return lowered(label, whole)

    def _trust_chains(self) -> TrustChains:
        ranks = {}
        for chain, setting in self._entries(TRUST_CHAINS):
            with self._reading(TRUST_CHAINS, f"the chain '{chain}'"):
                ranks[chain] = parse_names(setting)
        return TrustChains(ranks)

    def _refuse_nested_datasets(self) -> None:
        for name, dataset in self.datasets.items():
            for member in dataset.members:
                if member in self.datasets:
                    message = f"the dataset '{name}' holds the dataset '{member}'"
                    raise self._config.error("datasets", message)

    def _entries(self, key: str) -> list[tuple[str, Value]]:
        declared = self._config.settings.get(key)
        if not isinstance(declared, dict | None):
            raise self._config.error(key, f"`{key}` must be `name: value` lines")
        return list((declared or {}).items())

    def _checked_name(self, name: str) -> str:
        if name in (ROOT, META, SELF, *self.mounts):
            raise InvalidInput("has a name that is taken")
        try:
            check_id(name)
        except InvalidInput as error:
            raise InvalidInput("needs a name like an id", hint=error.hint) from None
        return name

    @contextlib.contextmanager
    def _reading(self, key: str, what: str) -> Iterator[None]:
        """Starts an error's message with `what`, and places it at `key` in graph.yaml."""
        try:
            yield
        except InvalidInput as error:
            raise self._config.error(key, f"{what} {error.message}", error.hint) from None


def _parts(setting: Value, main: str, other: str) -> tuple[Value, Value]:
    """The values of a setting's two keys. A setting that is no mapping is the main key's value."""
    if not isinstance(setting, dict):
        return setting, None
    if unknown := setting.keys() - {main, other}:
        key = min(unknown)
        raise InvalidInput(f"has the unknown key '{key}'", hint=suggest(key, (main, other)))
    return setting.get(main), setting.get(other)


def _parse_mount(setting: Value) -> Mount:
    path, expect = _parts(setting, "path", "expect")
    if not path or not isinstance(path, str) or "\0" in path:
        raise InvalidInput("needs the path of a graph or a bundle")
    return Mount(path, as_text(expect) or None)


def _parse_dataset(setting: Value, chains: TrustChains) -> Dataset:
    members, floor = _parts(setting, "members", "floor")
    if not comma_list(members):
        raise InvalidInput("needs members", hint="Write a list of partitions and mounts.")
    if not isinstance(floor, dict | None):
        raise InvalidInput("needs its floor as `AXIS: VALUE`")
    try:
        floors = [parse_floor(axis, value, chains) for axis, value in (floor or {}).items()]
    except InvalidInput as error:
        raise InvalidInput(f"is at fault: {error.message}", hint=error.hint) from None
    return Dataset(comma_list(members), floors)
