"""What each commit took away from the record.

A merge answers for what it takes from all of its parents, and for what it takes from one parent
that the others never had. What it merely brings in belongs to the commits that did it.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from knoten import extensions
from knoten.analysis.successors import holds_text, is_on_record, lost_post_mortem
from knoten.analysis.versions import Versions, renames
from knoten.daily.record.namesakes import are_one_node, missing_record
from knoten.daily.record.past import SETTINGS, Past
from knoten.extensions import Validator
from knoten.model import names
from knoten.model.config import Config
from knoten.model.node import CHECK, KILL_IF, Node
from knoten.model.violation import Violation
from knoten.model.vocabulary import Vocabulary
from knoten.rules import record
from knoten.rules.weakening import BY_EVIDENCE, WEAKENED, Terms
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.git.revisions import Revision
from knoten.text.values import Value, is_missing

Kind = tuple[str, str]
"""What was taken away, as the rule and subject of the violation that it may amount to."""

REMOVAL: Kind = (record.DELETED, "")
REVIVAL: Kind = (record.DELETED, record.DEATH)
DISPLACEMENT: Kind = (record.DELETED, record.SHARED_ID)
CRITERION: Kind = (record.REWRITTEN, KILL_IF)
DETACHMENT: Kind = (WEAKENED, BY_EVIDENCE)

WATCHED = (*SETTINGS, names.NODES, names.EVENTS)


class Loss(NamedTuple):
    """One thing that a commit took from one node. It need not be an offence."""

    step: Step
    parent: str
    old: Node
    new: Node | None
    kind: Kind
    is_choice: bool = False
    """A merge took the other side's measurement in its place."""
    namesake: Node | None = None
    """For a displacement, the node that the other side of the merge filed under the same id."""


class Step:
    """One commit, or with `commit` None the change that is yet to be committed."""

    def __init__(
        self,
        past: Past,
        commit: str | None,
        pairs: Mapping[str, list[Versions]],
        paths: set[str] | None = None,
        config: Config | None = None,
    ) -> None:
        """Describe a step by its changed nodes, which `pairs` gives against each parent.

        A commit gives the `paths` that it changed, and what is not committed gives its `config`.
        """
        self._config = config
        self._past = past
        self.commit = commit
        self.pairs = pairs
        self._paths = paths
        self._lacking: dict[tuple[Node, Node | None], dict[Kind, Violation]] = {}
        self._bases: dict[str, list[str]] = {}
        self._at_bases: dict[str, list[dict[str, Node | None]]] = {}

    @functools.cached_property
    def losses(self) -> list[Loss]:
        """All that this step took from nodes, and answers for."""
        found = []
        for parent, pairs in self.pairs.items():
            renamed = renames(pairs)
            for old, new in pairs:
                if old:
                    kinds = _taken(old, new, renamed, self._past.words)
                    found += [Loss(self, parent, old, new, kind) for kind in kinds]
        if len(self.pairs) == 1:
            return found
        return [*self._own_losses(found), *self._displacements()]

    @functools.cached_property
    def offences(self) -> list[tuple[Loss, Violation]]:
        """The losses that are violations, as far as the node alone shows that."""
        return [
            (loss, found)
            for loss in self.losses
            if not loss.is_choice
            for found in self.still_lacking(loss, loss.new)
            if loss.old.path not in self._voided
        ]

    @functools.cached_property
    def _voided(self) -> set[str]:
        """In a governed graph, a signed verdict says why a merge leaves these files out."""
        paths: set[str] = set()
        if len(self.pairs) > 1:
            for validator in extensions.active(Validator, self._past.store.root):
                paths |= validator.excused_paths(self._past.store, self.commit, self.pairs)
        return paths

    def lacking(self, loss: Loss, later: Node | None) -> list[Violation]:
        """What the node had on record before this step, and a later version of it lacks."""
        words, old = self._past.words, loss.old
        if later is None:
            on_record = is_on_record(old, words) or old.id in self._once_dead
            return [record.deleted(old)] if on_record else []
        found = list(record.check_contents(old, later, words))
        if loss.kind == REVIVAL and self._leaves_no_trace(loss, later):
            found.append(record.dropped_death(old, later))
        return found

    def still_lacking(self, loss: Loss, later: Node | None) -> list[Violation]:
        """The violation for this one loss, if a later version of the node still lacks the thing."""
        if loss.namesake:
            missing = missing_record(
                loss.old, later or loss.namesake, loss.namesake, self._past.words
            )
            source = loss.parent if self.commit else None
            return [record.dropped_namesake(loss.old, missing, source)] if missing else []
        key = loss.old, later
        if loss.kind == REVIVAL or key not in self._lacking:
            lacking = self.lacking(loss, later)
            self._lacking[key] = {(found.rule, found.subject): found for found in lacking}
        violation = self._lacking[key].get(loss.kind)
        return [violation] if violation else []

    def _leaves_no_trace(self, loss: Loss, later: Node) -> bool:
        """Whether a merge reopens one side's death without keeping its post-mortem."""
        words = self._past.words
        if len(self.pairs) == 1 or later.status in words.fallen:
            return False
        if lost_post_mortem(loss.old, later, words):  # which is reported in its own right
            return False
        post_mortem = loss.old.says(words.heading.death)
        if not post_mortem or not holds_text(later, post_mortem):
            return True
        # If a side on which the node stands has the same post-mortem, it is an older death's.
        merged = loss.new or later
        others = (
            self._earlier[parent].get(merged.id, merged)
            for parent in self.pairs
            if parent != loss.parent
        )
        standing = (other for other in others if other and other.status not in words.fallen)
        return any(other.says(words.heading.death) == post_mortem for other in standing)

    def touches(self, places: Sequence[str]) -> bool:
        """Whether one of these files or top folders may differ from a parent's."""
        return self._paths is None or any(
            path in places or path.partition("/")[0] in places for path in self._paths
        )

    def changes_setting(self, terms: Callable[[Config], Terms], key: str) -> bool:
        """Whether this step changed one rule, or what one word means."""

        def value_at(commit: str | None) -> object:
            config = self._past.config(commit) if commit else self._config
            return terms(config).get(key) if config else None

        return self.touches(SETTINGS) and self.changes(value_at)

    def changes(self, value_at: Callable[[str | None], object]) -> bool:
        """Whether this step answers for a change to a value that `value_at` gives by commit."""
        now = value_at(self.commit)
        differing = [parent for parent in self.pairs if value_at(parent) != now]
        if len(differing) == len(self.pairs):
            return bool(differing)
        # A merge that goes back to the value at the merge base has dropped one side's change.
        return any(
            all(value_at(base) == now for base in self._bases_of(parent)) for parent in differing
        )

    @functools.cached_property
    def _once_dead(self) -> set[str]:
        """The removed nodes that show no verdict, though they had died before."""
        words, found = self._past.words, set()
        for parent in self.pairs:
            removed = (
                loss.old for loss in self.losses if loss.kind == REMOVAL and loss.parent == parent
            )
            without_verdict = [node for node in removed if not is_on_record(node, words)]
            found |= self._past.once_dead(parent, without_verdict)
        return found

    def _own_losses(self, losses: list[Loss]) -> list[Loss]:
        """Of a merge's losses against each parent, those that the merge itself answers for."""
        losers: dict[tuple[str, Kind], set[str]] = {}
        for loss in losses:
            losers.setdefault(((loss.new or loss.old).id, loss.kind), set()).add(loss.parent)
        own = []
        for loss in losses:
            unharmed = self.pairs.keys() - losers[(loss.new or loss.old).id, loss.kind]
            if not unharmed:
                own.append(loss)
            elif self._gained(loss.parent, loss.old, loss.kind):
                is_choice = any(self._measured_too(other, loss) for other in unharmed)
                own.append(loss._replace(is_choice=is_choice))
        return own

    def _displacements(self) -> Iterator[Loss]:
        """The nodes whose record this merge drops, where both sides filed one under the same id."""
        for parent, other in itertools.permutations(self.pairs, 2):
            for old, new in self.pairs[parent]:
                if not (old and new and old.id == new.id):
                    continue
                namesake = self._earlier[other].get(new.id, new)
                if not namesake or namesake.id != old.id:
                    continue
                loss = Loss(self, parent, old, new, DISPLACEMENT, namesake=namesake)
                if (
                    self.still_lacking(loss, new)
                    and self._filed(parent, old)
                    and self._filed(other, namesake)
                    and not self._has_a_copy(loss, other)
                    and not are_one_node(self._past, parent, old, other, namesake)
                ):
                    yield loss

    def _filed(self, parent: str, node: Node) -> bool:
        """Whether this side of a merge filed the node after the sides had parted."""
        return not any(at_base.get(node.id, node) for at_base in self._versions_at_bases(parent))

    def _has_a_copy(self, loss: Loss, other: str) -> bool:
        """Whether the merge has a displaced node's record under another id.

        One of the other side's own nodes counts only if it has the title too, since a result may be
        equal by chance.
        """
        added = (new for old, new in self.pairs[loss.parent] if new and not old)
        return any(
            new.title == loss.old.title or not self._past.has_file(other, new.path or "")
            for new in added
            if not self.still_lacking(loss, new)
        )

    def _measured_too(self, other: str, loss: Loss) -> bool:
        """Whether another parent added its own value for the result that was lost."""
        if loss.new is None or loss.kind[0] != record.REWRITTEN:
            return False
        theirs = self._earlier[other].get(loss.new.id, loss.new)
        name = loss.kind[1]
        ours = loss.old.results.get(name)
        if theirs is None or not _measures_all(theirs.results.get(name), ours):
            return False
        return self._gained(other, theirs, loss.kind)

    @functools.cached_property
    def _earlier(self) -> dict[str, dict[str, Node | None]]:
        """For each parent, its versions of the changed nodes, by their ids after this step."""
        return {parent: _earlier_versions(pairs) for parent, pairs in self.pairs.items()}

    def _gained(self, parent: str, node: Node, kind: Kind) -> bool:
        """Whether this side of a merge added the thing after the sides had parted."""
        words = self._past.words
        for versions in self._versions_at_bases(parent):
            base = versions.get(node.id, node)
            if base is None:
                continue
            if kind == REMOVAL:
                if base.status == node.status and not any(record.check_contents(node, base, words)):
                    return False
            elif kind not in _taken(node, base, {}, words):
                return False
        return True

    def _versions_at_bases(self, parent: str) -> list[dict[str, Node | None]]:
        """For each merge base, how it had the nodes that this parent has changed since."""
        if parent not in self._at_bases:
            spans = [(base, parent) for base in self._bases_of(parent)]
            self._at_bases[parent] = []
            for (base, _), files in self._past.revisions.differences(spans, [names.NODES]).items():
                added = {names.node_id(file.path): None for file in files if not file.before[0]}
                versions = _earlier_versions(self._past.pairs(str(base), files))
                self._at_bases[parent].append({**added, **versions})
        return self._at_bases[parent]

    def _bases_of(self, parent: str) -> list[str]:
        if parent not in self._bases:
            others = [other for other in self.pairs if other != parent]
            self._bases[parent] = self._past.revisions.merge_bases(parent, others)
        return self._bases[parent]


def committed_steps(past: Past, revisions: Sequence[Revision]) -> list[Step]:
    spans = [(parent, revision.commit) for revision in revisions for parent in revision.parents]
    changed = past.revisions.differences(spans, WATCHED)
    steps = []
    for revision in revisions:
        by_parent = {parent: changed[parent, revision.commit] for parent in revision.parents}
        pairs = {parent: past.pairs(parent, files) for parent, files in by_parent.items()}
        paths = {file.path for files in by_parent.values() for file in files}
        steps.append(Step(past, revision.commit, pairs, paths))
    return steps


def pending_step(past: Past, after: CachedSnapshot) -> Step:
    """The commit that would record `after`."""
    parents = past.store.next_parents_by_commit().items()
    pairs = {
        commit: past.pending_pairs(commit, state, after) for commit, state in parents if commit
    }
    return Step(past, None, pairs, config=after.config)


def _measures_all(theirs: Value, ours: Value) -> bool:
    """Whether their result has a value wherever ours has one, however they are nested."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return all(
            is_missing(part) or _measures_all(theirs.get(key), part) for key, part in ours.items()
        )
    return not is_missing(theirs)


def _earlier_versions(pairs: Sequence[Versions]) -> dict[str, Node | None]:
    """Each node's earlier version, by its later id. One that absorbed another gets its own."""
    earlier = {new.id: old for old, new in pairs if new}
    kept_their_id = {new.id: old for old, new in pairs if old and new and old.id == new.id}
    return earlier | kept_their_id


def _taken(
    old: Node, new: Node | None, renamed: Mapping[str, str], words: Vocabulary
) -> Iterator[Kind]:
    """The kinds of thing that `old` has and `new` lacks."""
    if new is None:
        yield REMOVAL
        return
    for found in record.check_contents(old, new, words):
        yield found.rule, found.subject
    if old.status in words.fallen and new.status not in words.fallen:
        yield REVIVAL
    if record.was_changed(KILL_IF, old, new):
        yield CRITERION
    if record.was_changed(CHECK, old, new):
        yield WEAKENED, CHECK
    if _detaches(old, new, renamed, words):
        yield DETACHMENT


def _detaches(old: Node, new: Node, renamed: Mapping[str, str], words: Vocabulary) -> bool:
    """Whether an experiment may have stopped speaking for a claim, without having fallen."""
    for rel in (words.rel.tests, words.rel.derived):
        kept = set(new.targets(rel))
        if any(kept.isdisjoint([to, renamed.get(to)]) for to in old.targets(rel)):
            return True
    spoke = old.status in (words.status.alive, words.outcome.kept) and not is_missing(old.results)
    fell = new.status in (*words.fallen, words.status.superseded)
    return spoke and not fell and (old.type, old.status) != (new.type, new.status)
