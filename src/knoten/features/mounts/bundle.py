"""Handing a graph, or some of it, to another team as one file."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Unpack
from urllib.parse import quote

from knoten.analysis.doubt import grounds_of
from knoten.analysis.grounds import Grounds
from knoten.console.command import Command, Flag
from knoten.console.prose import counted, some
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput
from knoten.features.mounts.archive import CLAIMS, MOUNTS, identity_of, pack_bundle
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

_STAND_IN_BODY = "# Left out of this bundle\n"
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
    if snapshot.unreadable:
        raise snapshot.unreadable[0].error()
    files = _chosen_files(home, snapshot, selection.mounts)
    outside = sorted({link.to for link in snapshot.links()} - {*snapshot.ids()})
    files |= _stand_ins(home.whole, outside, snapshot)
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
        "made": time_text(call.workspace.clock()),
        "producer": f"knoten {__version__}",
        "nodes": made.nodes,
        "label": plain(selection.label),
    }
    replace_file(made.path, pack_bundle(files, about, signer))
    return made


def _chosen_files(home: CachedSnapshot, chosen: Snapshot, mounts: list[str]) -> Files:
    """The files of the chosen nodes and mounts, by their paths in the bundle.

    A graph on the way to a chosen mount gives its rules, though none of its nodes.
    """
    files: Files = {}
    for prefix, graph in home.members().items():
        ids: Collection[str]
        if not prefix:
            ids = set(chosen.ids())
        elif prefix.removesuffix(":") in mounts:
            ids = graph.ids()
        elif any(name.startswith(prefix) for name in mounts):
            ids = ()
        else:
            continue
        folder = "".join(f"{MOUNTS}/{name}/" for name in prefix.split(":")[:-1])
        files |= {folder + path: data for path, data in _graph_files(graph, ids).items()}
    return files


def _graph_files(graph: Snapshot, ids: Collection[str]) -> Files:
    """One graph's settings, its own packs, and the files of these nodes."""
    files = {CONFIG_FILE: _portable_settings(graph), **dict(_node_files(graph, ids))}
    for name in graph.config.packs:
        if name not in BUILT_IN:
            files[pack_path(name)] = graph.read(pack_path(name)) or b""
    return files


def _node_files(graph: Snapshot, ids: Collection[str]) -> Iterator[tuple[str, bytes]]:
    """The files of these nodes and of their attachments, by their paths."""
    for node in graph.nodes(Filter(ids)):
        if node.path is None:
            yield _claim_path(node.id), node_file(node.fields, node.body)
            continue
        yield node.path, graph.read(node.path) or b""
        for name in node.attachments:
            path = graph.attachment(node, name)
            data = graph.read(path)
            if data is None:
                raise InvalidInput(
                    f"'{node.id}' lists this attachment, and it is missing", path=path
                )
            yield attachment_path(node.id, name), data


def _portable_settings(graph: Snapshot) -> bytes:
    """A graph's `graph.yaml`, with the paths of its mounts replaced by those in the bundle."""

    def change(editor: YamlEditor) -> None:
        for name in graph.config.mounts:
            editor.set(("mounts", name), f"{MOUNTS}/{name}")

    return edited(graph.read(CONFIG_FILE) or b"", change)


def _stand_ins(whole: Snapshot, outside: list[str], chosen: Snapshot) -> Files:
    """Stand-ins for the nodes outside that bring doubt, so that it arrives with the rest."""
    grounds, retracts = grounds_of(whole), whole.config.words.rel.retracts
    held = set(chosen.ids())
    links = _links_to_falls(grounds, outside, held)
    for source, _, to in whole.links([retracts], targets=held):
        if source not in held:
            links.setdefault(source, []).append({"rel": retracts, "to": to})
    files = {}
    for head in whole.heads(Filter(links)):
        status = head.status if links[head.id] else grounds.fallen[head.id][-1]
        fields: dict[str, Value] = {"type": head.type, "status": status, "links": links[head.id]}
        if former := whole.require(head.id).other_names:  # which links may still use
            fields[OWN_KEY] = {"aliases": [*former]}
        files[_claim_path(head.id)] = node_file(fields, _STAND_IN_BODY)
    return files


def _links_to_falls(grounds: Grounds, outside: list[str], held: set[str]) -> dict[str, list[Value]]:
    """The links of each stand-in: none if it has fallen, or one to the fall that reaches it."""
    trail, resting = grounds.spread(), grounds.spread(resting_only=True)
    links: dict[str, list[Value]] = {key: [] for key in outside if key in grounds.fallen}
    for key in outside:
        if key in trail and key not in links:
            fall, _ = resting.get(key, trail[key])
            links[key] = [{"rel": _RESTS if key in resting else _FOLLOWS, "to": fall.id}]
            if fall.id not in held:
                links[fall.id] = []
    return links


def _claim_path(node_id: str) -> str:
    return f"{CLAIMS}/{quote(node_id, safe='')}.md"


def _prose(result: Bundled) -> Iterator[str]:
    signed = f"signed by {result.signer}" if result.signer else "not signed"
    yield f"{result.path}: {counted(result.nodes, 'node')}, {signed}"
    yield result.identity
    if result.outside:
        yield f"! It links to nodes that it does not hold: {some(result.outside, 10)}"


COMMAND = Command(
    bundle,
    _prose,
    help="Write one file that another team can verify, and mount or import.",
    flags={"file": Flag("Such as results.knoten.", "FILE", "-o --out")},
    omit=("valid_at",),
)
