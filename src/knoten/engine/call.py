"""One run of an operation: what it reads through, and where it leaves its change."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypedDict, TypeVar, Unpack

from knoten import extensions
from knoten.engine.workspace import Workspace
from knoten.errors import NotFound
from knoten.extensions import WriteWrapper
from knoten.model.config import CONFIG_FILE
from knoten.model.snapshot import Snapshot, Unreadable
from knoten.store.store import Store

if TYPE_CHECKING:
    from knoten.model.change import Change, Edit
    from knoten.model.read_label import ReadLabel
    from knoten.store.cache.snapshot import CachedSnapshot
    from knoten.store.git.moments import Moment

Answer = TypeVar("Answer")


class Scope(TypedDict, total=False):
    """What every read takes, to say which state of the graph it is about."""

    as_of: str | None
    """A revision or a date: what was known then, under the rules of then."""
    valid_at: str | None
    """A date: only the nodes and links that held then."""
    within: str | Sequence[str]
    """Datasets, partitions and mounts, in place of the graph's own nodes."""
    floor: Mapping[str, str] | None
    """For some axes, the weakest label that any of those may have."""


class Selection(Protocol):
    """The partitions and mounts that `within` and `floor` chose for a read."""

    home: CachedSnapshot
    """The graph that they were chosen from."""
    snapshot: Snapshot
    label: ReadLabel
    members: dict[str, Any]
    """Each chosen partition and mount, with its own label."""
    partitions: list[str]
    mounts: list[str]

    def check_exportable(self) -> None: ...

    def withholds(self, node_id: str) -> bool: ...

    def in_other_state(self, home: CachedSnapshot) -> Snapshot: ...


class Call:
    """What an operation gets as its first argument.

    A read asks it for a snapshot. A write leaves its `change` here, usually through a `Draft`.
    """

    is_judged_alone = True
    """Whether the rules are checked after this call. An atomic batch checks them at its end."""

    def __init__(
        self, workspace: Workspace, name: str, arguments: Mapping[str, object], store: Store
    ) -> None:
        self.workspace = workspace
        self.name = name
        self.arguments = arguments
        self.store = store
        self.notes: list[str] = []
        self.change: Change | None = None
        self.left_by_failure: list[Edit] = []
        """What is to be written even if the operation then fails."""
        # What its reads came across. A `Report` gets these when the operation returns.
        self.unreadable: list[Unreadable] = []
        self.missing_mounts: dict[str, str] = {}
        self.moment: Moment | None = None
        self.selection: Selection | None = None

    @functools.cached_property
    def actor(self) -> str:
        """The writer's name, as events and proposals record it."""
        from knoten.model.entity_text import LOCAL

        for wrapper in extensions.active(WriteWrapper, self.store.root):
            if name := wrapper.actor(self):
                return name
        return self.workspace.actor or LOCAL

    def wrapped(self, perform: Callable[[], Answer]) -> Answer:
        """Does one write, inside whatever the graph's features wrap around writes."""
        if self.store.place.has_files:
            for wrapper in extensions.active(WriteWrapper, self.store.root):
                perform = functools.partial(wrapper.around, self, perform)
        return perform()

    def read(
        self, *, about: Collection[str] = (), exporting: bool = False, **scope: Unpack[Scope]
    ) -> Snapshot:
        """The graph as `scope` asks for it. `about` are the nodes that were asked for by name."""
        return self.narrowed(self.read_whole(scope.get("as_of")), scope, about, exporting)

    def read_whole(self, as_of: str | None = None) -> CachedSnapshot:
        """The whole graph, as it is now or as it was at a revision or date."""
        if as_of is None:
            snapshot = self.store.work_tree()
        else:
            self.moment = self.store.moment(as_of)
            snapshot = self.store.at(self.moment, mounts_too=True)
            if snapshot.size(CONFIG_FILE) is None and not snapshot.heads(limit=1):
                hint = "`knoten log` shows when it began. What is not committed has no past."
                raise NotFound(f"there was no graph as of {as_of}", hint=hint)
        self.unreadable, self.missing_mounts = snapshot.unreadable, snapshot.missing_mounts
        return snapshot

    def narrowed(
        self,
        home: CachedSnapshot,
        scope: Scope,
        about: Collection[str] = (),
        exporting: bool = False,
    ) -> Snapshot:
        """What the scope's `within`, `floor` and `valid_at` leave of a whole graph."""
        snapshot: Snapshot = home
        self.selection = self._select(home, scope, about)
        if self.selection:
            if exporting:
                self.selection.check_exportable()
            snapshot = self.selection.snapshot
            self.unreadable = snapshot.unreadable
        valid_at = scope.get("valid_at")
        if valid_at is None:
            return snapshot
        from knoten.model.validity import ValidAt

        return ValidAt(snapshot, valid_at)

    def withheld(self, home: CachedSnapshot) -> Callable[[str], bool]:
        """A test for the ids whose text must not leave the graph, though a link leads to them."""
        selection = self.selection
        if selection is None and home.config.mounts:  # a mount may label itself
            selection = extensions.service("selection")(home, (), {}, self.workspace.clock())
        return selection.withholds if selection else lambda _: False

    def _select(
        self, home: CachedSnapshot, scope: Scope, about: Collection[str]
    ) -> Selection | None:
        within, floor = scope.get("within") or (), scope.get("floor") or {}
        is_about_a_mount = any(map(home.config.mount_of, about))
        if not (within or floor or is_about_a_mount or home.config.settings.get("labels")):
            return self.selection
        names = [within] if isinstance(within, str) else within
        select: Callable[..., Selection] = extensions.service("selection")
        return select(home, names, floor, self.workspace.clock(), about)
