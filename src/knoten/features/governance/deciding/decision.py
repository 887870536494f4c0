"""The decision on one write. The gate, replay and the audit all come here, so they agree."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.features.governance.deciding.approval import Approvals
from knoten.features.governance.deciding.authority import Authority, Chain, charter_faults
from knoten.features.governance.deciding.basis import Basis
from knoten.features.governance.deciding.binding import binding, says_the_same
from knoten.features.governance.deciding.charter import Charter, check_name, read_charter
from knoten.features.governance.deciding.clocks import time_judged
from knoten.features.governance.deciding.enforcement import (
    Enforcement,
    check_charter,
    written_nodes,
)
from knoten.features.governance.deciding.facts import Facts, State, Undecided
from knoten.features.governance.deciding.joins import Join
from knoten.features.governance.deciding.ownership import is_attachment, partitions_of
from knoten.features.governance.deciding.policy import AUTHORITY, CHARTER, RULES, UNSEALED, Policy
from knoten.features.governance.verdict import ALLOW, DENY, Deed, Evaluation, Verdict, read_time
from knoten.features.signing.keys import fingerprint, public_key
from knoten.model import names
from knoten.model.config import CHARTER_FILE, CONFIG_FILE, Config
from knoten.model.laying import laid_over
from knoten.model.packs import pack_path
from knoten.model.partitions import META, intersection, is_misfiled
from knoten.model.violation import Violation
from knoten.rules.demands.links import RequireBacklink, RequireEdgeTarget
from knoten.rules.judge import judge
from knoten.rules.rule import declared_rules


class Policies(NamedTuple):
    listed: Sequence[Policy] = ()
    shapes: bytes | None = None


def decide(
    attempt: Verdict,
    contents: Mapping[str, bytes],
    basis: Basis,
    facts: Facts,
    instead: Policies | None = None,
) -> Verdict:
    """`instead` takes the place of the policies that were in force."""
    return _Decision(attempt, contents, basis, facts).verdict(instead)


class _Decision:
    def __init__(
        self, attempt: Verdict, contents: Mapping[str, bytes], basis: Basis, facts: Facts
    ) -> None:
        self._basis, self._facts = basis, facts
        self._verdict = verdict = dataclasses.replace(attempt, request=None, approval=None)
        self._key = fingerprint(public_key(attempt.key))
        self._found: list[Evaluation] = []
        self._join = Join(basis, attempt.heads, attempt.void or ()) if attempt.is_join else None
        if self._join:
            verdict.change = self._join.change(attempt.change)
        self._files = {c.path: self._content(c.path, c.after, contents) for c in verdict.change}
        self._before = basis.state()
        self._after = self._resulting_state()
        self._charter = read_charter(basis.content(basis.seal(CHARTER_FILE)))
        self._new_charter = self._resulting_charter()
        granted = self._charter if attempt.parents else self._new_charter
        self._authority = Authority(granted, self._deeds("delegation"), time_judged(attempt))

    def verdict(self, instead: Policies | None) -> Verdict:
        verdict = self._verdict
        verdict.partitions = sorted(self._partitions())
        verdict.rules = self._rules_in_force()
        chain = self._authority.chain_for(self._key, verdict.partitions)
        verdict.actor = self._authority.name(self._key) or self._key
        verdict.chain, verdict.chain_keys = ([*chain.names], [*chain.keys]) if chain else ([], [])
        self._check(AUTHORITY, verdict.actor, list(self._authority_faults(chain)))
        self._found += self._unsealed()
        if self._join:
            self._found += self._join.objections()
        if self._join and not self._facts.former:
            self._found += self._join.late_approvals()
        if verdict.change:
            self._judge_change(instead)
        blocked = verdict.refusal is not None or any(each.blocks for each in self._found)
        verdict.evaluations, verdict.outcome = self._found, DENY if blocked else ALLOW
        return verdict

    def _content(self, path: str, seal: str | None, given: Mapping[str, bytes]) -> bytes | None:
        if seal is None or is_attachment(path):
            return None if seal is None else b""
        if (data := given.get(seal, self._basis.content(seal))) is None:
            raise Undecided(f"the record keeps only a hash of {path}")
        return data

    def _deeds(self, deed: Deed) -> list[Verdict]:
        void = self._verdict.void or ()
        return [verdict for key, verdict in self._basis.deeds(deed).items() if key not in void]

    def _read(self, path: str) -> bytes | None:
        return self._files[path] if path in self._files else self._before.snapshot.read(path)

    def _resulting_state(self) -> State:
        snapshot = laid_over(self._before.snapshot, self._files, self._resulting_config())
        seals = {c.path: c.after for c in self._verdict.change if names.is_node_path(c.path)}
        return State(snapshot, self._before.seals, seals)

    def _resulting_config(self) -> Config | None:
        if not any(path == CONFIG_FILE or path.startswith(names.PACKS) for path in self._files):
            return None
        try:
            if (data := self._read(CONFIG_FILE)) is None:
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

    def _partitions(self) -> set[str]:
        verdict, sides = self._verdict, (self._before.snapshot, self._after.snapshot)
        needed = {META} if verdict.acknowledged is not None else set()
        for each in (each for each in verdict.change if not each.carried):
            needed |= partitions_of(each, self._files[each.path], sides)
        for key in verdict.void or ():
            void = self._join.local.get(key) if self._join else None
            if void is None or self._key not in void.chain_keys:
                needed.update((void and void.partitions) or [META])
        return needed

    def _rules_in_force(self) -> dict[str, str]:
        packs = map(pack_path, self._before.snapshot.config.packs)
        paths = filter(None, [CONFIG_FILE, CHARTER_FILE, self._charter.shapes, *packs])
        return {path: seal for path in paths if (seal := self._basis.seal(path))}

    def _authority_faults(self, chain: Chain | None) -> Iterator[str]:
        verdict, authority = self._verdict, self._authority
        if verdict.void and not self._join:
            yield "Only a join can make a verdict void."
        if sum(map(bool, (verdict.ruling, verdict.delegation, verdict.change or self._join))) > 1:
            yield "One verdict does one thing."
        if verdict.ruling:
            approvals = Approvals(self._charter, self._deeds("approval"))
            yield from filter(None, [approvals.objection(verdict, verdict.ruling)])
            return
        if verdict.partitions or not self._join:  # anyone may join what others have sealed
            yield from filter(None, [authority.lack(self._key, verdict.partitions)])
        if verdict.delegation and chain:
            given = verdict.delegation
            check_name(given.name)
            key = fingerprint(public_key(given.key))
            own = [each.partitions for each in authority.chains() if each.keys[-1] == self._key]
            if not any(intersection(held, given.partitions) for held in own):
                yield f"{chain}, so {given.name} would get nothing."
            if key in self._charter.revoked:
                yield "That key is revoked."
            yield from filter(None, [authority.clash(given.name, key)])
        if any(each.path == CHARTER_FILE and not each.carried for each in verdict.change):
            yield from charter_faults(authority, chain, self._new_charter)

    def _unsealed(self) -> Iterator[Evaluation]:
        for each in self._verdict.change:
            if each.before != self._basis.seal(each.path):
                message = "It has changes that nobody has sealed. Run `govern seal` or `restore`."
                yield Evaluation.blocking(UNSEALED, each.path, message)

    def _judge_change(self, instead: Policies | None) -> None:
        verdict, after = self._verdict, self._after.snapshot
        for file in after.unreadable:
            self._block(RULES, file.path, file.error())
        for path, data in self._files.items():
            if data is not None and names.is_node_path(path) and is_misfiled(path):
                self._check(RULES, path, ["No folder of nodes may be called root or meta."])
        try:
            declared_rules(after)
            if any(
                path in (*verdict.rules, CHARTER_FILE, self._new_charter.shapes)
                for path in self._files
            ):
                check_charter(self._new_charter, self._after, self._facts, self._charter.policies)
        except InvalidInput as error:
            self._block(CHARTER if error.path == CHARTER_FILE else RULES, error.path or "", error)
            return
        if verdict.parents and verdict.acknowledged is None:  # those two take the files as they are
            self._judge_nodes(self._policies() if instead is None else instead)

    def _judge_nodes(self, policies: Policies) -> None:
        before, after = self._before.snapshot, self._after.snapshot
        written = {names.node_id(path) for path in self._files if names.is_node_path(path)}
        broken = [f for f in judge(before, after, written).added if not self._is_about_outside(f)]
        self._found += [Evaluation.blocking(f.rule, f.node, f.message) for f in broken]
        self._found += [Evaluation(RULES, "", "satisfied", "passed")] * (not broken)
        if not policies.listed and policies.shapes is None:
            return
        now = read_time(time_judged(self._verdict))
        enforcement = Enforcement(
            self._before, self._after, written_nodes(self._files, after), self._facts, now
        )
        self._found += enforcement.evaluations(*policies)
        self._escalate(policies.listed)

    def _is_about_outside(self, found: Violation) -> bool:
        """Commit histories and mounts are not sealed, so links to them are left alone."""
        after = self._after.snapshot
        if found.demand == RequireBacklink.key:
            return bool(after.config.sources)
        if found.rule != "dangling-edge" and found.demand != RequireEdgeTarget.key:
            return False
        ends = [link.to for link in after.links(sources=[found.node]) if not after.path(link.to)]
        ends = [found.subject.partition("=")[2]] if found.rule == "dangling-edge" else ends
        return any(map(after.config.may_be_outside, ends))

    def _policies(self) -> Policies:
        """A join answers to those that both sides have. Each side has met its own."""
        old, new = self._charter, self._new_charter
        shapes = self._before.snapshot.read(old.shapes) if old.shapes else None
        if not self._join:
            return Policies(old.policies, shapes)
        kept = [each.settings for each in new.policies]
        same_shapes = new.shapes and self._read(new.shapes) == shapes
        return Policies(
            [p for p in old.policies if p.settings in kept], shapes if same_shapes else None
        )

    def _escalate(self, policies: Sequence[Policy]) -> None:
        verdict = self._verdict
        waiting = [each for each in self._found if each.response == "escalated"]
        if self._join:
            approved = self._join.approved()
            for each in waiting:
                each.response = "approved" if (each.policy, each.target) in approved else "blocked"
            return
        if not waiting or verdict.refusal or any(e.response == "blocked" for e in self._found):
            return
        failed = [policy for policy in policies if any(e.policy == policy.id for e in waiting)]
        approvals = Approvals(self._charter, self._deeds("approval"))
        why, verdict.approval, verdict.request = approvals.standing(
            verdict, binding(verdict, self._files), failed, self._repeats
        )
        for each in waiting:
            each.message = f"{each.message} {why}"
            each.response = (
                "approved" if verdict.approval else "escalated" if verdict.request else "blocked"
            )

    def _repeats(self, asked: Verdict) -> bool:
        """Whether this is the change that `asked` offered, given that both have one binding."""
        if self._facts.former:
            return True
        offered = {c.path: self._basis.content(c.after) for c in asked.change if c.after}
        return says_the_same(offered, self._files)

    def _check(self, name: str, target: str, faults: list[str]) -> None:
        self._found += [Evaluation.blocking(name, target, fault) for fault in faults]
        self._found += [Evaluation(name, target, "satisfied", "passed")] * (not faults)

    def _block(self, name: str, path: str, error: InvalidInput) -> None:
        self._check(name, path, [error.with_hint()])
