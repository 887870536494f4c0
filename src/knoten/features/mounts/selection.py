"""What `--in` and `--floor` choose, and the label of that."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from knoten.errors import InvalidInput, suggest
from knoten.features.mounts.composition import Composition
from knoten.features.mounts.labels import (
    NO_EXPORT,
    OBLIGATIONS,
    BelowFloor,
    Label,
    check_floor,
    lowered,
    read_floor,
    read_label,
    vouched_for,
)
from knoten.features.mounts.union import Part, Union
from knoten.model.config import CONFIG_FILE
from knoten.model.partitions import ROOT, SELF
from knoten.model.snapshot import Snapshot, Unreadable
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.text.values import comma_list


class Selection:
    def __init__(
        self,
        home: CachedSnapshot,
        names: Collection[str],
        floor: Mapping[str, str],
        now: datetime,
        about: Iterable[str] = (),
    ) -> None:
        """With no `names` it is the graph itself, and the mounts of the nodes it is `about`."""
        self.home = home
        self._declared = declared = Composition(home.config)
        wanted = comma_list([part for name in names for part in name.split(",")])
        floors = [read_floor(*each) for each in floor.items()]
        floors += [
            each
            for name in wanted
            if name in declared.datasets
            for each in declared.datasets[name].floor
        ]
        members = [each for name in wanted or [SELF] for each in self._members(name)]
        members += [] if wanted else filter(None, map(self._graph_of, about))
        self.members: dict[str, Label] = {name: self._label(name, now) for name in members}
        for axis, least in floors:
            check_floor(self.members, axis, least)
        self.label = read_label(self.members)
        self.mounts = [name for name in self.members if home.config.mount_of(f"{name}:")]
        self.partitions = [name for name in self.members if name not in self.mounts]
        self._is_own = not wanted or SELF in wanted
        self.snapshot = self.in_other_state(home)

    def check_exportable(self) -> None:
        for name, label in self.members.items():
            if NO_EXPORT in label.get(OBLIGATIONS, ()):
                hint = "Choose the other members with --in."
                raise BelowFloor(name, f"{name} is labelled {NO_EXPORT}", hint)

    def _members(self, name: str) -> list[str]:
        declared, partitions = self._declared, self.home.partitions
        if name in declared.datasets:
            listed = declared.datasets[name].members
            return [each for member in listed for each in self._members(member)]
        if name in partitions and name in declared.mounts:
            raise InvalidInput(
                f"'{name}' is both a mount and a partition", hint="Rename the mount."
            )
        if name == SELF:
            return sorted(partitions) or [ROOT]
        mentioned = (each for dataset in declared.datasets.values() for each in dataset.members)
        known = [
            *declared.datasets,
            *declared.mounts,
            *partitions,
            ROOT,
            SELF,
            *declared.labels,
            *mentioned,
        ]
        if name not in known and f"{name}:" not in self.home.members():
            hint = suggest(name, dict.fromkeys(known))
            raise InvalidInput(f"there is no dataset, partition or mount '{name}'", hint=hint)
        return [name]

    def _graph_of(self, node_id: str) -> str:
        prefixes = [*self.home.members(), *(f"{name}:" for name in self.home.missing_mounts)]
        return max((each for each in prefixes if node_id.startswith(each)), key=len)[:-1]

    def _label(self, member: str, now: datetime) -> Label:
        """A mount has what this graph gives it, and less if the graphs on the way say so."""
        first, *deeper = member.split(":")
        label, prefix = self._declared.label(first, now), f"{first}:"
        if first not in self._declared.mounts:
            return label
        graphs = self.home.members()
        if f"{member}:" not in graphs:  # what it would say against itself is unknown
            return lowered({}, label)
        for name in deeper:
            passed_on = Composition(graphs[prefix].config).label(name, now)
            label = lowered(vouched_for(label, passed_on), passed_on)
            prefix += f"{name}:"
        if (own := Composition(graphs[prefix].config)).labels:
            for partition in graphs[prefix].partitions or [ROOT]:
                label = lowered(label, own.label(partition, now))
        return label

    def in_other_state(self, home: CachedSnapshot) -> Snapshot:
        """The same members of another snapshot of this graph."""
        graphs = home.members()
        is_all = self._is_own or (
            home.partitions.keys() <= {*self.partitions} and bool(self.partitions)
        )
        if is_all and not self.mounts:
            return home
        chosen = None if is_all else {key for name in self.partitions for key in home.ids_in(name)}
        parts = [Part("", home, chosen)] * bool(self.partitions)
        parts += [
            Part(f"{name}:", graphs[f"{name}:"]) for name in self.mounts if f"{name}:" in graphs
        ]
        union = Union(home, parts, ", ".join(sorted(self.members)))
        union.unreadable += [
            Unreadable(
                CONFIG_FILE,
                home.config.lines.get("mounts", 1),
                f"the mount '{name}' is missing: {why}",
            )
            for name, why in home.missing_mounts.items()
            if name in self.mounts
        ]
        return union
