"""Reads the JSON that LeanArchitect extracts from a Lean project."""

from __future__ import annotations

import json
from typing import Any

from knoten.errors import InvalidInput
from knoten.features.lean.blueprint.outline import Block, Mention, Outline
from knoten.features.lean.blueprint.tex import words

_SHAPE = 'LeanArchitect writes a list of {"type": "node", "data": {"name": ...}}.'


def read_architect(path: str, text: str) -> Outline:
    """The outline of a JSON file. Declarations that share a label are one statement."""
    declarations: dict[str, list[dict[str, Any]]] = {}
    for data in _declarations(path, text):
        declarations.setdefault(_text(data, "latexLabel") or _text(data, "name"), []).append(data)
    labels = {_text(data, "name"): label for label, some in declarations.items() for data in some}
    labels |= {label: label for label in declarations}
    outline = Outline()
    for label, some in declarations.items():
        statement = _statement(Mention(label, path, 1), some, labels)
        outline.blocks.append(statement)
        if parts := _parts(some, "proof"):
            proof = _block("proof", statement.labels[0], parts, labels)
            proof.follows = statement
            outline.proofs.append(proof)
    return outline


def _declarations(path: str, text: str) -> list[dict[str, Any]]:
    try:
        entries = json.loads(text)
    except json.JSONDecodeError as error:
        raise InvalidInput(f"this is not JSON: {error.msg}", path=path, line=error.lineno) from None
    except (RecursionError, ValueError):
        raise InvalidInput("this JSON is too deep or too large to read", path=path) from None
    if isinstance(entries, dict):
        entries = entries.get("nodes")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InvalidInput("this is not a blueprint", path=path, hint=_SHAPE)
    found = [entry.get("data", entry) for entry in entries if entry.get("type") != "moduleDoc"]
    if not all(isinstance(data, dict) and _text(data, "name") for data in found):
        raise InvalidInput("a node has no name", path=path, hint=_SHAPE)
    return found


def _statement(label: Mention, some: list[dict[str, Any]], labels: dict[str, str]) -> Block:
    parts = _parts(some, "statement")
    usual_kind = "theorem" if _parts(some, "proof") else "definition"
    block = _block(_first(parts, "latexEnv") or usual_kind, label, parts, labels)
    block.is_node, block.within, block.labels = True, block.kind, [label]
    block.title = _first(some, "title")
    block.lean = tuple(dict.fromkeys(_text(data, "name") for data in some))
    block.notready = any(data.get("notReady") for data in some)
    return block


def _block(kind: str, own: Mention, parts: list[dict[str, Any]], labels: dict[str, str]) -> Block:
    """A statement or a proof. It is ticked only if that of every declaration is."""
    lists = [part.get(key) for part in parts for key in ("uses", "usesLabels")]
    names = [str(name) for listed in lists if isinstance(listed, list) for name in listed]
    used = dict.fromkeys(labels.get(name, name) for name in names)
    return Block(
        kind,
        own.file,
        own.line,
        text=_first(parts, "text"),
        uses=[own._replace(label=label) for label in used if label != own.label],
        leanok=bool(parts) and all(part.get("leanOk") is True for part in parts),
    )


def _parts(declarations: list[dict[str, Any]], key: str) -> list[dict[str, Any]]:
    return [data[key] for data in declarations if isinstance(data.get(key), dict)]


def _first(mappings: list[dict[str, Any]], key: str) -> str:
    return next(filter(None, (_text(mapping, key) for mapping in mappings)), "")


def _text(mapping: dict[str, Any], key: str) -> str:
    value = mapping.get(key)
    return words(value) if isinstance(value, str) else ""
