"""The advice for a node that lacks a result. It is to measure, and never to type a number in."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence

from knoten.analysis.evidence import Trial, fallen_experiments
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.text.values import is_missing

GAIN, ERROR, COUNT = "gain", "gain_se", "n"
"""The results that `update --from-runs` records."""


def measure_node(node: Node, snapshot: Snapshot, names: Sequence[str] = ()) -> str | None:
    """How a node comes by results of its own. A run is measured already, and gets no advice."""
    types = snapshot.config.words.type
    if node.type in (types.run, types.replication):
        return None
    command = ["knoten", "run", node.id]
    if node.type and node.type != types.experiment:
        command += ["--type", node.type]
    advice = (
        f"Measure it: `{shlex.join(command)} -- COMMAND` files a new node or completes an open "
        "one, and takes the flags of `commit`."
    )
    if {GAIN, ERROR} & set(names):
        from_runs = f"knoten update {shlex.quote(node.id)} --from-runs A B"
        advice += f" Or take it from two runs: `{from_runs}`."
    return advice


def measure_claim(claim: Node, failed: Iterable[Trial], snapshot: Snapshot) -> str | None:
    """How a claim comes by the results that a check lacks. None if it lacks none."""
    lacking = [name for trial in failed if not trial.experiment for name in trial.outcome.missing]
    words = snapshot.config.words
    if not lacking:
        return None
    if not is_missing(claim.results) or claim.type in (words.type.experiment, words.type.run):
        return measure_node(claim, snapshot, lacking)
    fallen = [node.id for node in fallen_experiments(claim, snapshot)]
    opening = f"{fallen[0]} no longer counts. Run it again" if fallen else "Measure it"
    if snapshot.citers(claim.id, words.rel.tests):
        link = shlex.join(["--link", f"{words.rel.tests}={claim.id}"])
        return f"{opening}: `knoten run NEW_ID {link} -- COMMAND`."
    link = f"--link {words.rel.derived}=NEW_ID"
    return f"{opening}: `knoten run NEW_ID -- COMMAND`, and give the claim `{link}`."
