"""A graph's verdicts and the state that they have sealed, as a basis for decisions."""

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
from knoten.features.governance.verdict import Deed, FileChange, Verdict
from knoten.model.config import CHARTER_FILE, CONFIG_FILE, Config
from knoten.model.laying import laid_over
from knoten.model.names import is_node_path, node_id
from knoten.model.violation import Violation
from knoten.rules.record import check_record
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.cache.view import View
from knoten.store.git.moments import Moment
from knoten.store.source import Source
from knoten.store.store import Store


class Record:
    def __init__(self, store: Store, source: Source | None = None, role: str = "work") -> None:
        """With no `source` it is the work tree's. Records used together need a `role` each."""
        self.source = source or store.folder()
        self.ledger = Ledger(store.cache.db, role, self.source)
        self.files = SealedFiles(self.ledger)
        self._store = store
        self._view: View | None = None
        self._state: State | None = None
        self._config: Config | None = None
        self._doing: dict[Deed, list[str]] = {}

    @classmethod
    def at(cls, store: Store, moment: Moment | None) -> Record:
        return cls(store, *verdict_files(store, moment))

    @classmethod
    def required(cls, store: Store) -> Record:
        """At its head, or at one of them."""
        record = cls(store)
        if not record.ledger.heads and not record.ledger.damaged:
            hint = "Start with `knoten govern init --as NAME --key PATH`."
            hint = f"An overlay has no record. Ask in {store.parent}." if store.parent else hint
            raise NotFound("this graph is not governed", hint=hint)
        record.ledger.check()
        record.files.move_to(record.ledger.heads[0])
        return record

    def head(self) -> list[str]:
        """The one that there must be, unless the record is yet to be started."""
        if len(heads := self.ledger.heads) > 1:
            hint = "Join them with `knoten govern seal`."
            raise InvalidInput("git has merged records that no verdict has joined yet", hint=hint)
        return heads

    @property
    def charter(self) -> Charter:
        return read_charter(self.files.read(CHARTER_FILE))

    def time_after(self, heads: Sequence[str], clock: str) -> str:
        """The time at which a write that follows these would be judged."""
        return time_after(heads, clock, self.verdict)

    def authority(self, time: str) -> Authority:
        return Authority(self.charter, [*self.deeds("delegation").values()], time)

    def find(self, prefix: str) -> str:
        found = self.ledger.starting(prefix) if prefix else []
        if not found:
            raise NotFound(f"no verdict '{prefix}'", hint="`knoten govern verdicts` lists them.")
        if len(found) > 1:
            raise Ambiguous(prefix, found)
        return found[0]

    def state(self) -> State:
        files, moved = self.files, self.files.moved
        if self._view is None:
            self._view = self._store.view(f"sealed_{self.ledger.view}")
            self._view.follow(files, files.stamps())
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

    def offences(self, change: list[FileChange], contents: Mapping[str, bytes]) -> list[Violation]:
        """What the change does to results and verdicts that are on record."""
        before = self.state().snapshot
        written = (each for each in change if is_node_path(each.path))
        files = {c.path: contents.get(c.after or "", self.content(c.after)) for c in written}
        after = laid_over(before, files)
        return list(
            check_record(before, after, versions_between(before, after, [*map(node_id, files)]))
        )

    def seal(self, path: str) -> str | None:
        return self.files.seal(path)

    def content(self, seal: str | None) -> bytes | None:
        return self.ledger.content(seal)

    def verdict(self, key: str) -> Verdict:
        return self.ledger[key]

    def deeds(self, deed: Deed) -> dict[str, Verdict]:
        void = self.void()
        return {key: self.ledger[key] for key in self._earlier(deed) if key not in void}

    def void(self) -> set[str]:
        return {key for join in self._earlier("void") for key in self.ledger[join].void or ()}

    def config(self, data: bytes, read: Callable[[str], bytes | None]) -> Config:
        return self._store.documents().config(data, read)

    def _earlier(self, deed: Deed) -> list[str]:
        if deed not in self._doing:
            self._doing[deed] = self.ledger.doing(deed)
        return self._doing[deed]
