"""Replaying a history: the latest status of a claim wins, and its links accumulate."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from knoten.features.claims.ckc import BREAK, CLOSE, DEPEND, Dialect, Statement
from knoten.features.claims.history.log import Ancestry, Commit
from knoten.features.claims.history.registry import Registry
from knoten.model.node import Link
from knoten.text.commits import listed_ids

_USES = "Depends-On"


class Step(NamedTuple):
    """One statement, and what it did."""

    position: int
    commit: Commit
    statement: Statement
    subjects: list[str]
    """The claims that it is about."""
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
    """What the steps so far have said of one claim."""

    __slots__ = ("death", "id", "last_unbroken", "links", "stated", "stated_by", "steps")

    def __init__(self, claim_id: str) -> None:
        self.id = claim_id
        self.stated: str | None = None
        """Its own status, which a proof that closes it may better."""
        self.stated_by: Step | None = None
        self.last_unbroken: str | None = None
        """The status that it returns to if a proof revives it."""
        self.death: Step | None = None
        """The step that broke it, for as long as it is broken."""
        self.steps: list[Step] = []
        self.links: dict[tuple[str, str], Step] = {}
        """By relation and target, each with the step that first made it."""


class Replay:
    """Applies the statements of a history to its claims, in order. Reverted commits are skipped."""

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
        self._proofs: dict[str, dict[str, None]] = defaultdict(dict)
        """The claims that close each goal, as an ordered set."""
        self._unstated_uses: list[tuple[str, str]] = []
        """Pairs of a claim and a declaration that it used before any commit stated that."""

    def steps(self) -> Iterator[Step]:
        """Applies the statements one by one."""
        for position, commit, statement in self._statements:
            step = self._plan(position, commit, statement)
            self._apply(step)
            yield step

    def statuses(self) -> dict[str, str]:
        """Each claim's own status, or that of its best unbroken proof if that is better."""
        ranks = self.dialect.pack["ranks"]
        statuses = {claim.id: claim.stated or "" for claim in self.claims.values()}
        statuses |= dict.fromkeys(self.checked_with(), str(self.dialect.pack["checked"]))
        goals_of: dict[str, list[str]] = defaultdict(list)
        for goal, proofs in self._proofs.items():
            if not self.claims[goal].death:
                for proof in proofs:
                    goals_of[proof].append(goal)
        waiting = sorted(goals_of, reverse=True)
        while waiting:
            proof = waiting.pop()
            for goal in goals_of.get(proof, ()):
                if ranks.get(statuses[proof], -1) > ranks.get(statuses[goal], -1):
                    statuses[goal] = statuses[proof]
                    waiting.append(goal)
        return statuses

    def checked_with(self) -> dict[str, str]:
        """The declarations that no commit states, each with a machine-checked one that uses it.

        A prover checks a theorem together with all that it uses. Only a name in the theorem's own
        namespace counts, as any other may be an informal claim or a slip.
        """
        checked, vouched = self.dialect.pack["checked"], {}
        for user, used in self._unstated_uses:
            is_stated = self.claims[used].steps or used in self.registry
            if self.claims[user].stated == checked and not is_stated:
                vouched[used] = user
        return vouched

    def finish(self) -> Replay:
        """Applies all the statements."""
        for _ in self.steps():
            pass
        return self

    def oldest_first(self) -> list[Claim]:
        """The claims, in the order in which a commit last spoke of them."""
        return sorted(
            self.claims.values(), key=lambda claim: claim.steps[-1].position if claim.steps else -1
        )

    def facts(self) -> Facts:
        statuses, claims = self.statuses(), self.claims.values()
        links = [Link(claim.id, rel, to) for claim in claims for rel, to in claim.links]
        stated = {
            claim.id: claim.stated or ""
            for claim in claims
            if (claim.stated or "") != statuses[claim.id]
        }
        return Facts(statuses, links, stated)

    def profile(self, claim: Claim, statement: Statement | None = None) -> str:
        """The profile of a claim's own status, or else the first that a statement points to."""
        dialect = self.dialect
        statements = [step.statement for step in claim.steps]
        if statement:
            statements.insert(0, statement)
        hints = [dialect.profile_of(claim.last_unbroken or claim.stated)]
        for candidate in statements:
            hints.append(dialect.profile_of(candidate.status))
            hints.append(dialect.profile_of_type.get(candidate.header.type))
            hints += [name.lower() for name in candidate.values("Profile")]
        hints += dialect.profiles
        return next(hint for hint in hints if hint and hint in dialect.profiles)

    def _aliases(self) -> dict[str, str]:
        """The slug for each prover's name that has one, wherever in the history that is said."""
        pairs = [
            (self.dialect.bare_id(name), slug)
            for slug, entry in self.registry.items()
            for name in _listed_names(entry.get("lean"))
        ]
        pairs += [
            (statement.names[0], statement.slugs[0])
            for _, _, statement in self._statements
            if len(statement.names) == len(statement.slugs) == 1
        ]
        slugs = {*self.registry, *(slug for _, slug in pairs)}
        return {name: slug for name, slug in reversed(pairs) if name not in slugs}

    def _plan(self, position: int, commit: Commit, statement: Statement) -> Step:
        """Works out which claims a statement is about, which it breaks, and its edges."""
        effects, aliases, header = self.dialect.effects, self.aliases, statement.header
        targets = [(footer, aliases.get(target, target)) for footer, target in statement.edges]
        subjects = [*statement.names, *statement.slugs] or self._implied_subjects(
            statement, targets
        )
        subjects = list(dict.fromkeys([aliases.get(name, name) for name in subjects]))
        step = Step(position, commit, statement, subjects, {}, [])
        if subjects and statement.breaking and (implied := self._implied_footer(statement)):
            self._warn(step, f"names no target, so it breaks {', '.join(subjects)}")
            targets += [(implied, subject) for subject in subjects]
            subjects.clear()
        sources = subjects or [f"{header.type}:{header.scope or '_'}"]
        for footer, target in targets:
            if effects[footer] == DEPEND:
                step.edges.extend([(source, footer, target) for source in sources])
            elif target not in subjects:
                step.edges.append((sources[0], footer, target))
            if effects[footer] == BREAK:
                step.broken[target] = footer
        return step

    def _implied_subjects(self, statement: Statement, targets: list[tuple[str, str]]) -> list[str]:
        """The subjects of a statement whose footers name none: its scope, or what it closes."""
        dialect, header = self.dialect, statement.header
        is_about_claims = header.type in dialect.knowledge_types or statement.status or targets
        if not is_about_claims or dialect.breaking_footers(statement):
            return []
        if header.scope:
            return [dialect.bare_id(header.scope)]
        return [target for footer, target in targets if dialect.effects[footer] == CLOSE]

    def _implied_footer(self, statement: Statement) -> str | None:
        """The footer that a type such as `refute` stands for, if no footer says what happens."""
        if statement.statuses or self.dialect.breaking_footers(statement):
            return None
        footer: str | None = self.dialect.pack["breaking_types"].get(statement.header.type)
        return footer

    def _apply(self, step: Step) -> None:
        status = step.statement.status
        self._warn_of_ignored(step)
        is_broken = status is not None and status not in self.dialect.pack["ranks"]
        for subject in step.subjects:
            claim = self._touch(subject, step)
            # A status such as `math.disproved` is meant for the claims that the step breaks.
            if status and not (is_broken and step.broken):
                self._set_status(claim, status, step)
        if step.edges:
            self._add_edges(step, revives=bool(status) and not is_broken)
        for target, footer in step.broken.items():
            claim = self._touch(target, step)
            if status and is_broken:
                self._set_status(claim, status, step)
            else:
                self._set_status(claim, self._broken_status(claim, footer, step), step)

    def _add_edges(self, step: Step, revives: bool) -> None:
        """Links a step's subjects to its targets. If it `revives`, a goal that it closes stands."""
        relations, effects = self.dialect.relations, self.dialect.effects
        for source, footer, target in step.edges:
            effect = effects[footer]
            if effect != DEPEND:
                self._touch(target, step)
            if not step.subjects:
                continue
            self.claims[source].links.setdefault((relations[footer]["rel"], target), step)
            if target not in self.claims:
                self.claims[target] = Claim(target)
            is_unstated_use = footer == _USES and not self.claims[target].steps
            if is_unstated_use and _is_in_namespace(target, step.statement.names):
                self._unstated_uses.append((source, target))
            if effect == CLOSE:
                self._proofs[target][source] = None
                goal = self.claims[target]
                if goal.death and revives:
                    goal.stated, goal.death = goal.last_unbroken, None

    def _broken_status(self, claim: Claim, footer: str, step: Step) -> str:
        """The status that a footer gives the claim that it breaks, if the step states none."""
        if status := self.dialect.relations[footer].get("status"):
            return status
        broken: str = self.dialect.profiles[self.profile(claim, step.statement)]["broken"]
        return broken

    def _set_status(self, claim: Claim, status: str, step: Step) -> None:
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
        """Adds the step to a claim's steps, and makes the claim if it is new."""
        claim = self.claims.get(claim_id)
        if claim is None:
            claim = self.claims[claim_id] = Claim(claim_id)
        if not claim.steps or claim.steps[-1] is not step:
            claim.steps.append(step)
        return claim

    def _warn_of_ignored(self, step: Step) -> None:
        statement = step.statement
        if statement.statuses and not statement.status:
            self._warn(step, f"has the unknown status '{statement.statuses[0]}', which is ignored")
        for footer, item in statement.invalid_ids:
            self._warn(step, f"has '{item}' under {footer}, which is no claim's id and is ignored")
        if not step.subjects and not step.broken and (statement.status or statement.edges):
            self._warn(step, "names no claim, so its status and dependencies are ignored")

    def _warn(self, step: Step, text: str) -> None:
        name = step.commit.hash[:7] if step.commit.hash else f"number {step.position + 1}"
        self.warnings.append(f"commit {name} ({step.statement.message.subject}) {text}")


def _is_in_namespace(name: str, declarations: list[str]) -> bool:
    """Whether a name such as `Maps.reducible` starts as one of these, such as `Maps.main`, does."""
    namespace, dot, _ = name.partition(".")
    return bool(dot) and any(other.startswith(f"{namespace}.") for other in declarations)


def _listed_names(value: object) -> list[str]:
    """The names in a registry's value, which is a text or a list of texts."""
    texts = value if isinstance(value, list) else [value]
    return [name for text in texts if isinstance(text, str) for name in listed_ids(text)]
