"""The result of `report`. Texts are the users' own markdown, and numbers are not yet rounded."""

from __future__ import annotations

from dataclasses import dataclass, field

from knoten.engine.result import Report
from knoten.features.runs.lessons.answer import Digest
from knoten.text.values import Value


@dataclass
class Mention:
    """A node that the write-up names."""

    id: str
    title: str


@dataclass
class Passage:
    """A section of a node. The text before the first section has no heading."""

    heading: str | None
    text: str


@dataclass
class Described(Mention):
    """A question, a gate, a source or a retraction, with what it says."""

    passages: list[Passage]


@dataclass
class Source(Described):
    citation: str
    """Its authors, year and venue, as far as they are known."""
    url: str | None


@dataclass(kw_only=True)
class Measurement(Mention):
    """An experiment or a run, with what it measured."""

    results: dict[str, Value]
    is_run: bool
    metric: str | None = None
    """What its `gain` is a gain in, if that was taken from runs."""
    remarks: list[str] = field(default_factory=list)
    """Such as that it failed, or is only planned."""
    why_it_died: str | None = None


@dataclass(kw_only=True)
class Excused(Mention):
    """A fallen node that a claim stands without."""

    reason: str


@dataclass(kw_only=True)
class Claim(Mention):
    """A claim with all that belongs under it. Anything that was retracted is told as one too."""

    type: str
    status: str
    has_fallen: bool
    """Whether it is dead or retracted."""
    is_new: bool | None = None
    """Whether it was filed within the period. None if there is no period."""
    passages: list[Passage]
    results: dict[str, Value]
    metric: str | None
    """What its `gain` is a gain in, if that was taken from runs."""
    corrections: list[dict[str, Value]]
    """The amendments to its results."""
    despite: list[Excused]
    lost_its_evidence: bool
    """Whether it stands, although its experiments were retracted, or died and it has no results."""
    findings: list[Described]
    """Those that come from its experiments and share its fate. They have no entry of their own."""
    supersedes: list[Mention]
    experiments: list[Measurement]
    experiments_elsewhere: dict[str, list[Mention]]
    """Those that it also rests on, by the id of the entry under which they stand."""
    survived: list[Mention]
    killed_by: list[Mention]
    fails: list[Mention]
    """The gates that it cites as survived, though its numbers fail their checks."""
    meets_kill_criterion: bool
    """True if it has not fallen, though its `kill_if` holds."""
    challenged_by: list[Mention]
    blocked_by: list[Mention]
    rests_on_fallen: Mention | None
    limited_by: Mention | None
    """The weakest claim that it rests on, if that is weaker than itself."""
    effective_status: str
    unblocked_by: list[Mention]
    """The falls after which its death or its wall may no longer hold."""
    cause: str | None
    why_it_died: str | None
    what_would_reopen_this: str | None
    retracted_by: list[Described]
    shook: list[Mention]
    """What its fall put in question, other than runs."""
    shook_runs: int
    freed: list[Mention]
    """The deaths and the blocked work that its fall has unblocked."""
    sources: list[str]


@dataclass
class SeriesReport:
    digest: Digest
    new_runs: int | None
    """How many were filed within the period. None if there is no period."""


@dataclass(kw_only=True)
class WriteUp(Report):
    """A graph, claim by claim. Each claim is in one list."""

    markdown: str = ""
    title: str
    description: str | None
    date: str
    since: str | None
    """The day on which the period starts."""
    tags: list[str]
    questions: list[Described]
    holds: list[Claim]
    conditional: list[Claim]
    """Alive, but resting on a claim that is not established."""
    in_question: list[Claim]
    died: list[Claim]
    retracted: list[Claim]
    open: list[Claim]
    other: list[Claim]
    """Those whose status has no meaning to knoten, or that were superseded by nothing named."""
    other_experiments: list[Measurement]
    """Those that belong to no claim."""
    held_before: list[Mention]
    """What holds, and did not change within the period."""
    removed: list[Mention]
    series: list[SeriesReport]
    gates: list[Described]
    sources: list[Source]

    def claims(self) -> list[Claim]:
        """The claims of all lists."""
        standing = [*self.holds, *self.conditional, *self.in_question]
        return [*standing, *self.died, *self.retracted, *self.open, *self.other]
