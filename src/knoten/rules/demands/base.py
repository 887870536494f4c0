"""What every kind of demand has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from typing import ClassVar, Literal, NamedTuple

from knoten.errors import InvalidInput
from knoten.model.config import Config
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.text.values import Value, as_text, comma_list, is_placeholder

WORD_SCHEMA: Value = {"type": "string"}
WORDS_SCHEMA: Value = {"type": ["string", "array", "null"]}


class Unmet(NamedTuple):
    subject: str
    detail: str | None
    mend: str | None
    key: str = ""
    """The frontmatter key whose line is the place to look."""
    placeholder: bool = False
    undecided: bool = False
    """It turns on a node of a mount that is missing."""


class Named(NamedTuple):
    """Words of which the graph must have at least one for a demand to be met."""

    kind: Literal["status", "type", "relation", "inverse"]
    words: list[str]


class Blank(NamedTuple):
    """What `new` leaves to be filled in: a section, or else the field at a path."""

    heading: str | None = None
    path: tuple[str, ...] = ()


class Demand(ABC):
    """One key of a rule. It parses, checks, scaffolds and describes itself."""

    key: ClassVar[str]
    schema: ClassVar[Value]

    @abstractmethod
    def __init__(self, setting: Value, config: Config) -> None: ...

    @abstractmethod
    def check(self, node: Node, snapshot: Snapshot) -> Iterable[Unmet]:
        """It may look past the node's direct neighbours only if `suspects` is defined."""

    def suspects(self, snapshot: Snapshot) -> Collection[str] | None:
        """For a demand that a distant change can break: every node that may be failing it."""
        return None

    def blanks(self) -> Iterable[Blank]:
        return ()

    def named(self) -> Iterable[Named]:
        return ()

    def cautions(self) -> Iterable[str]:
        return ()


def words(setting: Value) -> list[str]:
    """A list, or one string with commas."""
    items = setting if isinstance(setting, list) else [setting]
    if any(isinstance(item, list | dict) for item in items):
        raise InvalidInput("takes a list of words, or words with commas between them")
    return comma_list(setting)


def one_word(setting: Value) -> str:
    if not isinstance(setting, str) or not setting.strip():
        raise InvalidInput("takes one name", hint="For several, write one rule for each.")
    return setting.strip()


def lack(what: str, value: Value) -> str:
    """How something that a rule demands is missing."""
    if value is None:
        return f"no {what}"
    if is_placeholder(value):
        return f"{what} is still TODO"
    return f"{what} is {'NaN' if as_text(value).lower().endswith('nan') else 'empty'}"


def flag(name: str, argument: str) -> str:
    import shlex

    return f"--{name} {shlex.quote(argument)}"
