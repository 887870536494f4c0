"""What a key may write: by a grant, or through a chain of signed delegations.

A `key` here is the fingerprint of a public key.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from knoten.features.governance.deciding.charter import Charter, check_name
from knoten.features.governance.verdict import Delegation, Verdict
from knoten.features.signing.keys import fingerprint, public_key
from knoten.model.partitions import META, covers, intersection


class Chain(NamedTuple):
    """The way from the holder of a grant to a writer, with the authority left at its end."""

    names: tuple[str, ...]
    keys: tuple[str, ...]
    partitions: frozenset[str]
    until: str | None = None

    def __str__(self) -> str:
        return f"{' → '.join(self.names)} holds {partition_list(self.partitions)}"


def partition_list(partitions: Collection[str]) -> str:
    return ", ".join(sorted(partitions)) or "nothing"


class Authority:
    """The grants and delegations that hold at one time."""

    def __init__(self, charter: Charter, delegating: Sequence[Verdict], time: str) -> None:
        self.charter = charter
        self._time = time
        self.delegations = {
            (fingerprint(verdict.key), fingerprint(verdict.delegation.key)): verdict.delegation
            for verdict in delegating
            if verdict.delegation
        }
        """By giver and receiver. A later one between the same two keys replaces the earlier."""

    def chains(self) -> Iterator[Chain]:
        """Every chain, shortest first. Of those that give a key the same authority, the first."""
        queue = [
            Chain((principal.name,), (key,), principal.partitions)
            for key, principal in self.charter.principals.items()
            if key not in self.charter.revoked
        ]
        seen = {(chain.keys[-1], chain.partitions) for chain in queue}
        for chain in queue:  # it grows on the way
            yield chain
            for longer in self._extensions(chain):
                authority = (longer.keys[-1], longer.partitions)
                if authority not in seen:
                    seen.add(authority)
                    queue.append(longer)

    def _extensions(self, chain: Chain) -> Iterator[Chain]:
        """The chains that are one delegation longer, and still hold something."""
        for (giver, receiver), given in self.delegations.items():
            if giver != chain.keys[-1] or receiver in self.charter.revoked:
                continue
            left = intersection(chain.partitions, given.partitions)
            if left and self._lasts(given):
                until = min((end for end in (chain.until, given.until) if end), default=None)
                yield Chain((*chain.names, given.name), (*chain.keys, receiver), left, until)

    def chains_to(self, key: str) -> Iterator[Chain]:
        """The chains that end in this key, shortest first."""
        return (chain for chain in self.chains() if chain.keys[-1] == key)

    def chain_for(self, key: str, wanted: Collection[str]) -> Chain | None:
        """A chain to this key that covers all that is wanted, or else the shortest that it has."""
        shortest = None
        for chain in self.chains_to(key):
            if covers(chain.partitions, wanted):
                return chain
            shortest = shortest or chain
        return shortest

    def name(self, key: str) -> str | None:
        """The name that a key goes by, even if its authority has ended."""
        if key in self.charter.principals:
            return self.charter.principals[key].name
        latest_first = reversed(self.delegations.items())
        delegated = (given.name for (_, receiver), given in latest_first if receiver == key)
        return self.charter.revoked.get(key) or next(delegated, None)

    def keys_of(self, name: str) -> list[str]:
        """The keys that go by this name and are not revoked."""
        keys = dict.fromkeys([*self.charter.principals, *(to for _, to in self.delegations)])
        return [key for key in keys if key not in self.charter.revoked and self.name(key) == name]

    def why_denied(self, key: str, wanted: Collection[str]) -> str | None:
        """Why the key may not write these partitions. None if it may."""
        name, own = self.name(key), list(self.chains_to(key))
        if any(chain.partitions and covers(chain.partitions, wanted) for chain in own):
            return None
        if own:
            return f"This needs {partition_list(wanted)}, and {'; '.join(map(str, own))}."
        if key in self.charter.revoked:
            return f"The key of {name} is revoked."
        if name:
            return f"The delegation to {name} has ended, or one who gave it has lost their grant."
        return f"No grant or delegation names the key {key}."

    def name_clash(self, name: str, key: str) -> str | None:
        """Why this key cannot take this name, if so: a name has one key, and a key one name."""
        if set(self.keys_of(name)) - {key}:
            return f"The name {name} is bound to another key. Revoke that first."
        known = None if key in self.charter.revoked else self.name(key)
        return f"That key is bound to the name {known}." if known not in (None, name) else None

    def _lasts(self, given: Delegation) -> bool:
        return given.until is None or self._time < given.until


def delegation_faults(authority: Authority, chain: Chain, given: Delegation) -> Iterator[str]:
    """What is wrong with a delegation by the last key of `chain`."""
    check_name(given.name)
    receiver = fingerprint(public_key(given.key))
    own_chains = authority.chains_to(chain.keys[-1])
    if not any(intersection(own.partitions, given.partitions) for own in own_chains):
        yield f"{chain}, so {given.name} would get nothing."
    if receiver in authority.charter.revoked:
        yield "That key is revoked."
    clash = authority.name_clash(given.name, receiver)
    if clash:
        yield clash


def charter_faults(authority: Authority, chain: Chain | None, new: Charter) -> Iterator[str]:
    """What is wrong with replacing the charter by `new`, even for one who may."""
    for key, principal in new.principals.items():
        before = authority.charter.holder(key)
        had = before.partitions if before else frozenset()
        if chain and key in chain.keys and not covers(had, principal.partitions):
            yield f"Nobody widens their own grant. Ask another holder of {META}."
        rivals = set(authority.keys_of(principal.name)) - {key, *new.revoked}
        if rivals and not before:
            yield f"The name {principal.name} is bound to another key. Revoke that first."
    holders = (new.holder(key) for key in new.principals)
    if not any(holder and covers(holder.partitions, [META]) for holder in holders):
        yield f"Nobody would be left with authority over {META}."


def undermines(old: Charter, new: Charter, verdict: Verdict) -> bool:
    """Whether the change of charter takes away the authority on which the verdict rested."""
    if not verdict.chain_keys or (verdict.is_join and not verdict.partitions):
        return False
    if any(key in new.revoked and key not in old.revoked for key in verdict.chain_keys):
        return True
    had, has = (charter.holder(verdict.chain_keys[0]) for charter in (old, new))
    if had is None or has is None:
        return had is not None
    lost = (p for p in verdict.partitions if not covers(has.partitions, [p]))
    return any(covers(had.partitions, [partition]) for partition in lost)
