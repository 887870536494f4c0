"""Recording the difference between two runs on a claim, as results that nobody typed."""

from __future__ import annotations

from collections.abc import Sequence

from knoten.analysis.loops.contrast import Contrast, contrast, two_runs
from knoten.analysis.loops.run_facts import SEEDS
from knoten.daily.writing.content import Additions, link_records
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.model.node import Node
from knoten.rules.measuring import COUNT, ERROR, GAIN
from knoten.text.values import Value


def with_gain(
    draft: Draft, claims: list[Node], names: Sequence[str], additions: Additions
) -> tuple[Contrast, Additions]:
    """How the second run differs from the first, and the additions with its results and links."""
    if isinstance(names, str) or len(names) != 2:
        raise InvalidInput("a gain is taken from two runs: the baseline, and then the other")
    a, b = two_runs(draft.before, *names)
    typed = additions.get("results") or {}
    if clashes := [name for name in (GAIN, ERROR, COUNT) if name in typed]:
        raise InvalidInput(f"{clashes[0]} comes from the runs, and cannot be given too")
    for run in (a, b):
        _check_source(draft, run, claims)
    found = contrast(draft.before, a, b)
    if found.gain is None:
        hint = f"Declare it in graph.yaml: `metrics: {{{found.metric}: {{goal: max}}}}`, or min."
        raise InvalidInput(f"it is not known which way {found.metric} should go", hint=hint)
    results: dict[str, Value] = {GAIN: found.gain, ERROR: found.gain_se, COUNT: found.n}
    if found.gain_se is None:
        del results[ERROR]
        _drop_earlier_error(draft, claims)
    links = link_records(additions.get("links", ()))
    links += [{"rel": draft.words.rel.derived, "to": run.id} for run in (a, b)]
    return found, {**additions, "results": {**typed, **results}, "links": links}


def _check_source(draft: Draft, run: Node, claims: list[Node]) -> None:
    if any(claim.id == run.id for claim in claims):
        raise InvalidInput(f"'{run.id}' is one of the two runs", hint="Record it on a claim.")
    was_measured = "exit_code" in run.mapping("repro") or run.own_entries(SEEDS[1])
    if run.type != draft.words.type.run and not was_measured:
        hint = "Have knoten measure it: knoten run ID -- COMMAND"
        raise InvalidInput(f"'{run.id}' is no run: its results were typed", hint=hint)


def _drop_earlier_error(draft: Draft, claims: list[Node]) -> None:
    """Removes a standard error that belongs to another gain. Like any result, it needs --amend."""
    for claim in claims:
        if ERROR in claim.results:
            draft.edit(claim).frontmatter.delete(("results", ERROR))
