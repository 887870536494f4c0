"""What an operation is, and how one is run against a graph."""

from __future__ import annotations

import contextlib
import functools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    Self,
    TypedDict,
    TypeVar,
    Unpack,
    overload,
)

from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput, KnotenError, NotFound, StorageError
from knoten.model.config import CHARTER_FILE, CONFIG_FILE
from knoten.model.names import CHECKOUT_MARKER, VERDICTS
from knoten.model.plain import plain
from knoten.model.snapshot import Snapshot, Unreadable
from knoten.store import journal
from knoten.store.cache.database import Cache, with_cache
from knoten.store.locate import is_governed, no_graph
from knoten.store.store import Store

if TYPE_CHECKING:
    from knoten.features.mounts.labels import ReadLabel
    from knoten.features.mounts.selection import Selection
    from knoten.model.change import Change, Edit
    from knoten.store.cache.snapshot import CachedSnapshot
    from knoten.store.git.moments import Moment

Local = bool | tuple[str, ...]


class Result:
    def to_json(self) -> dict[str, Any]:
        """What the command prints under `--json`."""
        shape: dict[str, Any] = plain(self)
        return shape


@dataclass(kw_only=True)
class Report(Result):
    """An answer about a graph. It is incomplete if any file was unreadable."""

    unreadable: list[Unreadable] = field(default_factory=list)
    as_of: str | None = None
    """The commit that it answers from, if it is not the work tree."""
    label: ReadLabel | None = None
    missing_mounts: dict[str, str] | None = None
    """Each with the reason. What rests on their nodes may be in question unnoticed."""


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


Parameters = ParamSpec("Parameters")
Answer = TypeVar("Answer")


class Call:
    """One run of an operation: what it reads through, and where it leaves its change."""

    def __init__(
        self, workspace: Workspace, name: str, arguments: Mapping[str, object], store: Store
    ) -> None:
        self.workspace = workspace
        self.name = name
        self.arguments = arguments
        self.store = store
        self.notes: list[str] = []
        self.unreadable: list[Unreadable] = []
        self.change: Change | None = None
        self.left_by_failure: list[Edit] = []
        """What is to be written even if the operation then fails."""
        self.refused: Collection[Edit] = ()
        """What it had drafted when it was refused."""
        self.awaits_results = False
        """It is a dry run for a command that has yet to run."""
        self.judged_later = False
        """It is one step of a larger change, and only that is judged."""
        self.moment: Moment | None = None
        """What `as_of` turned out to mean."""
        self.selection: Selection | None = None
        self.missing_mounts: dict[str, str] = {}
        self.outer: Call | None = None
        """The call of which this one is a step."""

    @functools.cached_property
    def actor(self) -> str:
        """The name that events and proposals get. In a governed graph it is the signer's."""
        if self.outer:
            return self.outer.actor
        if self.workspace.key and is_governed(self.store.root):
            from knoten.features.governance.gate import Gate

            return Gate(self).signer_name()
        from knoten.model.things import LOCAL

        return self.workspace.actor or LOCAL

    def governed(self, perform: Callable[[], Answer]) -> Answer:
        """Do one write. In a governed graph it passes the gate, and leaves a verdict."""
        root = self.store.root
        if not self.store.place.has_files:
            return perform()
        if is_governed(root):
            from knoten.features.governance.gate import governed

            return governed(self, perform)
        if _names_principals(self.store.folder().read(CHARTER_FILE)):
            hint = "Restore it from git, or start a record with `knoten govern init`."
            raise NotFound(f"{CHARTER_FILE} names principals, but {VERDICTS}/ is gone", hint=hint)
        if (parent := self.store.parent) and is_governed(parent):
            from knoten.features.governance.overlays import under_parent_policies

            return under_parent_policies(self, parent, perform)
        return perform()

    def read(
        self, *, about: Collection[str] = (), exporting: bool = False, **scope: Unpack[Scope]
    ) -> Snapshot:
        """`about` are the nodes that were asked for by name."""
        return self.narrowed(self.read_whole(scope.get("as_of")), scope, about, exporting)

    def narrowed(
        self,
        home: CachedSnapshot,
        scope: Scope,
        about: Collection[str] = (),
        exporting: bool = False,
    ) -> Snapshot:
        snapshot: Snapshot = home
        within, floor, valid_at = (
            scope.get("within") or (),
            scope.get("floor"),
            scope.get("valid_at"),
        )
        if (
            within
            or floor
            or home.config.settings.get("labels")
            or any(map(home.config.mount_of, about))
        ):
            from knoten.features.mounts.selection import Selection

            names = [within] if isinstance(within, str) else within
            self.selection = Selection(home, names, floor or {}, self.workspace.clock(), about)
            if exporting:
                self.selection.check_exportable()
            snapshot = self.selection.snapshot
            self.unreadable = snapshot.unreadable
        if valid_at is None:
            return snapshot
        from knoten.model.validity import ValidAt

        return ValidAt(snapshot, valid_at)

    def read_whole(self, as_of: str | None = None) -> CachedSnapshot:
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


def _names_principals(charter: bytes | None) -> bool:
    """Whether a governance.yaml does. One that cannot be read does if it has the word."""
    if charter is None:
        return False
    from knoten.text.files import decode, unix_lines
    from knoten.text.yaml_read import read_yaml

    try:
        settings, _ = read_yaml(unix_lines(decode(charter)))
    except InvalidInput:
        return b"principals" in charter
    return isinstance(settings, dict) and bool(settings.get("principals"))


def _finish_pull(root: str) -> None:
    """The files are whole even if git cannot follow yet, and then the next `sync` says why."""
    if os.path.lexists(os.path.join(root, CHECKOUT_MARKER)):
        from knoten.features.team import checkout

        with contextlib.suppress(StorageError):
            checkout.finish(root)


class _HasWorkspace(Protocol):
    _workspace: Workspace


class Runnable(ABC, Generic[Parameters, Answer]):
    """Something that a user can ask or do. As an attribute of `Graph` it is a method.

    One that is `local` runs a command, uses a remote or takes a path outside the graph, so no
    server may offer it. A tuple names the arguments that would make it so.
    """

    def __init__(
        self, name: str, function: Callable[..., Answer], writes: bool, local: Local
    ) -> None:
        self.function = function
        self.name = name
        """Verdicts and events store it, so it never changes."""
        self.writes = writes
        self.local = local
        self.__doc__ = function.__doc__

    @abstractmethod
    def run(
        self, workspace: Workspace, /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Answer: ...

    @overload
    def __get__(self, graph: tuple[object, ...] | None, owner: type) -> Self: ...

    @overload
    def __get__(self, graph: _HasWorkspace, owner: type) -> Callable[Parameters, Answer]: ...

    def __get__(self, graph: Any, owner: type) -> object:
        from types import MethodType

        @functools.wraps(self.function)
        def method(graph: _HasWorkspace, /, *args: Any, **kwargs: Any) -> Answer:
            return self.run(graph._workspace, *args, **kwargs)

        return self if graph is None else MethodType(method, graph)


class Procedure(Runnable[Parameters, Answer]):
    """A function of a `Workspace` that runs operations, with git or a command in between."""

    def __init__(self, name: str, function: Callable[..., Answer]) -> None:
        super().__init__(name, function, writes=True, local=True)

    def run(
        self, workspace: Workspace, /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Answer:
        if not workspace.place.has_files:
            raise no_graph(workspace.root)
        with storage_errors():
            return self.function(workspace, *args, **kwargs)


class Operation(Runnable[Parameters, Answer]):
    """A function of a `Call`. It is run again if the cache fails, so it writes nothing itself.

    One that `signs` brings its writes to the gate of a governed graph on its own.
    """

    def __init__(
        self,
        name: str,
        function: Callable[..., Answer],
        writes: bool,
        local: Local,
        signs: bool = False,
    ) -> None:
        super().__init__(name, function, writes, local)
        self.is_gated = writes and not signs

    def run(
        self, workspace: Workspace, /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Answer:
        names = self.function.__code__.co_varnames[1:]
        cleanup = contextlib.ExitStack()
        arguments = dict(zip(names, args, strict=False)) | kwargs
        writing = self.writes and not arguments.get("dry_run") and workspace.place.has_files
        notes: list[str] = []

        def attempt(cache: Cache) -> tuple[Answer | KnotenError, Collection[Edit]]:
            store = Store(workspace.place, cache, workspace.progress, cleanup)
            store.meanings = workspace.meanings
            call = Call(workspace, self.name, arguments, store)
            call.notes += notes
            try:
                perform = functools.partial(self.perform, call, *args, **kwargs)
                answer = call.governed(perform) if self.is_gated else perform()
            except KnotenError as error:
                store.settle()
                return error, store.stored(call.left_by_failure)
            store.settle()
            return answer, store.stored(call.change.edits if call.change else ())

        with storage_errors(), cleanup:
            if writing:
                from knoten.store.lock import locked

                cleanup.enter_context(locked(workspace.root))
                notes += filter(None, [journal.recover(workspace.root)])
                _finish_pull(workspace.root)
            answer, edits = with_cache(workspace.root, attempt, exclusive=writing)
            if writing:
                journal.publish(workspace.root, [e for e in edits if e.before != e.after])
        if isinstance(answer, KnotenError):
            raise answer
        return answer

    def perform(self, call: Call, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Answer:
        answer = self.function(call, *args, **kwargs)
        if isinstance(answer, Report):
            answer.unreadable = call.unreadable
            answer.as_of = call.moment.commit if call.moment else None
            answer.label = call.selection.label if call.selection else None
            answer.missing_mounts = call.missing_mounts or None
        return answer


def operation(
    name: str, *, writes: bool = False, local: Local = False, signs: bool = False
) -> Callable[[Callable[Concatenate[Call, Parameters], Answer]], Operation[Parameters, Answer]]:
    return lambda function: Operation(name, function, writes, local, signs)


def procedure(
    name: str,
) -> Callable[
    [Callable[Concatenate[Workspace, Parameters], Answer]], Procedure[Parameters, Answer]
]:
    return lambda function: Procedure(name, function)


@contextlib.contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        path = None if error.filename is None else str(error.filename)
        raise StorageError(error.strerror or str(error), path=path) from error
