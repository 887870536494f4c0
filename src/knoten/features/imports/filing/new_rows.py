"""Filing the new rows of a log as runs, each with its own diff or that of its commit."""

from __future__ import annotations

import shlex
import zlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from knoten.analysis.loops.run_facts import PARAMS, SWEEP
from knoten.analysis.loops.runs import runs
from knoten.console.prose import some
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.features.imports.filing.logged_edits import screened
from knoten.features.imports.meaning.answers import ANSWERS, Answers
from knoten.features.imports.meaning.entries import Decision, Entry, Reading, on_lines
from knoten.features.imports.meaning.keeps import decisions
from knoten.features.runs.repository.code import Code, is_hash
from knoten.features.runs.repository.diffing import patch_between
from knoten.features.runs.repository.editing import store_edit
from knoten.features.runs.repository.patches import DIFF, Patch
from knoten.features.runs.repository.secret_sources import find_secrets
from knoten.features.runs.series import OpenSeries
from knoten.model.names import attachment_path
from knoten.model.node import OWN_KEY
from knoten.text.files import encode
from knoten.text.values import Value
from knoten.text.yaml_write import node_file


class _CitedCommits:
    """The commits that a log's rows cite, in the repository around the log."""

    def __init__(self, entries: list[Entry], log: Path, graph: str, *, with_commits: bool) -> None:
        folder = str(log.absolute().parent)
        cited = [entry.commit for entry in entries if entry.commit and with_commits]
        has_edits = any(entry.edit for entry in entries)
        self._code = Code.around(folder, graph) if cited or has_edits else None
        self._full_ids = self._code.existing(cited) if self._code else {}
        self.secrets = find_secrets(self._code, [folder] if self._code or has_edits else [])

    def full_id(self, entry: Entry) -> str | None:
        return self._full_ids.get(entry.commit or "")

    def missing(self, entries: list[Entry]) -> list[str]:
        """The hashes in these rows that the repository lacks, if there is a repository."""
        if self._code is None:
            return []
        cited = dict.fromkeys(entry.commit for entry in entries if entry.commit)
        return [commit for commit in cited if is_hash(commit) and commit not in self._full_ids]

    def patch(self, base: str | None, commit: str) -> Patch | None:
        assert self._code
        return patch_between(self._code, base, commit, self.secrets)


class RowFiler:
    """Adds the new entries of a reading to a series, and counts what it added.

    The first of them keeps the `answers`, for the next import.
    """

    def __init__(
        self, draft: Draft, series: OpenSeries, reading: Reading, answers: Answers | None
    ) -> None:
        self._draft = draft
        self._series = series
        self._reading = reading
        self._answers = answers
        self._is_sweep = series.is_sweep if series.runs else reading.is_sweep
        self.added: list[str] = []
        self.decisions: Counter[Decision] = Counter()
        self.diffs = 0

    def file(self, known: Mapping[int, str], log: Path) -> None:
        """Files the entries whose positions are not `known`. Each builds on the keep before it."""
        call, entries = self._draft.call, self._reading.entries
        if not self._series.runs:
            self._warn_of_copies(entries)
        if self._is_sweep:  # a trial builds on no other, so the known ones play no part
            entries = [entry for position, entry in enumerate(entries) if position not in known]
            known = {}
        commits = _CitedCommits(entries, log, call.store.root, with_commits=not self._is_sweep)
        new = [entry for position, entry in enumerate(entries) if position not in known]
        self._warn_of_missing(commits.missing(new))
        decided = self._decide(entries)

        last_keep = last_kept_commit = None
        seen_commits = set()
        positions = [str(position) for position in range(len(entries))]
        for position in map(int, call.workspace.progress(positions, "Importing rows")):
            entry, decision = entries[position], decided[position]
            commit = commits.full_id(entry)
            node_id = known.get(position)
            if node_id is None:
                # A row that repeats a commit names the code that it started from, and not its own.
                patch = None
                if commit and commit not in seen_commits:
                    patch = commits.patch(last_kept_commit, commit)
                edit = screened(entry.edit, commits.secrets) if entry.edit else None
                node_id = self._add_run(entry, decision, last_keep, patch, edit)
            seen_commits.add(commit)
            if decision == "kept" and not self._is_sweep:
                last_keep, last_kept_commit = node_id, commit

    def _decide(self, entries: list[Entry]) -> list[Decision]:
        series, reading = self._series, self._reading
        undecided = [entry.line for entry in entries if not entry.decision]
        if undecided:
            is_all = all(entry.decision in (None, "crashed") or entry.key for entry in entries)
            have = "has" if len(undecided) == 1 else "have"
            lacking = f"{reading.source} has" if is_all else f"{on_lines(undecided)} {have}"
            rule = "if it beat all before it" if series.metric else "unless it failed"
            reading.inferred.append(f"{lacking} no keep decision, so a run is kept {rule}")
        best = series.best_keep if self._is_sweep else None
        return list(decisions(entries, series.metric, series.goal, best.value if best else None))

    def _warn_of_missing(self, commits: list[str]) -> None:
        if commits:
            self._draft.call.notes.append(
                "The repository lacks these commits, so their rows have no diff: "
                + some(commits, 3)
            )

    def _warn_of_copies(self, entries: list[Entry]) -> None:
        rows = {(entry.title, entry.commit, entry.decision) for entry in entries}
        shared = Counter(
            run.series
            for run in runs(self._draft.before).values()
            if (run.title, run.commit, run.status) in rows
        )
        if not shared:
            return
        name, count = shared.most_common(1)[0]
        if count > 1:
            own = f"series={self._series.name}"
            self._draft.call.notes.append(
                f"{count} of these rows are in the series {name} too. If this is a copy of "
                f"that log, import it with --series {shlex.quote(name)}, after removing the "
                f"new runs: knoten index --where {shlex.quote(own)} --ids | knoten remove -"
            )

    def _add_run(
        self,
        entry: Entry,
        decision: Decision,
        built_on: str | None,
        patch: Patch | None,
        edit: Patch | None,
    ) -> str:
        """Files a row. `patch` is that of its commit, and `edit` the diff that it holds itself."""
        draft, series = self._draft, self._series
        id_suffix = f"{zlib.crc32(encode(series.name + entry.fingerprint)):08x}"[:4]
        node_id, series_fields = series.next_run(id_suffix)
        fields: dict[str, Value] = {
            "type": draft.words.type.run,
            "status": getattr(draft.words.outcome, decision),
            "created": entry.day or draft.today,
            **series_fields,
            "segment": self._reading.segment,
            "links": [{"rel": draft.words.rel.built_on, "to": built_on}] if built_on else None,
            "results": entry.results,
            "logged": entry.others,
            "repro": _repro(entry, patch, edit),
            OWN_KEY: self._own_fields(entry),
        }
        diffs = [diff for diff in (patch, edit) if diff]
        for diff in diffs:
            draft.call.notes += [note for note in diff.remarks() if note not in draft.call.notes]
        if any(diff.data for diff in diffs):
            self.diffs += 1
        if patch and patch.data:
            draft.put(attachment_path(node_id, DIFF), patch.data)
            fields["attachments"] = [DIFF]
        filled = {key: value for key, value in fields.items() if value}
        try:
            editor = draft.create(node_id, node_file(filled))
            title = entry.title or entry.made_title
            editor.set_title(title or f"Run {series.step} of {series.name}")
            if edit and edit.data:
                store_edit(draft, node_id, editor, edit.data.decode())
        except InvalidInput as error:
            error.line = entry.line
            raise
        self.added.append(node_id)
        self.decisions[decision] += 1
        return node_id

    def _own_fields(self, entry: Entry) -> dict[str, Value]:
        answers = self._answers.fields() if self._answers and not self.added else None
        fields: dict[str, Value] = {
            PARAMS[1]: entry.params,
            SWEEP[1]: self._is_sweep,
            ANSWERS: answers,
        }
        return {key: value for key, value in fields.items() if value}


def _repro(entry: Entry, patch: Patch | None, edit: Patch | None) -> dict[str, Value]:
    repro: dict[str, Value] = {}
    if entry.commit:
        repro["commit"] = entry.commit
    if edit:  # it restores no code, so only the files that it leaves out are named
        repro |= edit._replace(data=b"").fields(DIFF)
    if patch and (patch.data or patch.left_out):
        repro |= patch.fields(DIFF)
    repro["row"] = entry.fingerprint
    return repro
