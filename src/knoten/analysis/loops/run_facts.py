"""All that is compared of a run, read from its node and its edit once, and then cached."""

from __future__ import annotations

import functools
import json
import re
import zlib
from collections.abc import Container, Hashable
from typing import Any, NamedTuple

from knoten.analysis.loops.edits import Changes, EditFacts, facts_of
from knoten.model.config import Config
from knoten.model.node import OWN_KEY, Node
from knoten.model.numbers import Goal, is_measure
from knoten.model.run_edits import edit_stamps, edit_text
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.diffs import blocks_of, first_lines
from knoten.text.markdown import one_line
from knoten.text.settings import identity, is_seed, name_key, of_command, of_title
from knoten.text.values import Value, as_text, same

PARAMS, SEEDS, NOISE, SWEEP = ((OWN_KEY, key) for key in ("params", "seeds", "noise", "sweep"))
"""Where a run keeps what was given to it: `--param`, `--seeds`, `--noise` and `--sweep`."""

_LAST_LINE, _TITLE_OPENING = 200, 80  # characters
_CHANGES = EditFacts._fields.index("changes")
_WITHOUT_LINES = r"(?m)^(?:GIT binary patch|Binary files |rename from |(?:new|deleted) file mode )"

Draw = list[Any]
"""One measurement, as its seed (None if that is unknown) and its value."""


class RunFacts(NamedTuple):
    """What one run's node says. It is plain JSON, so that it can be cached."""

    title: str
    status: str
    series: str
    step: int
    segment: int | None
    commit: str | None
    metric: str | None
    goal: str | None
    """Its own, if that is not the one that the graph declares."""
    value: float | None
    links: list[str]
    """The targets of its `kn:builtOn` links."""
    command: str | None
    """Its command without the parameters. None if it was imported or tracked."""
    given: dict[str, Value]
    """The parameters of `--param` and of its command."""
    edit_row: list[Any] | None
    changes_in_title: Changes
    """Read only if there is no edit to go by."""
    left_out: list[str]
    """The files that its diff does not hold."""
    seed_draws: list[Draw]
    """What each seed of `--seeds` gave."""
    declared_noise: float | None
    is_trial: bool
    """Whether it belongs to a sweep, and so built on no other run."""
    last_line: str | None
    """What a crash printed last."""
    code_change: str | None = None
    """Equal for the same edit to the same files. Empty if only comments or seeds changed."""
    arguments: str = ""
    """Equal for the same command and given parameters, but for seeds."""

    @property
    def edit(self) -> EditFacts | None:
        """None if it is unknown."""
        return None if self.edit_row is None else EditFacts(*self.edit_row)

    @property
    def own_changes(self) -> Changes:
        """The values that its edit changed, or else those that its title tells of."""
        return self.changes_in_title if self.edit_row is None else self.edit_row[_CHANGES]

    @property
    def params(self) -> dict[str, Value]:
        return {name: new for name, (_, new) in self.own_changes.items()} | self.given

    def base_among(self, runs: Container[str]) -> str | None:
        """The id of the run that it built on."""
        for key in self.links:
            if key in runs:
                return key
        return None

    def goal_in(self, config: Config) -> Goal | None:
        """Its own goal, or else the one that the graph declares for its metric."""
        if self.goal in ("min", "max"):
            return "min" if self.goal == "min" else "max"
        return config.metrics.get(self.metric or "")

    @property
    def draws(self) -> list[Draw]:
        """Each measurement of its metric."""
        if self.seed_draws or self.value is None:
            return self.seed_draws
        seeds = [as_text(value) for name, value in self.params.items() if is_seed(name)]
        return [[" ".join(seeds) or None, self.value]]


def changed_params(run: RunFacts, base: RunFacts | None) -> Changes:
    """Each parameter that a run changed from its base: in its edit, its title or its command."""
    changes = dict(run.own_changes)
    if base is not None:
        for name in base.given | run.given:
            old, new = base.given.get(name), run.given.get(name)
            if not same(old, new):
                changes[name] = [old, new]
    return changes


def changed_alone(run: RunFacts, base: RunFacts | None) -> str | None:
    """The one parameter that a run changed, if it changed nothing else but a seed."""
    names = [name for name in changed_params(run, base) if not is_seed(name)]
    if base is None or len(names) != 1 or run.command != base.command:
        return None
    edit = run.edit
    return None if edit and edit.changes_more else names[0]


def tried_change(run: RunFacts, base: RunFacts | None) -> Hashable:
    """What is equal for runs that tried the same. None for one that tried nothing."""
    edit = run.edit
    if edit and not edit.changes_only_seeds:
        return edit.fingerprint
    given = frozenset((name_key(name), identity(value)) for name, value in run.given.items())
    moved = run.params if run.is_trial else changed_params(run, base)
    if given and not (base and all(map(is_seed, moved))):
        return run.command, given
    if changes := run.changes_in_title.items():
        return frozenset((name_key(name), *map(identity, pair)) for name, pair in changes)
    is_only_a_title = edit is None and run.command is None and not given and not run.is_trial
    return ("title", run.title.casefold()) if is_only_a_title else None


def run_facts(snapshot: Snapshot) -> dict[str, RunFacts]:
    """The facts of every run, by its id. Only runs that have changed are read again."""

    def load() -> dict[str, RunFacts]:
        return snapshot.per_node(
            "facts of runs",
            Filter(types=[snapshot.config.words.type.run]),
            lambda node: read_facts(node, snapshot),
            edit_stamps(snapshot),
            functools.partial(tuple.__new__, RunFacts),  # `_make`, without a call into Python
        )

    return snapshot.keep("loaded facts of runs", load)


def read_facts(run: Node, snapshot: Snapshot) -> RunFacts:
    fields, own, repro = run.fields, run.mapping(OWN_KEY), run.mapping("repro")
    words, metric = snapshot.config.words, as_text(fields.get("metric"))
    step, segment, value = fields.get("step"), fields.get("segment"), run.results.get(metric)
    given, other_words = of_command(as_text(repro.get("cmd")))
    if isinstance(typed := own.get(PARAMS[1]), dict):
        given |= typed
    diff = edit_text(run, snapshot)
    edit = None if diff is None else facts_of(blocks_of(diff))
    command = " ".join(other_words) if "cmd" in repro else None
    is_described = "row" in repro and own.get(SWEEP[1]) is not True  # by a row of a loop's log
    in_title = _changes_in_title(run) if diff is None and (is_described or not given) else {}
    noise, left_out = own.get(NOISE[1]), repro.get("left_out")
    return RunFacts(
        title=run.title,
        status=run.status,
        series=as_text(fields.get("series")),
        step=step if isinstance(step, int) else 0,
        segment=segment if isinstance(segment, int) else None,
        commit=as_text(repro.get("commit")) or None,
        metric=metric or None,
        goal=as_text(fields.get("goal")) or None,
        value=value if is_measure(value) else None,
        links=run.targets(words.rel.built_on),
        command=command,
        given=given,
        edit_row=None if edit is None else list(edit),
        changes_in_title=in_title,
        left_out=list(map(as_text, left_out)) if isinstance(left_out, list) else [],
        seed_draws=seed_draws(run, metric),
        declared_noise=noise if is_measure(noise) and noise >= 0 else None,
        is_trial=own.get(SWEEP[1]) is True,
        last_line=_last_line(run, snapshot) if run.status == words.outcome.crashed else None,
        code_change=None if edit is None else _code_change(edit, diff or ""),
        arguments=_arguments(command, given),
    )


def _changes_in_title(run: Node) -> Changes:
    """What a title says was changed. Later in a long one, "loss 2.1 → 1.8" tells of a result."""
    opening, results = run.title[:_TITLE_OPENING], set(map(name_key, run.results))
    return {
        name: list(values)
        for name, values in of_title(run.title).items()
        if name in opening and name_key(name.rpartition(" ")[2]) not in results
    }


def _code_change(edit: EditFacts, diff: str) -> str:
    if not edit.changes_only_seeds:
        # Lines that read alike in two places, as two YAML keys of one name do, are other code.
        places = zip(blocks_of(diff), first_lines(diff), strict=True)
        starts = [str(start) for block, start in places if facts_of([block]).fingerprint]
        return " ".join([edit.fingerprint, *sorted(edit.paths), *starts])
    if re.search(_WITHOUT_LINES, diff):  # such a change matters, though no line shows it
        return f"{zlib.crc32(diff.encode(errors='replace')):x}"
    return ""


def _arguments(command: str | None, given: dict[str, Value]) -> str:
    values = (
        (name_key(name), _spelling(value)) for name, value in given.items() if not is_seed(name)
    )
    return json.dumps([command, *sorted(values)])


def _spelling(value: Value) -> str:
    """One text for a number, whether it was written as 1e-3 or as 0.001."""
    return repr(float(value)) if isinstance(value, float) else as_text(value)


def seed_draws(node: Node, result: str) -> list[Draw]:
    """What each seed of a run or a replication gave for one result."""
    draws = []
    for entry in node.own_entries(SEEDS[1]):
        results = entry.get("results")
        value = results.get(result) if isinstance(results, dict) else None
        if is_measure(value):
            draws.append([as_text(entry.get("seed")), value])
    return draws


def _last_line(run: Node, snapshot: Snapshot) -> str | None:
    output = run.section(snapshot.config.words.heading.output) or ""
    lines = [line for line in output.split("\n") if line.strip() and not line.startswith("```")]
    return one_line(lines[-1], _LAST_LINE) if lines else None
