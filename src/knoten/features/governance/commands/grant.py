"""Giving a key partitions of its own, in governance.yaml."""

from __future__ import annotations

from knoten.console.command import Command
from knoten.engine.arguments import Words
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.features.governance.commands.holders import (
    HOLDER_FLAGS,
    Granted,
    PublicKey,
    edit_charter,
    granted_lines,
    read_key,
    read_partitions,
)
from knoten.features.governance.deciding.charter import check_name
from knoten.features.governance.gate import Gate
from knoten.features.signing.keys import fingerprint
from knoten.model.partitions import EVERY
from knoten.text.yaml_edit import YamlEditor


@operation("grant", writes=True, local=True, unwrapped=True)
def grant(call: Call, name: str, public_key: PublicKey, partitions: Words = ()) -> Granted:
    """Let the holder of a key write these partitions, besides any that it holds already.

    `*` is all of them. With none, it can only be one of a policy's approvers.
    """
    gate, key = Gate(call), read_key(public_key)
    check_name(name)
    charter, key_fingerprint = gate.record.charter, fingerprint(key)
    clash = gate.authority().name_clash(name, key_fingerprint)
    if clash:
        gate.submit(refusal=clash)  # raises, and leaves a verdict
    holder = charter.holder(key_fingerprint)
    held = sorted(read_partitions(partitions).union(holder.partitions if holder else ()))
    if EVERY in held:
        held = [EVERY]

    def add(editor: YamlEditor) -> None:
        if key_fingerprint in charter.revoked:
            editor.delete(("revoked", key_fingerprint))
        editor.set(("principals", name), {"key": key, "partitions": [*held]})

    granted = Granted(name, key_fingerprint, held, edit_charter(gate, add))
    if not held:
        granted.notes.append("With no --partition it can write nothing, and only be an approver.")
    return granted


COMMAND = Command(
    grant,
    granted_lines,
    help="Let a key write these partitions, besides those it holds. It needs meta.",
    flags=HOLDER_FLAGS,
)
