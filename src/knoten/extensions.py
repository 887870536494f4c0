"""The points at which features take part in the core's work.

A feature subclasses a point, overrides the steps that concern it, and lists the subclass in the
table of `features/__init__.py`. The core asks `active` for those that a graph uses.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from knoten import registry
from knoten.errors import InvalidInput, KnotenError, NotFound

if TYPE_CHECKING:
    from knoten.engine.call import Call
    from knoten.engine.draft import Draft
    from knoten.engine.workspace import Workspace
    from knoten.model.change import Edit
    from knoten.model.config import Config
    from knoten.model.node import Node
    from knoten.model.snapshot import Snapshot
    from knoten.model.violation import Violation
    from knoten.model.vocabulary import Vocabulary
    from knoten.store.cache.snapshot import CachedSnapshot
    from knoten.store.cache.view import ProvidedDocuments
    from knoten.store.git.moments import Moment
    from knoten.store.layout import Layout
    from knoten.store.store import Place, Reading, Store
    from knoten.text.values import Value

Answer = TypeVar("Answer")
Point = TypeVar("Point")


class Configured:
    """An extension that has keys of its own in `graph.yaml`."""

    def schema(self) -> dict[str, Value]:
        """The JSON Schema of each key."""
        return {}

    def check_settings(self, config: Config) -> None:
        """Raises `config.error` if its keys are malformed."""


class ProvidedNodes(Protocol):
    """The nodes that a `NodeSource` has for one state of a graph."""

    @property
    def state(self) -> str:
        """A text that differs whenever the nodes may. They are cached under it."""

    def claims(self, words: Vocabulary) -> ProvidedDocuments:
        """The nodes by id, and warnings about them."""


class NodeSource(Configured):
    """Provides nodes that have no file, as a history of commits does."""

    pack: str
    """The vocabulary that its nodes use."""

    def open(self, store: Store, config: Config, at: Moment | None) -> ProvidedNodes:
        """Its nodes as they are now, or as they were at a moment. Every source has this step."""
        raise NotImplementedError

    def joined(
        self, store: Store, earlier: ProvidedDocuments, own: ProvidedNodes, words: Vocabulary
    ) -> ProvidedDocuments:
        """Its nodes and warnings, together with those of the sources before it in the table."""
        nodes, remarks = own.claims(words)
        return earlier[0] | nodes, earlier[1] + remarks

    def ready(self, snapshot: Snapshot) -> dict[str, str]:
        """Its nodes on which work can start, the most useful first, each with the reason."""
        return {}

    def warning(self, remark: str) -> Violation | None:
        """One of its own warnings as `validate` lists it. None leaves it as the history's."""
        return None

    def refusal(
        self,
        store: Store,
        node: Node,
        status: str | None = None,
        links: Sequence[tuple[str, str]] = (),
        *,
        drops_link: bool = False,
    ) -> InvalidInput | None:
        """Why a write cannot change this node, and what to do instead. None if it is not ours."""
        return None

    def settings_without_graph(self, place: Place) -> dict[str, Value]:
        """The settings under which it reads a repository that has no `graph.yaml`."""
        return {}

    def settings_as_last_resort(self, place: Place) -> dict[str, Value]:
        """The settings under which it reads a place that has no `graph.yaml` and no other nodes."""
        return {}

    def passed_over(self, place: Place) -> str | None:
        """How to reach a graph nearby, if it is read as the last resort in place of that one."""
        return None

    def nothing_found(self, place: Place) -> NotFound | None:
        """The error for such a repository, if it holds no nodes either."""
        return None


class ReadWrapper(Configured):
    """Wraps the files that a graph is read from, or the snapshot that is made of them."""

    def layout(self, store: Store) -> Layout | None:
        """Where the graph's files lie, if not simply in its folder."""
        return None

    def snapshot(self, store: Store, reading: Reading) -> CachedSnapshot | None:
        """The snapshot of what was read, if not the plain one."""
        return None


class WriteWrapper:
    """Takes part in every write. Only `files` turn it on, as `graph.yaml` is not yet read."""

    def prepare(self, root: str) -> None:
        """Runs once the lock is held, before anything is read."""

    def around(self, call: Call, perform: Callable[[], Answer]) -> Answer:
        """Runs the operation. It may refuse the change that this leaves in `call`, or add to it."""
        return perform()

    def actor(self, call: Call) -> str | None:
        """The writer's name, if it knows better than KNOTEN_ACTOR."""
        return None


class ChangePart:
    """Adds to the change of a write."""

    def more_edits(self, draft: Draft, edits: Sequence[Edit]) -> list[Edit]:
        """Files to write along with a draft that has passed the rules."""
        return []


class AnswerPart:
    """Adds to an answer of the core."""

    def node_details(self, call: Call, snapshot: Snapshot, node: Node) -> dict[str, Any]:
        """Values for fields of `NodeDetail`, the result of `show`."""
        return {}


class FrontierPart:
    """Adds to the frontier. It is asked only if the graph has runs, and its answer is cached."""

    def progress(self, snapshot: Snapshot) -> dict[str, dict[str, Any]]:
        """For each series by its name, values for the fields of the frontier's `Progress`."""
        return {}


class Validator:
    """Takes part in `validate`, which the git hooks and `sync` run too."""

    def warnings(self, snapshot: CachedSnapshot) -> Iterable[Violation]:
        return ()

    def staged_faults(self, store: Store) -> Iterable[Violation]:
        """What keeps git's index from being committed."""
        return ()

    def excused_paths(self, store: Store, merge: str | None, parents: Iterable[str]) -> set[str]:
        """The files whose changes a merge leaves out on purpose. A `merge` of None is the index."""
        return set()


class SyncPart:
    """Takes part in `sync` and `take`."""

    undo_command: str | None = None
    """What takes back a hand edit, if not `git restore`."""
    seal_command: str | None = None
    """What must be run in a merge by hand before it is committed."""

    def takes_part(self, root: str) -> bool:
        """A closer look at the graph than the table's `files` can take."""
        return True

    def paths_to_commit(self, store: Store) -> set[str]:
        """Files that a commit must hold, even if git ignores them."""
        return set()

    def describe_staged(self, store: Store) -> list[str]:
        """What the next commit does besides changing nodes, for its message."""
        return []

    def edits_for_merge(self, workspace: Workspace, theirs: str, merged: str) -> list[Edit] | None:
        """What the merge commit `merged` still lacks. None if it has no say in merges."""
        return None

    def edits_for_commit(self, call: Call, commit: str, edits: list[Edit]) -> list[Edit]:
        """`edits`, and whatever must go with them in a commit on top of `commit`."""
        return edits

    def merge_faults(self, remote: CachedSnapshot, joined: CachedSnapshot) -> Iterable[Violation]:
        """What keeps the two sides from being pushed together."""
        return ()

    def remarks(self, workspace: Workspace, pulled: bool) -> list[str]:
        """What the user should hear once all is in step."""
        return []


def active(
    point: type[Point], root: str | None = None, settings: Collection[str] = ()
) -> list[Point]:
    """The extensions at a point that a graph uses, going by its folder and its settings' keys."""
    return [
        registry.load(feature, extension.target)()
        for feature in registry.TABLE
        for extension in feature.extensions
        if extension.point == point.__name__
        and _is_used(extension.files, extension.settings, root, settings)
    ]


def every(point: type[Point]) -> list[Point]:
    """All extensions at a point, whether or not a graph uses them."""
    return [made() for made in provided(point.__name__)]


def provided(point: str) -> list[Any]:
    """What the table lists under a point's name, as it is. It need not be a class."""
    return [
        registry.load(feature, extension.target)
        for feature in registry.TABLE
        for extension in feature.extensions
        if extension.point == point
    ]


def service(name: str) -> Any:
    """The one thing that a feature provides under this name, for an option that asks for it."""
    found = provided(name)
    if not found:
        raise KnotenError(f"this build of knoten has no {name}")
    return found[0]


def _is_used(
    files: Sequence[str], keys: Sequence[str], root: str | None, settings: Collection[str]
) -> bool:
    if not files and not keys:
        return True
    if any(key in settings for key in keys):
        return True
    return root is not None and any(os.path.lexists(os.path.join(root, path)) for path in files)
