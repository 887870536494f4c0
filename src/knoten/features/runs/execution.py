"""One go at a command: what is recorded of it, and where that goes if the graph refuses it."""

from __future__ import annotations

import contextlib
import json
import os
import re
import secrets
import shlex
import shutil
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from knoten.analysis.runs import Run
from knoten.daily.writing.content import set_value
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput, KnotenError
from knoten.features.runs.capture import compiled
from knoten.features.runs.code import Code
from knoten.features.runs.patches import DIFF, Patch
from knoten.features.runs.process import Finished, Streams, execute
from knoten.features.runs.relay import Relay
from knoten.features.runs.secrets import Secrets
from knoten.features.runs.workers import Signals
from knoten.model.names import DRAFT_PREFIX, attachment_path
from knoten.model.node import Node
from knoten.model.numbers import nested_results
from knoten.model.violation import Refused, Violation
from knoten.rules.demands import ABOUT_RESULTS
from knoten.rules.numbers import KILLED, NOT_PASSED
from knoten.text.editor import NodeEditor
from knoten.text.values import Value, as_text

_RECORDED = {"cmd", "cwd", "commit", "diff", "diff_base", "left_out", "capture", "exit_code",
             "seconds", "interrupted", "left_out_total", "variables"}  # fmt: skip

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


class Execution:
    def __init__(self, graph: str, command: str | Sequence[str], folder: str) -> None:
        if not command:
            raise InvalidInput("there is no command to run")
        self._graph = graph
        self._command = command
        self.folder = os.path.realpath(folder)
        self.token = secrets.token_hex(2)
        self.code = Code.around(self.folder, graph)
        self.commit = self.code.head if self.code else None
        self.secrets = Secrets.around([self.folder, self.code.top if self.code else graph], command)
        line = command if isinstance(command, str) else shlex.join(command)
        self.line = self.secrets.mask_command(line)
        """The command as it is shown and stored."""
        self.variables = self.secrets.names_in(line)
        """The variables that stand for secrets in `line`."""
        self.notes: list[str] = []
        self.captures: dict[str, str] = {}
        self.patch: Patch | None = None
        self.finished: Finished | None = None
        """None until it has run."""
        self._node: tuple[str, bytes, bool] | None = None
        self._partition: str | None = None

    def recall_captures(self, earlier: Node | None, given: Mapping[str, str]) -> None:
        if self.finished is None:
            known = earlier.mapping("repro").get("capture") if earlier else None
            patterns = known.items() if isinstance(known, dict) else ()
            self.captures = {name: as_text(text) for name, text in patterns} | dict(given)
            compiled(self.captures)
            self.secrets.allow(self.captures)
            self.captures = {
                name: self.secrets.mask_pattern(pattern) for name, pattern in self.captures.items()
            }

    def note_code(self, earlier: Run | None = None) -> None:
        """Take the diff from the commit of an earlier run if that still exists, else from HEAD."""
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
        self.patch = self.code.since(base, self.secrets)

    def expect_results(self, names: Collection[str]) -> None:
        """See that results of these names are found. Call it before the command runs, and after.

        Such a name is no secret, though METRIC_KEY may hold it. A nested result gets its dotted
        name too, under which metrics and rules read it.
        """
        self.secrets.allow(names)
        if self.finished:
            self.finished.results |= nested_results(self.finished.results, names)

    def carry_out(self, streams: Streams | None, file: Callable[[], Filed]) -> Filed:
        """Run the command, then `file` it, and only then wait for whoever reads its output."""
        with contextlib.ExitStack() as stack:
            relays = [
                stack.enter_context(contextlib.closing(Relay(stream)))
                for stream in streams or (sys.stdout, sys.stderr)
            ]
            return self._run_and_file(relays, file)

    def _run_and_file(self, relays: list[Relay], file: Callable[[], Filed]) -> Filed:
        """What is known of the run is on disk throughout, in case of a kill."""
        folder = Path(self._graph, DRAFT_PREFIX + secrets.token_hex(4))
        with Signals().caught() as signals:
            self._node = None  # what was judged beforehand
            self._keep(folder)
            try:
                self.finished = execute(
                    self._command, self.folder, self.captures, relays, signals, self.secrets
                )
                with contextlib.suppress(OSError):  # filing may still succeed
                    self._keep(folder)
                filed = file()
            except KnotenError as error:
                if self.finished is None:
                    _discard(folder)
                    raise
                self._keep(folder)
                raise self._unrecorded(error, folder, self.finished) from error
            _discard(folder)
            return filed

    def write(
        self, draft: Draft, node_id: str, editor: NodeEditor, results: Mapping[str, Value]
    ) -> None:
        """Put the record into a node. An earlier attempt's output and diff stay beside it."""
        finished, node = self.finished or Finished(), draft.require(node_id)
        name, number = DIFF, 1
        while name in node.attachments:
            name = DIFF.replace(".", f"-{(number := number + 1)}.")
        if results and not node.results:
            editor.frontmatter.set(("results",), dict(results))
        for key, value in results.items() if node.results else ():
            set_value(editor, ("results", key), value)
        own = {key: v for key, v in node.mapping("repro").items() if key not in _RECORDED}
        editor.frontmatter.set(("repro",), own | self._repro(finished, name))
        if told := "\n\n".join(filter(None, [finished.tail, *finished.problems])):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", told))])
            editor.add_to_section(draft.words.heading.output, f"{fence}text\n{told}\n{fence}")
        self._partition = draft.partition
        self._node = node_id, editor.to_bytes(), draft.before.path(node_id) is None
        if self.patch and self.patch.data:
            draft.put(attachment_path(node_id, name), self.patch.data)
            editor.frontmatter.extend(("attachments",), [name])

    def awaits(self, violation: Violation) -> bool:
        """Before the command has run, what depends on its results cannot be judged."""
        return self.finished is None and (
            violation.demand in ABOUT_RESULTS
            or violation.rule in (NOT_PASSED, KILLED)
            or violation.subject.partition(".")[0] in ("results", "repro", "attachments")
        )

    def remarks(self) -> list[str]:
        problems = self.finished.problems if self.finished else []
        return [*problems, *self.notes, *(self.patch.remarks() if self.patch else ())]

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
        repro |= {"capture": dict(self.captures)} if self.captures else {}
        repro |= {"exit_code": finished.exit_code, "seconds": finished.seconds}
        return repro | ({"interrupted": True} if finished.interrupted else {})

    def _keep(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
        finished = self.finished or Finished()
        told = {**self._repro(finished, DIFF), "results": finished.results, "output": finished.tail}
        told |= {} if self.finished else {"exit_code": None, "seconds": None}
        (folder / "run.json").write_text(json.dumps(told, indent=2))
        if self.patch and self.patch.data:
            (folder / DIFF).write_bytes(self.patch.data)
        if self._node:
            (folder / "node.md").write_bytes(self._node[1])

    def _unrecorded(self, error: KnotenError, folder: Path, finished: Finished) -> Unrecorded:
        steps = [f"The run is saved as a draft in {folder}"]
        node_id, _, is_new = self._node or ("", b"", False)
        if isinstance(error, Refused) and error.approval_request:
            steps.append(str(error.hint))
        elif self._node:
            draft = str(folder / "node.md")
            filing = f"knoten commit {shlex.quote(node_id)} --file {shlex.quote(draft)}"
            if self._partition:
                filing += f" --partition {shlex.quote(self._partition)}"
            steps += [
                "Mend the status, links or prose in node.md, and leave its numbers. Then:",
                filing if is_new else f"# copy it over the file of {node_id}",
            ]
            attaching = f"knoten attach {shlex.quote(node_id)} {shlex.quote(str(folder / DIFF))}"
            steps += [attaching] * (folder / DIFF).exists()
        return Unrecorded(error, node_id, str(folder), finished.exit_code, "\n".join(steps))


def _discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
