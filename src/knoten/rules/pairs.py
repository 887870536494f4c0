"""The checks on what packs and `relations` declare: allowed pairs, weights, kinds and UUIDs."""

from __future__ import annotations

import re
from collections.abc import Iterator

from knoten.errors import suggest
from knoten.model.config import Config
from knoten.model.node import Head, Link, Node
from knoten.model.snapshot import Snapshot
from knoten.model.violation import Violation
from knoten.text.values import Value, as_text, is_number

_UUID = r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def check_pairs(node: Node, snapshot: Snapshot) -> Iterator[Violation]:
    config = snapshot.config
    for position, (link, raw) in enumerate(zip(node.links, node.listed("links"), strict=True)):
        assert isinstance(raw, dict)
        for rule, message in _link_faults(node, link, raw.get("weight"), snapshot):
            subject, key = f"{link.rel}={link.to}", f"links.{position}"
            yield Violation.on(node, rule, f"{message}.", key=key, subject=subject)
    if node.type in config.kinds:
        for key, message in _field_faults(node, config):
            yield Violation.on(node, "malformed-record", f"{message}.", key=key, subject=key)


def _link_faults(
    node: Node, link: Link, weight: Value, snapshot: Snapshot
) -> Iterator[tuple[str, str]]:
    """The check and the message for each fault of one link."""
    relation = snapshot.config.words.relations.get(link.rel)
    if relation is None:
        return
    target = snapshot.head(link.to) if relation.pairs else None
    if target and (fault := pair_fault(snapshot.config, link.rel, node.head, target)):
        yield "illegal-pair", fault
    if relation.weighted and (fault := fraction_fault("weight", weight)):
        yield "malformed-weight", fault


def pair_fault(config: Config, rel: str, source: Head, target: Head) -> str | None:
    """Why this relation cannot join these two nodes, or None if it can."""
    if not config.words.relations[rel].pairs:
        return None
    if source.id == target.id:
        return f"{rel} cannot lead from a node to itself"
    if config.allows(rel, source.type, target.type):
        return None
    ruled = config.words.relations_that("pairs")
    legal = [other for other in ruled if config.allows(other, source.type, target.type)]
    message = f"{rel} cannot lead from {source.type} '{source.id}' to {target.type} '{target.id}'"
    message += f". Legal for that pair: {', '.join(legal) or 'none'}"
    if config.allows(rel, target.type, source.type):
        message += f"; {rel} goes the other way"
    if not legal:
        message += "; prov:wasDerivedFrom and the other relations of claims join any two"
    return message


def fraction_fault(name: str, value: Value) -> str | None:
    """Why a value is not a number from 0 to 1, or None if it is one or is absent."""
    if value is None or (is_number(value) and 0 <= value <= 1):
        return None
    return f"{name} must be a number from 0 to 1, and not {as_text(value)}"


def _field_faults(node: Node, config: Config) -> Iterator[tuple[str, str]]:
    """The key and the message for each malformed field of an entity or a note."""
    fields, legal = node.fields, config.kinds[node.type].entity_types
    subtype = as_text(fields.get("entity_type"))
    if subtype and subtype not in legal:
        advice = suggest(subtype, legal).rstrip(".")
        yield "entity_type", f"{node.type} has no entity_type '{subtype}'. {advice}"
    if fields.get("uuid") is not None and not re.fullmatch(_UUID, as_text(fields["uuid"])):
        yield "uuid", "`uuid` is not a UUID. Leave it out, and it follows from the id"
    if not isinstance(fields.get("properties"), dict | None):
        yield "properties", "`properties` must hold `name: value` pairs"
    if fault := fraction_fault("salience", fields.get("salience")):
        yield "salience", fault
    decay = fields.get("decay_factor")
    if decay is not None and not (is_number(decay) and decay >= 0):
        yield "decay_factor", "decay_factor must be a number from 0 up"
