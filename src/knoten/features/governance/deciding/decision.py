"""The decision on one write. The gate, replay and the audit all come here, so they agree."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.features.governance.deciding.approval import Approvals
from knoten.features.governance.deciding.authority import (
    Authority,
    Chain,
    charter_faults,
    delegation_faults,
)
from knoten.features.governance.deciding.basis import Basis
from knoten.features.governance.deciding.binding import binding, says_the_same
from knoten.features.governance.deciding.charter import Charter, read_charter
from knoten.features.governance.deciding.charter_checks import check_charter
from knoten.features.governance.deciding.clocks import time_judged
from knoten.features.governance.deciding.enforcement import (
    Enforcement,
    written_nodes,
)
from knoten.features.governance.deciding.facts import Facts, State, Undecided
from knoten.features.governance.deciding.joins import Join
from knoten.features.governance.deciding.ownership import is_attachment, partitions_of
from knoten.features.governance.deciding.policy import AUTHORITY, CHARTER, RULES, UNSEALED, Policy
from knoten.features.governance.verdict import (
    ALLOW,
    DENY,
    Evaluation,
    FileChange,
    Verdict,
    VerdictKind,
    read_time,
)
from knoten.features.signing.keys import fingerprint, public_key
from knoten.model import names
from knoten.model.config import CHARTER_FILE, CONFIG_FILE, Config
from knoten.model.packs import pack_path
from knoten.model.partitions import META, is_misfiled
from knoten.model.patched_files import with_files
from knoten.model.violation import Violation
from knoten.rules.demands.links import RequireBacklink, RequireEdgeTarget
from knoten.rules.judge import judge
from knoten.rules.rule import declared_rules


class Policies(NamedTuple):
    """The policies and the SHACL shapes that a write must meet."""

    listed: Sequence[Policy] = ()
    shapes: bytes | None = None


def decide(
    attempt: Verdict,
    contents: Mapping[str, bytes],
    basis: Basis,
    facts: Facts,
    instead: Policies | None = None,
) -> Verdict:
    """Decides on an attempted write, and gives its complete verdict, which is not yet signed.

    `contents` has the new files by their seals. `instead` takes the place of the policies that were
    in force.
    """
    return _Decision(attempt, contents, basis, facts).verdict(instead)


class _Decision:
    """One decision in progress. It gathers evaluations, and any that blocks denies the write."""

    def __init__(
        self, attempt: Verdict, contents: Mapping[str, bytes], basis: Basis, facts: Facts
    ) -> None:
        self._basis, self._facts = basis, facts
        self._verdict = dataclasses.replace(attempt, request=None, approval=None)
        self._key = fingerprint(public_key(attempt.key))
        self._evaluations: list[Evaluation] = []
        self._join = Join(basis, attempt.heads, attempt.void or ()) if attempt.is_join else None
        if self._join:
            self._verdict.change = self._join.change(attempt.change)
        self._files = {file.path: self._content(file, contents) for file in self._verdict.change}
        self._before = basis.state()
        self._after = self._resulting_state()
        self._charter = read_charter(basis.content(basis.seal(CHARTER_FILE)))
        self._new_charter = self._resulting_charter()
        # The first verdict has no earlier grants to go by.
        grants = self._charter if attempt.parents else self._new_charter
        self._authority = Authority(grants, self._earlier("delegation"), time_judged(attempt))

    def verdict(self, instead: Policies | None) -> Verdict:
        verdict = self._verdict
        verdict.partitions = sorted(self._needed_partitions())
        verdict.rules = self._rules_in_force()
        chain = self._authority.chain_for(self._key, verdict.partitions)
        verdict.actor = self._authority.name(self._key) or self._key
        verdict.chain = list(chain.names) if chain else []
        verdict.chain_keys = list(chain.keys) if chain else []

        self._check(AUTHORITY, verdict.actor, list(self._authority_faults(chain)))
        self._evaluations += self._unsealed()
        if self._join:
            self._evaluations += self._join.objections()
            if not self._facts.former:
                self._evaluations += self._join.late_approvals()
        if verdict.change:
            self._judge_change(instead)

        verdict.evaluations = self._evaluations
        is_denied = verdict.refusal is not None or bool(verdict.blocking)
        verdict.outcome = DENY if is_denied else ALLOW
        return verdict

    def _content(self, file: FileChange, given: Mapping[str, bytes]) -> bytes | None:
        """What a file holds after the write. An attachment counts as empty."""
        if file.after is None:
            return None
        if is_attachment(file.path):
            return b""
        data = given.get(file.after, self._basis.content(file.after))
        if data is None:
            raise Undecided(f"the record keeps only a hash of {file.path}")
        return data

    def _earlier(self, kind: VerdictKind) -> list[Verdict]:
        """The earlier verdicts of a kind, without those that this one makes void."""
        void = self._verdict.void or ()
        earlier = self._basis.verdicts_of_kind(kind)
        return [verdict for verdict_id, verdict in earlier.items() if verdict_id not in void]

    def _approvals(self) -> Approvals:
        return Approvals(self._charter, self._earlier("approval"))

    def _read(self, path: str) -> bytes | None:
        """A file as the write would leave it."""
        return self._files[path] if path in self._files else self._before.snapshot.read(path)

    def _resulting_state(self) -> State:
        snapshot = with_files(self._before.snapshot, self._files, self._resulting_config())
        seals = {c.path: c.after for c in self._verdict.change if names.is_node_path(c.path)}
        return State(snapshot, self._before.seals, seals)

    def _resulting_config(self) -> Config | None:
        """The graph's settings after the write. None if it leaves them alone, or breaks them."""
        if not any(path == CONFIG_FILE or path.startswith(names.PACKS) for path in self._files):
            return None
        try:
            data = self._read(CONFIG_FILE)
            if data is None:
                raise InvalidInput("a graph needs this file")
            return self._basis.config(data, self._read)
        except InvalidInput as error:
            self._block(RULES, CONFIG_FILE, error)
            return None

    def _resulting_charter(self) -> Charter:
        try:
            return read_charter(self._read(CHARTER_FILE))
        except InvalidInput as error:
            self._block(CHARTER, CHARTER_FILE, error)
            return self._charter

    def _needed_partitions(self) -> set[str]:
        """The partitions that the writer must hold."""
        snapshots = (self._before.snapshot, self._after.snapshot)
        needed = set()
        if self._verdict.acknowledged is not None:
            needed.add(META)
        for file in self._verdict.change:
            if not file.carried:
                needed |= partitions_of(file, self._files[file.path], snapshots)
        for verdict_id in self._verdict.void or ():
            needed.update(self._needed_to_void(verdict_id))
        return needed

    def _needed_to_void(self, verdict_id: str) -> list[str]:
        """The partitions that it takes to make a verdict void: none, for one of one's own."""
        voided = self._join.local.get(verdict_id) if self._join else None
        if voided is None:
            return [META]
        if self._key in voided.chain_keys:
            return []
        return voided.partitions or [META]

    def _rules_in_force(self) -> dict[str, str]:
        """The seal of each file that holds rules or policies."""
        packs = map(pack_path, self._before.snapshot.config.packs)
        paths = [CONFIG_FILE, CHARTER_FILE, self._charter.shapes, *packs]
        seals = {path: self._basis.seal(path) for path in paths if path}
        return {path: seal for path, seal in seals.items() if seal}

    def _authority_faults(self, chain: Chain | None) -> Iterator[str]:
        """Why this key may not make this write."""
        verdict = self._verdict
        yield from self._form_faults()
        if verdict.ruling:
            objection = self._approvals().objection(verdict, verdict.ruling)
            if objection:
                yield objection
            return
        if verdict.partitions or not self._join:  # anyone may join what others have sealed
            denial = self._authority.why_denied(self._key, verdict.partitions)
            if denial:
                yield denial
        if verdict.delegation and chain:
            yield from delegation_faults(self._authority, chain, verdict.delegation)
        if any(file.path == CHARTER_FILE and not file.carried for file in verdict.change):
            yield from charter_faults(self._authority, chain, self._new_charter)

    def _form_faults(self) -> Iterator[str]:
        """What no key may do."""
        verdict = self._verdict
        if verdict.void and not self._join:
            yield "Only a join can make a verdict void."
        actions = (verdict.ruling, verdict.delegation, verdict.change or self._join)
        if len([action for action in actions if action]) > 1:
            yield "One verdict does one thing."

    def _unsealed(self) -> Iterator[Evaluation]:
        """Blocks a write over a hand edit, which it would seal along the way."""
        for file in self._verdict.change:
            if file.before != self._basis.seal(file.path):
                message = "It has changes that nobody has sealed. Run `govern seal` or `restore`."
                yield Evaluation.blocking(UNSEALED, file.path, message)

    def _judge_change(self, instead: Policies | None) -> None:
        self._check_files()
        try:
            self._check_rules_and_charter()
        except InvalidInput as error:
            self._block(CHARTER if error.path == CHARTER_FILE else RULES, error.path or "", error)
            return
        # The first verdict and an acknowledgement take the nodes as they are.
        if self._verdict.parents and self._verdict.acknowledged is None:
            policies = self._policies() if instead is None else instead
            self._apply_rules()
            self._apply_policies(policies)

    def _check_files(self) -> None:
        """Blocks node files that cannot be read, or that lie in a folder with a reserved name."""
        for file in self._after.snapshot.unreadable:
            self._block(RULES, file.path, file.error())
        for path, data in self._files.items():
            if data is not None and names.is_node_path(path) and is_misfiled(path):
                self._check(RULES, path, ["No folder of nodes may be called root or meta."])

    def _check_rules_and_charter(self) -> None:
        """Raises if the rules or the policies that the write leaves are themselves at fault."""
        declared_rules(self._after.snapshot)
        rule_files = (*self._verdict.rules, CHARTER_FILE, self._new_charter.shapes)
        if any(path in rule_files for path in self._files):
            check_charter(self._new_charter, self._after, self._facts, self._charter.policies)

    def _apply_rules(self) -> None:
        """Blocks each violation of the graph's own rules that the write adds."""
        written = {names.node_id(path) for path in self._files if names.is_node_path(path)}
        added = judge(self._before.snapshot, self._after.snapshot, written).added
        broken = [found for found in added if not self._is_about_outside(found)]
        for found in broken:
            self._evaluations.append(Evaluation.blocking(found.rule, found.node, found.message))
        if not broken:
            self._evaluations.append(Evaluation.passing(RULES, ""))

    def _apply_policies(self, policies: Policies) -> None:
        if not policies.listed and policies.shapes is None:
            return
        now = read_time(time_judged(self._verdict))
        written = written_nodes(self._files, self._after.snapshot)
        enforcement = Enforcement(self._before, self._after, written, self._facts, now)
        self._evaluations += enforcement.evaluations(policies.listed, policies.shapes)
        escalated = [found for found in self._evaluations if found.response == "escalated"]
        if self._join:
            self._carry_approvals(self._join, escalated, policies.listed)
        elif escalated and not self._is_beyond_approval():
            self._seek_approval(escalated, policies.listed)

    def _is_about_outside(self, found: Violation) -> bool:
        """Whether a violation may concern a commit history or a mount. Those are not sealed."""
        after = self._after.snapshot
        if found.demand == RequireBacklink.key:
            return bool(after.config.sources)
        if found.rule == "dangling-edge":
            return after.config.may_be_outside(found.subject.partition("=")[2])
        if found.demand == RequireEdgeTarget.key:
            ends = [link.to for link in after.links(sources=[found.node])]
            return any(after.config.may_be_outside(end) for end in ends if not after.path(end))
        return False

    def _policies(self) -> Policies:
        """The policies in force before the write.

        A join answers only to those that both sides have, since each side has met its own.
        """
        old, new = self._charter, self._new_charter
        shapes = self._before.snapshot.read(old.shapes) if old.shapes else None
        if not self._join:
            return Policies(old.policies, shapes)
        kept = [policy.settings for policy in new.policies]
        same_shapes = new.shapes and self._read(new.shapes) == shapes
        return Policies(
            [p for p in old.policies if p.settings in kept], shapes if same_shapes else None
        )

    def _carry_approvals(
        self, join: Join, escalated: list[Evaluation], policies: Sequence[Policy]
    ) -> None:
        """Passes what a local write had approval for. A join cannot ask for approval itself."""
        approved = join.approved()
        watching = {policy.id for policy in policies if policy.watched}
        for evaluation in escalated:
            ids = [evaluation.target]
            if evaluation.policy in watching:  # under which a rename needs no approval of its own
                ids += self._after.snapshot.require(evaluation.target).other_names
            is_approved = any((evaluation.policy, node_id) in approved for node_id in ids)
            evaluation.response = "approved" if is_approved else "blocked"

    def _is_beyond_approval(self) -> bool:
        """Whether the write is refused for a reason that no approval would lift."""
        is_blocked = any(found.response == "blocked" for found in self._evaluations)
        return is_blocked or bool(self._verdict.refusal)

    def _seek_approval(self, escalated: list[Evaluation], policies: Sequence[Policy]) -> None:
        """Spends an approval on the escalated evaluations, leaves a request, or blocks them."""
        verdict = self._verdict
        failed_ids = {evaluation.policy for evaluation in escalated}
        failed = [policy for policy in policies if policy.id in failed_ids]
        state = self._approvals().state_of(
            verdict, binding(verdict, self._files), failed, self._repeats
        )
        verdict.approval, verdict.request = state.approval, state.request
        for evaluation in escalated:
            evaluation.message = f"{evaluation.message} {state.why}"
            if state.approval:
                evaluation.response = "approved"
            elif not state.request:
                evaluation.response = "blocked"

    def _repeats(self, asked: Verdict) -> bool:
        """Whether this is the change that `asked` offered, given that both have one binding."""
        if self._facts.former:
            return True
        offered = {c.path: self._basis.content(c.after) for c in asked.change if c.after}
        return says_the_same(offered, self._files)

    def _check(self, name: str, target: str, faults: list[str]) -> None:
        """Notes one of the built-in checks: as blocking for each fault, or else as passed."""
        self._evaluations += [Evaluation.blocking(name, target, fault) for fault in faults]
        if not faults:
            self._evaluations.append(Evaluation.passing(name, target))

    def _block(self, name: str, path: str, error: InvalidInput) -> None:
        self._check(name, path, [error.with_hint()])
