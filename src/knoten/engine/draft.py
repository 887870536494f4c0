"""A change in the making: edits gather here, and are judged once."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar

from knoten import extensions
from knoten.analysis.doubt import in_question, retracted
from knoten.analysis.unblocked import unblocked
from knoten.engine.call import Call
from knoten.engine.evidence_notes import evidence_notes
from knoten.engine.kill_notes import kill_notes
from knoten.engine.result import Report
from knoten.errors import InvalidInput, NotFound, nearest
from knoten.extensions import ChangePart
from knoten.model import names
from knoten.model.change import Change, Edit
from knoten.model.config import CONFIG_FILE
from knoten.model.memo import HasMemos
from knoten.model.node import Node
from knoten.model.partitions import path_in
from knoten.model.patched import PatchedSnapshot
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.times import timestamp
from knoten.model.violation import Refused, Violation
from knoten.rules.advice import name_link_targets
from knoten.rules.judge import Judgement, judge
from knoten.rules.rule import declared_rules
from knoten.store.locate import no_graph
from knoten.text.editor import BLANK_NODE, NodeEditor

_OLDER_SHOWN = 20
_GUESSES = 20
_WAYS_SHOWN = 3


@dataclass(kw_only=True)
class Written(Report):
    """What every write reports."""

    is_write: ClassVar[bool] = True

    changed: list[str] = field(default_factory=list)
    """The files that were written, or that a dry run would write."""
    diff: str | None = None
    """Given by a dry run only."""
    shaken: list[str] = field(default_factory=list)
    """The nodes that this write puts in question."""
    cleared: list[str] | None = None
    """The nodes that were in question, and now stand."""
    unblocked: list[str] = field(default_factory=list)
    """The nodes whose wall or death it puts in doubt."""
    consequences: list[Violation] = field(default_factory=list)
    """What this write's bad news does to other nodes. `validate` fails until they are settled."""
    older_violations: list[Violation] = field(default_factory=list)
    older_violations_total: int = 0
    warnings: list[Violation] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    verdict_id: str | None = None
    """In a governed graph, the verdict that seals it."""


Outcome = TypeVar("Outcome", bound=Written)


class Draft(HasMemos):
    """Gathers the edits of one write. `submit` judges them, and leaves them with the call."""

    def __init__(self, call: Call, dry_run: bool, as_of: str | None = None) -> None:
        self.before = call.read_whole(as_of)
        self.rules = declared_rules(self.before)
        self.words = self.before.config.words
        self.dry_run = dry_run
        self.partition = call.workspace.partition
        """Where new nodes go."""
        self.objections: list[Violation] = []
        """Reasons to refuse that lie in the change itself and not in the state that results."""
        self.unmet: list[Violation] = []
        """The violations that it adds, but that the caller of `submit` or `land` excused."""
        self.is_quick = False
        """Whether to skip the search for other nodes' lost attachments, which blocks no write."""
        self.refusal_hint: str | None = None
        """What a refusal advises, for a write that no flag of `commit` can mend."""
        self.call = call
        self.time = call.workspace.clock()
        self._editors: dict[str, tuple[str, NodeEditor]] = {}
        """The path and the editor of each new or edited node, by id."""
        self._files: dict[str, Edit] = {}
        self._removed: list[str] = []
        self.originals: list[Node] = []
        """The nodes that it edits or removes, as they were."""
        self.config = self.before.config

    @property
    def today(self) -> str:
        return self.time.date().isoformat()

    def create(self, node_id: str, data: bytes = BLANK_NODE) -> NodeEditor:
        """Starts a new node, and gives its editor."""
        self._check_free(node_id)
        return self._open(node_id, path_in(self.partition, node_id), data)

    def move(self, node: Node, node_id: str) -> NodeEditor:
        """Gives a node another id, in the same folder. It may take back a former one."""
        data = self.edit(node).to_bytes()
        self._check_free(node_id, but_for=node.id)
        folder = self.remove(node).rpartition("/")[0]
        return self._open(node_id, f"{folder}/{node_id}.md", data)

    def remove(self, node: Node) -> str:
        """Deletes a node's file, and gives the path."""
        self.edit(node)
        path, _ = self._editors.pop(node.id)
        self.put(path, None)
        self._removed.append(node.id)
        return path

    def _check_free(self, node_id: str, but_for: str | None = None) -> None:
        """Refuses an id that is malformed, or taken by a node other than `but_for`."""
        for name in [node_id, *self.before.namesakes(node_id)]:
            taken = self.before.resolve(name)
            if not taken or taken == but_for:
                continue
            holder = self.before.node(taken)
            if holder and not holder.path:
                if not holder.status and not holder.listed("commits"):
                    continue  # only depended on so far, so a file may be what was meant
                raise self.no_file_error(holder)
            raise InvalidInput(
                f"'{node_id}' is taken: {self.before.path(taken)} already exists",
                hint=f"Change that node with `knoten update {shlex.quote(taken)}`, or choose "
                "another id.",
            )
        if not self.call.store.place.has_files:
            raise no_graph(self.call.store.root)
        names.check_id(node_id)

    def _open(
        self, node_id: str, path: str, data: bytes, before: bytes | None = None
    ) -> NodeEditor:
        """Starts editing `data` as a node. `before` is what its file holds, if it has one."""
        self._files[path] = Edit(path, before, before)
        editor = NodeEditor(data)
        self._editors[node_id] = path, editor
        return editor

    def edit(self, node: Node) -> NodeEditor:
        """The editor of a node's file. It is the same one for as long as the draft lasts."""
        if node.id in self._editors:
            return self._editors[node.id][1]
        if mount := self.config.mount_of(node.id):
            raise InvalidInput(
                f"'{node.id}' is in the mount '{mount}', which is read-only",
                hint="Change it in its own graph, or retract or challenge it from here.",
            )
        if node.path is None:
            raise self.no_file_error(node)
        self.originals.append(node)
        data = self.before.read(node.path)
        return self._open(node.id, node.path, data or b"", before=data)

    def no_file_error(
        self,
        node: Node,
        status: str | None = None,
        links: Sequence[tuple[str, str]] = (),
        *,
        drops_link: bool = False,
    ) -> InvalidInput:
        """The refusal of a change to a node without a file. Its source says what to do instead."""
        for source in self.config.sources:
            if error := source.refusal(self.call.store, node, status, links, drops_link=drops_link):
                return error
        return InvalidInput(f"'{node.id}' has no file to change")

    def stamp(self, node_id: str, when: str | None = None) -> None:
        """Dates an edited node, unless the edit turned out to change nothing."""
        path, editor = self._editors[node_id]
        if editor.to_bytes() == self._files[path].before:
            return
        if not when and self.require(node_id).type in self.config.kinds:  # these keep the time too
            when = timestamp(self.call.workspace.tick())
        editor.frontmatter.set(("updated",), when or self.today)

    def put(self, path: str, data: bytes | None, *, executable: bool = False) -> None:
        """Writes a file that is not a node. With None for `data`, removes it."""
        self._files[path] = Edit(path, self.before.read(path), data, executable)

    def replace(self, path: str, data: bytes | None, *, executable: bool = False) -> None:
        """Gives any file this content, or removes it. A node that moves must be removed first."""
        node_id, old = names.node_id(path), self.before.read(path)
        if data == old:
            return
        if path == CONFIG_FILE:
            self.reconfigure(data or b"")
        elif not names.is_node_path(path):
            self.put(path, data, executable=executable)
        elif old is None:
            self._add_node_file(node_id, path, data or b"")
        elif data is None:
            self.remove(Node(node_id, path, NodeEditor(old).document()))
        else:
            self.edit(self.before.resolved(Node(node_id, path, NodeEditor(old).document())))
            self._editors[node_id] = path, NodeEditor(data)

    def _add_node_file(self, node_id: str, path: str, data: bytes) -> None:
        if node_id in self._removed:  # it moves to another folder
            self._removed = [removed for removed in self._removed if removed != node_id]
        elif self._removed:  # it may be a node that takes back a former id
            self._check_free(node_id, but_for=self.before.alias_of(node_id))
        else:
            self._check_free(node_id)
        self._open(node_id, path, data)

    def reconfigure(self, data: bytes) -> None:
        """Replaces `graph.yaml`. The draft is then judged by the new one."""
        self.put(CONFIG_FILE, data)
        self.config = self.call.store.documents().config(data, self.read)

    def read(self, path: str) -> bytes | None:
        """A file other than a node, as it stands in this draft."""
        return self._files[path].after if path in self._files else self.before.read(path)

    def node(self, node_id: str) -> Node | None:
        """A node as it stands in this draft."""
        if node_id not in self._editors:
            return self.before.node(node_id)
        path, editor = self._editors[node_id]
        return Node(node_id, path, editor.document())

    def edited_nodes(self) -> list[Node]:
        """The new and the edited nodes, as they stand in this draft."""
        return [self.require(node_id) for node_id in self._editors]

    def require(self, node_id: str) -> Node:
        """A node as it stands in this draft. It is an error if there is none."""
        return self.node(node_id) or self.before.require(node_id)

    def after(self) -> PatchedSnapshot:
        """The graph as it would be with this draft written."""
        drafted = {node_id: self.node(node_id) for node_id in self._editors}
        drafted = dict.fromkeys(self._removed) | drafted
        resolver = PatchedSnapshot(self.before, drafted)
        nodes = {key: node and resolver.resolved(node) for key, node in drafted.items()}
        files = {edit.path: edit.after for edit in self._edits()}
        return PatchedSnapshot(self.before, nodes, files, self.config)

    def submit(
        self,
        outcome: Outcome,
        subjects: Sequence[str],
        excused: Callable[[Violation], bool] = lambda _: False,
    ) -> Outcome:
        """Judges the draft. If it passes it will be written, and `outcome` is completed.

        `subjects` are the nodes that the write is about. An `excused` violation does not block it.
        """
        after = self.after()
        judgement = self.land(subjects, excused, after)
        self._report_files(outcome)
        self._report_doubts(outcome, after)
        self._report_violations(outcome, judgement)
        edited = self._editors.keys()
        outcome.notes = [
            *self.call.notes,
            *kill_notes(self.before, after, edited),
            *evidence_notes(self.before, after, edited),
        ]
        return outcome

    def _report_files(self, outcome: Written) -> None:
        """Lists the draft's own files, without those that features add to the change."""
        assert self.call.change
        own_change = self.call.change._replace(edits=self._edits())
        outcome.changed = [edit.path for edit in own_change.edits]
        outcome.diff = own_change.diff() if self.dry_run else None

    def _report_doubts(self, outcome: Written, after: PatchedSnapshot) -> None:
        """Lists the nodes that are newly in question or unblocked. A new id alone is no news."""
        former_ids = {after.resolve(node_id): node_id for node_id in self._removed}

        def newly(earlier: Collection[str], later: Collection[str]) -> list[str]:
            return [node_id for node_id in later if former_ids.get(node_id, node_id) not in earlier]

        outcome.shaken = newly(in_question(self.before), in_question(after))
        outcome.unblocked = newly(unblocked(self.before), unblocked(after))
        outcome.cleared = _cleared(self.before, after) or None

    def _report_violations(self, outcome: Written, judgement: Judgement) -> None:
        own_first = sorted(judgement.older, key=lambda found: found.node not in self._editors)
        outcome.consequences = judgement.consequences
        outcome.older_violations = own_first[:_OLDER_SHOWN]
        outcome.older_violations_total = len(own_first)
        outcome.warnings = [found for found in judgement.warnings if found.node in self._editors]

    def land(
        self,
        subjects: Sequence[str],
        excused: Callable[[Violation], bool] = lambda _: False,
        after: PatchedSnapshot | None = None,
    ) -> Judgement:
        """Judges the draft, and leaves it with the call to be written. It reports nothing."""
        judgement = Judgement([], [], [], [])
        if self.call.is_judged_alone:
            changed = [*self._editors, *self._removed]
            judgement = judge(self.before, after or self.after(), changed, quickly=self.is_quick)
        self.unmet = [found for found in judgement.added if excused(found)]
        reasons = self.objections + [found for found in judgement.added if not excused(found)]
        edits = self._edits()
        if reasons:
            error = refusal(subjects, reasons, self.before, self.refusal_hint)
            error.drafted = edits
            raise error
        if edits:
            for part in extensions.active(ChangePart, settings=self.config.settings):
                edits += part.more_edits(self, edits)
        call = self.call
        call.change = Change(edits, call.name, call.arguments, call.workspace.actor, self.time)
        return judgement

    def _edits(self) -> list[Edit]:
        """An edit for each file that the draft changes."""
        edited = {path: editor.to_bytes() for path, editor in self._editors.values()}
        edits = (
            edit._replace(after=edited.get(path, edit.after)) for path, edit in self._files.items()
        )
        return [edit for edit in edits if edit.before != edit.after]


@contextlib.contextmanager
def refusing(node: str) -> Iterator[None]:
    """Turns bad input into a refusal, so that a write is turned down in one way only."""
    try:
        yield
    except (InvalidInput, NotFound) as error:
        raise Refused(node, str(error), hint=error.hint) from error


def refusal(
    subjects: Sequence[str], reasons: list[Violation], known: Snapshot, hint: str | None = None
) -> Refused:
    """The error that turns a write down. Without a `hint`, it names the flags that mend it."""
    _suggest_link_targets(reasons, known)
    if hint:
        return Refused.because(subjects[0], reasons, hint)
    name_link_targets(reasons, known)
    own = [found for found in reasons if found.node in subjects]
    mends = dict.fromkeys(found.mend for found in own if found.mend)
    if ways := dict.fromkeys(found.advice.partition("\n")[0] for found in own if found.advice):
        also = [f"It needs these too: {' '.join(mends)}"] if mends else []
        hint = "\n".join(["Nothing was written.", *list(ways)[:_WAYS_SHOWN], *also])
        return Refused.because(subjects[0], reasons, hint)
    hint = "Nothing was written. Mend the above and run it again"
    hint += f", adding: {' '.join(mends)}" if mends else "."
    return Refused.because(subjects[0], reasons, hint, list(mends))


def _suggest_link_targets(reasons: list[Violation], known: Snapshot) -> None:
    """Adds the nearest id to the message of each link that leads nowhere."""
    dangling = [found for found in reasons if found.rule == "dangling-edge"]
    for found in dangling[:_GUESSES]:
        target = found.subject.partition("=")[2]
        others = (node_id for node_id in known.whole.ids() if node_id != target)
        if guess := nearest(target, others):
            found.message += f" Did you mean '{guess}'?"


def _cleared(before: Snapshot, after: Snapshot) -> list[str]:
    """The nodes that are no longer in question, other than by falling or being removed."""
    ids = [node_id for node_id in in_question(before) if node_id not in in_question(after)]
    statuses = after.statuses(Filter(ids)) if ids else {}
    fallen = after.config.words.fallen
    return [
        node_id
        for node_id in ids
        if node_id in statuses
        and statuses[node_id] not in fallen
        and node_id not in retracted(after)
    ]
