"""A read-only view of a graph at one state. Every read and every rule takes one."""

from __future__ import annotations

import json
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from knoten.errors import Ambiguous, InvalidInput, KnotenError, NotFound, nearest
from knoten.model.config import Config
from knoten.model.names import attachment_path
from knoten.model.node import Head, Link, Node
from knoten.text.values import Value

Plain = TypeVar("Plain")
"""Data that survives a trip through JSON."""

Delta = dict[str, Node | None]
"""The ids that differ between two states, each with the node that the earlier state had."""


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
    """Which nodes to take. None sets no condition, and a collection means any one of these."""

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


class Match(NamedTuple):
    id: str
    status: str
    weak: bool
    """It shares parts of words with the query, but no whole word, and is not close in meaning."""


class Snapshot(ABC):
    """Lists of nodes come in the order of their file names, and links in the order written."""

    config: Config
    unreadable: list[Unreadable]

    def __init__(self) -> None:
        self._answers: dict[str, Any] = {}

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
    def matched_words(self, text: str, ids: Collection[str]) -> dict[str, list[str]]: ...

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """A file of the graph, straight from its source."""

    @abstractmethod
    def size(self, path: str) -> int | None: ...

    @property
    def whole(self) -> Snapshot:
        """With all partitions and mounts. Doubt comes from there, whatever a read is about."""
        return self

    @property
    def missing_mounts(self) -> dict[str, str]:
        """Each with the reason."""
        return dict.fromkeys(self.config.mounts, "it is not read here")

    def is_out_of_reach(self, node_id: str) -> bool:
        """It is in a mount that is missing, so nothing can be said about it."""
        return ":" in node_id and node_id.startswith(
            tuple(f"{name}:" for name in self.missing_mounts)
        )

    def closest(self, text: str) -> dict[str, float]:
        """Every node with its cosine to `text`, closest first. None unless search is semantic."""
        return {}

    def count(self, where: Filter = ALL) -> int:
        return len(self.ids(where))

    def statuses(self, where: Filter = ALL) -> dict[str, str]:
        return {head.id: head.status for head in self.heads(where)}

    def remarks(self) -> list[str]:
        """What was odd in the commit history, though it could be read."""
        return []

    def field_values(self, key: str) -> Iterator[tuple[str, Value]]:
        """The id and value of each node that has this top-level key."""
        return ((node.id, node.fields[key]) for node in self.nodes(Filter(field=key)))

    def reopen_conditions(self, where: Filter) -> dict[str, str]:
        heading = self.config.words.heading.reopen
        return {node.id: text for node in self.nodes(where) if (text := node.says(heading))}

    def remember(self, name: str, compute: Callable[[], Plain]) -> Plain:
        """An answer that follows from the nodes and the config, kept for as long as they last."""
        answer: Plain = self.keep(name, lambda: self._derive(name, compute))
        return answer

    def keep(self, name: str, compute: Callable[[], Any]) -> Any:
        """Any object, for as long as this snapshot lasts."""
        if name not in self._answers:
            self._answers[name] = compute()
        return self._answers[name]

    def _derive(self, name: str, compute: Callable[[], object]) -> object:
        return compute()

    def recall(self, name: str) -> tuple[Any, Delta] | None:
        """An answer recorded for an earlier state under the same config, and what changed since."""
        return None

    def record(self, name: str, answer: object) -> None:  # noqa: B027
        """Offer an answer for `recall` to give back later."""

    def resolve(self, name: str) -> str | None:
        """The id that an id or a former one stands for."""
        return name if self.path(name) or self.head(name) else self.alias_of(name)

    def with_uuid(self, text: str) -> list[str]:
        """The nodes whose UUID starts so."""
        return []

    def with_name(self, name: str) -> list[str]:
        """The entities that are called so, in any case."""
        return []

    def candidates(self, name: str) -> list[str]:
        """The ids that a name could mean: as an id, else as a UUID, else as an entity's name."""
        if node_id := self.resolve(name):
            return [node_id]
        return self.with_uuid(name) or self.with_name(name)

    def identify(self, name: str) -> str | None:
        """Every name that a user gives passes through here."""
        if len(found := self.candidates(name)) > 1:
            raise Ambiguous(name, found)
        return next(iter(found), None)

    def require(self, name: str) -> Node:
        """The node of this name, or an error that says why there is none."""
        node_id = self.identify(name)
        if node_id is None:
            ids = self.ids()
            guess = nearest(name, ids)
            hint = f"Did you mean '{guess}'?" if guess else "`knoten index` lists them all."
            raise NotFound(f"no node '{name}'", hint=hint, available=ids)
        if node := self.node(node_id):
            return node
        if faults := [file for file in self.unreadable if file.path == self.path(node_id)]:
            raise faults[0].error()
        restore = f"restore(id={json.dumps(node_id, ensure_ascii=False)})"
        hint = f"Bring it back with: knoten request {shlex.quote(restore)}"
        raise NotFound(f"'{node_id}' was deleted", hint=hint)

    def is_unreadable(self, node_id: str) -> bool:
        return any(file.path == self.path(node_id) for file in self.unreadable)

    def resolved(self, node: Node) -> Node:
        """A node from elsewhere, with its links' targets as this snapshot resolves them."""
        aliases = {link.to: self.resolve(link.to) or link.to for link in node.links}
        return Node(node.id, node.path, node.document, aliases)

    def attachment(self, node: Node, name: str) -> str:
        """Its path. A colleague may have attached it while the node had another id."""
        own, *former = (attachment_path(owner, name) for owner in (node.id, *node.other_names))
        found = (path for path in (own, *former) if self.size(path) is not None)
        return next(found, own) if former else own

    def citers(self, node_id: str, rel: str) -> list[str]:
        return list(dict.fromkeys(link.source for link in self.links([rel], targets=[node_id])))


class Wrapper(Snapshot):
    """A snapshot made from another. It lists its own choice of nodes, and looks up in `base`.

    Every lookup of a single node or file is forwarded here, so that no subclass can forget one.
    """

    def __init__(self, base: Snapshot) -> None:
        super().__init__()
        self.base = base

    @property
    def whole(self) -> Snapshot:
        return self.base.whole

    @property
    def missing_mounts(self) -> dict[str, str]:
        return self.base.missing_mounts

    def node(self, node_id: str) -> Node | None:
        return self.base.node(node_id)

    def head(self, node_id: str) -> Head | None:
        return self.base.head(node_id)

    def path(self, node_id: str) -> str | None:
        return self.base.path(node_id)

    def alias_of(self, name: str) -> str | None:
        return self.base.alias_of(name)

    def with_uuid(self, text: str) -> list[str]:
        return self.base.with_uuid(text)

    def with_name(self, name: str) -> list[str]:
        return self.base.with_name(name)

    def namesakes(self, node_id: str) -> list[str]:
        return self.base.namesakes(node_id)

    def attachment(self, node: Node, name: str) -> str:
        return self.base.attachment(node, name)

    def read(self, path: str) -> bytes | None:
        return self.base.read(path)

    def size(self, path: str) -> int | None:
        return self.base.size(path)

    def remarks(self) -> list[str]:
        return self.base.remarks()


def file_order(node_id: str) -> str:
    return f"{node_id}.md"
