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
    label_of_read,
    lowered,
    parse_floor,
    renumbered,
    vouched_for,
)
from knoten.features.mounts.union import Part, Union
from knoten.model.config import CONFIG_FILE
from knoten.model.partitions import ROOT, SELF, partition_of
from knoten.model.snapshot import Snapshot, Unreadable
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.text.values import comma_list


class Selection:
    """The partitions and mounts that a read takes in. Raises if one is below a floor."""

    def __init__(
        self,
        home: CachedSnapshot,
        names: Collection[str],
        floor: Mapping[str, str],
        now: datetime,
        about: Iterable[str] = (),
    ) -> None:
        """With no `names` it is the graph itself, and the mounts of the nodes it is `about`."""
        self.home, self._now = home, now
        self._declared = Composition(home.config)
        wanted = comma_list([part for name in names for part in name.split(",")])
        chains = self._declared.chains
        floors = [parse_floor(axis, value, chains) for axis, value in floor.items()]
        for name in wanted:
            if name in self._declared.datasets:
                floors += self._declared.datasets[name].floor
        members = self._expand_all(wanted or [SELF])
        if not wanted:
            members += [mount for mount in map(self._mount_holding, about) if mount]
        self.members: dict[str, Label] = {name: self._label(name, now) for name in members}
        for axis, least in floors:
            check_floor(self.members, axis, least, chains)
        self.label = label_of_read(self.members, chains)
        self.mounts = [name for name in self.members if home.config.mount_of(f"{name}:")]
        self.partitions = [name for name in self.members if name not in self.mounts]
        self._takes_whole_graph = not wanted or SELF in wanted
        self.snapshot = self.in_other_state(home)

    def check_exportable(self) -> None:
        for name, label in self.members.items():
            if NO_EXPORT in label.get(OBLIGATIONS, ()):
                hint = "Choose the other members with --in."
                raise BelowFloor(name, f"{name} is labelled {NO_EXPORT}", hint)

    def withholds(self, node_id: str) -> bool:
        """Whether a node is labelled no-export. It need not be in one of the members."""
        member = self._mount_holding(node_id) or partition_of(self.home.path(node_id) or "")
        return NO_EXPORT in self._label(member, self._now).get(OBLIGATIONS, ())

    def in_other_state(self, home: CachedSnapshot) -> Snapshot:
        """The same members of another snapshot of this graph."""
        has_all = self._has_all_partitions(home)
        if has_all and not self.mounts:
            return home
        parts = []
        if self.partitions and has_all:
            parts.append(Part("", home))
        elif self.partitions:
            ids = {key for name in self.partitions for key in home.ids_in(name)}
            parts.append(Part("", home, ids))
        graphs = home.members()
        parts += [
            Part(f"{name}:", graphs[f"{name}:"]) for name in self.mounts if f"{name}:" in graphs
        ]
        union = Union(home, parts, ", ".join(sorted(self.members)))
        union.unreadable += self._missing_mounts(home)
        return union

    def _has_all_partitions(self, home: CachedSnapshot) -> bool:
        if self._takes_whole_graph:
            return True
        return bool(self.partitions) and home.partitions.keys() <= set(self.partitions)

    def _missing_mounts(self, home: CachedSnapshot) -> list[Unreadable]:
        """A fault for each chosen mount that is missing, which makes the answer incomplete."""
        line = home.config.lines.get("mounts", 1)
        return [
            Unreadable(CONFIG_FILE, line, f"the mount '{name}' is missing: {why}")
            for name, why in home.missing_mounts.items()
            if name in self.mounts
        ]

    def _expand_all(self, names: Iterable[str]) -> list[str]:
        return [member for name in names for member in self._expand(name)]

    def _expand(self, name: str) -> list[str]:
        """The partitions and mounts that a name stands for."""
        declared, partitions = self._declared, self.home.partitions
        if name in declared.datasets:
            return self._expand_all(declared.datasets[name].members)
        if name in partitions and name in declared.mounts:
            raise InvalidInput(
                f"'{name}' is both a mount and a partition", hint="Rename the mount."
            )
        if name == SELF:
            return sorted(partitions) or [ROOT]
        known = self._known_names()
        if name not in known and f"{name}:" not in self.home.members():
            hint = suggest(name, dict.fromkeys(known))
            raise InvalidInput(f"there is no dataset, partition or mount '{name}'", hint=hint)
        return [name]

    def _known_names(self) -> list[str]:
        """All that `--in` may name, which includes partitions that only graph.yaml mentions."""
        declared = self._declared
        known = [*declared.datasets, *declared.mounts, *self.home.partitions, ROOT, SELF]
        known += declared.labels
        for dataset in declared.datasets.values():
            known += dataset.members
        return known

    def _mount_holding(self, node_id: str) -> str:
        """The innermost mount whose name starts an id. It is "" for one of the graph's own."""
        prefixes = [*self.home.members(), *(f"{name}:" for name in self.home.missing_mounts)]
        matching = [prefix for prefix in prefixes if node_id.startswith(prefix)]
        return max(matching, key=len).removesuffix(":")

    def _label(self, member: str, now: datetime) -> Label:
        """The label that this graph gives a member, lowered by the mounts on the way to it."""
        first, *deeper = member.split(":")
        label, prefix = self._declared.label(first, now), f"{first}:"
        if first not in self._declared.mounts:
            return label
        graphs = self.home.members()
        if f"{member}:" not in graphs:  # a missing mount might have lowered any axis
            return lowered({}, label)
        for name in deeper:
            passed_on = self._opinion(Composition(graphs[prefix].config), name, now)
            label = lowered(vouched_for(label, passed_on), passed_on)
            prefix += f"{name}:"
        its_own = Composition(graphs[prefix].config)
        if its_own.labels:
            for partition in graphs[prefix].partitions or [ROOT]:
                label = lowered(label, self._opinion(its_own, partition, now))
        return label

    def _opinion(self, mounted: Composition, member: str, now: datetime) -> Label:
        """The label that a mounted graph gives one of its members, in this graph's ranks."""
        return renumbered(mounted.label(member, now), mounted.chains, self._declared.chains)
