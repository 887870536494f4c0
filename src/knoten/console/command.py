"""How an operation appears on the command line.

A command's file ends with `COMMAND = Command(the_operation, prose=...)`. Its arguments and flags
follow from the operation's signature, and `flags` adds only what a signature cannot say. Nothing
here imports click, so that a script which uses `Graph` does not pay for it.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from knoten.declaration import Declaration
from knoten.engine.operation import Runnable

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation

Convert = Callable[["Invocation", Any], Any]


class UsageError(Exception):
    """The words of a command line do not fit together. Its exit code is 2."""


class Flag(Declaration):
    """An option. `Flag("Show more.")` for the parameter `with_all: bool` is `--with-all`.

    | the parameter's type          | on the command line                                |
    |-------------------------------|----------------------------------------------------|
    | `bool`                        | a switch; with the default True, `--x/--no-x`      |
    | `str`, `int`, `float`, a path | one value                                          |
    | `Literal[...]`                | one of those words                                 |
    | `Words`, `Sequence[str]`      | may be repeated                                    |
    | `tuple[str, str]`             | two values                                         |
    | `Mapping[str, ...]`           | `KEY=VALUE`, may be repeated; given as a `dict`    |

    Prefer `Words`, with `several`, both in `engine/arguments.py`: Python may then give one word.
    """

    help: str = ""
    metavar: str | None = None
    spelling: str | None = None
    """Such as `-o --out`, if it is not `--` and the parameter's name."""
    kind: Any = None
    """Its type, for a flag that the operation lacks or takes in another form. Else it is text."""
    default: Any = ...
    """If not the parameter's."""
    choices: Sequence[str] = ()
    at_least: float | None = None
    at_most: float | None = None
    above: float | None = None
    bare: Any = None
    """Its value when it is given without one."""
    is_required: bool = False
    is_hidden: bool = False
    convert: Convert | None = None
    """Makes the operation's argument of what was typed. `KEY=VALUE`s come to it as pairs."""
    setting: str | None = None
    """The attribute of `Invocation` that gets it, for a flag about the workspace."""


class Argument(Declaration):
    """A word without a flag. A parameter before the `*` is one, unless `flags` says otherwise."""

    metavar: str | None = None
    kind: Any = None
    """Its type, as for a `Flag`. A sequence takes any number of words."""
    is_required: bool | None = None
    """If not as the parameter is."""
    is_node: bool = False
    """Whether the shell completes it with node ids."""
    choices: Sequence[str] = ()
    convert: Convert | None = None
    setting: str | None = None


class AfterDashes(Declaration):
    """All the words after `--`, such as a command to run."""

    usage: str
    complaint: str
    """What to say if there are none."""


Spec = Flag | Argument | AfterDashes


class Command(Declaration):
    """All that the command line needs to know beyond an operation's signature."""

    target: Runnable[..., Any] | Callable[..., Any] | None
    """The operation whose parameters are the command's. One that needs no graph is a function."""
    prose: Callable[[Any], Iterable[str]] | None = None
    """Gives the lines that tell its result."""
    help: str | None = None
    """If not the first paragraph of the operation's docstring."""
    examples: Sequence[str] = ()
    """What follows the command's name in a typical use. The tests run each on examples/tours."""
    flags: Mapping[str, Spec] = MappingProxyType({})
    """By parameter. A name that the operation lacks is a flag for `run` alone."""
    omit: Collection[str] = ()
    """The parameters that the command line does not offer."""
    succeeds: Callable[[Any], bool] | None = None
    """Whether a result gives the exit code 0, if not as `Invocation.report` decides."""
    run: Callable[..., None] | None = None
    """Takes the place of calling the operation and printing. It gets the `Invocation` and flags."""
    has_json: bool = True
