"""Tracing changes to the record to the commits that made them, and to their reasons.

The two ends of a range are compared, and so is each step with the far end. A reason excuses only
what its own commit did, or what a commit that it names did.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from knoten.analysis.versions import Versions, renames
from knoten.daily.record.past import Past
from knoten.daily.record.steps import (
    CRITERION,
    DETACHMENT,
    DISPLACEMENT,
    REMOVAL,
    REVIVAL,
    Kind,
    Loss,
    Step,
    committed_steps,
    pending_step,
)
from knoten.model import names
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
"""The commits that answer for an offence. None stands for the change that is not committed yet."""


class Blame(NamedTuple):
    """The offences against the record in a range of commits, by whether they have a reason."""

    amended: list[Violation]
    """Offences whose every commit gives its reason."""
    unexplained: list[Violation]
    commits: list[str]
    """Those that give none."""
    is_cut_off: bool = False
    """A shallow clone lacks some of the commits."""
    commits_by_offence: Mapping[tuple[str, ...], list[str]] = {}
    """The commits that give no reason, by the identity of each unexplained offence."""

    def advice(self) -> str | None:
        """How to give the missing reasons, if any are missing."""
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
    amended, unexplained = [], []
    by_offence: dict[tuple[str, ...], list[str]] = {}
    for identity, (offence, commits) in traced.items():
        silent = [commit for commit in commits if not span.reasons.of(commit)]
        if silent:
            unexplained.append(offence)
            by_offence[identity] = [commit for commit in silent if commit]
        else:
            amended.append(offence)
    all_silent = list(dict.fromkeys(itertools.chain.from_iterable(by_offence.values())))
    return Blame(amended, unexplained, all_silent, span.is_cut_off, by_offence)


def _tips(past: Past, tip: str | None) -> list[str]:
    """The last commits of a range: `tip`, or else the parents of the next commit."""
    if tip:
        return [tip]
    repository = past.store.repository()
    head = repository.commit_id("HEAD")
    return [head, *repository.merge_heads()] if head else []


def _renames_in(steps: list[Step]) -> dict[str, set[str]]:
    """Each id that a step renamed, with the ids that it was given."""
    found: dict[str, set[str]] = defaultdict(set)
    for step in steps:
        for pairs in step.pairs.values():
            for old, new in renames(pairs).items():
                found[old].add(new)
    return found


class _Range:
    """The commits after `since`, up to the state `after`."""

    def __init__(
        self, past: Past, since: str | None, tip: str | None, after: CachedSnapshot
    ) -> None:
        self._past, self._since, self._after = past, since, after
        self._tips = _tips(past, tip)
        span = [*self._tips, f"^{since}"] if since else self._tips
        revisions = past.revisions.read(span, []) if self._tips else []
        self.is_cut_off = any(revision.is_cut_off for revision in revisions)
        self.reasons = Reasons({revision.commit: revision.message for revision in revisions})
        self._steps = committed_steps(past, revisions)
        if tip is None:
            self._steps.append(pending_step(past, after))
        self._renames = _renames_in(self._steps)
        self._losses: dict[tuple[str, Kind], list[Loss]] = defaultdict(list)
        for step in self._steps:
            for loss in step.losses:
                for name in self._later_ids(loss.old.id):
                    self._losses[name, loss.kind].append(loss)

    def trace(self, offences: list[Violation]) -> Iterator[tuple[Violation, _Commits]]:
        """Each offence between the two ends, with the commits that answer for it."""
        for offence in [*self._across_renames(offences), *self._across_faulty_settings()]:
            if offence.rule == record.EVENT_CHANGED:
                commits = self._commits_changing(offence.node)
            elif offence.node == CONFIG_FILE:
                commits = self._commits_weakening(offence)
            elif losses := self._losses_behind(offence):
                commits = [loss.step.commit for loss in losses if not loss.is_choice]
                # A choice between the results of two namesakes is reported as a displacement.
                if commits or not self._losses[offence.node, DISPLACEMENT]:
                    yield offence, commits
                continue
            else:
                commits = self._commit_completing(offence)
            # What no commit did was lost with the history, and a reason must name its last state.
            yield offence, commits or [self._since]

    def offences_of_steps(self) -> Iterator[tuple[Violation, _Commits]]:
        """What a step took from the record, and the far end still lacks."""
        unexcused: dict[tuple[str, Kind], list[Loss]] = defaultdict(list)
        for step in self._steps:
            for loss, offence in step.offences:
                key = min(self._later_ids(loss.old.id)), loss.kind
                if not any(self._is_restored(earlier, loss.new) for earlier in unexcused[key]):
                    for found in self._lasting(loss, offence):
                        yield found, [step.commit]
                if not self.reasons.of(step.commit):
                    unexcused[key].append(loss)
            for found in self._evaded_criteria(step):
                yield found, [step.commit]

    @staticmethod
    def _is_restored(loss: Loss, later: Node | None) -> bool:
        """Whether a later version has a rewritten result back. Doing so needs no reason."""
        is_result = loss.kind[0] == record.REWRITTEN
        return is_result and later is not None and not loss.step.still_lacking(loss, later)

    def _lasting(self, loss: Loss, offence: Violation) -> list[Violation]:
        """The offence as the far end shows it, unless it was mended on the way."""
        if loss.kind == DISPLACEMENT:
            return [] if self._is_filed_again(loss) else [offence]
        return self._lasting_in_heirs(loss, offence)

    def _is_filed_again(self, loss: Loss) -> bool:
        """Whether a displaced node's record came back after the merge, under whatever id."""

        def has_record(node: Node | None) -> bool:
            return node is not None and not loss.step.still_lacking(loss, node)

        if any(map(has_record, self._heirs(loss.old.id))):
            return True
        ids = self._later_ids(loss.old.id)
        return any(
            has_record(new) and not has_record(old)
            for old, new in self._writes_after(loss.step)
            if not old or old.id in ids
        )

    def _writes_after(self, step: Step) -> Iterator[Versions]:
        """Each node file that the range writes, apart from a step and its ancestors."""
        if step.commit is None:
            return
        span = [*self._tips, f"^{step.commit}"]
        for revision in self._past.revisions.read(span, [names.NODES], "--full-history"):
            for path, (before, *_), after in revision.files:
                if after and names.is_node_path(path):
                    old = self._past.node(path, before) if before else None
                    yield Versions(old, self._past.node(path, after))
        last = self._steps[-1]
        if last.commit is None and len(last.pairs) == 1:
            yield from itertools.chain.from_iterable(last.pairs.values())

    def _lasting_in_heirs(self, loss: Loss, offence: Violation) -> list[Violation]:
        """The offence as the node's versions at the far end show it."""
        later_ids, heirs = self._later_ids(loss.old.id), self._heirs(loss.old.id)
        if any(map(self._after.is_unreadable, later_ids)):
            return [offence]
        if loss.kind == REMOVAL:
            heirs = heirs or self._lookalikes(loss)
            if not any(heir.title == loss.old.title for heir in heirs):
                return [offence]
            return min((loss.step.lacking(loss, heir) for heir in heirs), key=len)
        if loss.kind == REVIVAL and self._losses[loss.old.id, REVIVAL][-1].step is not loss.step:
            return []  # the death was restored, and a later commit answers for what came of it
        if not heirs:
            return [] if self._is_settled_without_heir(loss) else [offence]
        return min((loss.step.still_lacking(loss, heir) for heir in heirs), key=len)

    def _is_settled_without_heir(self, loss: Loss) -> bool:
        """For a node that is gone: whether the loss was undone, or the removal has a reason."""
        alike = self._losses[loss.old.id, loss.kind]
        if any(self._is_restored(loss, other.new) for other in alike):
            return True
        removals = [
            removal
            for key in self._later_ids(loss.old.id)
            for removal in self._losses[key, REMOVAL]
        ]
        return bool(removals) and all(self.reasons.of(removal.step.commit) for removal in removals)

    def _lookalikes(self, loss: Loss) -> list[Node]:
        """What became of a file that may have been renamed by hand and edited in one commit."""
        added = (new for old, new in loss.step.pairs[loss.parent] if new and not old)
        alike = (new for new in added if (new.type, new.title) == (loss.old.type, loss.old.title))
        return [heir for new in alike for heir in self._heirs(new.id)]

    def _evaded_criteria(self, step: Step) -> Iterator[Violation]:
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
                heirs = self._heirs(old.id)
                if not heirs:
                    continue
                if loss.kind == CRITERION:
                    yield from record.check_criterion(old, heirs[0], before)
                else:
                    yield from weakening.dropped_evidence(old, heirs[0], before, self._after)

    def _has_criteria(self, losses: list[Loss]) -> bool:
        """Whether one of these losses is of a criterion, or the far end has any criterion."""
        return any(loss.kind == CRITERION for loss in losses) or any(
            next(self._after.field_values(key), None) for key in weakening.CRITERIA
        )

    def _losses_behind(self, offence: Violation) -> list[Loss]:
        """The losses in single steps that amount to this offence."""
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
        """The offences, with what its edits did in place of a renamed node's removal.

        A node that was renamed in one step and edited in another only seems to be gone.
        """
        for offence in offences:
            is_removal = (offence.rule, offence.subject) == REMOVAL
            heirs = self._heirs(offence.node) if is_removal else []
            old = self._first.node(offence.node) if heirs else None
            if old and not self._losses[offence.node, REMOVAL]:
                yield from record.check_edit(old, heirs[0], self._first, self._after)
            else:
                yield offence

    def _across_faulty_settings(self) -> Iterator[Violation]:
        """The weakened rules, if the first graph.yaml cannot be read but an earlier one can."""
        if not self._since or self._past.sound_config(self._since):
            return
        if config := self._past.config(self._since):
            yield from weakening.weakened_rules(config, self._after)

    def _commit_completing(self, offence: Violation) -> _Commits:
        """For a loss that took several steps, the commit that completed it."""
        kind, words = (offence.rule, offence.subject), self._past.words
        for step in self._steps:
            for old, new in itertools.chain.from_iterable(step.pairs.values()):
                if not (old and new and offence.node in self._later_ids(new.id)):
                    continue
                first = self._first.node(offence.node) or self._first.node(old.id)
                lacking = record.check_contents(first, new, words) if first else ()
                if any((found.rule, found.subject) == kind for found in lacking):
                    return [step.commit]
        return []

    def _commits_weakening(self, offence: Violation) -> _Commits:
        """The commits that changed the weakened rule, or the words that it rests on."""
        first = self._past.config(self._since) if self._since else None
        if offence.demand == weakening.BY_WORDS and first:
            terms, keys = weakening.word_terms, weakening.redefined_words(first, self._after.config)
        else:
            terms, keys = weakening.rule_terms, [offence.subject]
        return [
            step.commit
            for step in self._steps
            if any(step.changes_setting(terms, key) for key in keys)
        ]

    def _commits_changing(self, path: str) -> _Commits:
        content = functools.partial(self._content, path)
        return [
            step.commit for step in self._steps if step.touches([path]) and step.changes(content)
        ]

    def _content(self, path: str, commit: str | None) -> list[bytes]:
        """A file's words at a commit, so that a change of white space alone is none."""
        if commit is None:
            return (self._after.read(path) or b"").split()
        with contextlib.closing(Tree.of_commit(self._past.store.root, commit, [path])) as tree:
            return (tree.read(path) or b"").split()

    @functools.cached_property
    def _first(self) -> CachedSnapshot:
        """The graph at the start of the range."""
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
