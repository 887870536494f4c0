"""A base for the small classes that every command defines as it starts."""

from typing import Any, Self, dataclass_transform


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
