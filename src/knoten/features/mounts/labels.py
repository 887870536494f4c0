"""Labels on partitions, graphs and bundles. Joined, they say no more than the weakest does."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from knoten.errors import InvalidInput, KnotenError, suggest
from knoten.features.mounts.trust_chains import TrustChains
from knoten.model.read_label import Coverage, Folded, ReadLabel, as_typed
from knoten.model.validity import instant
from knoten.text.values import Value, as_text, comma_list

FRESHNESS, TRUST, DURABILITY, OBLIGATIONS = "freshness", "trust", "durability", "obligations"
AXES = (FRESHNESS, TRUST, DURABILITY, OBLIGATIONS)
LADDERS = {
    FRESHNESS: ("stale", "recomputing", "fresh"),
    DURABILITY: ("soleRecord", "reproducible", "backed"),
}
"""The axes that have a fixed list of values, each with its weakest value first."""
NO_EXPORT = "no-export"

Ranks = dict[str, int]
"""A value on any axis: each chain's rank. A ladder is one chain, and so is each obligation."""
Label = dict[str, Ranks]
"""The value on each axis that is declared."""


class BelowFloor(KnotenError):
    """A read was refused whole, for the label of one member."""

    def __init__(self, member: str, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint=hint)
        self.member = member

    def to_json(self) -> dict[str, object]:
        return {**super().to_json(), "member": self.member}


class Fold(NamedTuple):
    """One axis over any number of members: their lowest ranks, and how many declare it."""

    ranks: Ranks
    coverage: Coverage

    @classmethod
    def of(cls, label: Label, axis: str) -> Fold:
        return cls(label[axis], "full") if axis in label else cls({}, "none")

    def __and__(self, other: Fold) -> Fold:
        ranks = _lowest(self.ranks, other.ranks)
        if self.coverage == "empty":
            return Fold(ranks, other.coverage)
        if other.coverage in ("empty", self.coverage):
            return Fold(ranks, self.coverage)
        return Fold(ranks, "partial")


def fold(labels: Iterable[Label], axis: str) -> Fold:
    folded = Fold({}, "empty")
    for label in labels:
        folded &= Fold.of(label, axis)
    return folded


def lowered(label: Label, opinion: Label) -> Label:
    """A label after a second opinion, which can only lower its ranks and add obligations.

    `trust: lab:2` becomes `lab:1` if the opinion is `lab:1`. It stays for `lab:3` or `other:1`.
    """
    weakened = {
        axis: {
            chain: min(rank, opinion.get(axis, {}).get(chain, rank))
            for chain, rank in ranks.items()
        }
        for axis, ranks in label.items()
    }
    if obligations := opinion.get(OBLIGATIONS):
        weakened[OBLIGATIONS] = label.get(OBLIGATIONS, {}) | obligations
    return weakened


def renumbered(label: Label, theirs: TrustChains, ours: TrustChains) -> Label:
    """Another graph's label, with its rank of trust in our numbers."""
    if TRUST not in label:
        return label
    trust = {chain: ours.rank_from(theirs, chain, rank) for chain, rank in label[TRUST].items()}
    return label | {TRUST: trust}


def vouched_for(label: Label, passed_on: Label) -> Label:
    """The part of a mount's label that also holds for a graph that the mount itself mounts.

    That is its obligations, and the axes and chains that the mount declares in `passed_on`.
    """
    return {
        axis: ranks
        for axis, ranks in label.items()
        if axis == OBLIGATIONS or ranks.keys() == passed_on.get(axis, {}).keys()
    }


class Declaration:
    """One entry under `labels:`."""

    def __init__(self, setting: Value, chains: TrustChains) -> None:
        if not isinstance(setting, dict):
            raise InvalidInput("must give axes and their values", hint="Write {freshness: fresh}.")
        if unknown := setting.keys() - {*AXES, "until", "inherit"}:
            key = min(unknown)
            raise InvalidInput(f"has the unknown axis '{key}'", hint=suggest(key, AXES))
        self.inherits = setting.get("inherit") is not False
        """Whether the graph's own label speaks for the axes that it leaves out."""
        self._axes = {
            axis: (_parse_ranks(axis, value, chains), _expiry_times(setting, value))
            for axis, value in setting.items()
            if axis in AXES
        }

    def at(self, now: datetime) -> Label:
        """The label at a time. An axis that has expired by then is undeclared."""
        return {
            axis: ranks
            for axis, (ranks, expiry_times) in self._axes.items()
            if all(now < expiry for expiry in expiry_times)
        }

    @property
    def axes(self) -> Iterable[str]:
        return self._axes


def label_of_read(members: Mapping[str, Label], chains: TrustChains) -> ReadLabel:
    """The label of a read of these members."""
    if refusal := _mixed_chains(members):
        return ReadLabel([*members], error=refusal.message)
    axes: dict[str, Any] = {}
    for axis in AXES:
        ranks, coverage = fold(members.values(), axis)
        axes[axis] = Folded(_axis_value(axis, ranks, chains), coverage)
    return ReadLabel([*members], **axes)


def _mixed_chains(members: Mapping[str, Label]) -> BelowFloor | None:
    """The refusal of the member that brings a second chain of trust, if one does."""
    holders: dict[str, str] = {}
    for name, label in members.items():
        for chain in label.get(TRUST, ()):
            holders.setdefault(chain, name)
    if len(holders) < 2:
        return None
    return _incomparable(list(holders.values())[1], holders)


def _incomparable(member: str, holders: Mapping[str, str]) -> BelowFloor:
    """The refusal to compare chains of trust. `holders` says who has each chain."""
    chains = " and ".join(f"'{chain}' ({holder})" for chain, holder in holders.items())
    return BelowFloor(member, f"trust from different chains is never compared: {chains}")


def parse_floor(axis: str, setting: Value, chains: TrustChains) -> tuple[str, Ranks]:
    if axis not in AXES:
        raise InvalidInput(f"a floor has no axis '{axis}'", hint=suggest(axis, AXES))
    try:
        return axis, _parse_ranks(axis, setting, chains)
    except InvalidInput as error:
        raise InvalidInput(f"the floor {error.message}", hint=error.hint) from None


def check_floor(members: Mapping[str, Label], axis: str, floor: Ranks, chains: TrustChains) -> None:
    """Raises `BelowFloor` for the first member whose label is weaker than the floor."""
    for name, label in members.items():
        if axis == OBLIGATIONS:
            _check_obligations(name, label.get(axis, {}), floor)
        else:
            _check_rank(name, axis, label.get(axis), floor, chains)
    if refusal := _mixed_chains(members):
        raise refusal


def _check_obligations(name: str, obligations: Ranks, floor: Ranks) -> None:
    """A floor of obligations lists those that a member must not have."""
    if forbidden := floor.keys() & obligations:
        message = f"{name} is labelled {min(forbidden)}, which this read must not have"
        raise BelowFloor(name, message)


def _check_rank(
    name: str, axis: str, ranks: Ranks | None, floor: Ranks, chains: TrustChains
) -> None:
    wanted = as_typed(_axis_value(axis, floor, chains))
    if ranks is None:
        raise BelowFloor(name, f"{name} declares no {axis} today, and the floor is {wanted}")
    if ranks.keys() != floor.keys():
        raise _incomparable(name, {min(ranks): name, min(floor): "the floor"})
    if _lowest(ranks, floor) != floor:
        actual = as_typed(_axis_value(axis, ranks, chains))
        raise BelowFloor(name, f"the {axis} of {name} is {actual}, and the floor is {wanted}")


def _axis_value(axis: str, ranks: Ranks, chains: TrustChains) -> Any:
    """Ranks as results show them: a list of obligations, a chain with its rank, or a word."""
    if axis == OBLIGATIONS:
        return sorted(ranks)
    if not ranks:
        return None
    chain, rank = next(iter(ranks.items()))
    if axis == TRUST:
        name = chains.name_of(chain, rank)
        return {"chain": chain, "rank": rank} | ({"name": name} if name else {})
    return LADDERS[axis][rank]


def _lowest(one: Ranks, other: Ranks) -> Ranks:
    return {chain: min(rank, one.get(chain, rank)) for chain, rank in (one | other).items()}


def _parse_ranks(axis: str, value: Value, chains: TrustChains) -> Ranks:
    if isinstance(value, dict):
        value = _short_form(axis, value)
    if axis == OBLIGATIONS:
        return dict.fromkeys(comma_list(value), 0)
    text = as_text(value).strip()
    if axis == TRUST:
        return dict([chains.parse(text)])
    if text not in LADDERS[axis]:
        raise InvalidInput(f"has the unknown {axis} '{text}'", hint=suggest(text, LADDERS[axis]))
    return {axis: LADDERS[axis].index(text)}


def _short_form(axis: str, mapping: dict[str, Value]) -> Value:
    """An axis that is written as a mapping, as one value: `{chain: lab, rank: 2}` is `lab:2`."""
    known = ("chain", "rank", "until") if axis == TRUST else ("value", "until")
    if unknown := mapping.keys() - known:
        key = min(unknown)
        raise InvalidInput(f"has the unknown key '{key}' in {axis}", hint=suggest(key, known))
    if axis == TRUST:
        return f"{as_text(mapping.get('chain'))}:{as_text(mapping.get('rank'))}"
    return mapping.get("value")


def _expiry_times(*settings: Value) -> list[datetime]:
    """The `until` of each of these settings that has one."""
    try:
        return [
            instant(setting["until"])
            for setting in settings
            if isinstance(setting, dict) and "until" in setting
        ]
    except InvalidInput as error:
        raise InvalidInput(f"has an `until` where {error.message}", hint=error.hint) from None
