"""Filing a block of Python as a run: `with graph.track(...) as run`."""

from __future__ import annotations

import functools
import logging
import time
import traceback
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from secrets import token_hex
from types import TracebackType
from typing import Self

from knoten.analysis.loops.runs import Run, runs
from knoten.daily.writing.content import Content, Links, link_pairs, link_records
from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation, procedure
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput
from knoten.features.runs.judging import Advice, Judging, Keep, NextRun, depends_on_results
from knoten.features.runs.repository.secret_sources import find_secrets
from knoten.features.runs.repository.secrets import Secrets, without_private_keys
from knoten.features.runs.series import OpenSeries
from knoten.model.numbers import metric_and_goal, nested_results
from knoten.text.editor import BLANK_NODE, NodeEditor
from knoten.text.markdown import fenced, one_line
from knoten.text.python_values import as_value
from knoten.text.values import Value, as_text

_USUAL_SERIES, _USUAL_SWEEP = "tracked", "sweep"
_FRAMES_KEPT = 5
_LONGEST_ERROR = 1000  # characters

_ADVICE = Advice(
    no_metric='Without metric="NAME:min" or "NAME:max", every run that succeeds is kept.',
    no_goal='Give metric="{name}:min" or metric="{name}:max".',
    no_number="The block logged no number for {name}.",
    how_to_give_result="Call run.log({{{name!r}: VALUE}}) before the block ends.",
    how_to_learn_noise="Repeat a run with other values of the parameter seed, or give noise=SD.",
)


@dataclass
class _Record:
    """All that is filed of a tracked block."""

    series: str
    judging: Judging
    content: Content
    params: dict[str, Value]
    results: dict[str, Value] = field(default_factory=dict)
    repro: dict[str, Value] = field(default_factory=dict)
    failure: str | None = None
    """The end of the traceback, if the block raised."""
    id_suffix: str = field(default_factory=lambda: token_hex(2))


@dataclass
class _Filed(Written):
    node: str
    node_status: str
    about_status: list[str]


class _Rehearsed(set[Hashable]):
    """The settings that a `Graph` has found acceptable, so that a sweep has them checked once."""


class Tracked:
    """A run that is filed when its `with` block ends. `Graph.track` makes one."""

    def __init__(self, workspace: Workspace, record: _Record) -> None:
        self._workspace = workspace
        self._record = record
        self._started: float | None = None
        self._has_ended = False
        self.id: str | None = None
        """Its node. None until it is filed."""
        self.status: str | None = None
        """`kept`, `discarded` or `crashed`. None until it is filed."""
        self.notes: list[str] = []

    def __repr__(self) -> str:
        return f"<Tracked {self.id or 'unfiled'} {self.status or ''}".rstrip() + ">"

    @property
    def results(self) -> dict[str, Value]:
        """What has been logged."""
        return dict(self._record.results)

    @property
    def run(self) -> Run | None:
        """The filed run, with its difference and its noise. It is read when first asked for."""
        return self._filed_run if self.id else None

    @functools.cached_property
    def _filed_run(self) -> Run | None:
        return _read_run.run(self._workspace, self.id or "")

    def log(self, results: Mapping[str, object] | None = None, /, **more: object) -> None:
        """Records results, from a mapping or from keywords. The last value of a name counts."""
        if self._has_ended:
            raise InvalidInput("this run has ended", hint="Call log inside the `with` block.")
        if results is not None:
            self._record.results |= _named_values(results, "results")
        self._record.results |= _named_values(more, "results")

    def __enter__(self) -> Self:
        if self._started is not None:
            raise InvalidInput("this run has been started already", hint="Call track for each run.")
        self._started = time.monotonic()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._has_ended = True
        try:
            self._file(error)
        except Exception as failure:
            if error is None:
                failure.add_note(f"The run was not filed. It had logged {as_text(self.results)}.")
                raise
            error.add_note(f"knoten could not file this crash: {failure}")

    def _file(self, error: BaseException | None) -> None:
        record, secrets = self._record, _secrets(self._record.judging)
        record.results = secrets.mask_all(record.results)
        record.repro = {"seconds": round(time.monotonic() - (self._started or 0), 2)}
        if error is not None:
            record.failure = _traceback_end(error, secrets)
        if isinstance(error, KeyboardInterrupt):
            record.repro["interrupted"] = True
        filed = _file_record.run(self._workspace, record)
        self.id, self.status, self.notes = filed.node, filed.node_status, filed.notes
        for warning in filed.about_status:  # unless logging is set up, this goes to stderr
            logging.getLogger("knoten").warning("%s %s: %s", self.id, self.status, warning)


@procedure("track")
def track(
    workspace: Workspace,
    title: str,
    *,
    metric: str | None = None,
    params: Mapping[str, object] | None = None,
    series: str | None = None,
    sweep: bool | str = False,
    noise: float | None = None,
    keep: Keep = "better",
    tags: Words = (),
    links: Links = (),
) -> Tracked:
    """File a `with` block as a run, judged by what it gives to `log`. An exception is a crash.

    `metric` is `NAME:min` or `NAME:max`. With `sweep` the run is an independent trial, and a name
    there is also the series. `noise` and `keep` are those of `run`. No code is recorded.
    """
    _check_texts(title=title, metric=metric, series=series)
    NodeEditor(BLANK_NODE).set_title(title or "")  # refuses what cannot be a heading
    judging = Judging(metric, _plain_number(noise), keep, bool(sweep))
    judging.check()
    secrets = _secrets(judging)
    record = _Record(
        secrets.mask(_series_name(series, sweep)),
        judging,
        secrets.mask_all({"title": title, "tags": several(tags), "links": link_records(links)}),
        secrets.mask_all(_named_values({} if params is None else params, "params")),
    )
    settings = record.series, metric, tuple(several(tags)), tuple(link_pairs(links))
    rehearsed = workspace.kept(_Rehearsed)
    if settings not in rehearsed:
        _file_record.run(workspace, record, dry_run=True, rehearsal=True)
        rehearsed.add(settings)
    return Tracked(workspace, record)


@operation("track", writes=True)
def _file_record(
    call: Call, record: _Record, dry_run: bool = False, rehearsal: bool = False
) -> _Filed:
    """Files the run. A `rehearsal` is a dry run before the block, when there are no results."""
    draft = Draft(call, dry_run)
    with refusing(record.series):
        series = OpenSeries(draft, record.series, 'series="NAME"')
        run = NextRun(draft, series, record.judging, _ADVICE)
        metrics = [run.metric_name(), *draft.config.metrics]
        results = record.results | nested_results(record.results, metrics)
        run.settle_metric(results)
        status = draft.words.outcome.kept
        if not rehearsal:
            status = run.outcome(results, failed=record.failure is not None)
        node_id, editor = run.start(record.id_suffix, status, record.content, record.params, "")
        for key, value in (("results", results), ("repro", record.repro)):
            if value:
                editor.frontmatter.set((key,), value)
        if record.failure:
            editor.add_to_section(draft.words.heading.output, fenced(record.failure, "text"))
        if not rehearsal:
            run.weigh_gain(node_id)
        draft.is_quick = True
        draft.land([node_id], lambda violation: rehearsal and depends_on_results(violation))
    return _Filed(node_id, draft.require(node_id).status, run.warnings, notes=call.notes)


@operation("tracked_run")
def _read_run(call: Call, node_id: str) -> Run | None:
    return runs(call.read_whole()).get(node_id)


def _check_texts(**arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, str | None):
            raise InvalidInput(f"{name} is text, and not {value!r}")


def _plain_number(noise: float | None) -> float | None:
    """A declared noise without its NumPy type. What is no number is left for `Judging.check`."""
    value = as_value(noise, "noise")
    return value if isinstance(value, int | float) else noise


def _series_name(series: str | None, sweep: bool | str) -> str:
    if not isinstance(sweep, str):
        usual = _USUAL_SWEEP if sweep else _USUAL_SERIES
        return usual if series is None else series
    if series not in (None, sweep):
        raise InvalidInput(
            f"the sweep '{sweep}' names its series, which cannot also be '{series}'",
            hint="Leave out series, or give sweep=True.",
        )
    return sweep


def _named_values(given: Mapping[str, object], what: str) -> dict[str, Value]:
    """A copy of results or parameters in plain values, so that later changes do not reach it."""
    if not isinstance(given, Mapping):
        raise InvalidInput(f"{what} are names with values, and not a {type(given).__name__}")
    if not all(isinstance(name, str) and name.strip() for name in given):
        raise InvalidInput(f"each of the {what} needs a name")
    return {name: as_value(value, name) for name, value in given.items()}


def _secrets(judging: Judging) -> Secrets:
    """The secrets of the environment. The metric's name is none, whichever variable holds it."""
    secrets = find_secrets(None)
    secrets.allow([metric_and_goal(judging.metric or "")[0]])
    return secrets


def _traceback_end(error: BaseException, secrets: Secrets) -> str:
    """The innermost frames, and then the exception on one line, by which crashes are grouped."""

    def cleaned(lines: list[str]) -> str:
        text = without_private_keys(secrets.mask("".join(lines)))
        return text.encode(errors="backslashreplace").decode()

    frames = cleaned(traceback.format_tb(error.__traceback__, -_FRAMES_KEPT))
    return frames + one_line(cleaned(traceback.format_exception_only(error)), _LONGEST_ERROR)
