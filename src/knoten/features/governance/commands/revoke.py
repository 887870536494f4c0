"""Ending someone's authority."""

from __future__ import annotations

from knoten.console.command import Command
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import NotFound, suggest
from knoten.features.governance.commands.holders import Granted, edit_charter, granted_lines
from knoten.features.governance.gate import Gate
from knoten.text.yaml_edit import YamlEditor


@operation("revoke", writes=True, local=True, unwrapped=True)
def revoke(call: Call, name: str) -> Granted:
    """End the authority of a principal or a delegate, and so of all who have theirs from it."""
    gate = Gate(call)
    authority = gate.authority()
    keys = authority.keys_of(name)
    if not keys:
        known = sorted({chain.names[-1] for chain in authority.chains()})
        raise NotFound(f"nobody called '{name}' has authority", hint=suggest(name, known))

    def remove(editor: YamlEditor) -> None:
        for key in keys:
            editor.set(("revoked", key), name)
        if authority.charter.named(name):
            editor.delete(("principals", name))

    return Granted(name, keys[0], [], edit_charter(gate, remove))


COMMAND = Command(
    revoke,
    granted_lines,
    help="End someone's authority, and that of their delegates. It needs meta.",
)
