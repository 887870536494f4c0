"""One claim of a write-up, as blocks of markdown."""

from __future__ import annotations

from collections.abc import Iterator

from knoten.console.number_prose import digits_to_tell_apart, rounded
from knoten.console.prose import counted
from knoten.features.reports.quoting import PLAIN, Quoter
from knoten.features.reports.tables import experiment_blocks, numbers, runs_sentence
from knoten.features.reports.wording import (
    NAMES_SHOWN,
    capitalised,
    listed,
    named,
    plain_words,
    result_name,
    sentence,
    title_of,
)
from knoten.features.reports.write_up import Claim, Mention, Passage, WriteUp
from knoten.text.markdown import fold_heading, heading_line
from knoten.text.values import as_text

_STATEMENTS = ("the claim", "what it shows", "the rule")


class ClaimProse:
    """Writes the entries of one write-up."""

    def __init__(self, write_up: WriteUp, quoter: Quoter, limit: int | None) -> None:
        self._quoter, self._limit = quoter, limit
        self._names = NAMES_SHOWN if limit else None
        self._has_gates = bool(write_up.gates)
        self._retracted = {claim.id for claim in write_up.retracted}
        self._retracted.update(
            test.id
            for claim in write_up.retracted
            for test in claim.experiments
            if "retracted" in test.remarks
        )
        self._retractions_told: set[str] = set()
        self._standing = {claim.id for claim in (*write_up.holds, *write_up.conditional)}
        self._other = {claim.id for claim in write_up.other}
        self._entries = {claim.id: claim for claim in write_up.claims()}
        self._references = {source.id: at for at, source in enumerate(write_up.sources, 1)}

    def blocks(self, claim: Claim) -> Iterator[str]:
        yield heading_line(3, self._heading(claim))
        if warnings := " ".join(self._warnings(claim)):
            yield warnings
        yield from self.passages(claim.passages, "The claim was:" if claim.has_fallen else None)
        yield from self._post_mortem(claim)
        yield from self._related_claims(claim)
        yield from self._evidence(claim)
        for excused in claim.despite:
            subject = "This verdict" if claim.has_fallen else "It"
            label = f"{subject} stands although {named([excused])} fell."
            yield self._quoter.block(excused.reason, label)
        if notes := " ".join([*self._standing_notes(claim), *self._citations(claim)]):
            yield notes
        yield from self._aftermath(claim)

    def passages(self, passages: list[Passage], statement: str | None = None) -> Iterator[str]:
        """Each passage after its heading. One that states the claim gets the label `statement`."""
        for each in passages:
            if each.heading and fold_heading(each.heading) in _STATEMENTS:
                yield self._quoter.block(each.text, statement)
            else:
                label = each.heading and sentence(PLAIN.line(each.heading).rstrip(":"))
                yield self._quoter.block(each.text, label)

    def _named(self, nodes: list[Mention]) -> str:
        return named(nodes, self._names)

    def _heading(self, claim: Claim) -> str:
        """The title. That of a fallen claim says so, since it reads like something true."""
        title = title_of(claim)
        if claim.id in self._retracted:
            kind = f" {plain_words(claim.type)}" if claim.type else ""
            title = f"Retracted{kind}: {title}"
        elif claim.has_fallen:
            title = f"Ruled out: {title}"
        return f"{title} (new)" if claim.is_new else title

    def _warnings(self, claim: Claim) -> Iterator[str]:
        if (fallen := claim.rests_on_fallen) and not claim.has_fallen:
            yield f"**In question:** it rests on {named([fallen])}, which {self._fate(fallen)}."
        elif claim.limited_by and not claim.has_fallen:
            status = plain_words(claim.effective_status)
            state = f"whose status is only “{status}”" if status else "which has no verdict"
            yield f"**Caveat:** it rests on {named([claim.limited_by])}, {state}."
        if claim.lost_its_evidence and not (claim.rests_on_fallen or claim.despite):
            yield "**Caveat:** every experiment that tested it has been withdrawn."
        if claim.challenged_by and not claim.has_fallen:
            yield f"**Challenged** by {self._named(claim.challenged_by)}."
        if claim.fails:
            yield f"**Caveat:** its numbers do not pass the check {self._named(claim.fails)}."
        if claim.meets_kill_criterion:
            yield "**Caveat:** its numbers meet the criterion that was set for rejecting it."
        yield from self._obstacles(claim)

    def _obstacles(self, claim: Claim) -> Iterator[str]:
        gone = {fall.id for fall in claim.unblocked_by}
        if walls := [wall for wall in claim.blocked_by if wall.id not in gone]:
            yield f"**Blocked** by {self._named(walls)}."
        if claim.unblocked_by:
            lead = "**This verdict is in doubt:**" if claim.has_fallen else "**No longer blocked:**"
            falls = [f"{named([fall])} {self._fate(fall)}" for fall in claim.unblocked_by]
            yield f"{lead} {listed(falls, self._names)}."

    def _fate(self, fallen: Mention) -> str:
        return "was retracted" if fallen.id in self._retracted else "has fallen"

    def _related_claims(self, claim: Claim) -> Iterator[str]:
        for finding in claim.findings[: self._limit]:
            yield f"**Found:** {sentence(title_of(finding))}"
            yield from self.passages(finding.passages)
        if len(claim.supersedes) > 1:
            yield f"It brings together the earlier results {self._named(claim.supersedes)}."
        elif claim.supersedes:
            yield f"It replaces the earlier claim {self._named(claim.supersedes)}."

    def _post_mortem(self, claim: Claim) -> Iterator[str]:
        if not claim.has_fallen:
            return
        label = "Why it was retracted" if claim.id in self._retracted else "Why it failed"
        if claim.cause:
            label += f" ({plain_words(claim.cause)})"
        if claim.why_it_died or not claim.retracted_by:
            reason = capitalised(claim.why_it_died or "No further reason is on record.")
            yield self._quoter.block(reason, f"{label}.")
            label = "The retraction"
        for retraction in claim.retracted_by:
            yield f"**{label}.** {sentence(title_of(retraction))}"
            if retraction.id not in self._retractions_told:
                yield from self.passages(retraction.passages)
            self._retractions_told.add(retraction.id)

    def _evidence(self, claim: Claim) -> Iterator[str]:
        sentences = []
        if results := numbers(claim.results, claim.metric):
            label = "Withdrawn result" if claim.id in self._retracted else "Result"
            sentences.append(f"**{label}:** {results}.")
        sentences += self._corrections(claim)
        if runs := [test for test in claim.experiments if test.is_run]:
            sentences.append(runs_sentence(runs, self._names))
        if sentences:
            yield " ".join(sentences)
        others = [test for test in claim.experiments if not test.is_run]
        yield from experiment_blocks(others, self._quoter, self._limit)
        if pointers := list(self._pointers(claim)):
            also = " also" if sentences or others else ""
            yield f"It{also} draws on {listed(pointers)}."
        if withdrawn := self._withdrawn_tests(claim):
            yield f"Retracted, and so no part of its evidence: {self._named(withdrawn)}."

    def _corrections(self, claim: Claim) -> Iterator[str]:
        for entry in claim.corrections:
            digits = digits_to_tell_apart([entry.get("was"), entry.get("now")])
            was = f"{result_name(as_text(entry['result']))} was {rounded(entry.get('was'), digits)}"
            reason = as_text(entry.get("reason")).rstrip(".")
            yield self._quoter.line(f"Corrected: {was} ({reason}).")

    def _pointers(self, claim: Claim) -> Iterator[str]:
        for home, tests in list(claim.experiments_elsewhere.items())[: self._limit]:
            if home in self._entries and not self._is_withdrawn(home, tests):
                yield f"{self._named(tests)} (shown under {named([self._entries[home]])})"

    def _withdrawn_tests(self, claim: Claim) -> list[Mention]:
        """Its retracted experiments, but for those that its entry has named already."""
        told = {each.id for each in (claim.rests_on_fallen, *claim.despite) if each}
        elsewhere = claim.experiments_elsewhere.items()
        withdrawn = (tests[0] for home, tests in elsewhere if self._is_withdrawn(home, tests))
        return [test for test in withdrawn if test.id not in told]

    def _is_withdrawn(self, home: str, tests: list[Mention]) -> bool:
        """Whether these are one retracted experiment, which has an entry of its own."""
        return home in self._retracted and [test.id for test in tests] == [home]

    def _standing_notes(self, claim: Claim) -> Iterator[str]:
        is_on_a_ladder = "." in claim.status and plain_words(claim.status) != "open"
        if is_on_a_ladder or claim.id in self._other:
            yield f"Status: {plain_words(claim.status) or 'none given'}."
        failed = {gate.id for gate in claim.fails}
        if passed := [gate for gate in claim.survived if gate.id not in failed]:
            verb = "had passed" if claim.has_fallen or claim.rests_on_fallen else "passed"
            yield f"It {verb} {self._checks(passed)}."
        elif self._has_gates and claim.id in self._standing and not failed:
            yield "It has not been put through any check."
        if claim.killed_by:
            yield f"It failed {self._checks(claim.killed_by)}."

    def _checks(self, gates: list[Mention]) -> str:
        return f"the check{'s' if len(gates) > 1 else ''} {self._named(gates)}"

    def _citations(self, claim: Claim) -> list[str]:
        cited = sorted(self._references[key] for key in claim.sources)
        label = "Sources" if len(cited) > 1 else "Source"
        return [f"{label}: [{', '.join(map(str, cited))}]."] if cited else []

    def _aftermath(self, claim: Claim) -> Iterator[str]:
        effects = []
        shaken = [named([each]) for each in claim.shook]
        if claim.shook_runs:
            shaken.insert(0, counted(claim.shook_runs, "run"))
        if shaken:
            effects.append(f"It puts in question {listed(shaken, self._names)}.")
        if claim.freed:
            effects.append(f"It calls for another look at {self._named(claim.freed)}.")
        if effects or claim.id in self._retracted:
            affected = " ".join(effects) or "No claim is in question over it now."
            yield f"**What this affects.** {affected}"
        if claim.what_would_reopen_this:
            yield self._quoter.block(claim.what_would_reopen_this, "What would reopen it.")
