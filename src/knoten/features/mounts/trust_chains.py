"""`trust_chains` in `graph.yaml`: names for the ranks of trust, as in `lab:attested`."""

from __future__ import annotations

import re
from collections.abc import Mapping

from knoten.errors import InvalidInput, suggest
from knoten.text.values import Value, as_text

TRUST_CHAINS = "trust_chains"

_NUMBER = r"-?[0-9]+"
_NAME = r"[^\W\d][\w-]*"


class TrustChains:
    """The names that one graph gives to ranks. A chain or a rank may have none."""

    def __init__(self, ranks: Mapping[str, Mapping[str, int]]) -> None:
        """`ranks` has, for each chain, the number of each name."""
        self._ranks = ranks

    def parse(self, text: str) -> tuple[str, int]:
        """The chain and the rank that `lab:2` or `lab:attested` stands for."""
        chain, _, rank = text.rpartition(":")
        if chain and re.fullmatch(_NUMBER, rank):
            return chain, int(rank)
        if chain not in self._ranks:
            hint = f"Write CHAIN:RANK, as in lab:2. A rank's name must be in `{TRUST_CHAINS}`."
            raise InvalidInput("needs for trust a chain and a whole number", hint=hint)
        named = self._ranks[chain]
        if rank not in named:
            message = f"has the rank '{rank}', which the chain '{chain}' does not have"
            raise InvalidInput(message, hint=suggest(rank, named))
        return chain, named[rank]

    def name_of(self, chain: str, rank: int) -> str | None:
        named = self._ranks.get(chain, {})
        return next((name for name, number in named.items() if number == rank), None)

    def rank_from(self, other: TrustChains, chain: str, rank: int) -> int:
        """Another graph's rank in this graph's numbers.

        If both name the chain's ranks, the name counts, and one that we lack is our weakest.
        """
        name, named = other.name_of(chain, rank), self._ranks.get(chain)
        if name is None or named is None:
            return rank
        return named.get(name, min(named.values()))


def parse_names(setting: Value) -> dict[str, int]:
    """One chain's names: a list with the weakest first, which is 0, or `name: number` lines."""
    if isinstance(setting, list) and setting:
        pairs = [(as_text(name), str(rank)) for rank, name in enumerate(setting)]
    elif isinstance(setting, dict) and setting:
        pairs = [(name, as_text(rank)) for name, rank in setting.items()]
    else:
        hint = "Write [quarantined, curated, attested], the weakest first."
        raise InvalidInput("needs the names of its ranks", hint=hint)
    ranks: dict[str, int] = {}
    for name, rank in pairs:
        if not re.fullmatch(_NAME, name):
            raise InvalidInput(f"cannot call a rank '{name}'", hint="Use a word, such as curated.")
        if not re.fullmatch(_NUMBER, rank):
            raise InvalidInput(f"needs a whole number for '{name}'")
        if name in ranks:
            raise InvalidInput(f"names '{name}' twice")
        if int(rank) in ranks.values():
            raise InvalidInput(f"has two names for the rank {rank}")
        ranks[name] = int(rank)
    return ranks
