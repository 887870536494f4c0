"""What every kind of demand has in common."""

from __future__ import annotations

import shlex
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from typing import ClassVar, Literal, NamedTuple

from knoten.errors import InvalidInput
from knoten.model.config import Config
from knoten.model.node import Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import Value, as_text, comma_list, is_placeholder

WORD_SCHEMA: Value = {"type": "string"}
WORDS_SCHEMA: Value = {"type": ["string", "array", "null"]}


class Unmet(NamedTuple):
    """One way in which a node fails a demand."""

    subject: str
    detail: str | None
    mend: str | None
    """The flags of `knoten update` that would meet the demand."""
    key: str = ""
    """The frontmatter key whose line is the place to look."""
    placeholder: bool = False
    """The value is there, but is still TODO."""
    undecided: bool = False
    """The answer depends on a node of a mount that is missing."""
    advice: str | None = None
    """What to do where no flag may meet the demand."""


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
    """The JSON Schema of its setting. The class's docstring is the description there."""
    about_results: ClassVar[bool] = False
    """Such a demand never keeps a result that kills its node from being recorded."""

    @abstractmethod
    def __init__(self, setting: Value, config: Config) -> None:
        """Parse the key's setting. Raises `InvalidInput` if it is malformed."""

    @abstractmethod
    def check(self, node: Node, snapshot: Snapshot) -> Iterable[Unmet]:
        """How the node fails. Only a demand that defines `suspects` may look past neighbours."""

    def suspects(self, snapshot: Snapshot) -> Collection[str] | None:
        """For a demand that a distant change can break: every node that may be failing it."""
        return None

    def blanks(self) -> Iterable[Blank]:
        """What `new` should leave to be filled in, so that a node can meet the demand."""
        return ()

    def link_targets(self) -> Filter | None:
        """The nodes to which a link would help to meet the demand, if it is about such links."""
        return None

    def named(self) -> Iterable[Named]:
        """The statuses, types and relations in the setting, which the graph should have."""
        return ()

    def cautions(self) -> Iterable[str]:
        """Warnings about a setting that is legal, but does not mean what it seems to."""
        return ()


def words(setting: Value) -> list[str]:
    """The words of a setting that is a list, or one string with commas."""
    items = setting if isinstance(setting, list) else [setting]
    if any(isinstance(item, list | dict) for item in items):
        raise InvalidInput("takes a list of words, or words with commas between them")
    return comma_list(setting)


def one_word(setting: Value) -> str:
    if not isinstance(setting, str) or not setting.strip():
        raise InvalidInput("takes one name", hint="For several, write one rule for each.")
    return setting.strip()


def describe_missing(what: str, value: Value) -> str:
    """A phrase for how something that a rule demands is missing."""
    if value is None:
        return f"no {what}"
    if is_placeholder(value):
        return f"{what} is still TODO"
    if as_text(value).lower().endswith("nan"):
        return f"{what} is NaN"
    return f"{what} is empty"


def flag(name: str, argument: str) -> str:
    """A command-line flag with its argument, quoted for a shell."""
    return f"--{name} {shlex.quote(argument)}"
