"""Tracing changes to the record to the commits that made them, and to their reasons.

The two ends of a range are compared, and so is each step with the far end. A reason excuses only
what its own commit did, or what a commit that it names did.
"""

from __future__ import annotations

import contextlib
import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from knoten.analysis.versions import renames
from knoten.daily.record.past import Past
from knoten.daily.record.steps import (
    CRITERION,
    DETACHMENT,
    REMOVAL,
    REVIVAL,
    Kind,
    Loss,
    Step,
    committed_steps,
    pending_step,
)
from knoten.model.config import CONFIG_FILE
from knoten.model.node import Node
from knoten.model.violation import Violation
from knoten.rules import record, weakening
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.git.moments import Moment
from knoten.store.git.shallow import UNSHALLOW
from knoten.store.git.tree import Tree
from knoten.store.store import Store
from knoten.text.commits import AMENDS_COMMIT, AMENDS_RECORD, Reasons

_Commits = list[str | None]
"""None stands for the change that is not committed yet."""


class Blame(NamedTuple):
    amended: list[Violation]
    """Offences whose every commit gives its reason."""
    unexplained: list[Violation]
    commits: list[str]
    """Those that give none."""
    is_cut_off: bool = False
    """A shallow clone lacks some of the commits."""

    def advice(self) -> str | None:
        if not self.unexplained:
            return None
        named = "".join(f" -m '{AMENDS_COMMIT}: {commit[:12]}'" for commit in self.commits)
        how = "git commit --allow-empty -m 'Amend the record'" if named else "git commit -m MESSAGE"
        advice = (
            "If this is an honest correction, say why: `knoten sync --amend REASON`, or\n"
            f"{how} -m '{AMENDS_RECORD}: REASON'{named}"
        )
        if self.is_cut_off:
            advice += f"\nThe reason may be in a commit that this shallow clone lacks. {UNSHALLOW}"
        return advice


def blame(
    store: Store,
    offences: list[Violation],
    since: str | None,
    tip: str | None,
    after: CachedSnapshot,
) -> Blame:
    """Trace the offences between the two ends to their commits, and add those of the steps.

    With no `tip`, `after` lies on top of HEAD.
    """
    span = _Range(Past(store, after.config.words), since, tip, after)
    traced: dict[tuple[str, ...], tuple[Violation, _Commits]] = {}
    for offence, commits in (*span.trace(offences), *span.offences_of_steps()):
        traced.setdefault(offence.identity, (offence, []))[1].extend(commits)
    outcome = Blame([], [], [], span.is_cut_off)
    for offence, commits in traced.values():
        silent = [commit for commit in commits if not span.reasons.of(commit)]
        (outcome.unexplained if silent else outcome.amended).append(offence)
        outcome.commits.extend(filter(None, silent))
    return outcome._replace(commits=list(dict.fromkeys(outcome.commits)))


class _Range:
    """The commits after `since`, up to the state `after`."""

    def __init__(
        self, past: Past, since: str | None, tip: str | None, after: CachedSnapshot
    ) -> None:
        self._past, self._since, self._after = past, since, after
        last = tip or past.store.repository().commit_id("HEAD")
        ends = [last, *past.store.repository().merge_heads()] if last and not tip else [last]
        span = [*filter(None, ends), *([f"^{since}"] if since else [])]
        revisions = past.revisions.read(span, []) if last else []
        self.is_cut_off = any(revision.is_cut_off for revision in revisions)
        self.reasons = Reasons({revision.commit: revision.message for revision in revisions})
        self._steps = committed_steps(past, revisions)
        if tip is None:
            self._steps.append(pending_step(past, after))
        self._renames: dict[str, set[str]] = defaultdict(set)
        for pairs in (pairs for step in self._steps for pairs in step.pairs.values()):
            for old, new in renames(pairs).items():
                self._renames[old].add(new)
        self._losses: dict[tuple[str, Kind], list[Loss]] = defaultdict(list)
        for loss in (loss for step in self._steps for loss in step.losses):
            for name in self._later_ids(loss.old.id):
                self._losses[name, loss.kind].append(loss)

    def trace(self, offences: list[Violation]) -> Iterator[tuple[Violation, _Commits]]:
        """Each offence between the two ends, with the commits that answer for it."""
        for offence in [*self._across_renames(offences), *self._across_faulty_settings()]:
            if offence.rule == record.EVENT_CHANGED:
                content = functools.partial(self._content, offence.node)
                commits = [
                    s.commit
                    for s in self._steps
                    if s.touches([offence.node]) and s.changes(content)
                ]
            elif offence.node == CONFIG_FILE:
                commits = self._weakening(offence)
            elif losses := self._losses_behind(offence):
                yield offence, [loss.step.commit for loss in losses if not loss.is_choice]
                continue
            else:
                commits = self._first_without(offence)
            # What no commit did was lost with the history, and a reason must name its last state.
            yield offence, commits or [self._since]

    def offences_of_steps(self) -> Iterator[tuple[Violation, _Commits]]:
        """What a step took from the record, and the far end still lacks."""
        unexcused: dict[tuple[str, Kind], list[Loss]] = defaultdict(list)
        for step in self._steps:
            for loss, offence in step.offences:
                key = min(self._later_ids(loss.old.id)), loss.kind
                if not any(self._is_restored(earlier, loss.new) for earlier in unexcused[key]):
                    yield from ((found, [step.commit]) for found in self._lasting(loss, offence))
                if not self.reasons.of(step.commit):
                    unexcused[key].append(loss)
            yield from ((found, [step.commit]) for found in self._escapes(step))

    @staticmethod
    def _is_restored(loss: Loss, later: Node | None) -> bool:
        """Putting back what was changed with no reason needs none itself."""
        is_result = loss.kind[0] == record.REWRITTEN
        return is_result and later is not None and not loss.step.still_lacking(loss, later)

    def _lasting(self, loss: Loss, offence: Violation) -> list[Violation]:
        """The offence as the far end shows it, unless it was mended on the way."""
        later_ids, heirs = self._later_ids(loss.old.id), self._heirs(loss.old.id)
        if any(map(self._after.is_unreadable, later_ids)):
            return [offence]
        if loss.kind == REMOVAL:
            heirs = heirs or self._lookalikes(loss)
            is_back = any(heir.title == loss.old.title for heir in heirs)
            lacking = [loss.step.lacking(loss, heir) for heir in heirs]
            return min(lacking, key=len) if is_back else [offence]
        if loss.kind == REVIVAL and self._losses[loss.old.id, REVIVAL][-1].step is not loss.step:
            return []  # the death was restored, and a later commit answers for what came of it
        if not heirs:
            if any(self._is_restored(loss, k.new) for k in self._losses[loss.old.id, loss.kind]):
                return []
            removers = [k.step.commit for key in later_ids for k in self._losses[key, REMOVAL]]
            return [] if removers and all(map(self.reasons.of, removers)) else [offence]
        return min((loss.step.still_lacking(loss, heir) for heir in heirs), key=len)

    def _lookalikes(self, loss: Loss) -> list[Node]:
        """What became of a file that may have been renamed by hand and edited in one commit."""
        added = (new for old, new in loss.step.pairs[loss.parent] if new and not old)
        alike = (new for new in added if (new.type, new.title) == (loss.old.type, loss.old.title))
        return [heir for new in alike for heir in self._heirs(new.id)]

    def _escapes(self, step: Step) -> Iterator[Violation]:
        """Criteria that the step evaded. Only the graph as it was just before can show that."""
        for parent in step.pairs:
            losses = [
                loss
                for loss in step.losses
                if loss.parent == parent and loss.kind in (CRITERION, DETACHMENT)
            ]
            if not losses or not self._has_criteria(losses):
                continue
            before = self._past.store.at(Moment(parent), "step")
            for loss in losses:
                old = before.resolved(loss.old)
                for heir in self._heirs(old.id)[:1]:
                    if loss.kind == CRITERION:
                        yield from record.check_criterion(old, heir, before)
                    else:
                        yield from weakening.dropped_evidence(old, heir, before, self._after)

    def _has_criteria(self, losses: list[Loss]) -> bool:
        return any(loss.kind == CRITERION for loss in losses) or any(
            next(self._after.field_values(key), None) for key in weakening.CRITERIA
        )

    def _losses_behind(self, offence: Violation) -> list[Loss]:
        if offence.demand == weakening.BY_EVIDENCE:
            return [
                *self._losses[offence.node, DETACHMENT],
                *self._losses[offence.subject, DETACHMENT],
            ]
        kind = offence.rule, offence.subject
        removals = self._losses[offence.node, REMOVAL] if kind != REMOVAL else []
        # A node that was removed and put back as it was has lost nothing by that.
        return self._losses[offence.node, kind] or removals

    def _across_renames(self, offences: list[Violation]) -> Iterator[Violation]:
        """A node that was renamed in one step and edited in another only seems to be gone."""
        for offence in offences:
            is_removal = (offence.rule, offence.subject) == REMOVAL
            heirs = self._heirs(offence.node) if is_removal else []
            old = self._first.node(offence.node) if heirs else None
            if old and not self._losses[offence.node, REMOVAL]:
                yield from record.check_edit(old, heirs[0], self._first, self._after)
            else:
                yield offence

    def _across_faulty_settings(self) -> Iterator[Violation]:
        """If the first graph.yaml cannot be read, its rules are those of the last that could."""
        if not self._since or self._past.sound_config(self._since):
            return
        if config := self._past.config(self._since):
            yield from weakening.weakened_rules(config, self._after)

    def _first_without(self, offence: Violation) -> _Commits:
        """For a loss that took several steps, the commit that completed it."""
        kind, words = (offence.rule, offence.subject), self._past.words
        for step in self._steps:
            for old, new in (pair for pairs in step.pairs.values() for pair in pairs):
                if not (old and new and offence.node in self._later_ids(new.id)):
                    continue
                first = self._first.node(offence.node) or self._first.node(old.id)
                lacking = record.check_contents(first, new, words) if first else ()
                if any((found.rule, found.subject) == kind for found in lacking):
                    return [step.commit]
        return []

    def _weakening(self, offence: Violation) -> _Commits:
        first = self._since and self._past.config(self._since)
        if offence.demand == weakening.BY_WORDS and first:
            terms, keys = weakening.word_terms, weakening.redefined_words(first, self._after.config)
        else:
            terms, keys = weakening.rule_terms, [offence.subject]
        return [s.commit for s in self._steps if any(s.changes_setting(terms, k) for k in keys)]

    def _content(self, path: str, commit: str | None) -> list[bytes]:
        if commit is None:
            return (self._after.read(path) or b"").split()
        with contextlib.closing(Tree.of_commit(self._past.store.root, commit, [path])) as tree:
            return (tree.read(path) or b"").split()

    @functools.cached_property
    def _first(self) -> CachedSnapshot:
        return self._past.store.at(Moment(self._since), "first")

    def _heirs(self, node_id: str) -> list[Node]:
        """What the far end has of this node. Two, if another node has taken its former id."""
        return list(filter(None, map(self._after.node, self._later_ids(node_id))))

    def _later_ids(self, node_id: str) -> list[str]:
        """This id, and all that the steps renamed it to."""
        found = [node_id]
        for name in found:  # which grows along a chain of renames
            found += sorted(self._renames.get(name, set()).difference(found))
        return found
