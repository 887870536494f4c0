"""What an operation is, and how one is run against a graph."""

from __future__ import annotations

import contextlib
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from types import MethodType
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    Self,
    overload,
)

from knoten import extensions
from knoten.declaration import Declaration
from knoten.engine.call import Answer, Call
from knoten.engine.result import Report
from knoten.engine.signature import Parameter, parameters_of
from knoten.engine.workspace import Workspace
from knoten.errors import KnotenError, storage_errors
from knoten.extensions import WriteWrapper
from knoten.model.config import CONFIG_FILE
from knoten.store import journal
from knoten.store.cache.database import Cache, with_cache
from knoten.store.locate import no_graph
from knoten.store.store import Store

if TYPE_CHECKING:
    from knoten.model.change import Edit

Parameters = ParamSpec("Parameters")
Local = bool | tuple[str, ...]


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

    @functools.cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Those that a user gives: all but the first, which is the call or the workspace."""
        return dict(list(parameters_of(self.function).items())[1:])

    @abstractmethod
    def run(
        self, workspace: Workspace, /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Answer: ...

    @overload
    def __get__(self, graph: tuple[object, ...] | Declaration | None, owner: type) -> Self: ...

    @overload
    def __get__(self, graph: _HasWorkspace, owner: type) -> Callable[Parameters, Answer]: ...

    def __get__(self, graph: Any, owner: type) -> object:
        @functools.wraps(self.function)
        def method(graph: _HasWorkspace, /, *args: Any, **kwargs: Any) -> Answer:
            # Python checks no key that `**content` or `**scope` takes, so a slip would be ignored.
            if unknown := sorted(kwargs.keys() - self.parameters.keys()):
                raise TypeError(f"{self.name}() got an unexpected keyword argument '{unknown[0]}'")
            return self.run(graph._workspace, *args, **kwargs)

        return self if graph is None else MethodType(method, graph)


class Procedure(Runnable[Parameters, Answer]):
    """A function of a `Workspace` that runs operations, with git or a command in between."""

    def __init__(self, name: str, function: Callable[..., Answer], needs_files: bool) -> None:
        super().__init__(name, function, writes=True, local=True)
        self._needs_files = needs_files

    def run(
        self, workspace: Workspace, /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Answer:
        if self._needs_files and not workspace.place.has_files:
            raise no_graph(workspace.root)
        with storage_errors():
            return self.function(workspace, *args, **kwargs)


class Operation(Runnable[Parameters, Answer]):
    """A function of a `Call`. It is run again if the cache fails, so it writes nothing itself.

    Features wrap its write, as governance does, unless it is `unwrapped` and sees to that itself.
    """

    def __init__(
        self,
        name: str,
        function: Callable[..., Answer],
        writes: bool,
        local: Local,
        unwrapped: bool = False,
    ) -> None:
        super().__init__(name, function, writes, local)
        self.is_wrapped = writes and not unwrapped

    def run(
        self, workspace: Workspace, /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Answer:
        """Takes the lock if it writes, performs the function, and publishes what that left."""
        names = self.function.__code__.co_varnames[1:]
        arguments = dict(zip(names, args, strict=False)) | kwargs
        writing = self.writes and not arguments.get("dry_run") and workspace.place.has_files
        cleanup = contextlib.ExitStack()

        def attempt(cache: Cache) -> tuple[Answer | KnotenError, Collection[Edit]]:
            store = Store(workspace.place, cache, workspace.progress, cleanup, workspace.embeddings)
            call = Call(workspace, self.name, arguments, store)
            call.notes += notes
            try:
                perform = functools.partial(self.perform, call, *args, **kwargs)
                answer = call.wrapped(perform) if self.is_wrapped else perform()
            except KnotenError as error:
                _blame_unreadable_config(error, call)
                store.save_view()
                return error, store.stored(call.left_by_failure)
            store.save_view()
            return answer, store.stored(call.change.edits if call.change else ())

        with storage_errors(), cleanup:
            notes = _lock_for_writing(workspace.root, cleanup) if writing else []
            answer, edits = with_cache(workspace.root, attempt, exclusive=writing)
            if writing:
                journal.publish(workspace.root, [e for e in edits if e.before != e.after])
        if isinstance(answer, KnotenError):
            raise answer
        return answer

    def perform(self, call: Call, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Answer:
        """Calls the function, and completes its report with what its reads came across."""
        answer = self.function(call, *args, **kwargs)
        if isinstance(answer, Report):
            answer.unreadable = call.unreadable
            answer.as_of = call.moment.commit if call.moment else None
            answer.label = call.selection.label if call.selection else None
            answer.missing_mounts = call.missing_mounts or None
        return answer


def operation(
    name: str, *, writes: bool = False, local: Local = False, unwrapped: bool = False
) -> Callable[[Callable[Concatenate[Call, Parameters], Answer]], Operation[Parameters, Answer]]:
    """Makes an `Operation` of a function."""
    return lambda function: Operation(name, function, writes, local, unwrapped)


def procedure(
    name: str, *, needs_files: bool = True
) -> Callable[
    [Callable[Concatenate[Workspace, Parameters], Answer]], Procedure[Parameters, Answer]
]:
    """Makes a `Procedure` of a function. Unless it `needs_files`, commits alone are a graph."""
    return lambda function: Procedure(name, function, needs_files)


def _blame_unreadable_config(error: KnotenError, call: Call) -> None:
    """A read goes on without `graph.yaml`, so what it then misses may well be declared there."""
    fault = next((file for file in call.unreadable if file.path == CONFIG_FILE), None)
    if fault and error.path != CONFIG_FILE:
        cause = f"That may be because knoten cannot read {fault.error().with_hint()}"
        error.hint = f"{cause}\n{error.hint}" if error.hint else cause


def _lock_for_writing(root: str, cleanup: contextlib.ExitStack) -> list[str]:
    """Takes the lock, and finishes whatever an interrupted command left. Gives notes on that."""
    from knoten.store.lock import locked

    cleanup.enter_context(locked(root))
    note = journal.recover(root)
    for wrapper in extensions.active(WriteWrapper, root):
        wrapper.prepare(root)
    return [note] if note else []
