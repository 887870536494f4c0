"""A write-up as one markdown document."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from knoten.console.prose import counted
from knoten.features.reports.claim_prose import ClaimProse
from knoten.features.reports.quoting import PLAIN, Quoter
from knoten.features.reports.series_prose import course, run_count, series_blocks
from knoten.features.reports.tables import experiment_blocks, headline
from knoten.features.reports.wording import (
    capitalised,
    left_out,
    listed,
    long_date,
    named,
    sentence,
    title_of,
)
from knoten.features.reports.write_up import Claim, Mention, Source, WriteUp
from knoten.text.markdown import heading_line

_IN_SUMMARY = 4
_FILES_SHOWN = 10


def markdown(write_up: WriteUp, titles: Mapping[str, str], limit: int | None) -> str:
    """The document, with at most `limit` entries in a list. `titles` replace ids in users' text."""
    quoter = Quoter(titles)
    prose = ClaimProse(write_up, quoter, limit)
    body = []
    for heading, _, claims in _parts(write_up):
        entries = [block for claim in claims[:limit] for block in prose.blocks(claim)]
        body += _section(heading, [*entries, *left_out(len(claims), limit)])
    loose = experiment_blocks(write_up.other_experiments, quoter, limit)
    series = [block for each in write_up.series[:limit] for block in series_blocks(each)]
    body += [
        *_section("Experiments that belong to no claim", loose),
        *_section("Series of runs", _explained(series) + left_out(len(write_up.series), limit)),
        *_section("What held before, and still does", _titles(write_up.held_before, limit)),
        *_section("Removed from the record", _titles(write_up.removed, limit)),
        *_section("The checks", _checks(write_up, prose)),
        *_section("Sources", _references(write_up.sources, quoter)),
    ]
    summary = _section("Summary", [*_summary(write_up), *_conventions(body)])
    return "\n\n".join([*_opening(write_up, prose, limit), *summary, *body]) + "\n"


def _parts(write_up: WriteUp) -> list[tuple[str, str, list[Claim]]]:
    """Each list of claims, with its heading and its label in the summary."""
    return [
        ("What holds", "Holds", write_up.holds),
        ("What holds only on a condition", "Holds on a condition", write_up.conditional),
        ("What is in question", "In question", write_up.in_question),
        ("What was ruled out", "Ruled out", write_up.died),
        ("What was retracted", "Retracted", write_up.retracted),
        ("What is open", "Open", write_up.open),
        ("Other claims", "Other claims", write_up.other),
    ]


def _section(heading: str, blocks: Iterable[str]) -> list[str]:
    found = list(blocks)
    return [f"## {heading}", *found] if found else []


def _opening(write_up: WriteUp, prose: ClaimProse, limit: int | None) -> Iterator[str]:
    questions = write_up.questions
    name = PLAIN.line(capitalised(write_up.title))
    yield heading_line(1, title_of(questions[0]) if questions else name)
    yield f"*{_dateline(write_up)}*"
    yield from _gaps(write_up)
    if questions:
        yield from prose.passages(questions[0].passages)
    elif write_up.description:
        yield sentence(PLAIN.line(capitalised(write_up.description)))
    if questions[1:]:
        yield "The work also asks:"
        yield from _titles(questions[1:], limit)


def _dateline(write_up: WriteUp) -> str:
    line = f"Research report, {long_date(write_up.date)}."
    if write_up.since == write_up.date:
        line += " It covers only the latest changes of that day."
    elif write_up.since:
        line += f" It covers what has changed since {long_date(write_up.since)}."
    if write_up.tags:
        line += f" It is limited to the work on {PLAIN.line(listed(write_up.tags))}."
    return line


def _gaps(write_up: WriteUp) -> Iterator[str]:
    """What could not be read. It stands in the document, since that is what gets sent."""
    missing = [f"the file {file.path}" for file in write_up.unreadable]
    missing += [f"the linked collection “{name}”" for name in write_up.missing_mounts or ()]
    if missing:
        what = PLAIN.line(capitalised(listed(missing, _FILES_SHOWN)))
        yield f"> **This report is incomplete.** {what} could not be read, and may change it."


def _summary(write_up: WriteUp) -> Iterator[str]:
    lines = [
        f"**{label} ({len(claims)}):** {listed(list(map(_summarised, claims)), _IN_SUMMARY)}."
        for _, label, claims in _parts(write_up)
        if claims
    ]
    if write_up.other_experiments:
        count = counted(len(write_up.other_experiments), "experiment")
        lines.append(f"**Not tied to a claim:** {count}.")
    if series := write_up.series:
        runs = counted(sum(run_count(each.digest) for each in series), "run")
        progress = course(series[0].digest) if len(series) == 1 else []
        lines.append(" ".join([f"**Runs:** {runs} in {len(series)} series.", *progress]))
    if lines:
        yield "\n".join(f"- {line}" for line in lines)
    elif write_up.since:
        yield "No claim, experiment or run was added or changed in this period."
    else:
        yield "No claim, experiment or run is on record yet."


def _summarised(claim: Claim) -> str:
    is_disputed = claim.challenged_by or claim.fails or claim.meets_kill_criterion
    if claim.has_fallen:
        return named([claim]) + (" (a verdict now in doubt)" if claim.unblocked_by else "")
    remark = "disputed" if is_disputed else headline(claim)
    return named([claim]) + (f" ({remark})" if remark and not claim.rests_on_fallen else "")


def _conventions(body: list[str]) -> Iterator[str]:
    notes = []
    if any(" ± " in block for block in body):
        has_spread = any(re.search(r"± \S+ \(SD\)", block) for block in body)
        spread = ", or a standard deviation if marked SD" if has_spread else ""
        notes.append(f"A figure after ± is one standard error{spread}.")
    if any("gain in " in block for block in body):
        notes.append("A positive gain is an improvement, whichever way the measure runs.")
    if notes:
        yield " ".join(notes)


def _explained(series: list[str]) -> list[str]:
    lead = "Each run tries one variant. It is kept if it beats the run that it built on."
    return [lead, *series] if series else []


def _titles(nodes: Sequence[Mention], limit: int | None) -> list[str]:
    items = "\n".join(f"- {title_of(node)}" for node in nodes[:limit])
    return [items, *left_out(len(nodes), limit)] if nodes else []


def _checks(write_up: WriteUp, prose: ClaimProse) -> Iterator[str]:
    """The gates that state a rule. The title of any other has said all there is."""
    for gate in write_up.gates:
        if gate.passages:
            yield heading_line(3, title_of(gate))
            yield from prose.passages(gate.passages)


def _references(sources: list[Source], quoter: Quoter) -> list[str]:
    lines = []
    for number, source in enumerate(sources, 1):
        said = [quoter.line(passage.text) for passage in source.passages]
        parts = filter(None, [title_of(source), PLAIN.line(source.citation), *said])
        link = f" <{source.url}>" if source.url else ""
        lines.append(f"{number}. {' '.join(map(sentence, parts))}{link}")
    return ["\n".join(lines)] if lines else []
