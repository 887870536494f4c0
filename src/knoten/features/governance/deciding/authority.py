"""What a key may write: by a grant, or through a chain of signed delegations."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from knoten.features.governance.deciding.charter import Charter
from knoten.features.governance.verdict import Delegation, Verdict
from knoten.features.signing.keys import fingerprint
from knoten.model.partitions import META, covers, intersection


class Chain(NamedTuple):
    """From the holder of a grant to a writer, and what all of its links have in common."""

    names: tuple[str, ...]
    keys: tuple[str, ...]
    partitions: frozenset[str]
    until: str | None = None

    def __str__(self) -> str:
        return f"{' → '.join(self.names)} holds {listed(self.partitions)}"


def listed(partitions: Collection[str]) -> str:
    return ", ".join(sorted(partitions)) or "nothing"


class Authority:
    def __init__(self, charter: Charter, delegating: Sequence[Verdict], time: str) -> None:
        """A later delegation between the same two keys replaces the earlier one."""
        self.charter = charter
        self._time = time
        self.delegations = {
            (fingerprint(verdict.key), fingerprint(given.key)): given
            for verdict in delegating
            if (given := verdict.delegation)
        }

    def chains(self) -> Iterator[Chain]:
        """Shortest first. Of those that leave one key with the same authority, only the first."""
        holders = ((key, self.charter.holder(key)) for key in self.charter.principals)
        found = [Chain((each.name,), (key,), each.partitions) for key, each in holders if each]
        seen = {(chain.keys[-1], chain.partitions) for chain in found}
        for chain in found:
            yield chain
            for (by, to), given in self.delegations.items():
                if by == chain.keys[-1] and self._lasts(given) and to not in self.charter.revoked:
                    left = intersection(chain.partitions, given.partitions)
                    if left and (to, left) not in seen:
                        seen.add((to, left))
                        until = min(filter(None, (chain.until, given.until)), default=None)
                        found.append(
                            Chain((*chain.names, given.name), (*chain.keys, to), left, until)
                        )

    def chain_for(self, key: str, wanted: Collection[str]) -> Chain | None:
        """One that covers all that is wanted, or else the shortest that the key has."""
        own = []
        for chain in (chain for chain in self.chains() if chain.keys[-1] == key):
            if covers(chain.partitions, wanted):
                return chain
            own.append(chain)
        return next(iter(own), None)

    def name(self, key: str) -> str | None:
        if principal := self.charter.principals.get(key):
            return principal.name
        given = (each.name for (_, to), each in reversed(self.delegations.items()) if to == key)
        return self.charter.revoked.get(key) or next(given, None)

    def keys_of(self, name: str) -> list[str]:
        """Those that are not revoked."""
        keys = dict.fromkeys([*self.charter.principals, *(to for _, to in self.delegations)])
        return [key for key in keys if key not in self.charter.revoked and self.name(key) == name]

    def lack(self, key: str, wanted: Collection[str]) -> str | None:
        """Why the key may not write these partitions."""
        name, own = self.name(key), [chain for chain in self.chains() if chain.keys[-1] == key]
        if any(chain.partitions and covers(chain.partitions, wanted) for chain in own):
            return None
        if own:
            return f"This needs {listed(wanted)}, and {'; '.join(map(str, own))}."
        if key in self.charter.revoked:
            return f"The key of {name} is revoked."
        if name:
            return f"The delegation to {name} has ended, or one who gave it has lost their grant."
        return f"No grant or delegation names the key {key}."

    def clash(self, name: str, key: str) -> str | None:
        """A name is bound to one key, and a key to one name."""
        if set(self.keys_of(name)) - {key}:
            return f"The name {name} is bound to another key. Revoke that first."
        known = None if key in self.charter.revoked else self.name(key)
        return f"That key is bound to the name {known}." if known not in (None, name) else None

    def _lasts(self, given: Delegation) -> bool:
        return given.until is None or self._time < given.until


def charter_faults(authority: Authority, chain: Chain | None, new: Charter) -> Iterator[str]:
    """What is wrong with replacing the charter by `new`, even for one who may."""
    old = authority.charter
    for key, principal in new.principals.items():
        had = held.partitions if (held := old.holder(key)) else frozenset()
        if chain and key in chain.keys and not covers(had, principal.partitions):
            yield f"Nobody widens their own grant. Ask another holder of {META}."
        rivals = set(authority.keys_of(principal.name)) - {key, *new.revoked}
        if rivals and not held:
            yield f"The name {principal.name} is bound to another key. Revoke that first."
    holders = filter(None, map(new.holder, new.principals))
    if not any(covers(each.partitions, [META]) for each in holders):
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
