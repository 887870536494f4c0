"""A read-only view of a graph at one state. Every read and every rule takes one."""

from __future__ import annotations

import json
import shlex
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from knoten.errors import Ambiguous, InvalidInput, KnotenError, NotFound, did_you_mean
from knoten.model.config import Config
from knoten.model.memo import HasMemos
from knoten.model.names import attachment_path
from knoten.model.node import OWN_KEY, Head, Link, Node
from knoten.text.values import Value

Answer = TypeVar("Answer")
"""A computed value that the cache can store: it must survive a trip through JSON."""

Delta = dict[str, Node | None]
"""The ids that differ between two states, each with the node that the earlier state had."""

Restore = Callable[[Any], Any]
"""Makes a value of the JSON that it was stored as."""


class Rows(NamedTuple):
    """What `per_node` stored, by id: the values, and the stamps that they were computed under."""

    values: dict[str, Any]
    stamps: Mapping[str, str]


@dataclass
class Unreadable:
    """A file that could not be read. A node's id counts as taken all the same."""

    path: str
    line: int
    message: str
    hint: str | None = None

    @classmethod
    def because(cls, path: str, error: KnotenError) -> Unreadable:
        return cls(path, error.line or 1, error.message, error.hint)

    def error(self) -> InvalidInput:
        return InvalidInput(self.message, hint=self.hint, path=self.path, line=self.line)


class Filter(NamedTuple):
    """Which nodes to take. None sets no condition, and a collection means any one of these.

    So an empty collection matches nothing.
    """

    ids: Collection[str] | None = None
    types: Collection[str] | None = None
    statuses: Collection[str] | None = None
    except_status: str | None = None
    tags: Collection[str] | None = None
    since: str | None = None
    until: str | None = None
    field: str | None = None
    """Only nodes whose frontmatter has this top-level key."""
    reopenable: bool = False
    """Only nodes that say what would reopen them."""


ALL = Filter()
_as_json = json.JSONEncoder(separators=(",", ":")).encode


class Match(NamedTuple):
    """A node that a search found."""

    id: str
    status: str
    weak: bool
    """The node shares only parts of words with the query, and is not close to it in meaning."""


class Snapshot(HasMemos, ABC):
    """A read-only view of a graph at one state.

    A *lookup* (`node`, `path`, `read`, ...) takes one name, and reaches any node, mounted ones too.
    A *list* (`ids`, `nodes`, `links`, `search`, ...) holds only the nodes that the read is about.
    Nodes come in the order of their file names, and links in the order written.

    What is computed from a snapshot can be memoised in these ways:

    - `keep` holds any object in memory, for as long as the snapshot lasts.
    - `remember` also stores it in the cache, for later commands, until any node changes.
    - `record` stores an answer that outlasts changes. `recall` gives it back with the nodes that
      have changed since, so that the caller recomputes only their part. `per_node` does so
      for an answer that is one value for each node.
    """

    config: Config
    unreadable: list[Unreadable]

    @abstractmethod
    def node(self, node_id: str) -> Node | None: ...

    @abstractmethod
    def head(self, node_id: str) -> Head | None: ...

    @abstractmethod
    def path(self, node_id: str) -> str | None:
        """The file that has taken this id, readable or not."""

    @abstractmethod
    def alias_of(self, name: str) -> str | None:
        """The node that has `name` among its other names."""

    @abstractmethod
    def namesakes(self, node_id: str) -> list[str]:
        """Other ids that a file system which ignores case would confuse with this one."""

    @abstractmethod
    def ids(self, where: Filter = ALL) -> list[str]: ...

    @abstractmethod
    def heads(
        self, where: Filter = ALL, *, limit: int | None = None, recent_first: bool = False
    ) -> list[Head]: ...

    @abstractmethod
    def nodes(self, where: Filter = ALL) -> Iterator[Node]: ...

    @abstractmethod
    def links(
        self,
        rels: Collection[str] | None = None,
        *,
        sources: Collection[str] | None = None,
        targets: Collection[str] | None = None,
    ) -> list[Link]:
        """Links by their source's id, then as written. Targets are resolved, and need not exist."""

    @abstractmethod
    def search(self, text: str, weak_limit: int = 0, without: Collection[str] = ()) -> list[Match]:
        """Every node that shares a word with `text`, and the best weak matches, best first.

        The nodes of the ids in `without` are passed over, and take no weak match's place.
        """

    @abstractmethod
    def search_titles(self, text: str, limit: int) -> list[str]:
        """The nodes whose id, title or tags share most with `text`, best first."""

    @abstractmethod
    def matched_words(self, text: str, ids: Collection[str]) -> dict[str, list[str]]:
        """For each of these nodes, the words of `text` that it has."""

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """A file of the graph, straight from its source."""

    @abstractmethod
    def size(self, path: str) -> int | None:
        """A file's length in bytes, or None if it is absent."""

    @property
    def whole(self) -> Snapshot:
        """This graph with all partitions and mounts in its lists.

        A node can be put in doubt from any of them, whatever a read is about.
        """
        return self

    @property
    def as_filed(self) -> Snapshot:
        """This graph with the nodes and links that a read about a date leaves out."""
        return self

    @property
    def missing_mounts(self) -> dict[str, str]:
        """The mounts that cannot be read, each with the reason."""
        return unread_mounts(self.config.mounts)

    def is_out_of_reach(self, node_id: str) -> bool:
        """Whether the id is in a mount that is missing, so that nothing can be said about it."""
        return ":" in node_id and node_id.startswith(
            tuple(f"{name}:" for name in self.missing_mounts)
        )

    def closest(self, text: str) -> dict[str, float]:
        """Every node with its cosine to `text`, closest first. Empty unless search is semantic."""
        return {}

    def count(self, where: Filter = ALL) -> int:
        return len(self.ids(where))

    def statuses(self, where: Filter = ALL) -> dict[str, str]:
        return {head.id: head.status for head in self.heads(where)}

    def remarks(self) -> list[str]:
        """Warnings about what was odd in the commit history, though it could be read."""
        return []

    def field_values(self, key: str) -> Iterator[tuple[str, Value]]:
        """The id and value of each node that has this top-level key."""
        return ((node.id, node.fields[key]) for node in self.nodes(Filter(field=key)))

    def own_values(self, *keys: str) -> Iterator[tuple[str, dict[str, Value]]]:
        """The id and `knoten:` mapping of each node that has any of these keys in it."""
        for node_id, own in self.field_values(OWN_KEY):
            if isinstance(own, dict) and not own.keys().isdisjoint(keys):
                yield node_id, own

    def may_lack_attachments(self) -> Collection[str]:
        """The nodes that list attachments, less any that are known to have them all."""
        return self.ids(Filter(field="attachments"))

    def may_mention(self, texts: Collection[str]) -> Collection[str]:
        """The nodes, less any that are known to have none of these texts in a field or the body."""
        return self.ids()

    def reopen_conditions(self, where: Filter) -> dict[str, str]:
        """What would reopen each node that says so, by id."""
        heading = self.config.words.heading.reopen
        return {node.id: text for node in self.nodes(where) if (text := node.says(heading))}

    def remember(self, name: str, compute: Callable[[], Answer]) -> Answer:
        """Memoise an answer that follows from the nodes and the config, until either changes."""
        return self.keep(name, lambda: self._load_or_compute(name, compute))

    def _load_or_compute(self, name: str, compute: Callable[[], Answer]) -> Answer:
        """The step of `remember` that a snapshot with a cache overrides."""
        return compute()

    def remember_while(self, name: str, state: str, compute: Callable[[], Answer]) -> Answer:
        """Memoise an answer until any node changes, or some outside `state` does."""
        return self.keep((name, state), compute)

    def per_node(
        self,
        name: str,
        where: Filter,
        compute: Callable[[Node], Any],
        stamps: Mapping[str, str] = MappingProxyType({}),
        restore: Restore = lambda value: value,
    ) -> dict[str, Any]:
        """A value for each node, by id. It is stored, and computed again only if its node changes.

        A node for which `compute` gives None is left out. A value that depends on more than its
        node needs an entry in `stamps` that differs whenever it may. The values are shared with
        other snapshots, and must not be changed.
        """

        def computed(among: Filter) -> dict[str, str]:
            values = ((node.id, compute(node)) for node in self.nodes(among))
            return {key: _as_json(value) for key, value in values if value is not None}

        def restored(texts: dict[str, str]) -> dict[str, Any]:
            values = json.loads(f"[{','.join(texts.values())}]")
            return dict(zip(texts, map(restore, values), strict=True))

        earlier = self.recall_rows(name, restore)
        if earlier is None:
            texts = self.remember_while(name, checksum(stamps), lambda: computed(where))
            return dict(sorted(restored(texts).items()))
        (values, old_stamps), stale = earlier
        if stale is not None and stamps != old_stamps:
            stale |= {key for key, _ in stamps.items() ^ old_stamps.items()}
        if stale is not None and not stale:
            return values
        texts = computed(where if stale is None else _narrowed(where, stale))
        rows = Rows(_replaced(values, stale or (), restored(texts)), stamps)
        self.record_rows(name, rows, texts, stale)
        return rows.values

    def recall_rows(self, name: str, restore: Restore) -> tuple[Rows, set[str] | None] | None:
        """The stored rows of `per_node`, and the ids that changed since: None if all are new.

        A snapshot that cannot store rows gives None.
        """
        return None

    def record_rows(
        self, name: str, rows: Rows, texts: Mapping[str, str], stale: Collection[str] | None
    ) -> None:
        """Store the rows of the `stale` ids, or all. `texts` has the JSON of their values."""

    def stamp(self, path: str) -> str:
        """A text that differs whenever a file's content may."""
        try:
            data = self.read(path)
        except InvalidInput:
            return "unreadable"
        return "absent" if data is None else f"{len(data)} {zlib.crc32(data)}"

    def recall(self, name: str) -> tuple[Any, Delta] | None:
        """An answer recorded for an earlier state under the same config, and what changed since."""
        return None

    def record(self, name: str, answer: object) -> None:
        """Store an answer for `recall`, if this snapshot has a cache to store it in."""

    def resolve(self, name: str) -> str | None:
        """The id that an id or a former one stands for."""
        return name if self.path(name) or self.head(name) else self.alias_of(name)

    def with_uuid(self, text: str) -> list[str]:
        """The nodes whose UUID starts with `text`."""
        return []

    def with_name(self, name: str) -> list[str]:
        """The entities that have this name, in upper or lower case."""
        return []

    def with_short_id(self, name: str) -> list[str]:
        """The nodes whose generated id is `name` and a hash."""
        return []

    def candidates(self, name: str) -> list[str]:
        """The ids that a typed name could mean: as a lasting name, else as a short id."""
        return self.with_lasting_name(name) or self.with_short_id(name)

    def with_lasting_name(self, name: str) -> list[str]:
        """The ids that a name could mean: as an id, else as a UUID, else as an entity's name."""
        if node_id := self.resolve(name):
            return [node_id]
        return self.with_uuid(name) or self.with_name(name)

    def identify(self, name: str) -> str | None:
        """The one id that a name means, if any. Every name that a user gives passes here."""
        found = self.candidates(name)
        if len(found) > 1:
            raise Ambiguous(name, found, self._advice_on_duplicates(name, found))
        return next(iter(found), None)

    def _advice_on_duplicates(self, name: str, ids: list[str]) -> str:
        """How to make a name mean one node again, if the nodes that it means may be duplicates."""
        uuids = [uuid for node in self.nodes(Filter(ids)) if (uuid := node.fields.get("uuid"))]
        if any(uuids.count(uuid) > 1 for uuid in uuids):
            return "If a file was copied, take `uuid` out of the copy."
        if not self.with_name(name):
            return ""
        kept, other = (json.dumps(node_id, ensure_ascii=False) for node_id in ids[:2])
        merge = f"merge(into_id={kept}, from_id={other})"
        return f"If two of them are one thing, merge them: knoten request {shlex.quote(merge)}"

    def require(self, name: str) -> Node:
        """The node of this name, or an error that says why there is none."""
        node_id = self.identify(name)
        if node_id is None:
            raise self._no_such_node(name)
        node = self.node(node_id)
        if node is None:
            raise self._unreadable_or_deleted(node_id)
        return node

    def _no_such_node(self, name: str) -> NotFound:
        ids = self.ids()
        hint = did_you_mean(name, ids) or "`knoten index` lists them all."
        return NotFound(f"no node '{name}'", hint=hint, available=ids)

    def _unreadable_or_deleted(self, node_id: str) -> KnotenError:
        """The error for an id that is taken, but has no node."""
        for file in self.unreadable:
            if file.path == self.path(node_id):
                return file.error()
        restore = f"restore(id={json.dumps(node_id, ensure_ascii=False)})"
        hint = f"Bring it back with: knoten request {shlex.quote(restore)}"
        return NotFound(f"'{node_id}' was deleted", hint=hint)

    def is_unreadable(self, node_id: str) -> bool:
        return any(file.path == self.path(node_id) for file in self.unreadable)

    def resolved(self, node: Node) -> Node:
        """A node from elsewhere, with its links' targets as this snapshot resolves them."""
        aliases = {link.to: self.resolve(link.to) or link.to for link in node.links}
        return Node(node.id, node.path, node.document, aliases)

    def attachment(self, node: Node, name: str) -> str:
        """The path of a node's attachment, which may lie under an id that the node once had."""
        own, *former = (attachment_path(owner, name) for owner in (node.id, *node.other_names))
        if not former:
            return own
        return next((path for path in (own, *former) if self.size(path) is not None), own)

    def citers(self, node_id: str, rel: str) -> list[str]:
        """The nodes that have a `rel` link to this one."""
        return list(dict.fromkeys(link.source for link in self.links([rel], targets=[node_id])))


def checksum(stamps: Mapping[str, str]) -> str:
    """One stamp that differs whenever any of these does."""
    return f"{zlib.crc32(json.dumps(sorted(stamps.items())).encode()):x}"


def _narrowed(where: Filter, ids: set[str]) -> Filter:
    return where._replace(ids=ids if where.ids is None else ids.intersection(where.ids))


def _replaced(old: dict[str, Any], stale: Iterable[str], new: dict[str, Any]) -> dict[str, Any]:
    """`old` with `new` in the place of its `stale` entries, in the order of the keys."""
    values = old | new
    for key in stale:
        if key not in new:
            values.pop(key, None)
    keys = sorted(values)
    return values if keys == list(values) else {key: values[key] for key in keys}


def file_order(node_id: str) -> str:
    """The key that sorts ids as their file names sort: `a-b` comes before `a`."""
    return f"{node_id}.md"


def sorted_heads(heads: Iterable[Head], limit: int | None, recent_first: bool) -> list[Head]:
    """Heads from several places, ordered and cut as `Snapshot.heads` gives them."""
    ordered = sorted(heads, key=lambda head: file_order(head.id))
    if recent_first:
        ordered.sort(key=lambda head: head.moved, reverse=True)
    return ordered[:limit]


def unread_mounts(names: Iterable[str]) -> dict[str, str]:
    """`missing_mounts` for mounts that are declared, but that a snapshot has not opened."""
    return dict.fromkeys(names, "it is not read here")
