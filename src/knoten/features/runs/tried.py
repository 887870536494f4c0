"""Was this edit tried?"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Unpack

from knoten.analysis.doubt import in_question, retracted
from knoten.analysis.loops.edits import facts_of
from knoten.analysis.loops.run_facts import run_facts
from knoten.analysis.loops.runs import Run, runs
from knoten.console.command import Command, Flag
from knoten.console.flags import capped, text_file
from knoten.console.prose import TITLE_WIDTH, badge, counted, fact, table
from knoten.console.run_prose import standing
from knoten.daily.summary import Summary, summarise
from knoten.engine.arguments import check_limit
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput
from knoten.features.runs.repeats.dead_ends import dead_ends
from knoten.features.runs.repeats.matching import find_matches
from knoten.model.snapshot import Snapshot
from knoten.text.diffs import blocks_of, is_diff
from knoten.text.files import BOM
from knoten.text.markdown import one_line

_SHOWN = 5
_WIDTH = 200
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass(kw_only=True)
class TriedRun(Run):
    """A run that made an edit, or one like it."""

    why: str | None = None
    """What it shares with the edit, if it is only related."""
    in_question: bool = False
    retracted: bool = False


@dataclass(kw_only=True)
class Tried(Report):
    same: list[TriedRun]
    """The runs that made this edit."""
    related: list[TriedRun]
    """The runs that moved the same parameters or lines, the most alike first."""
    claims: list[Summary]
    """The dead ends that cite those runs, or name what the edit changes."""
    totals: dict[str, int]
    """How long each of those lists is without a limit."""
    is_empty: bool
    """Whether the edit changes nothing but comments and spaces."""
    base: str | None = None
    """The run from whose code the work tree's edit was taken."""
    notes: list[str] = field(default_factory=list)


@operation("tried", local=("folder",))
def tried(
    call: Call,
    *,
    diff: str | None = None,
    series: str | None = None,
    folder: str | os.PathLike[str] = ".",
    limit: int | None = None,
    **scope: Unpack[Scope],
) -> Tried:
    """Was this edit tried? The runs that made it or one like it, and the dead ends.

    `diff` is the text of a unified diff. Without it, the edit is that of the work tree around
    `folder`, since the last keep of `series`. Runs of all series are found, and its own come first.
    """
    check_limit(limit)
    snapshot = call.read(**scope)
    if diff is not None:
        return _look_up(snapshot, _checked(diff), series, None, limit)
    from knoten.features.runs.repeats.present_edit import present_edit  # it brings in all of git

    edit = present_edit(snapshot, call.store.root, os.fspath(folder), series)
    result = _look_up(snapshot, edit.diff, edit.series, edit.top, limit)
    result.base, result.notes = edit.base, edit.notes
    return result


# A server must not look at the work tree, so whoever asks it has to give a diff.
tried.parameters["diff"] = tried.parameters["diff"]._replace(hint=str, is_required=True)


def _checked(text: str) -> str:
    """A diff without a byte-order mark or colours. An empty text is an empty diff."""
    diff = _COLOUR.sub("", text.removeprefix(BOM))
    if diff.strip() and not is_diff(diff):
        hint = "Give what `git diff` or `diff -u` prints. To search by words, use `knoten query`."
        raise InvalidInput("this text is not a unified diff", hint=hint)
    return diff


def _look_up(
    snapshot: Snapshot, diff: str, series: str | None, top: str | None, limit: int | None
) -> Tried:
    blocks = blocks_of(diff)
    edit = facts_of(blocks)
    same, related = find_matches(edit, run_facts(snapshot), series, top)
    claims = dead_ends(snapshot, [*same, *related], edit, blocks)
    return Tried(
        same=[_tried_run(snapshot, key) for key in same[:limit]],
        related=[_tried_run(snapshot, key, related[key].why) for key in list(related)[:limit]],
        claims=[summarise(snapshot.require(key), snapshot) for key in claims[:limit]],
        totals={"same": len(same), "related": len(related), "claims": len(claims)},
        is_empty=not edit.fingerprint,
    )


def _tried_run(snapshot: Snapshot, run_id: str, why: str | None = None) -> TriedRun:
    return TriedRun(
        **vars(runs(snapshot)[run_id]),
        why=why,
        in_question=run_id in in_question(snapshot),
        retracted=run_id in retracted(snapshot),
    )


def _prose(result: Tried) -> Iterator[str]:
    yield _answer(result)
    yield from _run_rows(result.same)
    if result.related:
        yield "Related:"
        yield from _run_rows(result.related)
    if result.claims:
        yield "Dead ends:"
    for claim in result.claims:
        yield from _claim_lines(claim)
    shown = len(result.same) + len(result.related) + len(result.claims)
    if more := sum(result.totals.values()) - shown:
        yield f"{more} more; --all shows them."
    yield from result.notes


def _answer(result: Tried) -> str:
    if result.is_empty:
        since = f" since {result.base}" if result.base else ""
        return f"There is no edit{since}, other than to comments or spaces."
    if result.same:
        return f"{counted(result.totals['same'], 'run')} made this edit:"
    return "No run made this edit."


def _run_rows(found: Sequence[TriedRun]) -> list[str]:
    rows = []
    for run in found:
        title = one_line(run.title, TITLE_WIDTH)
        text = f"{title} ({run.why})" if run.why else title
        rows.append((run.id, _fate(run), standing(run), text))
    return table(rows, "  ")


def _fate(run: TriedRun) -> str:
    if run.retracted:
        return "⊘ RETRACTED"
    status = one_line(run.status)
    return f"{status}, ? IN QUESTION" if run.in_question else status


def _claim_lines(claim: Summary) -> Iterator[str]:
    yield f"  [{badge(claim)}] {claim.id}  {one_line(claim.title, TITLE_WIDTH)}"
    yield from fact("UNBLOCKED", claim.unblocked, "    ")
    yield from fact("why it died", one_line(claim.why_it_died or "", _WIDTH), "    ")
    yield from fact("reopen if", one_line(claim.what_would_reopen_this or "", _WIDTH), "    ")


COMMAND = Command(
    tried,
    _prose,
    help="""Was this edit tried? The runs that made it or one like it, and the dead ends.

    The edit is what your files have changed since the series' last keep, or else --diff.
    """,
    flags={
        "diff": text_file("A unified diff to look up; - is stdin.")._replace(default=None),
        "series": Flag("The series of runs. The default is the name of the code's branch.", "NAME"),
        "limit": capped(_SHOWN, f"Show more than {_SHOWN} of each."),
    },
    omit=("folder",),
)
