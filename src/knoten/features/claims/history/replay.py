"""Replaying a history: the latest status of a claim wins, and its links accumulate."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from knoten.features.claims.ckc import Dialect, Statement
from knoten.features.claims.history.log import Ancestry, Commit
from knoten.features.claims.history.registry import Registry
from knoten.model.node import Link
from knoten.text.commits import listed_ids


class Step(NamedTuple):
    """One statement, and what it did."""

    position: int
    commit: Commit
    statement: Statement
    subjects: list[str]
    broken: dict[str, str]
    """The claims that it breaks, each with the footer that says so."""
    edges: list[tuple[str, str, str]]
    """Source, footer and target. With no subject the source is the event, `type:scope`."""


class Facts(NamedTuple):
    """All that doubt and effective status follow from."""

    statuses: dict[str, str]
    links: list[Link]
    stated: dict[str, str]
    """A goal's own status, where a proof betters it."""


class Claim:
    __slots__ = ("death", "id", "last_unbroken", "links", "stated", "stated_by", "steps")

    def __init__(self, claim_id: str) -> None:
        self.id = claim_id
        self.stated: str | None = None
        """Its own status, which a proof that closes it may better."""
        self.stated_by: Step | None = None
        self.last_unbroken: str | None = None
        self.death: Step | None = None
        self.steps: list[Step] = []
        self.links: dict[tuple[str, str], Step] = {}


class Replay:
    def __init__(self, commits: list[Commit], registry: Registry, dialect: Dialect) -> None:
        self.registry = registry
        self.dialect = dialect
        self.claims = {slug: Claim(slug) for slug in registry}
        self.warnings: list[str] = []
        self._ancestry = Ancestry(commits)
        undone = self._ancestry.reverted()
        self._statements = [
            (position, commit, statement)
            for position, commit in enumerate(commits)
            if position not in undone
            for statement in dialect.statements(commit.text)
        ]
        self.aliases = self._aliases()
        self._closers: dict[str, dict[str, None]] = defaultdict(dict)

    def steps(self) -> Iterator[Step]:
        """Apply the statements one by one."""
        for position, commit, statement in self._statements:
            step = self._plan(position, commit, statement)
            self._apply(step)
            yield step

    def statuses(self) -> dict[str, str]:
        """Each claim's own status, or that of its best unbroken proof if that is better."""
        ranks = self.dialect.pack["ranks"]
        statuses = {claim.id: claim.stated or "" for claim in self.claims.values()}
        goals: dict[str, list[str]] = defaultdict(list)
        for goal, closers in self._closers.items():
            for closer in closers if not self.claims[goal].death else ():
                goals[closer].append(goal)
        waiting = sorted(goals, reverse=True)
        while waiting:
            closer = waiting.pop()
            for goal in goals.get(closer, ()):
                if ranks.get(statuses[closer], -1) > ranks.get(statuses[goal], -1):
                    statuses[goal] = statuses[closer]
                    waiting.append(goal)
        return statuses

    def finish(self) -> Replay:
        for _ in self.steps():
            pass
        return self

    def facts(self) -> Facts:
        statuses, claims = self.statuses(), self.claims.values()
        return Facts(
            statuses,
            [Link(claim.id, rel, to) for claim in claims for rel, to in claim.links],
            {c.id: own for c in claims if (own := c.stated or "") != statuses[c.id]},
        )

    def _aliases(self) -> dict[str, str]:
        """A prover's name for a claim that has a slug too, wherever in the history that is said."""
        pairs = [
            (self.dialect.bare_id(name), slug)
            for slug, entry in self.registry.items()
            for name in _names(entry.get("lean"))
        ]
        pairs += [
            (said.names[0], said.slugs[0])
            for _, _, said in self._statements
            if len(said.names) == len(said.slugs) == 1
        ]
        slugs = {*self.registry, *(slug for _, slug in pairs)}
        return {name: slug for name, slug in reversed(pairs) if name not in slugs}

    def _plan(self, position: int, commit: Commit, said: Statement) -> Step:
        does, aliases, header = self.dialect.does, self.aliases, said.header
        named = [(footer, aliases.get(target, target)) for footer, target in said.edges]
        breaks = any(does[footer] == "break" for footer, _ in named)
        subjects = [*said.names, *said.slugs]
        is_about_claims = header.type in self.dialect.knowledge_types or said.status or named
        if not subjects and not breaks and is_about_claims:
            closed = [target for footer, target in named if does[footer] == "close"]
            subjects = [self.dialect.bare_id(header.scope)] if header.scope else closed
        subjects = list(dict.fromkeys(aliases.get(name, name) for name in subjects))
        step = Step(position, commit, said, subjects, {}, [])
        implied = self.dialect.pack["breaking_types"].get(header.type)
        if implied and subjects and not breaks and not said.statuses and said.breaking:
            self._warn(step, f"names no target, so it breaks {', '.join(subjects)}")
            named += [(implied, subject) for subject in subjects]
            subjects.clear()
        sources = subjects or [f"{header.type}:{header.scope or '_'}"]
        for footer, target in named:
            if does[footer] == "depend":
                step.edges.extend((source, footer, target) for source in sources)
            elif target not in subjects:
                step.edges.append((sources[0], footer, target))
            if does[footer] == "break":
                step.broken[target] = footer
        return step

    def _apply(self, step: Step) -> None:
        said, dialect = step.statement, self.dialect
        self._warn_of_losses(step)
        is_broken = said.status is not None and said.status not in dialect.pack["ranks"]
        for subject in step.subjects:
            claim = self._touch(subject, step)
            if said.status and not (is_broken and step.broken):
                self._state(claim, said.status, step)
        for source, footer, target in step.edges:
            does = dialect.does[footer]
            if step.subjects:
                self.claims[source].links.setdefault(
                    (dialect.relations[footer]["rel"], target), step
                )
            if does == "depend":
                if target not in self.claims and step.subjects:
                    self.claims[target] = Claim(target)
                continue
            claim = self._touch(target, step)
            if does == "close" and step.subjects:
                self._closers[target][source] = None
                if claim.death and said.status and not is_broken:
                    claim.stated, claim.death = claim.last_unbroken, None
        for target, footer in step.broken.items():
            claim = self._touch(target, step)
            status = said.status if is_broken else dialect.relations[footer].get("status")
            self._state(
                claim, status or dialect.profiles[self.profile(claim, said)]["broken"], step
            )

    def profile(self, claim: Claim, said: Statement | None = None) -> str:
        """The claim's own profile, else the commit's."""
        dialect = self.dialect
        hints = [dialect.profile_of(claim.last_unbroken or claim.stated)]
        for each in filter(None, [said, *(step.statement for step in claim.steps)]):
            hints += [
                dialect.profile_of(each.status),
                dialect.profile_of_type.get(each.header.type),
            ]
            hints += [name.lower() for name in each.values("Profile")]
        return next(
            hint for hint in [*hints, *dialect.profiles] if hint and hint in dialect.profiles
        )

    def _state(self, claim: Claim, status: str, step: Step) -> None:
        earlier = claim.stated_by
        if (
            earlier
            and status != claim.stated
            and self._ancestry.are_parallel(earlier.position, step.position)
        ):
            self._warn(
                step,
                f"makes {claim.id} {status}, overruling {claim.stated} from a parallel branch",
            )
        claim.stated, claim.stated_by = status, step
        if status in self.dialect.pack["ranks"]:
            claim.last_unbroken, claim.death = status, None
        else:
            claim.death = step

    def _touch(self, claim_id: str, step: Step) -> Claim:
        claim = self.claims.get(claim_id) or self.claims.setdefault(claim_id, Claim(claim_id))
        if not claim.steps or claim.steps[-1] is not step:
            claim.steps.append(step)
        return claim

    def _warn_of_losses(self, step: Step) -> None:
        said = step.statement
        if said.statuses and not said.status:
            self._warn(step, f"has the unknown status '{said.statuses[0]}', which is ignored")
        for footer, item in said.skipped:
            self._warn(step, f"has '{item}' under {footer}, which is no claim's id and is ignored")
        if not step.subjects and not step.broken and (said.status or said.edges):
            self._warn(step, "names no claim, so its status and dependencies are ignored")

    def _warn(self, step: Step, text: str) -> None:
        name = step.commit.hash[:7] if step.commit.hash else f"number {step.position + 1}"
        self.warnings.append(f"commit {name} ({step.statement.message.subject}) {text}")


def _names(value: object) -> list[str]:
    texts = value if isinstance(value, list) else [value]
    return [name for text in texts if isinstance(text, str) for name in listed_ids(text)]
