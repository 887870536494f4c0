"""Reads a blueprint: scans its source, looks up its labels, and derives its states."""

from __future__ import annotations

import os

from knoten.errors import InvalidInput
from knoten.features.lean.blueprint.architect import read_architect
from knoten.features.lean.blueprint.files import (
    ReadFile,
    folder_reader,
    project_around,
    relative_path,
    require_file,
)
from knoten.features.lean.blueprint.model import Blueprint, Problem, Statement
from knoten.features.lean.blueprint.order import dependency_order
from knoten.features.lean.blueprint.outline import Block, Mention, Outline
from knoten.features.lean.blueprint.scanner import scan
from knoten.features.lean.blueprint.states import derive_states
from knoten.text.files import decode_any_size

_CYCLE_SHOWN = 8


def read_blueprint(path: str | os.PathLike[str]) -> Blueprint:
    """The blueprint whose root is this `.tex` file, or that this `.json` of LeanArchitect holds.

    Only a root that cannot be read raises. All else that is wrong goes into `problems`.
    """
    require_file(os.fspath(path))
    project = project_around(os.fspath(path))
    return read_from(folder_reader(project), relative_path(os.fspath(path), project))


def read_from(read: ReadFile, root: str) -> Blueprint:
    """The blueprint in a project's files, wherever those are kept. Empty if the root is missing."""
    data = read(root)
    if data is None:
        return Blueprint(root, {})
    try:
        text = decode_any_size(data)
    except InvalidInput as error:
        error.path = root
        raise
    outline = read_architect(root, text) if root.endswith(".json") else scan(root, text, read)
    return _Resolver(outline).blueprint(root)


class _Resolver:
    """Turns an outline's labels into ids, and joins each proof to its statement."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._problems = list(outline.problems)
        self._owners = self._label_owners()
        self._proofs = {self._proved_by(proof): proof for proof in outline.proofs}

    def blueprint(self, root: str) -> Blueprint:
        blocks = {labels[-1]: b for b in self._outline.blocks if (labels := self._labels(b))}
        nodes = [self._statement(block) for block in self._outline.blocks if block.is_node]
        statements = {node.id: node for node in nodes if node.id}
        outsiders = dict.fromkeys(id for node in nodes for id in node.uses if id not in statements)
        others = {id: self._statement(blocks[id]) for id in outsiders}
        for cycle in dependency_order({id: each.uses for id, each in statements.items()}).cycles:
            self._report_cycle(cycle, statements[cycle[-1]])
        self._report_lost_ticks()
        blueprint = Blueprint(
            root,
            statements,
            [node for node in nodes if not node.id],
            others,
            sorted(dict.fromkeys(self._problems), key=lambda each: (each.file, each.line)),
            bool(self._outline.proofs),
        )
        derive_states(blueprint, blocks, self._outline.colours)
        return blueprint

    def _label_owners(self) -> dict[str, Block]:
        """What each label names. Of two that have the same, the later one keeps it."""
        owners: dict[str, Block] = {}
        for block in self._outline.blocks:
            for mention in block.labels:
                earlier = owners.get(mention.label, block)
                if earlier is not block and (earlier.is_node or block.is_node):
                    place = f"the {earlier.kind} at {earlier.file}:{earlier.line}"
                    message = f"the label {mention.label} is taken from {place}"
                    self._report("duplicate-label", message, mention)
                if block.is_node or not earlier.is_node:
                    owners[mention.label] = block
        return owners

    def _labels(self, block: Block) -> list[str]:
        labels = dict.fromkeys(mention.label for mention in block.labels)
        return [label for label in labels if self._owners[label] is block]

    def _look_up(self, command: str, mention: Mention) -> Block | None:
        if mention.label not in self._owners:
            message = f"\\{command} names {mention.label}, which is no label"
            self._report("unknown-label", message, mention)
        return self._owners.get(mention.label)

    def _proved_by(self, proof: Block) -> Block | None:
        named = self._look_up("proves", proof.proves) if proof.proves else None
        return named or proof.follows

    def _used_ids(self, block: Block | None) -> tuple[str, ...]:
        found = [self._look_up("uses", mention) for mention in block.uses] if block else []
        return tuple(dict.fromkeys(self._labels(used)[-1] for used in found if used))

    def _statement(self, block: Block) -> Statement:
        *other_labels, id = self._labels(block) or [""]
        proof = self._proofs.get(block)
        statement = Statement(
            id,
            block.kind,
            block.file,
            block.line,
            other_labels=tuple(other_labels),
            title=block.title,
            text=block.text,
            lean=block.lean,
            statement_uses=self._used_ids(block),
            proof_uses=self._used_ids(proof),
            discussion=block.discussion,
            has_proof=proof is not None,
            stated=block.leanok,
            proved=proof is not None and proof.leanok,
            mathlibok=block.mathlibok,
            notready=block.notready,
        )
        if not self._outline.proofs and not statement.is_definition:
            statement.proved = statement.stated
        return statement

    def _report_lost_ticks(self) -> None:
        """Names the ticks that were written, and do not count where they stand."""
        for block in (*self._outline.blocks, *self._outline.proofs):
            if block.nested_tick and not block.leanok:
                message = "this tick is inside a list or a group, where it does not count"
                self._problems.append(Problem("lost-tick", message, block.file, block.nested_tick))
        for proof in self._outline.proofs:
            if proof.leanok and (reason := self._why_unused(proof)):
                message = f"this ticked proof does not count: {reason}"
                self._problems.append(Problem("lost-tick", message, proof.file, proof.line))

    def _why_unused(self, proof: Block) -> str | None:
        owner = self._proved_by(proof)
        if owner is None:
            return r"it follows no statement, and needs \proves"
        if not self._proofs[owner].leanok:
            return "a later proof without a tick takes its place"
        return None if owner.is_node else f"it belongs to a {owner.kind}, which is no node"

    def _report_cycle(self, cycle: list[str], last: Statement) -> None:
        shown = cycle
        if len(cycle) > _CYCLE_SHOWN:
            shown = [*cycle[: _CYCLE_SHOWN - 2], f"{len(cycle) - _CYCLE_SHOWN + 1} more", last.id]
        message = f"a cycle of \\uses: {' -> '.join([last.id, *shown])}"
        self._problems.append(Problem("cycle", message, last.file, last.line))

    def _report(self, kind: str, message: str, at: Mention) -> None:
        self._problems.append(Problem(kind, message, at.file, at.line))
