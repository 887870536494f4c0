"""The check for CI: whether the kernel bears out every tick of a blueprint."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from knoten.console.command import Command, Flag
from knoten.console.invocation import Invocation
from knoten.console.prose import some
from knoten.engine.result import Result
from knoten.errors import NotFound
from knoten.features.lean.blueprint.locating import located_root
from knoten.features.lean.checking.causes import cause_in_words, route_to_cause
from knoten.features.lean.checking.claims import Claim, ancestors
from knoten.features.lean.checking.command_line import (
    ALL,
    COMMITS,
    KERNEL,
    TEX,
    group_lines,
    print_warnings,
)
from knoten.features.lean.checking.comparison import Comparison, Options
from knoten.features.lean.checking.verdicts import (
    INCOMPLETE,
    REFUTED,
    UNGROUNDED,
    open_declarations,
)
from knoten.features.lean.kernel.judging import CHECKED

_UNKNOWN, _OVER_OPEN = "unknown-declaration", "rests-on-open-lemma"
_UNDECIDED = "cannot-tell"
# After any of these, a part of the blueprint has gone unchecked.
_BLIND_SPOTS = (
    "unknown-label",
    "missing-input",
    "outside-input",
    "unreadable-input",
    "malformed-tex",
)
_GAPS = (REFUTED, _UNDECIDED, _UNKNOWN, *_BLIND_SPOTS)
_STRICT_GAPS = (*_GAPS, INCOMPLETE, _OVER_OPEN, UNGROUNDED)
_NAMES_SHOWN = 5


@dataclass
class Finding:
    kind: str
    id: str
    """The statement, or the place in the blueprint."""
    message: str
    uses_gap: str | None = None
    axioms: list[str] | None = None
    """Those off the allow-list that it rests on."""
    through: list[str] | None = None
    """The declarations from its own to the one that brings such an axiom in."""
    suspect: str | None = None
    """Where those are unknown, the furthest statement that it uses and that has that axiom."""


@dataclass
class BlueprintAudit(Result):
    ok: bool
    checked: int
    """How many statements the kernel knows."""
    gaps: list[Finding]
    notes: list[Finding]
    """The findings that do not fail the audit."""
    warnings: list[str]
    undecided: str | None = None
    """Of which proofs it could not tell whether they have a `sorry`, and how to find out."""


def audit(
    tex: str | os.PathLike[str], *, strict: bool = False, **options: Unpack[Options]
) -> BlueprintAudit:
    """Check a blueprint's ticks against the kernel, and fail if it does not bear them out."""
    comparison = Comparison(tex, **options)
    if not comparison.has_kernel_data:
        raise _nothing_checked(comparison)
    problems = [each for each in comparison.blueprint.problems if each.kind in _BLIND_SPOTS]
    findings = [
        *_Auditor(comparison).findings(),
        *(Finding(each.kind, f"{each.file}:{each.line}", each.message) for each in problems),
    ]
    failing = _STRICT_GAPS if strict else _GAPS
    gaps = [finding for finding in findings if finding.kind in failing]
    notes = [finding for finding in findings if finding.kind not in failing]
    listed = set(map(str, problems))
    return BlueprintAudit(
        ok=not gaps,
        checked=len([claim for claim in comparison.claims.values() if claim.kernel]),
        gaps=gaps,
        notes=sorted(notes, key=lambda note: (note.kind != _OVER_OPEN, note.kind)),
        warnings=[warning for warning in comparison.warnings if warning not in listed],
        undecided=comparison.undecided,
    )


def _nothing_checked(comparison: Comparison) -> NotFound:
    if not comparison.declarations:
        return NotFound("no statement names a Lean declaration, so nothing was checked")
    if comparison.kernel.axioms or comparison.kernel.uses:
        names = some(comparison.declarations, _NAMES_SHOWN)
        return NotFound(
            f"the kernel data has the axioms of none of {names}, so nothing was checked"
        )
    hint = "Give --project DIR to ask Lean, or --axioms FILE with the output of `#print axioms`."
    return NotFound("no kernel data, so nothing was checked", hint=hint)


class _Auditor:
    def __init__(self, comparison: Comparison) -> None:
        self._claims = comparison.claims
        self._kernel = comparison.kernel
        self._open = open_declarations(comparison.claims)

    def findings(self) -> Iterator[Finding]:
        for _, claim in sorted(self._claims.items()):
            yield from self._of_proof(claim)
            yield from self._of_names(claim)

    def _of_proof(self, claim: Claim) -> Iterator[Finding]:
        if claim.agreement == REFUTED:
            yield self._with_cause(REFUTED, claim, f"claimed proved, kernel says {claim.kernel}")
        elif claim.is_undecided:
            message = f"ticked, and the open {claim.open_lemma} may not be the only cause"
            yield self._with_cause(_UNDECIDED, claim, message)
        elif claim.open_lemma:
            yield self._with_cause(_OVER_OPEN, claim, f"ticked, but {claim.open_lemma} is not")
        elif claim.agreement == INCOMPLETE:
            message = "machine-checked, but uses an unformalized concept"
            yield Finding(INCOMPLETE, claim.id, message, claim.uses_gap)
        elif claim.statement and claim.kernel == CHECKED and not claim.claimed:
            place = f"{claim.statement.file}:{claim.statement.line}"
            yield Finding("forgotten-tick", claim.id, f"clean, but lacks \\leanok at {place}")

    def _of_names(self, claim: Claim) -> Iterator[Finding]:
        unknown = self._kernel.unknown(claim.lean)
        message = f"the kernel does not know {some(unknown, _NAMES_SHOWN)}"
        statement = claim.statement
        if unknown and statement and (statement.stated or claim.is_said_checked):
            yield Finding(_UNKNOWN, claim.id, message)
        elif unknown and statement:
            yield Finding("not-yet-declared", claim.id, message)
        elif claim.is_said_checked and (unknown or not claim.lean):
            reason = message if unknown else "claimed proved, but names no Lean declaration"
            yield Finding(UNGROUNDED, claim.id, reason)

    def _with_cause(self, kind: str, claim: Claim, message: str) -> Finding:
        axioms = self._kernel.forbidden(claim.lean)
        finding = Finding(kind, claim.id, message, axioms=axioms)
        finding.through = route_to_cause(self._kernel, claim.lean, self._open) or None
        if not finding.through and not claim.open_lemma:
            for used in ancestors(claim, self._claims):
                if axioms[0] in self._kernel.forbidden(used.lean):
                    finding.suspect = used.id
        return finding


def _row(finding: Finding) -> str:
    row = f"{finding.kind}: {finding.id}  ({finding.message})"
    if finding.uses_gap:
        return f"{row}  ← {finding.uses_gap}"
    if finding.axioms:
        row += f"\n  {cause_in_words(finding.axioms, finding.through or ())}"
    return f"{row}, as does {finding.suspect}, which it uses" if finding.suspect else row


def _prose(result: BlueprintAudit, limit: int | None) -> Iterator[str]:
    if result.ok:
        yield "ok: no honesty gaps."
    for name, findings in (("gap", result.gaps), ("note", result.notes)):
        yield from group_lines(f"{len(findings)} {name}(s):", list(map(_row, findings)), limit)
    if result.undecided:
        yield f"not passed: {result.undecided}"


def _run(
    invocation: Invocation,
    tex: str | None,
    strict: bool,
    limit: int | None,
    **options: Unpack[Options],
) -> None:
    result = audit(located_root(invocation, tex, options.get("project")), strict=strict, **options)
    if not invocation.as_json:
        print_warnings(result.warnings, limit)
    invocation.report(result, lambda result: _prose(result, limit), ok=result.ok)


COMMAND = Command(
    audit,
    flags={
        **TEX,
        **KERNEL,
        "strict": Flag("Fail too on a tick over an open or unformalised lemma, or with no \\lean."),
        "repo": Flag("Check what this repository's commits claim too.", "DIR"),
        **COMMITS,
        "limit": ALL,
    },
    run=_run,
)
