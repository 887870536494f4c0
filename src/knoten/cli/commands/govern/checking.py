import re
from collections.abc import Iterator, Sequence
from typing import Any

import click

from knoten.cli.options import TEXT, json_option
from knoten.console.invocation import Invocation
from knoten.console.prose import counted, some
from knoten.features.governance.commands.audit import Audit
from knoten.features.governance.commands.audit import audit as audit_record
from knoten.features.governance.commands.replay import Replay, Replayed
from knoten.features.governance.commands.replay import replay as replay_record
from knoten.features.governance.commands.verdicts import VerdictRow, Verdicts
from knoten.features.governance.commands.verdicts import verdicts as list_verdicts
from knoten.features.governance.deciding.findings import AuditFinding
from knoten.text.markdown import one_line

_SHOWN, _WIDTH = 50, 300


@click.command()
@click.argument("id", required=False)
@click.option("--node", type=TEXT, metavar="ID", help="Only those about this node.")
@click.option("--refused", is_flag=True, help="Only refusals.")
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", help=f"The latest: {_SHOWN}, or all in JSON."
)
@json_option
@click.pass_obj
def verdicts(invocation: Invocation, /, limit: int | None, **options: Any) -> None:
    """List the verdicts, oldest first. The ID of one, or of a request, shows its change."""
    limit = limit or (None if invocation.as_json else _SHOWN)
    invocation.report(list_verdicts.run(invocation.workspace, limit=limit, **options), _verdicts)


@click.command()
@click.option("--root", metavar="FINGERPRINT", help="The key that must have started the record.")
@click.option("--against", type=TEXT, metavar="REV", help="Its verdicts must all still be there.")
@click.option("--strict", is_flag=True, help="Fail on uncovered changes too.")
@click.option("--trace", metavar="FILE", help="Audit another tool's JSON Lines trace instead.")
@json_option
@click.pass_obj
def audit(invocation: Invocation, /, strict: bool, **options: Any) -> None:
    """Check every signature and decision, and the files against what is sealed."""
    result = audit_record.run(invocation.workspace, **options)
    noun = "record" if options["trace"] else "verdict"
    ok = result.conforms and (result.covered or not strict)
    invocation.report(result, lambda found: _audit(found, noun), ok=ok)


@click.command()
@click.option("--rules", metavar="FILE", help="Show what these would have decided instead.")
@json_option
@click.pass_obj
def replay(invocation: Invocation, rules: str | None) -> None:
    """Derive every verdict again, from the facts, rules and grants of its time."""
    result = replay_record.run(invocation.workspace, rules=rules)
    invocation.report(result, _replay, ok=bool(rules) or not result.differing)


def _verdicts(result: Verdicts) -> Iterator[str]:
    if earlier := result.total - len(result.verdicts):
        yield f"… {counted(earlier, 'earlier verdict')}; --limit shows more"
    for row in result.verdicts:
        yield from _verdict(row)
    yield from ["No verdicts."] * (not result.total)


def _verdict(row: VerdictRow) -> Iterator[str]:
    mark = "⊘ void " if row.void else "✓ allow" if row.outcome == "allow" else "✗ deny "
    about = (
        some(row.paths, 3)
        or " ".join(row.arguments.get(key, "") for key in ("name", "request")).strip()
    )
    writer = " → ".join(row.chain) or row.actor
    yield f"{mark} {row.id[:12]} {row.time} {writer}: {row.operation} {about}".rstrip()
    told = [each for each in row.evaluations if row.diff is not None or each.outcome != "satisfied"]
    for each in told[:_SHOWN]:
        said = f"{each.response}" + (f": {one_line(each.message, _WIDTH)}" if each.message else "")
        yield f"    [{each.policy}] {' '.join(filter(None, [_short(each.target), said]))}"
    if row.refusal and not any(each.blocks for each in told):
        yield f"    {one_line(row.refusal, _WIDTH)}"
    if row.approval_request:
        yield f"    request {row.approval_request}"
    if reason := row.arguments.get("reason"):
        yield f"    reason: {reason}"
    yield from (row.diff or "").split("\n")[:-1]


def _audit(result: Audit, noun: str) -> Iterator[str]:
    yield from _findings(
        "Violations, where the record contradicts the rules:", "✗", result.violations
    )
    yield from _findings("Incomplete, where it says too little:", "?", result.incomplete)
    yield from _findings("Acknowledged:", "!", result.acknowledged)
    yield f"Exhaustive: {some([each.name for each in result.passes if each.exhaustive], None)}"
    yield from (
        f"Not so: {each.name}; {each.note}" for each in result.passes if not each.exhaustive
    )
    yield from [f"Root of trust: {result.root}"] * bool(result.root)
    uncovered = sum(each.uncovered for each in result.incomplete)
    mark = "✗" if result.violations else "?" if uncovered else "✓"
    yield (
        f"{mark} {counted(result.verdicts, noun)}: {counted(len(result.violations), 'violation')}, "
        f"{len(result.incomplete)} incomplete, of which {uncovered} uncovered"
    )


def _findings(heading: str, mark: str, findings: Sequence[AuditFinding]) -> Iterator[str]:
    yield from [heading] * bool(findings)
    for each in findings[:_SHOWN]:
        yield f"  {mark} [{each.check}] {_short(each.subject)}: {one_line(each.message, _WIDTH)}"
    if len(findings) > _SHOWN:
        yield f"  … and {len(findings) - _SHOWN} more; --json lists them"


def _replay(result: Replay) -> Iterator[str]:
    def rows(heading: str, some_rows: list[Replayed]) -> Iterator[str]:
        findings = [
            AuditFinding(
                f"{row.recorded} → {row.derived or '?'}",
                row.id,
                f"{row.actor}: {row.operation} {some(row.paths, 2)}. {row.reason}",
            )
            for row in some_rows
        ]
        return _findings(heading, "-", findings)

    yield from rows(
        "These would be decided otherwise:" if result.rules else "These differ:", result.differing
    )
    yield from rows("These would pass with a warning:", result.warned)
    uncovered = [row for row in result.incomplete if row.uncovered]
    unclear = [row for row in result.incomplete if not row.uncovered]
    yield from rows("The record does not say enough about these:", unclear)
    yield from rows(
        "These are uncovered until `knoten govern acknowledge` settles them:", uncovered
    )
    yield from rows("Acknowledged:", result.acknowledged)
    same = "would stay as they are" if result.rules else "derive again"
    mark = "!" if result.differing else "?" if uncovered else "✓"
    total = counted(result.verdicts, "verdict")
    split = f"{result.allowed} allowed, {result.refused} refused"
    yield f"{mark} {result.derived} of {total} {same}: {split}"


def _short(subject: str) -> str:
    return subject[:12] if re.fullmatch("[0-9a-f]{64}", subject) else subject


COMMANDS = [verdicts, audit, replay]
