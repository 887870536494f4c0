"""Taking in an experiment log."""

from __future__ import annotations

import os
import re
import shlex
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from knoten.analysis.runs import runs
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.imports.dialects import read_log
from knoten.features.imports.log_reading import COMMIT, STATUS, TITLE, Entry, Reading
from knoten.features.mounts.archive import is_bundle
from knoten.features.mounts.import_bundle import ImportedBundle, import_bundle
from knoten.features.runs.code import Code, is_hash
from knoten.features.runs.patches import DIFF, Patch
from knoten.features.runs.secrets import Secrets
from knoten.features.runs.series import OpenSeries
from knoten.model.names import attachment_path
from knoten.model.node import Node
from knoten.model.numbers import UNNAMED_METRIC, Goal, metric_and_goal
from knoten.model.snapshot import Filter
from knoten.text.files import decode_any_size, encode
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, same
from knoten.text.yaml_write import node_file

LARGEST_LOG = 64 * 1024 * 1024

_GENERIC_WORDS = {"autoresearch", "experiment", "experiments", "log", "result", "results", "runs"}


@dataclass
class ChangedRow:
    """A row that differs from the run that it became. The run stays as it is."""

    line: int
    id: str
    differences: list[str]


@dataclass
class ImportedSeries:
    name: str
    metric: str | None
    goal: Goal | None
    inferred: list[str]
    kept: int = 0
    discarded: int = 0
    crashed: int = 0
    """These count the new rows."""
    diffs: int = 0
    known: int = 0
    """The rows that were there already."""
    changed_rows: list[ChangedRow] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    """The runs whose rows are no longer in the log."""


@dataclass
class Imported(Written):
    status: str
    """IMPORTED, or DRY_RUN."""
    series: list[ImportedSeries]
    nodes: list[str]
    bundle: ImportedBundle | None = None


@operation("import_file", writes=True, local=True)
def import_file(
    call: Call,
    file: str | os.PathLike[str],
    *,
    series: str | None = None,
    metric: str | None = None,
    title_column: str | None = None,
    status_column: str | None = None,
    statuses: Mapping[str, str] | None = None,
    expect: str | None = None,
    dry_run: bool = False,
) -> Imported:
    """File a bundle's nodes, or a log's new rows as runs, all or none: TSV, CSV or JSON Lines.

    `metric` is `NAME:min` or `NAME:max`. `statuses` maps the log's own words to kept, discarded
    or crashed. `expect` is the identity that a bundle must have, or its signer's fingerprint.
    """
    draft, path = Draft(call, dry_run), Path(file)
    outcome = Imported("DRY_RUN" if dry_run else "IMPORTED", [], [])
    name = _series_name(path) if series is None else series
    named, goal = metric_and_goal(metric or "")
    expected = [title_column or TITLE, status_column or STATUS, COMMIT, UNNAMED_METRIC]
    try:
        if is_bundle(path) or expect:
            outcome.bundle, outcome.nodes = import_bundle(call, draft, str(path.resolve()), expect)
            return draft.submit(outcome, outcome.nodes or [outcome.bundle.name])
        for segment in read_log(_text_of(path), expected):
            reading = Reading(segment, draft.config, title_column, status_column, statuses or {})
            target = OpenSeries(draft, f"{name}.{segment.number}" if segment.number else name)
            measured = reading.metric(named or (None if segment.metric else target.metric))
            target.measure_by(measured, goal)
            if measured and not goal:
                target.goal = reading.goal(measured, _known_goal(target, draft))
            outcome.series.append(
                ImportedSeries(target.name, target.metric, target.goal, reading.inferred)
            )
            filer = _Filer(call, draft, target, outcome.series[-1], segment.number)
            outcome.nodes += filer.file(reading.entries, path)
    except InvalidInput as error:
        error.path = error.path or str(file)
        raise
    return draft.submit(outcome, outcome.nodes or [name])


def _known_goal(target: OpenSeries, draft: Draft) -> Goal | None:
    """What another log meant by a column called `metric` says nothing about this one."""
    others = (run for run in runs(draft.before).values() if run.series != target.name)
    borrowed = target.metric == UNNAMED_METRIC and any(r.metric == target.metric for r in others)
    return None if borrowed and len(target.runs) < 2 else target.goal


def _text_of(path: Path) -> str:
    with path.open("rb") as stream:
        if len(data := stream.read(LARGEST_LOG + 1)) > LARGEST_LOG:
            raise InvalidInput("the log is larger than the limit of 64 MiB")
    if data.startswith(b"PK\x03\x04"):
        raise InvalidInput("this is a workbook or an archive", hint="Save the sheet as CSV.")
    return decode_any_size(data)


def _series_name(path: Path) -> str:
    """The file's name, unless every loop calls its log that."""
    generic = _GENERIC_WORDS.issuperset(re.findall(r"[^\W_]+", path.stem.lower()))
    return (generic and Path(os.path.abspath(path)).parent.name) or path.stem


class _Filer:
    def __init__(
        self, call: Call, draft: Draft, series: OpenSeries, report: ImportedSeries, segment: int
    ) -> None:
        self._call = call
        self._draft = draft
        self._series = series
        self._report = report
        self._segment = segment

    def file(self, entries: list[Entry], log: Path) -> list[str]:
        """Add the entries that are new, and give their ids."""
        known, outcome = self._recognise(entries), self._draft.words.outcome
        folder, cited = str(log.absolute().parent), [e.commit for e in entries if e.commit]
        code = Code.around(folder, self._call.store.root) if cited else None
        commits = code.existing(cited) if code else {}
        secrets = Secrets.around([folder, code.top] if code else [])
        if code:
            new = (entry.commit for place, entry in enumerate(entries) if place not in known)
            self._warn_of_missing([c for c in new if c and is_hash(c) and c not in commits])
        added: list[str] = []
        base = base_commit = None
        seen: set[str | None] = {None}
        steps = {str(place): entry for place, entry in enumerate(entries)}
        for place in self._call.workspace.progress(steps, "Importing rows"):
            entry = steps[place]
            commit = commits.get(entry.commit or "")
            if not (node_id := known.get(int(place))):
                # A row that repeats a commit names the code that it started from, and not its own.
                patch = (
                    code.between(base_commit, commit, secrets)
                    if code and commit and commit not in seen
                    else None
                )
                added.append(node_id := self._add(entry, base, patch))
            seen.add(commit)
            if entry.status == outcome.kept:
                base, base_commit = node_id, commit
        statuses = [entry.status for place, entry in enumerate(entries) if place not in known]
        report = self._report
        report.kept, report.discarded, report.crashed = map(
            statuses.count, (outcome.kept, outcome.discarded, outcome.crashed)
        )
        return added

    def _recognise(self, entries: list[Entry]) -> dict[int, str]:
        """Each known row's run: by its whole content, else by its title, else by its place."""
        members = Filter([run.id for run in self._series.runs])
        nodes = {node.id: node for node in self._draft.before.nodes(members)}
        earlier = [nodes[run.id] for run in self._series.runs if _row_of(nodes[run.id])]
        known: dict[int, str] = {}
        _match(known, [e.fingerprint for e in entries], {n.id: _row_of(n) for n in earlier})
        unchanged = set(known)
        _match(known, [e.title for e in entries], {n.id: n.title for n in earlier})
        if earlier and not known:
            raise InvalidInput(
                f"it shares no row with the series '{self._series.name}', so it is another log",
                hint="Give it a name of its own with --series NAME.",
            )
        _match(known, list(range(len(entries))), {n.id: at for at, n in enumerate(earlier)})
        for place in sorted(known.keys() - unchanged):
            if differences := _differences(entries[place], nodes[known[place]]):
                self._report.changed_rows.append(
                    ChangedRow(entries[place].line, known[place], differences)
                )
        self._report.known = len(known) - len(self._report.changed_rows)
        if not members.ids:
            self._warn_of_copies(entries)
        self._report.gone = sorted({node.id for node in earlier}.difference(known.values()))
        return known

    def _warn_of_missing(self, commits: list[str]) -> None:
        if distinct := list(dict.fromkeys(commits)):
            more = f" and {len(distinct) - 3} more" if len(distinct) > 3 else ""
            self._call.notes.append(
                "The repository lacks these commits, so their rows have no diff: "
                f"{', '.join(distinct[:3])}{more}"
            )

    def _warn_of_copies(self, entries: list[Entry]) -> None:
        rows = {(entry.title, entry.commit, entry.status) for entry in entries}
        every = runs(self._draft.before).values()
        shared = Counter(run.series for run in every if (run.title, run.commit, run.status) in rows)
        for name, count in shared.most_common(1):
            if count > 1:
                self._call.notes.append(
                    f"{count} of these rows are in the series {name} too. If this is a copy of "
                    "that log, remove the new runs and import it with "
                    f"--series {shlex.quote(name)}."
                )

    def _add(self, entry: Entry, base: str | None, patch: Patch | None) -> str:
        draft = self._draft
        token = f"{zlib.crc32(encode(self._series.name + entry.fingerprint)):08x}"[:4]
        node_id, place = self._series.next_run(token)
        repro: dict[str, Value] = {"commit": entry.commit} if entry.commit else {}
        if patch and (patch.data or patch.left_out):
            repro |= patch.fields(DIFF)
            self._call.notes += [note for note in patch.remarks() if note not in self._call.notes]
        fields: dict[str, Value] = {
            "type": draft.words.type.run,
            "status": entry.status,
            "created": entry.day or draft.today,
            **place,
            "segment": self._segment,
            "links": [{"rel": draft.words.rel.built_on, "to": base}] if base else None,
            "results": entry.results,
            "logged": entry.others,
            "repro": repro | {"row": entry.fingerprint},
        }
        if patch and patch.data:
            draft.put(attachment_path(node_id, DIFF), patch.data)
            fields["attachments"] = [DIFF]
            self._report.diffs += 1
        try:
            editor = draft.create(node_id, node_file({k: v for k, v in fields.items() if v}))
            editor.set_title(entry.title or f"Run {self._series.step} of {self._series.name}")
        except InvalidInput as error:
            error.line = entry.line
            raise
        return node_id


def _differences(entry: Entry, run: Node) -> list[str]:
    """There are none once the run has been amended to match."""
    commit = as_text(run.mapping("repro").get("commit")) or None
    was: dict[str, Value] = {TITLE: run.title, STATUS: run.status, COMMIT: commit, **run.results}
    now: dict[str, Value] = {
        TITLE: entry.title or run.title,
        STATUS: entry.status,
        COMMIT: entry.commit,
    }
    return [
        f"{name} is {_brief(value)}, was {_brief(was.get(name))}"
        for name, value in (dict.fromkeys(was) | now | entry.results).items()
        if not same(value, was.get(name))
    ]


def _brief(value: Value) -> str:
    return one_line(as_text(value), 40) or "empty"


def _row_of(node: Node) -> str:
    return as_text(node.mapping("repro").get("row"))


def _match(known: dict[int, str], rows: Sequence[object], runs: Mapping[str, object]) -> None:
    """Pair off, in order, the rows and runs that are still alone and have the same key."""
    taken, waiting = set(known.values()), defaultdict(list)
    for node_id in reversed(list(runs)):
        if node_id not in taken:
            waiting[runs[node_id]].append(node_id)
    for place, key in enumerate(rows):
        if place not in known and waiting[key]:
            known[place] = waiting[key].pop()
