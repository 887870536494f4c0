"""The result of `diff`, as text for a terminal or as markdown for a report."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from knoten.console.gain_prose import record_caveats
from knoten.console.number_prose import digits_to_tell_apart, results_text, rounded
from knoten.console.prose import TITLE_WIDTH, badge, table
from knoten.console.run_prose import standing, tally
from knoten.model.numbers import difference
from knoten.text.markdown import one_line
from knoten.text.values import as_text

if TYPE_CHECKING:
    from knoten.analysis.loops.runs import Run
    from knoten.daily.summary import Summary
    from knoten.features.past.diff import Diff, ResultChange, SeriesChange

_HEADINGS = {
    "died": "Died",
    "in_question": "Newly in question",
    "challenged": "Newly challenged",
    "revived": "Revived",
    "confirmed": "Now alive",
    "finished": "Experiments finished",
    "new": "New",
    "superseded": "Superseded",
    "unblocked": "Unblocked",
    "cleared": "No longer in question",
    "removed": "Removed",
}
"""For each list of nodes in a `Diff`, in the order in which they are shown."""


def render(result: Diff, style: str, limit: int | None) -> list[str]:
    """The lines of a diff, with at most `limit` entries under each heading."""
    lines = list(_markdown(result, limit) if style == "markdown" else _text(result, limit))
    if not lines and not result.unreadable:
        return ["Nothing changed."]
    return lines


def _text(result: Diff, limit: int | None) -> Iterator[str]:
    for heading, nodes, new_ids in _node_sections(result):
        yield f"{heading.upper()} ({len(nodes)})"
        rows = []
        for node in nodes[:limit]:
            name = f"{node.id} (new)" if node.id in new_ids else node.id
            rows.append((name, badge(node), one_line(node.title, TITLE_WIDTH)))
        yield from table(rows, "  ")
        yield from _more(len(nodes), limit, "  ")
    for heading, lines in _line_sections(result):
        yield f"{heading.upper()} ({len(lines)})"
        yield from (f"  {one_line(line, 2 * TITLE_WIDTH)}" for line in lines[:limit])
        yield from _more(len(lines), limit, "  ")


def _markdown(result: Diff, limit: int | None) -> Iterator[str]:
    told = _told_under_claims(result, limit)
    for heading, nodes, new_ids in _node_sections(result, without=frozenset(told)):
        told.update(node.id for node in nodes[:limit])
        yield from [f"## {heading}", ""]
        for node in nodes[:limit]:
            yield from _markdown_item(node, node.id in new_ids, node.id in result.finished)
            yield from map(_evidence_item, result.evidence.get(node.id, [])[:limit])
            yield from _more(len(result.evidence.get(node.id, [])), limit, "  - ")
        yield from _more(len(nodes), limit, "- ")
        yield ""
    untold = [
        change for change in result.results if change.was is not None or change.id not in told
    ]
    for heading, lines in _line_sections(_with_rounded_numbers(replace(result, results=untold))):
        yield from [f"## {heading}", ""]
        yield from (f"- {_escaped(line)}" for line in lines[:limit])
        yield from _more(len(lines), limit, "- ")
        yield ""


def _told_under_claims(result: Diff, limit: int | None) -> set[str]:
    """The finished experiments that stand under a claim, and so need no entry of their own."""
    finished = set(result.finished)
    confirmed = [node for node in result.confirmed if node.id not in finished]
    claims = [*result.died[:limit], *confirmed[:limit], *result.revived[:limit]]
    return finished & {test.id for node in claims for test in result.evidence.get(node.id, ())}


def _evidence_item(test: Summary) -> str:
    results = results_text(test.results or {})
    line = f"{test.title or test.id} ({test.id})" + (f": {results}" if results else "")
    return f"  - {_escaped(test.type.capitalize())}: {_escaped(line)}"


def _with_rounded_numbers(result: Diff) -> Diff:
    series = [
        replace(
            each,
            keeps=list(map(_rounded_run, each.keeps)),
            best=_rounded_run(each.best) if each.best else None,
        )
        for each in result.runs
    ]
    return replace(result, runs=series, results=list(map(_rounded_change, result.results)))


def _rounded_run(run: Run) -> Run:
    """A run with enough digits to tell its value from that of the run that it built on."""
    if run.value is None:
        return run
    digits = digits_to_tell_apart([run.value, difference(run.value, run.difference or 0)])
    return replace(
        run,
        value=_significant(run.value, digits),
        difference=run.difference and _significant(run.difference, 3),
        reruns=[_significant(value, digits) for value in run.reruns or ()],
    )


def _significant(value: float, digits: int) -> float:
    return value if isinstance(value, int) else float(rounded(value, digits).replace(",", ""))


def _rounded_change(change: ResultChange) -> ResultChange:
    digits = digits_to_tell_apart([change.value, change.was])
    was = None if change.was is None else rounded(change.was, digits)
    return replace(change, value=rounded(change.value, digits), was=was)


def _markdown_item(node: Summary, is_new: bool, is_finished: bool) -> Iterator[str]:
    verdict = "retracted" if node.retracted else node.verdict.lower()
    about = f"{node.id}, {node.type}, {'finished' if is_finished else verdict}"
    if is_new:
        about += ", new"
    yield f"- **{_escaped(node.title or node.id)}** ({_escaped(about)})"
    for label, text in _facts(node):
        if text:
            yield f"  - {label}: {_escaped(text)}"


def _node_sections(
    result: Diff, without: Collection[str] = ()
) -> Iterator[tuple[str, list[Summary], set[str]]]:
    """Each heading that has nodes, with those nodes and the ids that are to be marked as new.

    A new node that has its verdict already is listed once, under that verdict.
    """
    new_ids = {node.id for node in result.new}
    with_verdict = {node.id for node in (*result.died, *result.confirmed)}
    finished = set(result.finished)
    narrowed = {
        "new": [node for node in result.new if node.id not in with_verdict],
        "confirmed": [node for node in result.confirmed if node.id not in finished],
        "finished": [
            node for node in result.confirmed if node.id in finished and node.id not in without
        ],
    }
    for name, heading in _HEADINGS.items():
        if nodes := narrowed.get(name, getattr(result, name)):
            yield heading, nodes, set() if name == "new" else new_ids


def _line_sections(result: Diff) -> list[tuple[str, list[str]]]:
    """Each of the other headings that has entries, with a line for each entry."""
    sections = {
        "Runs": [_series_line(series) for series in result.runs],
        "Kept runs": [line for series in result.runs for line in _kept_run_lines(series)],
        "Results": [_result_line(change) for change in result.results],
        "Renamed": [f"{old} → {new}" for old, new in result.renamed.items()],
        "Merged": [f"{old} → {new}" for old, new in result.merged.items()],
        "Rules changed": [f"{rule.id} {rule.change}" for rule in result.rules_changed],
        "Other settings changed": result.settings_changed,
    }
    return [(heading, lines) for heading, lines in sections.items() if lines]


def _series_line(series: SeriesChange) -> str:
    parts = []
    if series.kept or series.discarded or series.crashed:
        parts.append(tally(series.kept, series.discarded, series.crashed))
    if series.in_question:
        parts.append(f"{series.in_question} newly in question")
    if series.cleared:
        parts.append(f"{series.cleared} no longer in question")
    if best := series.best:
        caveats = record_caveats(best, best.metric)
        parts.append(f"best {best.metric} {best.value} ({best.id}){caveats}")
    return f"{series.name}: {', '.join(parts)}"


def _kept_run_lines(series: SeriesChange) -> Iterator[str]:
    for run in series.keeps:
        doubt = ", in question" if run.id in series.keeps_in_question else ""
        yield f"{run.title} ({run.id}): {standing(run)}{doubt}"


def _result_line(change: ResultChange) -> str:
    line = f"{change.id}: {change.name} = {as_text(change.value) or 'nothing'}"
    if change.was is not None:
        line += f" (was {as_text(change.was)})"
    if change.reason:
        line += f", amended: {change.reason}"
    return line


def _facts(node: Summary) -> list[tuple[str, str | None]]:
    """What the markdown report may say under a node, each with its label."""
    fallen = node.retracted or node.verdict not in ("ALIVE", "open")
    return [
        ("Rests on", node.rests_on_fallen and f"{node.rests_on_fallen}, which fell"),
        ("Unblocked", node.unblocked),
        ("Results", results_text(node.results or {})),
        ("Survived", ", ".join(node.survived_gates or [])),
        ("Killed by", ", ".join(node.killed_by or [])),
        ("Retracted by", ", ".join(node.retracted_by or [])),
        ("Challenged by", ", ".join(node.challenged_by or [])),
        ("Superseded by", ", ".join(node.superseded_by or [])),
        ("Cause", node.cause if fallen else None),
        ("Why it died", node.why_it_died if fallen else None),
        ("Reopen if", node.what_would_reopen_this if fallen else None),
    ]


def _more(total: int, limit: int | None, indent: str) -> Iterator[str]:
    if limit and total > limit:
        yield f"{indent}… and {total - limit} more; --all lists them"


def _escaped(text: str) -> str:
    """The text, escaped so that it makes no link, image, tag or emphasis. `snake_case` stays."""
    marks = r"[\\`*\[\]<>&~|$#]|(?<![^\W_])_|_(?![^\W_])|^[-+]|(?<=^\d)[.)](?= )"
    return re.sub(marks, r"\\\g<0>", one_line(text))
