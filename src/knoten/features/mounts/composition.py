"""`mounts`, `datasets` and `labels` in `graph.yaml`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from knoten.errors import InvalidInput, suggest
from knoten.features.mounts.labels import Declaration, Label, Ranks, lowered, read_floor
from knoten.model.names import check_id
from knoten.model.partitions import META, ROOT, SELF
from knoten.text.values import Value, as_text, comma_list

if TYPE_CHECKING:
    from knoten.model.config import Config


class Mount(NamedTuple):
    path: str
    expect: str | None
    """A bundle's identity, or the fingerprint of its signer."""


class Dataset(NamedTuple):
    members: list[str]
    floor: list[tuple[str, Ranks]]


class Composition:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.mounts: dict[str, Mount] = {}
        self.datasets: dict[str, Dataset] = {}
        self.labels: dict[str, Declaration] = {}
        for name, setting in self._entries("mounts"):
            with self._reading("mounts", f"the mount '{name}'"):
                self.mounts[self._own_name(name)] = _mount(setting)
        for name, setting in self._entries("datasets"):
            with self._reading("datasets", f"the dataset '{name}'"):
                self.datasets[self._own_name(name)] = _dataset(setting)
        for name, setting in self._entries("labels"):
            with self._reading("labels", f"the label of '{name}'"):
                if name in self.datasets:
                    raise InvalidInput("is on a dataset, whose label is the fold of its members'")
                self.labels[name] = Declaration(setting)
        for name, dataset in self.datasets.items():
            for inner in (each for each in dataset.members if each in self.datasets):
                raise config.error("datasets", f"the dataset '{name}' holds the dataset '{inner}'")

    def label(self, member: str, now: datetime) -> Label:
        """What this graph says of a partition or a mount. Its own label speaks for no mount."""
        own, declared = self.labels.get(SELF), self.labels.get(member)
        label = declared.at(now) if declared else {}
        if own is None or member in self.mounts:
            return label
        whole = own.at(now)
        if declared is None or declared.inherits:
            said = declared.axes if declared else ()
            label |= {axis: ranks for axis, ranks in whole.items() if axis not in said}
        return lowered(label, whole)

    def _entries(self, key: str) -> list[tuple[str, Value]]:
        if not isinstance(declared := self._config.settings.get(key), dict | None):
            raise self._config.error(key, f"`{key}` must be `name: value` lines")
        return list((declared or {}).items())

    def _own_name(self, name: str) -> str:
        if name in (ROOT, META, SELF, *self.mounts):
            raise InvalidInput("has a name that is taken")
        try:
            check_id(name)
        except InvalidInput as error:
            raise InvalidInput("needs a name like an id", hint=error.hint) from None
        return name

    @contextlib.contextmanager
    def _reading(self, key: str, what: str) -> Iterator[None]:
        try:
            yield
        except InvalidInput as error:
            raise self._config.error(key, f"{what} {error.message}", error.hint) from None


def _parts(setting: Value, main: str, other: str) -> tuple[Value, Value]:
    """A short form is the value of the main key."""
    if not isinstance(setting, dict):
        return setting, None
    for key in setting.keys() - {main, other}:
        raise InvalidInput(f"has the unknown key '{key}'", hint=suggest(key, (main, other)))
    return setting.get(main), setting.get(other)


def _mount(setting: Value) -> Mount:
    path, expect = _parts(setting, "path", "expect")
    if not path or not isinstance(path, str) or "\0" in path:
        raise InvalidInput("needs the path of a graph or a bundle")
    return Mount(path, as_text(expect) or None)


def _dataset(setting: Value) -> Dataset:
    members, floor = _parts(setting, "members", "floor")
    if not comma_list(members):
        raise InvalidInput("needs members", hint="Write a list of partitions and mounts.")
    if not isinstance(floor, dict | None):
        raise InvalidInput("needs its floor as `AXIS: VALUE`")
    try:
        return Dataset(comma_list(members), [read_floor(*each) for each in (floor or {}).items()])
    except InvalidInput as error:
        raise InvalidInput(f"is at fault: {error.message}", hint=error.hint) from None
