"""Handing a graph, or some of it, to another team as one file."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Unpack
from urllib.parse import quote

from knoten.analysis.doubt import grounds_of
from knoten.engine.call import Call, Scope, Selection
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput
from knoten.features.mounts.archive import CLAIMS, MOUNTS, identity_of, packed
from knoten.features.signing.keys import Signer, fingerprint
from knoten.model.config import CONFIG_FILE
from knoten.model.names import attachment_path
from knoten.model.node import OWN_KEY
from knoten.model.packs import BUILT_IN, pack_path
from knoten.model.partitions import SELF
from knoten.model.plain import plain
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.times import time_text
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.output import replace_file
from knoten.text.values import Value
from knoten.text.yaml_edit import YamlEditor, edited
from knoten.text.yaml_write import node_file
from knoten.version import __version__

Files = dict[str, bytes]

_OUTSIDE = "# Left out of this bundle\n"
_RESTS, _FOLLOWS = "kn:dependsOn", "kn:followsFrom"  # only the first lowers effective status


@dataclass
class Bundled(Report):
    path: str
    identity: str
    nodes: int
    signer: str | None
    """The fingerprint of the key that signed it."""
    outside: list[str] = field(default_factory=list)
    """The nodes that it links to, and does not hold."""


@operation("bundle", local=True)
def bundle(call: Call, file: str | os.PathLike[str], **scope: Unpack[Scope]) -> Bundled:
    """Write the nodes, their attachments, the rules and the labels as one verifiable file.

    It is signed if there is a key.
    """
    if scope.get("valid_at"):
        raise InvalidInput(
            "a bundle holds whole files, with their intervals, so it takes no valid_at"
        )
    scope["within"] = scope.get("within") or SELF
    snapshot, selection = call.read(**scope, exporting=True), call.selection
    assert selection
    home = selection.home
    for fault in snapshot.unreadable:
        raise fault.error()
    files = _files(home, snapshot, selection)
    outside = sorted({link.to for link in snapshot.links()} - {*snapshot.ids()})
    files |= _falls(home.whole, outside, snapshot)
    signer = Signer(call.workspace.key) if call.workspace.key else None
    made = Bundled(
        os.fspath(file),
        identity_of(files),
        snapshot.count(),
        fingerprint(signer.key) if signer else None,
        outside,
    )
    about = {
        "name": home.config.name or os.path.basename(call.store.root),
        "identity": made.identity,
    }
    about |= {"made": time_text(call.workspace.clock()), "producer": f"knoten {__version__}"}
    replace_file(
        made.path,
        packed(files, {**about, "nodes": made.nodes, "label": plain(selection.label)}, signer),
    )
    return made


def _files(home: CachedSnapshot, chosen: Snapshot, selection: Selection) -> Files:
    """Each graph on the way to a chosen mount gives its rules, though none of its nodes."""
    files: Files = {}
    for prefix, graph in home.members().items():
        if prefix and not any(f"{name}:".startswith(prefix) for name in selection.mounts):
            continue
        folder = "".join(f"{MOUNTS}/{name}/" for name in prefix.split(":")[:-1])
        ids = (
            set(chosen.ids())
            if not prefix
            else graph.ids()
            if prefix[:-1] in selection.mounts
            else ()
        )
        own = {CONFIG_FILE: _rules(graph), **dict(_nodes(graph, ids))}
        packs = (pack_path(name) for name in graph.config.packs if name not in BUILT_IN)
        own |= {path: graph.read(path) or b"" for path in packs}
        files |= {folder + path: data for path, data in own.items()}
    return files


def _nodes(graph: Snapshot, ids: Collection[str]) -> Iterator[tuple[str, bytes]]:
    for node in graph.nodes(Filter(ids)):
        if node.path is None:
            yield _claim_path(node.id), node_file(node.fields, node.body)
            continue
        yield node.path, graph.read(node.path) or b""
        for name in node.attachments:
            if (data := graph.read(path := graph.attachment(node, name))) is None:
                raise InvalidInput(
                    f"'{node.id}' lists this attachment, and it is missing", path=path
                )
            yield attachment_path(node.id, name), data


def _rules(graph: Snapshot) -> bytes:
    """With no path of this machine in it."""

    def change(editor: YamlEditor) -> None:
        for name in graph.config.mounts:
            editor.set(("mounts", name), f"{MOUNTS}/{name}")

    return edited(graph.read(CONFIG_FILE) or b"", change)


def _falls(whole: Snapshot, outside: list[str], chosen: Snapshot) -> Files:
    """Stand-ins for the nodes outside that bring doubt, so that it arrives with the rest."""
    grounds, rel = grounds_of(whole), whole.config.words.rel
    trail, resting, held = grounds.spread(), grounds.spread(resting_only=True), set(chosen.ids())
    links: dict[str, list[Value]] = {key: [] for key in outside if key in grounds.fallen}
    for key in (key for key in outside if key in trail and key not in links):
        fallen = resting.get(key, trail[key])[0].id
        links[key] = [{"rel": _RESTS if key in resting else _FOLLOWS, "to": fallen}]
        if fallen not in held:
            links[fallen] = []
    for source, _, to in whole.links([rel.retracts], targets=held):
        if source not in held:
            links.setdefault(source, []).append({"rel": rel.retracts, "to": to})
    files = {}
    for head in whole.heads(Filter(links)):
        status = head.status if links[head.id] else grounds.fallen[head.id][-1]
        fields: dict[str, Value] = {"type": head.type, "status": status, "links": links[head.id]}
        if former := whole.require(head.id).other_names:  # which links may still use
            fields[OWN_KEY] = {"aliases": [*former]}
        files[_claim_path(head.id)] = node_file(fields, _OUTSIDE)
    return files


def _claim_path(node_id: str) -> str:
    return f"{CLAIMS}/{quote(node_id, safe='')}.md"
