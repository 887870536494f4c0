"""What a node records of its code and its seeds, and the commands that restore that code."""

from __future__ import annotations

import itertools
import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from knoten.analysis.loops.noise import Noise, pooled
from knoten.analysis.loops.run_facts import SEEDS
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput
from knoten.features.runs.repository.code import Code
from knoten.model.node import Node
from knoten.model.numbers import Tolerance
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.settings import is_seed, of_command
from knoten.text.values import Value, as_text, comma_list, is_missing

_FILES_NAMED = 5
# A script that was run without --seeds may have chosen 0, 1 or 42 for itself.
_FIRST_FRESH_SEED = 1000


@dataclass
class Recipe(Result):
    """A node to run again, and what it records of its code."""

    node: Node
    base: str
    """The commit that the diff applies to. It is empty if none is recorded."""
    diff: bytes
    diff_file: str | None
    left_out: list[str]
    used_seeds: list[int]
    """Those that the node or a replication of it is known to have been run with."""
    metric: str | None
    """That of a run."""
    noise: Noise | None
    """That of a run's series."""
    tolerances: Mapping[str, Tolerance]
    """Those that the graph declares."""

    def fresh_seeds(self, count: int) -> list[int]:
        used = set(self.used_seeds)
        unused = (seed for seed in itertools.count(_FIRST_FRESH_SEED) if seed not in used)
        return list(itertools.islice(unused, count))


@operation("recipe")
def read_recipe(call: Call, name: str) -> Recipe:
    """A node's recipe. One that lacks a command, results or its diff is refused."""
    snapshot = call.read()
    node = snapshot.require(name)
    repro = node.mapping("repro")
    if is_missing(repro.get("cmd")) or not isinstance(repro["cmd"], str):
        hint = f"Give it one: knoten update {shlex.quote(node.id)} --field repro.cmd=..."
        raise InvalidInput(f"'{node.id}' has no command in `repro.cmd`", hint=hint)
    if is_missing(node.results):
        raise InvalidInput(f"'{node.id}' has no results to compare with")
    if node.status == snapshot.config.words.outcome.crashed and results_by_seed(node):
        raise InvalidInput(f"'{node.id}' stopped at one of its seeds, and has no means to compare")
    base = as_text(repro.get("diff_base") or repro.get("commit"))
    left_out = comma_list(repro.get("left_out"))
    path = snapshot.attachment(node, as_text(repro["diff"])) if repro.get("diff") else None
    diff = snapshot.read(path) if path else b""
    if diff is None:
        raise InvalidInput(f"{path} holds its code, and is missing")
    diff_file = os.path.join(call.store.root, path) if path else None
    metric, noise = _metric_and_noise(node, snapshot)
    seeds, tolerances = _used_seeds(node, snapshot), _declared_tolerances(snapshot)
    return Recipe(node, base, diff, diff_file, left_out, seeds, metric, noise, tolerances)


def results_by_seed(node: Node) -> dict[int, dict[str, Value]]:
    """What each seed of a node gave. A seed goes into a shell line, so only an integer is one."""
    found = {}
    for entry in node.own_entries(SEEDS[1]):
        seed, results = entry.get("seed"), entry.get("results")
        if type(seed) is int:
            found[seed] = results if isinstance(results, dict) else {}
    return found


def _used_seeds(node: Node, snapshot: Snapshot) -> list[int]:
    rel = snapshot.config.words.rel
    citers = [*snapshot.citers(node.id, rel.supports), *snapshot.citers(node.id, rel.challenges)]
    params, _ = of_command(as_text(node.mapping("repro").get("cmd")))
    used = {value for name, value in params.items() if is_seed(name) and isinstance(value, int)}
    for each in (node, *snapshot.nodes(Filter(citers))):
        used.update(results_by_seed(each))
    return sorted(used)


def _declared_tolerances(snapshot: Snapshot) -> dict[str, Tolerance]:
    """Those above 0. A metric that declares none has 0, to which fresh seeds cannot be held."""
    declared = snapshot.config.tolerances.items()
    return {name: tolerance for name, tolerance in declared if tolerance.text != "0"}


def _metric_and_noise(node: Node, snapshot: Snapshot) -> tuple[str | None, Noise | None]:
    if node.type != snapshot.config.words.type.run:
        return None, None
    evidence = pooled(snapshot)
    facts = evidence.facts.get(node.id)
    return (facts.metric, evidence.noise.get(facts.series)) if facts else (None, None)


def restoring_steps(recipe: Recipe, code: Code, graph: str, seeds: int | None) -> list[str]:
    """A heading, and the commands that rerun the node in a new worktree with its own code."""
    copy = f"{code.top}-{recipe.node.id}"
    commands = [_add_worktree(code.top, copy, recipe.base)]
    for path, commit in code.nested_pins(recipe.base):
        commands.append(_add_worktree(f"{code.top}/{path}", f"{copy}/{path}", commit))
    commands.append(["cd", copy])
    if recipe.diff_file:
        commands.append(["git", "apply", recipe.diff_file])
    flags = ["--seeds", str(seeds)] if seeds else []
    commands.append(["knoten", "-C", graph, "rerun", recipe.node.id, *flags])
    heading = "These restore it beside your files"
    if recipe.left_out:
        heading += f", but for {first_files(recipe.left_out)}, which the diff leaves out"
    return [f"{heading}:", *map(shlex.join, commands)]


def first_files(files: list[str]) -> str:
    named = ", ".join(files[:_FILES_NAMED])
    return f"{named} and more" if len(files) > _FILES_NAMED else named


def _add_worktree(repository: str, folder: str, commit: str) -> list[str]:
    return ["git", "-C", repository, "worktree", "add", "--detach", folder, commit]
