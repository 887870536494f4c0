"""The record: a graph's verdicts, and the state that they have sealed. Decisions rest on it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from knoten.analysis.versions import versions_between
from knoten.errors import Ambiguous, InvalidInput, NotFound
from knoten.features.governance.deciding.authority import Authority
from knoten.features.governance.deciding.charter import Charter, read_charter
from knoten.features.governance.deciding.clocks import time_after
from knoten.features.governance.deciding.facts import State
from knoten.features.governance.ledger import Ledger
from knoten.features.governance.sealed import SealedFiles, verdict_files
from knoten.features.governance.verdict import FileChange, Verdict, VerdictKind
from knoten.model.config import CHARTER_FILE, CONFIG_FILE, Config
from knoten.model.names import is_node_path, node_id
from knoten.model.patched_files import with_files
from knoten.model.violation import Violation
from knoten.rules.record import check_record
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.cache.view import View
from knoten.store.git.moments import Moment
from knoten.store.source import Source
from knoten.store.store import Store


class Record:
    """The verdicts in one source of files. It is the `Basis` of a decision.

    Its `files`, `charter` and `state` are those after the verdict that `files` was last moved to.
    """

    def __init__(self, store: Store, source: Source | None = None, role: str = "work") -> None:
        """Without a `source` it reads the work tree. Records used together need a `role` each."""
        self.source = source or store.folder()
        self.ledger = Ledger(store.cache.db, role, self.source)
        self.files = SealedFiles(self.ledger)
        self._store = store
        self._view: View | None = None
        self._state: State | None = None
        self._config: Config | None = None
        self._ids_by_kind: dict[VerdictKind, list[str]] = {}

    @classmethod
    def at(cls, store: Store, moment: Moment | None) -> Record:
        """The record as a commit has it, or without a moment as the work tree does."""
        return cls(store, *verdict_files(store, moment))

    @classmethod
    def required(cls, store: Store) -> Record:
        """The work tree's record, at its first head. Raises if there is none, or it has holes."""
        record = cls(store)
        if record.ledger.is_empty:
            hint = "Start with `knoten govern init --as NAME --key PATH`."
            if store.parent:
                hint = f"An overlay has no record. Ask in {store.parent}."
            raise NotFound("this graph is not governed", hint=hint)
        record.move_to_head()
        return record

    def move_to_head(self) -> None:
        """Moves `files` to the first head. Raises if the record has holes."""
        self.ledger.check()
        self.files.move_to(self.ledger.heads[0])

    def joined_heads(self) -> list[str]:
        """The one head, or none in a record yet to be started. Raises if there are several."""
        if len(self.ledger.heads) > 1:
            hint = "Join them with `knoten govern seal`."
            raise InvalidInput("git has merged records that no verdict has joined yet", hint=hint)
        return self.ledger.heads

    @property
    def charter(self) -> Charter:
        return read_charter(self.files.read(CHARTER_FILE))

    def time_after(self, heads: Sequence[str], clock: str) -> str:
        """The time at which a write that follows these would be judged."""
        return time_after(heads, clock, self.verdict)

    def authority(self, time: str) -> Authority:
        return Authority(self.charter, [*self.verdicts_of_kind("delegation").values()], time)

    def find(self, prefix: str) -> str:
        """The id of the one verdict that starts so."""
        found = self.ledger.starting(prefix) if prefix else []
        if not found:
            raise NotFound(f"no verdict '{prefix}'", hint="`knoten govern verdicts` lists them.")
        if len(found) > 1:
            raise Ambiguous(prefix, found)
        return found[0]

    def state(self) -> State:
        """The graph as it is sealed. Only what has changed since the last call is read again."""
        files, moved = self.files, self.files.moved
        if self._view is None:
            self._view = self._store.view(f"sealed_{self.ledger.view}")
            self._view.update_files(files, files.stamps())
        else:
            self._view.reread(files, filter(is_node_path, moved))
        if self._config is None or not all(map(is_node_path, moved)):
            self._config = self.config(files.read(CONFIG_FILE) or b"", files.read)
        if self._state is None or moved:
            self._state = State(
                CachedSnapshot(self._view, files, self._config, []), files.node_seals
            )
        moved.clear()
        return self._state

    def amendment_violations(
        self, change: list[FileChange], contents: Mapping[str, bytes]
    ) -> list[Violation]:
        """What a change does that needs `--amend`, such as rewriting a sealed result."""
        before = self.state().snapshot
        files = {
            file.path: contents.get(file.after or "", self.content(file.after))
            for file in change
            if is_node_path(file.path)
        }
        after = with_files(before, files)
        versions = versions_between(before, after, [node_id(path) for path in files])
        return list(check_record(before, after, versions))

    def seal(self, path: str) -> str | None:
        return self.files.seal(path)

    def content(self, seal: str | None) -> bytes | None:
        return self.ledger.content(seal)

    def verdict(self, verdict_id: str) -> Verdict:
        return self.ledger[verdict_id]

    def verdicts_of_kind(self, kind: VerdictKind) -> dict[str, Verdict]:
        void = self.void()
        return {
            verdict_id: self.ledger[verdict_id]
            for verdict_id in self._earlier(kind)
            if verdict_id not in void
        }

    def void(self) -> set[str]:
        """The ids of the verdicts that a join has left out."""
        return {
            verdict_id
            for join in self._earlier("void")
            for verdict_id in self.ledger[join].void or ()
        }

    def config(self, data: bytes, read: Callable[[str], bytes | None]) -> Config:
        return self._store.documents().config(data, read)

    def _earlier(self, kind: VerdictKind) -> list[str]:
        if kind not in self._ids_by_kind:
            self._ids_by_kind[kind] = self.ledger.ids_of_kind(kind)
        return self._ids_by_kind[kind]
