"""Starting governance, and saying who may write where."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from knoten.engine.arguments import Words, deadline, several
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput, NotFound, suggest
from knoten.features.governance.deciding.authority import partition_list
from knoten.features.governance.deciding.charter import check_name, check_partition, read_charter
from knoten.features.governance.deciding.clocks import time_judged
from knoten.features.governance.gate import Gate, contents_of
from knoten.features.governance.messages import refusal_error
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import Delegation, seal_of
from knoten.features.signing.keys import fingerprint, public_key, read_public_key
from knoten.model.change import Edit
from knoten.model.config import CHARTER_FILE
from knoten.model.partitions import EVERY, covers
from knoten.model.times import time_text
from knoten.resources import resource
from knoten.store.folder import Folder
from knoten.store.locate import no_graph
from knoten.text.values import Value, comma_list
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


@operation("init", writes=True, local=True, unwrapped=True)
def init(call: Call, name: str, key: str | os.PathLike[str] | None = None) -> Granted:
    """Make a person's key the root of trust, and seal the graph as it stands.

    `key` is the path of the private key. A `governance.yaml` that is there already is kept.
    """
    if not call.store.place.has_files:
        raise no_graph(call.store.root)
    check_name(name)
    if not (key or call.workspace.key):
        hint = "Give --key PATH. Make a pair with: ssh-keygen -t ed25519 -f FILE"
        raise InvalidInput("the root of trust needs your private SSH key", hint=hint)
    if call.store.parent:
        raise InvalidInput("an overlay is scratch: it is its parent that can be governed")
    record = Record(call.store)
    if record.ledger.heads or record.ledger.damaged:
        raise InvalidInput("this graph is governed already", hint="See `knoten govern status`.")
    gate, old = Gate(call, record, key), record.source.read(CHARTER_FILE)
    read_charter(old)
    entry: Value = {"key": gate.signer.key, "partitions": [EVERY]}
    starter = resource("features/governance/starter.yaml").encode()
    new = edited(old or starter, lambda editor: editor.set(("principals", name), entry))
    files = Folder(call.store.root, {CHARTER_FILE: new})
    change = list(record.files.differences(files, filter(None, [read_charter(new).shapes])))
    contents = contents_of(change, files.read)
    if not (verdict := gate.decide(change, contents)).allowed:
        raise refusal_error(verdict, None)
    key = gate.land(verdict, contents, [Edit(CHARTER_FILE, old, new)])
    return Granted(name, fingerprint(gate.signer.key), [EVERY], key)


@operation("grant", writes=True, local=True, unwrapped=True)
def grant(call: Call, name: str, public_key: PublicKey, partitions: Words = ()) -> Granted:
    """Let the holder of a key write these partitions, besides any that it holds already.

    `*` is all of them. With none, it can only be one of a policy's approvers.
    """
    gate, key = Gate(call), _key(public_key)
    check_name(name)
    charter, mark = gate.record.charter, fingerprint(key)
    if clash := gate.record.authority(gate.now(gate.record.joined_heads())).name_clash(name, mark):
        gate.submit(refusal=clash)
    had = holder.partitions if (holder := charter.holder(mark)) else ()
    held = sorted({*had, *_named(partitions)})
    held = [EVERY] if EVERY in held else held

    def add(editor: YamlEditor) -> None:
        if mark in charter.revoked:
            editor.delete(("revoked", mark))
        editor.set(("principals", name), {"key": key, "partitions": [*held]})

    notes = ["With no --partition it can write nothing, and only be an approver."] * (not held)
    return Granted(name, mark, held, _amend(gate, add), notes=notes)


@operation("revoke", writes=True, local=True, unwrapped=True)
def revoke(call: Call, name: str) -> Granted:
    """End the authority of a principal or a delegate, and so of all who have theirs from it."""
    gate = Gate(call)
    authority = gate.record.authority(gate.now(gate.record.joined_heads()))
    if not (keys := authority.keys_of(name)):
        known = sorted({chain.names[-1] for chain in authority.chains()})
        raise NotFound(f"nobody called '{name}' has authority", hint=suggest(name, known))

    def remove(editor: YamlEditor) -> None:
        for key in keys:
            editor.set(("revoked", key), name)
        if authority.charter.named(name):
            editor.delete(("principals", name))

    return Granted(name, keys[0], [], _amend(gate, remove))


@operation("delegate", writes=True, local=True, unwrapped=True)
def delegate(
    call: Call,
    name: str,
    public_key: PublicKey,
    partitions: Words,
    *,
    until: str | datetime | None = None,
) -> Granted:
    """Pass some of your own authority on, `until` a time or for a span such as 8h.

    It replaces any earlier delegation of yours to that key.
    """
    gate, key = Gate(call), _key(public_key)
    check_name(name)
    if not (wanted := sorted(_named(partitions))):
        raise InvalidInput("name the partitions to pass on", hint="Give --partition NAME.")
    end = None if until is None else time_text(deadline(call.workspace.clock(), until))
    verdict_id, verdict = gate.submit(delegation=Delegation(name, key, wanted, end))
    chains = gate.record.authority(time_judged(verdict)).chains()
    held = {
        p
        for chain in chains
        if chain.keys[-1] == fingerprint(verdict.key)
        for p in chain.partitions
    }
    passed = sorted(held) if EVERY in wanted else [p for p in wanted if covers(held, [p])]
    lacking = set(wanted) - {EVERY, *passed}
    notes = [f"You do not hold {partition_list(lacking)}, so {name} cannot write there."] * bool(
        lacking
    )
    return Granted(name, fingerprint(key), passed, verdict_id, end, notes)


def _named(partitions: Words) -> set[str]:
    return set(map(check_partition, comma_list(",".join(several(partitions)))))


def _key(given: PublicKey) -> str:
    """A file that exists is read, whatever its name looks like."""
    if isinstance(given, str) and not os.path.isfile(given) and "AAAA" in given:
        return public_key(given)
    return read_public_key(given)


def _amend(gate: Gate, change: Callable[[YamlEditor], None]) -> str:
    """An unsealed charter is never adopted: the gate refuses to write over it."""
    files, present = gate.record.files, gate.record.source.read(CHARTER_FILE)
    sealed = present if seal_of(present) == files.seal(CHARTER_FILE) else files.read(CHARTER_FILE)
    return gate.submit([Edit(CHARTER_FILE, present, edited(sealed or b"", change))])[0]
