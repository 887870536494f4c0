"""What `init`, `grant`, `delegate` and `revoke` share: they all say who holds what."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from knoten.console.command import Flag, Spec
from knoten.engine.arguments import Words, several
from knoten.engine.result import Result
from knoten.features.governance.deciding.authority import partition_list
from knoten.features.governance.deciding.charter import check_partition
from knoten.features.governance.gate import Gate
from knoten.features.governance.verdict import seal_of
from knoten.features.signing.keys import public_key, read_public_key
from knoten.model.change import Edit
from knoten.model.config import CHARTER_FILE
from knoten.text.values import comma_list
from knoten.text.yaml_edit import YamlEditor, edited

PublicKey = str | os.PathLike[str]
"""The path of a .pub file, or its text."""


@dataclass
class Granted(Result):
    name: str
    fingerprint: str
    partitions: list[str]
    """What it can write from now on."""
    verdict_id: str
    until: str | None = None
    notes: list[str] = field(default_factory=list)


def read_partitions(partitions: Words) -> set[str]:
    """The checked names of partitions. Each word may hold several, with commas between them."""
    return {check_partition(name) for name in comma_list(",".join(several(partitions)))}


def read_key(given: PublicKey) -> str:
    """A public key from its text or its file. A file that exists is read, whatever its name."""
    if isinstance(given, str) and not os.path.isfile(given) and "AAAA" in given:
        return public_key(given)
    return read_public_key(given)


def edit_charter(gate: Gate, edit: Callable[[YamlEditor], None]) -> str:
    """Submits an edit of the sealed charter, and gives its verdict's id.

    An unsealed charter is never adopted: the gate refuses to write over it.
    """
    files, present = gate.record.files, gate.record.source.read(CHARTER_FILE)
    sealed = present if seal_of(present) == files.seal(CHARTER_FILE) else files.read(CHARTER_FILE)
    verdict_id, _ = gate.submit([Edit(CHARTER_FILE, present, edited(sealed or b"", edit))])
    return verdict_id


def granted_lines(result: Granted) -> Iterator[str]:
    until = f" until {result.until}" if result.until else ""
    yield f"✓ {result.name} holds {partition_list(result.partitions)}{until}"
    yield from result.notes


HOLDER_FLAGS: Mapping[str, Spec] = {
    "public_key": Flag("Their .pub file.", "FILE"),
    "partitions": Flag(
        "A folder of nodes/, root, meta or '*'. It may be repeated.",
        "NAME",
        "--partition",
        default=(),
    ),
}
