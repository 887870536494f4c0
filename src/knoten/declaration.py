"""Quick ways to define the classes that every command defines as it starts."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Self, TypeVar, dataclass_transform, overload

Kind = TypeVar("Kind", bound=type)

_NO_METHODS = {"init": False, "repr": False, "eq": False}


@dataclass_transform()
class Declaration:
    """Has the fields that its class annotates, as a dataclass does, and type checkers know it.

    It checks nothing at run time, and so takes a tenth of the time of a named tuple to define.
    """

    def __init__(self, *values: Any, **named: Any) -> None:
        vars(self).update(zip(type(self).__annotations__, values, strict=False), **named)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"

    def _replace(self, **changed: Any) -> Self:
        return type(self)(**vars(self) | changed)


@overload
def lazy_dataclass(kind: Kind, /) -> Kind: ...


@overload
def lazy_dataclass(*, kw_only: bool) -> Callable[[Kind], Kind]: ...


@dataclass_transform(field_specifiers=(dataclasses.field,))
def lazy_dataclass(kind: Any = None, /, *, kw_only: bool = False) -> Any:
    """As `dataclass`, but `__init__`, `__repr__` and `__eq__` are each compiled at their first use.

    Compiling them is most of the cost of a dataclass, and a command uses few of those it imports.
    """
    if kind is None:
        return functools.partial(lazy_dataclass, kw_only=kw_only)
    kind.__doc__ = kind.__doc__ or kind.__name__  # or `dataclass` would ask for the signature
    dataclasses.dataclass(kind, kw_only=kw_only, **_NO_METHODS)
    for option in _NO_METHODS:
        setattr(kind, f"__{option}__", _UncompiledMethod(kind, option))
        setattr(kind.__dataclass_params__, option, True)  # `pprint` goes by these
    kind.__hash__ = None
    return kind


class _UncompiledMethod:
    """Stands in for the method that one option of `dataclass` gives, until it is looked up."""

    def __init__(self, kind: type, option: str) -> None:
        self._kind = kind
        self._option = option

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        kind, name = self._kind, f"__{self._option}__"
        alike = {key: getattr(kind, key) for key in ("__module__", "__qualname__", "__doc__")}
        heir = type(kind.__name__, (kind,), alike)
        dataclasses.dataclass(heir, **_NO_METHODS | {self._option: True})
        method = vars(heir)[name]
        setattr(kind, name, method)
        return method.__get__(instance, owner)
