"""Labels on partitions, graphs and bundles. Joined, they say no more than the weakest does."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from knoten.errors import InvalidInput, KnotenError, suggest
from knoten.model.read_label import Coverage, Folded, ReadLabel, as_typed
from knoten.model.validity import instant
from knoten.text.values import Value, as_text, comma_list

FRESHNESS, TRUST, DURABILITY, OBLIGATIONS = AXES = (
    "freshness",
    "trust",
    "durability",
    "obligations",
)
LADDERS = {
    FRESHNESS: ("stale", "recomputing", "fresh"),
    DURABILITY: ("soleRecord", "reproducible", "backed"),
}
"""Weakest first."""
NO_EXPORT = "no-export"

Ranks = dict[str, int]
"""A value on any axis: each chain's rank. A ladder is one chain, and so is each obligation."""
Label = dict[str, Ranks]
"""The axes that are declared."""


class BelowFloor(KnotenError):
    """A read was refused whole, for the label of one member."""

    def __init__(self, member: str, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint=hint)
        self.member = member

    def to_json(self) -> dict[str, object]:
        return {**super().to_json(), "member": self.member}


class Fold(NamedTuple):
    """One axis over any number of members."""

    ranks: Ranks
    coverage: Coverage

    @classmethod
    def of(cls, label: Label, axis: str) -> Fold:
        return cls(label[axis], "full") if axis in label else cls({}, "none")

    def __and__(self, other: Fold) -> Fold:
        coverages = {self.coverage, other.coverage} - {"empty"} or {self.coverage}
        return Fold(
            _lowest(self.ranks, other.ranks), coverages.pop() if len(coverages) == 1 else "partial"
        )


def fold(labels: Iterable[Label], axis: str) -> Fold:
    return functools.reduce(
        Fold.__and__, (Fold.of(each, axis) for each in labels), Fold({}, "empty")
    )


def lowered(label: Label, opinion: Label) -> Label:
    """An opinion can only weaken what is declared, in the same chain, and add obligations."""
    weakened = {
        axis: {
            chain: min(rank, opinion.get(axis, {}).get(chain, rank))
            for chain, rank in ranks.items()
        }
        for axis, ranks in label.items()
    }
    if owed := opinion.get(OBLIGATIONS):
        weakened[OBLIGATIONS] = label.get(OBLIGATIONS, {}) | owed
    return weakened


def vouched_for(label: Label, passed_on: Label) -> Label:
    """What a graph's label says of one that it mounts: nothing where that graph says nothing."""
    return {
        axis: ranks
        for axis, ranks in label.items()
        if axis == OBLIGATIONS or ranks.keys() == passed_on.get(axis, {}).keys()
    }


class Declaration:
    """One entry under `labels:`."""

    def __init__(self, setting: Value) -> None:
        if not isinstance(setting, dict):
            raise InvalidInput("must give axes and their values", hint="Write {freshness: fresh}.")
        for key in setting.keys() - {*AXES, "until", "inherit"}:
            raise InvalidInput(f"has the unknown axis '{key}'", hint=suggest(key, AXES))
        self.inherits = setting.get("inherit") is not False
        """Whether the graph's own label speaks for the axes that it leaves out."""
        self._axes = {
            axis: (_ranks(axis, said), _ends(setting, said))
            for axis, said in setting.items()
            if axis in AXES
        }

    def at(self, now: datetime) -> Label:
        """What has expired is undeclared."""
        lasting = ((axis, *said) for axis, said in self._axes.items())
        return {axis: ranks for axis, ranks, ends in lasting if all(now < end for end in ends)}

    @property
    def axes(self) -> Iterable[str]:
        return self._axes


def read_label(members: Mapping[str, Label]) -> ReadLabel:
    """The label of a read of these members."""
    if mixed := mixed_chains(members):
        return ReadLabel([*members], error=mixed[1])
    folds = {axis: fold(members.values(), axis) for axis in AXES}
    axes: dict[str, Any] = {k: Folded(shown(k, f.ranks), f.coverage) for k, f in folds.items()}
    return ReadLabel([*members], **axes)


def mixed_chains(members: Mapping[str, Label]) -> tuple[str, str] | None:
    """The member that brings a second chain, and what to say about it."""
    holders: dict[str, str] = {}
    for name, label in members.items():
        for chain in label.get(TRUST, ()):
            holders.setdefault(chain, name)
    if len(holders) < 2:
        return None
    told = " and ".join(f"'{chain}' ({name})" for chain, name in holders.items())
    return [*holders.values()][1], f"trust from different chains is never compared: {told}"


def read_floor(axis: str, setting: Value) -> tuple[str, Ranks]:
    if axis not in AXES:
        raise InvalidInput(f"a floor has no axis '{axis}'", hint=suggest(axis, AXES))
    try:
        return axis, _ranks(axis, setting)
    except InvalidInput as error:
        raise InvalidInput(f"the floor {error.message}", hint=error.hint) from None


def check_floor(members: Mapping[str, Label], axis: str, floor: Ranks) -> None:
    """To declare nothing fails any floor but that of obligations."""
    for name, label in members.items():
        ranks, wanted = label.get(axis), as_typed(shown(axis, floor))
        if axis == OBLIGATIONS:
            for token in sorted(floor.keys() & (ranks or {})):
                raise BelowFloor(name, f"{name} is labelled {token}, which this read must not have")
        elif ranks is None:
            raise BelowFloor(name, f"{name} declares no {axis} today, and the floor is {wanted}")
        elif ranks.keys() != floor.keys():
            chains = f"'{min(ranks)}' ({name}) and '{min(floor)}' (the floor)"
            raise BelowFloor(name, f"trust from different chains is never compared: {chains}")
        elif _lowest(ranks, floor) != floor:
            told = as_typed(shown(axis, ranks))
            raise BelowFloor(name, f"the {axis} of {name} is {told}, and the floor is {wanted}")
    if mixed := mixed_chains(members):
        raise BelowFloor(*mixed)


def shown(axis: str, ranks: Ranks) -> Any:
    if axis == OBLIGATIONS:
        return sorted(ranks)
    for chain, rank in ranks.items():
        return {"chain": chain, "rank": rank} if axis == TRUST else LADDERS[axis][rank]
    return None


def _lowest(one: Ranks, other: Ranks) -> Ranks:
    return {chain: min(rank, one.get(chain, rank)) for chain, rank in (one | other).items()}


def _ranks(axis: str, said: Value) -> Ranks:
    if isinstance(said, dict):
        known = ("chain", "rank", "until") if axis == TRUST else ("value", "until")
        for key in said.keys() - {*known}:
            raise InvalidInput(f"has the unknown key '{key}' in {axis}", hint=suggest(key, known))
        said = (
            f"{as_text(said.get('chain'))}:{as_text(said.get('rank'))}"
            if axis == TRUST
            else said.get("value")
        )
    if axis == OBLIGATIONS:
        return dict.fromkeys(comma_list(said), 0)
    text = as_text(said).strip()
    if axis != TRUST:
        if text not in LADDERS[axis]:
            raise InvalidInput(
                f"has the unknown {axis} '{text}'", hint=suggest(text, LADDERS[axis])
            )
        return {axis: LADDERS[axis].index(text)}
    chain, _, rank = text.rpartition(":")
    if not chain or not rank.isascii() or not rank.removeprefix("-").isdigit():
        raise InvalidInput("needs for trust a chain and a whole number", hint="Write CHAIN:RANK.")
    return {chain: int(rank)}


def _ends(*holders: Value) -> list[datetime]:
    try:
        return [
            instant(each["until"]) for each in holders if isinstance(each, dict) and "until" in each
        ]
    except InvalidInput as error:
        raise InvalidInput(f"has an `until` where {error.message}", hint=error.hint) from None
