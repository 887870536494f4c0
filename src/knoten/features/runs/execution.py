"""One execution of a command: what is recorded of it, and its backup if the graph refuses that."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple, TypeVar

from knoten.analysis.loops.run_facts import SEEDS
from knoten.analysis.loops.runs import Run
from knoten.daily.writing.content import set_value
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput, KnotenError
from knoten.features.runs.command.capture import compile_patterns
from knoten.features.runs.command.process import Finished, Streams, execute
from knoten.features.runs.command.relay import Relay
from knoten.features.runs.command.seeds import Launch, Seeds, has_seed_place
from knoten.features.runs.command.workers import Signals
from knoten.features.runs.judging import depends_on_results
from knoten.features.runs.repository.code import Code
from knoten.features.runs.repository.diffing import patch_since
from knoten.features.runs.repository.editing import StoredCode, edit_since
from knoten.features.runs.repository.patches import DIFF, Patch
from knoten.features.runs.repository.secret_sources import find_secrets
from knoten.model.names import DRAFT_PREFIX, attachment_path
from knoten.model.node import OWN_KEY, Node
from knoten.model.numbers import nested_results
from knoten.model.violation import Refused, Violation
from knoten.text.editor import NodeEditor
from knoten.text.markdown import fenced
from knoten.text.values import Value, as_text

# The keys of `repro` that each execution writes anew. Any others are the user's, and stay.
_RECORDED = {"cmd", "cwd", "commit", "diff", "diff_base", "left_out", "capture", "exit_code",
             "seconds", "interrupted", "left_out_total", "variables"}  # fmt: skip
_NODE_FILE = "node.md"
_UNFILLED_SEED = "{seed} is replaced only with --seeds. For a single run, give --seeds 1."

Filed = TypeVar("Filed")


class Unrecorded(Refused):
    """The command ran, and its record was turned down. It is kept in the folder `draft`."""

    def __init__(
        self, error: KnotenError, node: str, draft: str, exit_code: int, hint: str
    ) -> None:
        violations = error.violations if isinstance(error, Refused) else ()
        super().__init__(node, str(error), hint=hint, violations=violations)
        self.verdict_id = error.verdict_id
        self.approval_request = error.approval_request if isinstance(error, Refused) else None
        self.draft = draft
        self.exit_code = exit_code

    def to_json(self) -> dict[str, object]:
        return {**super().to_json(), "draft": self.draft, "exit_code": self.exit_code}


class _PendingNode(NamedTuple):
    """The node that holds the record, as it was put before the rules."""

    id: str
    data: bytes
    is_new: bool
    partition: str | None


class Execution:
    """A command with its code and its secrets, and once it has run, what came of it."""

    def __init__(
        self,
        graph: str,
        command: str | Sequence[str],
        folder: str,
        params: Mapping[str, Value] | None = None,
    ) -> None:
        if not command:
            raise InvalidInput("there is no command to run")
        self._graph = graph
        self._command = command
        self.folder = os.path.realpath(folder)
        self.id_suffix = token_hex(2)
        self.code = Code.around(self.folder, graph)
        self.commit = self.code.head if self.code else None
        top = self.code.top if self.code else graph
        self.secrets = find_secrets(self.code, [self.folder, top], _typed(command, params or {}))
        line = command if isinstance(command, str) else shlex.join(command)
        self.line = self.secrets.mask_command(line)
        """The command as it is shown and stored."""
        self.variables = self.secrets.names_in(line)
        """The variables that stand for secrets in `line`."""
        self.notes: list[str] = []
        self.captures: dict[str, str] = {}
        self.patch: Patch | None = None
        self.edit: str | None = None
        """Its difference from the code of the run that it builds on. None if that is unknown."""
        self.seeds: Seeds | None = None
        """With these, the command is run once for each, and its results are the means."""
        self.finished: Finished | None = None
        """What came of the command. None until it has run."""
        self._pending: _PendingNode | None = None

    @property
    def seed_count(self) -> int:
        """How many times the command is run."""
        return len(self.seeds.planned) if self.seeds else 1

    def choose_captures(self, earlier: Node | None, given: Mapping[str, str]) -> None:
        """Takes over an earlier node's patterns, and adds those given, until the command runs."""
        if self.finished:
            return
        captures = {}
        remembered = earlier.mapping("repro").get("capture") if earlier else None
        if isinstance(remembered, dict):
            captures = {name: as_text(pattern) for name, pattern in remembered.items()}
        captures.update(given)
        compile_patterns(captures)  # a malformed one is refused before the command starts
        self.secrets.allow(captures)
        self.captures = {name: self.secrets.mask_pattern(text) for name, text in captures.items()}

    def take_diff(self, earlier: Run | None = None) -> None:
        """Takes the diff from the commit of an earlier run if that still exists, else from HEAD."""
        if self.code is None:
            return
        if self.commit is None:
            self.notes.append(f"The code is not recorded, since {self.code.top} has no commit.")
            return
        base = self.commit
        if earlier and earlier.commit:
            found = self.code.existing([earlier.commit])
            base = found.get(earlier.commit, base)
            if not found:
                self.notes.append(
                    f"{earlier.id} cites the commit {earlier.commit[:12]}, which is not in this "
                    "repository, so the diff is taken from HEAD."
                )
        self.patch = patch_since(self.code, base, self.secrets)

    def take_edit(self, base: StoredCode | None, *, has_base: bool) -> None:
        """Takes the difference from the code of the run that this one builds on, after the diff."""
        if self.code and self.patch:
            self.edit = edit_since(self.code, base, self.patch, self.secrets)
            if has_base and base is None:  # a diff from HEAD says nothing if it is empty
                self.edit = self.edit or None

    def expect_results(self, names: Collection[str]) -> None:
        """Sees that results of these names are found. Call it before the command runs, and after.

        Such a name is no secret, though METRIC_KEY may hold it. A nested result gets its dotted
        name too, under which metrics and rules read it.
        """
        self.secrets.allow(names)
        if self.finished:
            of_seeds = self.seeds.results.values() if self.seeds else ()
            for results in (self.finished.results, *of_seeds):
                results |= nested_results(results, names)

    def run_and_file(self, streams: Streams | None, file: Callable[[], Filed]) -> Filed:
        """Runs the command, then calls `file`, and only then waits for whoever reads its output."""
        with contextlib.ExitStack() as stack:
            relays = [
                stack.enter_context(contextlib.closing(Relay(stream)))
                for stream in streams or (sys.stdout, sys.stderr)
            ]
            with Signals().caught() as signals:
                return self._run_with_backup(relays, signals, file)

    def write(
        self, draft: Draft, node_id: str, editor: NodeEditor, results: Mapping[str, Value]
    ) -> None:
        """Puts the record into a node. An earlier attempt's output and diff stay beside it."""
        finished, node = self.finished or Finished(), draft.require(node_id)
        diff_name = _unused_diff_name(node)
        if node.results:
            for name, value in results.items():
                set_value(editor, ("results", name), value)
        elif results:
            editor.frontmatter.set(("results",), dict(results))
        repro = {key: value for key, value in node.mapping("repro").items() if key not in _RECORDED}
        editor.frontmatter.set(("repro",), repro | self._repro(finished, diff_name))
        self._write_seeds(editor, node)
        output = "\n\n".join(filter(None, [finished.tail, *finished.problems]))
        if output:
            editor.add_to_section(draft.words.heading.output, fenced(output, "text"))
        is_new = draft.before.path(node_id) is None
        self._pending = _PendingNode(node_id, editor.to_bytes(), is_new, draft.partition)
        if self.patch and self.patch.data:
            draft.put(attachment_path(node_id, diff_name), self.patch.data)
            editor.frontmatter.extend(("attachments",), [diff_name])

    def restate(self, status: str) -> None:
        """Gives the backup of the node the status that the run got after `write`."""
        if self._pending:
            editor = NodeEditor(self._pending.data)
            set_value(editor, ("status",), status)
            self._pending = self._pending._replace(data=editor.to_bytes())

    def is_premature(self, violation: Violation) -> bool:
        """Whether a violation depends on the results, while the command has yet to run."""
        return self.finished is None and depends_on_results(violation)

    def remarks(self) -> list[str]:
        """All that the user should hear about the command and its code."""
        problems = self.finished.problems if self.finished else []
        about_diff = self.patch.remarks() if self.patch else []
        return [*problems, *self.notes, *about_diff, *self.remarks_on_seeds()]

    def remarks_on_seeds(self) -> list[str]:
        if self.finished is None:
            return []
        if self.seeds:
            return self.seeds.remarks()
        return [_UNFILLED_SEED] if self.finished.exit_code and has_seed_place(self.line) else []

    def _write_seeds(self, editor: NodeEditor, node: Node) -> None:
        """Puts each seed's results into a node, in place of those of an attempt that failed."""
        if self.seeds and self.seeds.results:
            editor.frontmatter.set(SEEDS, self.seeds.entries())
        elif SEEDS[1] in node.mapping(OWN_KEY):
            editor.frontmatter.delete(SEEDS)

    def _repro(self, finished: Finished, diff_name: str) -> dict[str, Value]:
        anchor = self.code.top if self.code and self.commit else self._graph
        repro: dict[str, Value] = {"cmd": self.line}
        repro["cwd"] = os.path.relpath(self.folder, anchor).replace(os.sep, "/")
        if self.variables:
            repro["variables"] = [*self.variables]
        if self.patch:
            repro |= {"commit": self.commit, **self.patch.fields(diff_name)}
            if self.patch.base == self.commit:
                del repro["diff_base"]
        if self.captures:
            repro["capture"] = dict(self.captures)
        repro |= {"exit_code": finished.exit_code, "seconds": finished.seconds}
        if finished.interrupted:
            repro["interrupted"] = True
        return repro

    def _run_with_backup(
        self, relays: list[Relay], signals: Signals, file: Callable[[], Filed]
    ) -> Filed:
        """Runs and files. What is known of the run is on disk throughout, in case of a kill."""
        backup = Path(self._graph, DRAFT_PREFIX + token_hex(4))
        self._pending = None  # that of the rehearsal has no results
        self._save(backup)
        launch = functools.partial(
            execute,
            folder=self.folder,
            captures=self.captures,
            relays=relays,
            signals=signals,
            secrets=self.secrets,
        )
        try:
            self.finished = self._run(launch, backup)
            with contextlib.suppress(OSError):  # filing may still succeed
                self._save(backup)
            filed = file()
        except KnotenError as error:
            if self.finished is None:
                shutil.rmtree(backup, ignore_errors=True)
                raise
            self._save(backup)
            node_id = self._pending.id if self._pending else ""
            hint = self._recovery_hint(error, backup)
            raise Unrecorded(error, node_id, str(backup), self.finished.exit_code, hint) from error
        shutil.rmtree(backup, ignore_errors=True)
        return filed

    def _run(self, launch: Launch, backup: Path) -> Finished:
        if self.seeds is None:
            return launch(self._command, {})
        for _ in self.seeds.run_each(self._command, launch):
            with contextlib.suppress(OSError):  # the other seeds can still run
                self._save(backup)
        return self.seeds.outcome()

    def _save(self, backup: Path) -> None:
        backup.mkdir(exist_ok=True)
        (backup / ".gitignore").write_text("*\n")
        finished = self.finished or Finished()
        record = self._repro(finished, DIFF)
        record |= {"results": finished.results, "output": finished.tail}
        if self.seeds:
            record["seeds"] = self.seeds.entries()
        if self.finished is None:
            record |= {"exit_code": None, "seconds": None}
        (backup / "run.json").write_text(json.dumps(record, indent=2))
        if self.patch and self.patch.data:
            (backup / DIFF).write_bytes(self.patch.data)
        if self._pending:
            (backup / _NODE_FILE).write_bytes(self._pending.data)

    def _recovery_hint(self, error: KnotenError, backup: Path) -> str:
        steps = [f"The run is saved as a draft in {backup}"]
        if isinstance(error, Refused) and error.approval_request:
            steps.append(str(error.hint))
        elif self._pending:
            steps += _steps_to_file(self._pending, backup)
        return "\n".join(steps)


def _typed(command: str | Sequence[str], params: Mapping[str, Value]) -> list[str]:
    """The words in which the user may have typed a secret as `NAME=value`."""
    words = [command] if isinstance(command, str) else list(command)
    return words + [f"{name}={shlex.quote(as_text(value))}" for name, value in params.items()]


def _steps_to_file(node: _PendingNode, backup: Path) -> list[str]:
    """How the user files a refused record by hand."""
    steps = [f"Mend the status, links or prose in {_NODE_FILE}, and leave its numbers. Then:"]
    if node.is_new:
        commit = ["knoten", "commit", node.id, "--file", str(backup / _NODE_FILE)]
        if node.partition:
            commit += ["--partition", node.partition]
        steps.append(shlex.join(commit))
    else:
        steps.append(f"# copy it over the file of {node.id}")
    if (backup / DIFF).exists():
        steps.append(shlex.join(["knoten", "attach", node.id, str(backup / DIFF)]))
    return steps


def _unused_diff_name(node: Node) -> str:
    """`code.diff`, or after earlier attempts `code-2.diff` and so on."""
    name, attempt = DIFF, 1
    while name in node.attachments:
        attempt += 1
        name = DIFF.replace(".", f"-{attempt}.")
    return name
