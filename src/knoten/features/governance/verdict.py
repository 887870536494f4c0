"""A verdict: the signed decision on one write. docs/verdicts.md gives the format.

The names of the dataclasses' fields are the stored keys, so they cannot change.
"""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import json
import re
import types
import typing
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from knoten.errors import InvalidInput
from knoten.model.change import without_carriage_returns
from knoten.model.config import FORMAT, NewerFormat
from knoten.model.names import VERDICTS, stays_inside
from knoten.model.plain import plain
from knoten.model.times import time_text

ALLOW: Literal["allow"] = "allow"
DENY: Literal["deny"] = "deny"

VerdictKind = Literal["delegation", "approval", "void"]
"""The kinds of verdict that later decisions depend on, whatever files they change.

An `approval` is a request, a ruling on one, or a write that spent one.
"""

_PER_FOLDER = 500


@dataclass
class FileChange:
    """One file's hash before and after. None means that it does not exist."""

    path: str
    before: str | None
    after: str | None
    carried: bool | None = None
    """A join took it over from the other side, where it was sealed."""


@dataclass
class Evaluation:
    """How one target fared under one policy, rule or built-in check."""

    policy: str
    """A policy's id, a rule's, or the name of one of the gate's own checks."""
    target: str
    outcome: Literal["satisfied", "unsatisfied", "unknown"]
    response: Literal["passed", "blocked", "escalated", "approved", "warned", "older"]
    message: str | None = None

    @classmethod
    def blocking(cls, policy: str, target: str, message: str) -> Evaluation:
        return cls(policy, target, "unsatisfied", "blocked", message)

    @classmethod
    def passing(cls, policy: str, target: str) -> Evaluation:
        return cls(policy, target, "satisfied", "passed")

    @property
    def summary(self) -> str:
        return f"{self.target}: [{self.policy}] {self.message}"

    @property
    def blocks(self) -> bool:
        return self.response in ("blocked", "escalated")


@dataclass
class Delegation:
    """Authority that the writer passes on to another key."""

    name: str
    key: str
    partitions: list[str]
    until: str | None = None


@dataclass
class Request:
    """What a refusal leaves to be approved."""

    id: str
    binding: str
    """A hash of the writer and the change."""
    policies: list[str]
    until: str


@dataclass
class Ruling:
    """The approval or the rejection of a request."""

    request: str
    approved: bool


@dataclass
class Verdict:
    """The decision on one write. Down to `refusal` it is the attempt; `decide` derives the rest."""

    graph: str | None
    """The id of the first verdict, which itself has None."""
    parents: list[str]
    height: int
    time: str
    key: str
    operation: str
    arguments: dict[str, str]
    change: list[FileChange]
    delegation: Delegation | None = None
    ruling: Ruling | None = None
    void: list[str] | None = None
    joining: list[str] | None = None
    """The heads of a refused join. They stay apart, so it has only one of them as its parent."""
    acknowledged: list[str] | None = None
    refusal: str | None = None
    """Why the operation itself gave up."""
    actor: str = ""
    chain: list[str] = field(default_factory=list)
    """From the holder of a grant to the writer."""
    chain_keys: list[str] = field(default_factory=list)
    partitions: list[str] = field(default_factory=list)
    rules: dict[str, str] = field(default_factory=dict)
    evaluations: list[Evaluation] = field(default_factory=list)
    outcome: Literal["allow", "deny"] = DENY
    request: Request | None = None
    approval: str | None = None
    """The request whose approval it spent."""
    format: int = FORMAT

    @property
    def allowed(self) -> bool:
        return self.outcome == ALLOW

    @property
    def heads(self) -> list[str]:
        """The verdicts that it was judged on: the state of the first, and the history of all."""
        return self.joining or self.parents

    @property
    def is_join(self) -> bool:
        return len(self.heads) > 1

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self.change]

    @property
    def blocking(self) -> list[Evaluation]:
        return [evaluation for evaluation in self.evaluations if evaluation.blocks]

    @property
    def authored(self) -> list[FileChange]:
        """The changes that landed on its writer's own authority."""
        return [file for file in self.change if not file.carried] if self.allowed else []

    @property
    def kind(self) -> VerdictKind | None:
        if not self.allowed:
            return "approval" if self.request else None
        if self.ruling or self.approval:
            return "approval"
        if self.delegation:
            return "delegation"
        return "void" if self.void else None


class Signed(NamedTuple):
    """A verdict's file."""

    verdict: Verdict
    contents: dict[str, bytes]
    """The files that it writes, by their seals."""
    message: bytes
    """The canonical JSON that is signed."""
    signature: str

    @classmethod
    def of(cls, verdict: Verdict, contents: dict[str, bytes]) -> Signed:
        """A verdict's file, which has yet to get its signature."""
        texts = {key: data.decode(errors="surrogateescape") for key, data in contents.items()}
        return cls(verdict, contents, _canonical(plain(verdict) | {"contents": texts}), "")

    @classmethod
    def read(cls, data: bytes) -> Signed:
        """Parses a verdict's file and checks its form. It does not check the signature."""
        try:
            whole = json.loads(data)
            fields = dict(whole["verdict"])
            if fields["format"] > FORMAT:
                raise NewerFormat("a later knoten wrote a verdict here: upgrade knoten")
            texts = _typed(dict[str, str], fields.pop("contents"))
            contents = {key: text.encode(errors="surrogateescape") for key, text in texts.items()}
            verdict = as_verdict(fields)
            _check_form(verdict)
            signature = _typed(str, whole["signature"])
            return cls(verdict, contents, _canonical(whole["verdict"]), signature)
        except (ValueError, TypeError, KeyError, RecursionError):
            raise InvalidInput("this is not a verdict") from None

    @property
    def id(self) -> str:
        return hashlib.sha256(self.message).hexdigest()

    @property
    def path(self) -> str:
        height = self.verdict.height
        return f"{VERDICTS}/{height // _PER_FOLDER:04}/{height:06}-{self.id}.json"

    def to_bytes(self) -> bytes:
        whole = {"verdict": json.loads(self.message), "signature": self.signature}
        return f"{json.dumps(whole, indent=1)}\n".encode()


def as_verdict(fields: object) -> Verdict:
    verdict: Verdict = _typed(Verdict, fields)
    return verdict


def claimed_id(path: str) -> str | None:
    """The id that a file's name claims, if it is a verdict's."""
    found = re.fullmatch(rf"{VERDICTS}/\d+/\d+-([0-9a-f]{{64}})\.json", path)
    return found and found[1]


def seal_of(data: bytes | None) -> str | None:
    """A file's seal: the hash of its content, whatever its line ends. None for no file."""
    return None if data is None else hashlib.sha256(without_carriage_returns(data)).hexdigest()


def read_time(text: str) -> datetime:
    """Parses a time. It takes only the one form that verdicts use, since they compare as text."""
    time = datetime.fromisoformat(text)
    if time_text(time) != text:
        raise ValueError(text)
    return time


def _check_form(verdict: Verdict) -> None:
    """Raises ValueError for values that the gate would never write."""
    deadlines = [part.until for part in (verdict.delegation, verdict.request) if part]
    for time in (verdict.time, *deadlines):
        if time:
            read_time(time)
    paths = set(verdict.paths)
    inside = all(stays_inside(path) and not path.startswith(f"{VERDICTS}/") for path in paths)
    if not inside or len(paths) < len(verdict.change) or not 0 <= verdict.height < 10**9:
        raise ValueError(verdict)
    if verdict.joining:
        follows_one_head = len(verdict.parents) == 1 and verdict.parents[0] in verdict.joining
        if verdict.allowed or not follows_one_head:
            raise ValueError(verdict)


def _canonical(shape: object) -> bytes:
    return json.dumps(shape, sort_keys=True, separators=(",", ":")).encode()


def _typed(hint: Any, value: Any) -> Any:
    """A stranger's JSON as the type that is declared for it, or else a TypeError."""
    if type(value) is hint:
        return value
    origin, inner = _parts(hint)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _typed(inner[0], value)
    if origin is Literal and value in inner:
        return value
    if origin is list and isinstance(value, list):
        return [_typed(inner[0], item) for item in value]
    if origin is dict and isinstance(value, dict):
        return {key: _typed(inner[1], item) for key, item in value.items()}
    if origin is dataclass and isinstance(value, dict):
        return hint(**{key: _typed(inner[key], item) for key, item in value.items()})
    raise TypeError(hint)


@functools.cache
def _parts(hint: Any) -> tuple[Any, Any]:
    if dataclasses.is_dataclass(hint):
        return dataclass, typing.get_type_hints(hint)
    return typing.get_origin(hint), typing.get_args(hint)
