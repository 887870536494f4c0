"""Starting governance, with a first verdict that seals the graph as it stands."""

from __future__ import annotations

import os
from collections.abc import Iterator

from knoten.console.command import Command, Flag
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.governance.commands.holders import Granted
from knoten.features.governance.deciding.charter import check_name, read_charter
from knoten.features.governance.gate import Gate, contents_of
from knoten.features.governance.messages import refusal_error
from knoten.features.governance.record import Record
from knoten.features.signing.keys import fingerprint
from knoten.model.change import Edit
from knoten.model.config import CHARTER_FILE
from knoten.model.partitions import EVERY
from knoten.resources import resource
from knoten.store.folder import Folder
from knoten.store.locate import no_graph
from knoten.text.values import Value
from knoten.text.yaml_edit import edited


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
    if not record.ledger.is_empty:
        raise InvalidInput("this graph is governed already", hint="See `knoten govern status`.")
    gate = Gate(call, record, key)
    old = record.source.read(CHARTER_FILE)
    new = _with_root(old, name, gate.signer.key)
    verdict_id = _seal_everything(gate, Edit(CHARTER_FILE, old, new))
    return Granted(name, fingerprint(gate.signer.key), [EVERY], verdict_id)


def _with_root(charter: bytes | None, name: str, public_key: str) -> bytes:
    """The charter, or a new one, with a grant of every partition to this key."""
    read_charter(charter)  # raises if it is malformed
    grant: Value = {"key": public_key, "partitions": [EVERY]}
    starter = resource("features/governance/starter.yaml").encode()
    return edited(charter or starter, lambda editor: editor.set(("principals", name), grant))


def _seal_everything(gate: Gate, charter: Edit) -> str:
    """Lands the first verdict, and gives its id."""
    files = Folder(gate.call.store.root, {CHARTER_FILE: charter.after})
    shapes = read_charter(charter.after).shapes
    change = list(gate.record.files.differences(files, [shapes] if shapes else []))
    contents = contents_of(change, files.read)
    verdict = gate.decide(change, contents)
    if not verdict.allowed:
        raise refusal_error(verdict, None)  # a record does not start with a refusal
    return gate.land(verdict, contents, [charter])


def _prose(root: Granted) -> Iterator[str]:
    yield f"✓ Sealed. The root of trust is {root.name}, {root.fingerprint}"
    yield "Give that fingerprint to whoever audits, and to CI as the variable KNOTEN_ROOT."
    yield "From now on a write needs KNOTEN_KEY, the path of a private key."


COMMAND = Command(
    init,
    _prose,
    help="Make your key the root of trust, and seal the graph as it stands.",
    flags={
        "name": Flag("Your name.", "NAME", "--as"),
        "key": Flag("Your private SSH key, if not KNOTEN_KEY.", "PATH"),
    },
)
