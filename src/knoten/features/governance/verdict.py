"""The signed record of one governed write. docs/verdicts.md gives the format."""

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

Deed = Literal["delegation", "approval", "void"]
"""What a verdict can do that changes no file, and that later ones depend on."""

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
    policy: str
    """A policy's id, a rule's, or the name of one of the gate's own checks."""
    target: str
    outcome: Literal["satisfied", "unsatisfied", "unknown"]
    response: Literal["passed", "blocked", "escalated", "approved", "warned", "older"]
    message: str | None = None

    @classmethod
    def blocking(cls, policy: str, target: str, message: str) -> Evaluation:
        return cls(policy, target, "unsatisfied", "blocked", message)

    @property
    def blocks(self) -> bool:
        return self.response in ("blocked", "escalated")


@dataclass
class Delegation:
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
    request: str
    approved: bool


@dataclass
class Verdict:
    """Down to `refusal` it is what the writer attempts. The gate derives the rest."""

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
        """What it was judged on: the state of the first, and the history of all."""
        return self.joining or self.parents

    @property
    def is_join(self) -> bool:
        return len(self.heads) > 1

    @property
    def authored(self) -> list[FileChange]:
        """The changes that landed on its writer's own authority."""
        return [each for each in self.change if not each.carried] if self.allowed else []


class Signed(NamedTuple):
    """A verdict's file."""

    verdict: Verdict
    contents: dict[str, bytes]
    """What it writes, by hash."""
    message: bytes
    """The canonical JSON that is signed."""
    signature: str

    @classmethod
    def of(cls, verdict: Verdict, contents: dict[str, bytes]) -> Signed:
        texts = {key: data.decode(errors="surrogateescape") for key, data in contents.items()}
        return cls(verdict, contents, _canonical(plain(verdict) | {"contents": texts}), "")

    @classmethod
    def read(cls, data: bytes) -> Signed:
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


def verdict_id(path: str) -> str | None:
    """The id that a file's name claims, if it is a verdict's."""
    found = re.fullmatch(rf"{VERDICTS}/\d+/\d+-([0-9a-f]{{64}})\.json", path)
    return found and found[1]


def seal_of(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(without_carriage_returns(data)).hexdigest()


def read_time(text: str) -> datetime:
    if time_text(time := datetime.fromisoformat(text)) != text:
        raise ValueError(text)
    return time


def _check_form(verdict: Verdict) -> None:
    deadlines = [part.until for part in (verdict.delegation, verdict.request) if part]
    for time in filter(None, (verdict.time, *deadlines)):
        read_time(time)
    paths = {each.path for each in verdict.change}
    inside = all(stays_inside(path) and not path.startswith(f"{VERDICTS}/") for path in paths)
    if not inside or len(paths) < len(verdict.change) or not 0 <= verdict.height < 10**9:
        raise ValueError(verdict)
    if verdict.joining and (
        verdict.allowed or verdict.parents not in [[k] for k in verdict.joining]
    ):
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
