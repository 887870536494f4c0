"""Experiments and their numbers, as a table or as a list."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from knoten.console.number_prose import digits_to_tell_apart, quantities
from knoten.features.reports.quoting import PLAIN, Quoter
from knoten.features.reports.wording import (
    capitalised,
    left_out,
    listed,
    named,
    result_name,
    sentence,
    title_of,
)
from knoten.features.reports.write_up import Claim, Measurement
from knoten.text.values import Value

_MOST_COLUMNS = 6


def numbers(results: Mapping[str, Value], metric: str | None, digits: int | None = None) -> str:
    """Results in a sentence: `gain in loss = 0.031 ± 0.004; n = 5`."""
    found = quantities(results)
    digits = digits or digits_to_tell_apart(each.value for each in found)
    phrases = (f"{result_name(each.name, metric)} = {each.text(digits)}" for each in found)
    return PLAIN.line("; ".join(phrases))


def headline(claim: Claim) -> str | None:
    """A claim's one number with an error, if it and its experiments have just one."""
    sound: list[Claim | Measurement] = [test for test in claim.experiments if not test.remarks]
    found = [
        f"{result_name(each.name, holder.metric)} = {each.text()}"
        for holder in ([claim] if claim.results else sound)
        for each in quantities(holder.results)
        if each.error is not None
    ]
    return PLAIN.line(found[0]) if len(found) == 1 else None


def experiment_blocks(tests: Sequence[Measurement], quoter: Quoter, limit: int | None) -> list[str]:
    """A table of the experiments that have numbers, if they fit one, and a list of the others."""
    shown = tests[:limit]
    digits = _digits(shown)
    rows = [(test, cells) for test in shown if (cells := _cells(test, digits))]
    columns = list(dict.fromkeys(name for _, cells in rows for name in cells))
    if len(columns) > _MOST_COLUMNS:
        rows = []
    tabled = {test.id for test, _ in rows}
    items = [
        _item(test, quoter, "" if test.id in tabled else numbers(test.results, test.metric, digits))
        for test in shown
        if test.id not in tabled or test.why_it_died
    ]
    blocks = [_table(columns, rows) if rows else "", "\n".join(items)]
    return [*filter(None, blocks), *left_out(len(tests), limit)]


def runs_sentence(runs: Sequence[Measurement], limit: int | None) -> str:
    """The runs behind a claim, each with its value."""
    digits = _digits(runs[:limit])
    phrases = []
    for run in runs:
        facts = "; ".join(filter(None, [numbers(run.results, None, digits), *run.remarks]))
        phrases.append(named([run]) + (f" ({facts})" if facts else ""))
    return f"It draws on the run{'s' if len(runs) > 1 else ''} {listed(phrases, limit)}."


def _digits(tests: Sequence[Measurement]) -> int:
    """Enough to tell apart the values of one experiment, and those of one result."""
    rows = [{each.name: each.value for each in quantities(test.results)} for test in tests]
    columns: dict[str, list[Value]] = {}
    for row in rows:
        for name, value in row.items():
            columns.setdefault(name, []).append(value)
    groups = [*(list(row.values()) for row in rows), *columns.values(), []]
    return max(map(digits_to_tell_apart, groups))


def _cells(test: Measurement, digits: int) -> dict[str, str]:
    found = quantities(test.results)
    return {result_name(each.name, test.metric): each.text(digits) for each in found}


def _table(columns: list[str], rows: list[tuple[Measurement, dict[str, str]]]) -> str:
    lines = [["Experiment", *map(PLAIN.cell, columns)], ["---", *("--:" for _ in columns)]]
    for test, cells in rows:
        values = (PLAIN.cell(cells.get(name, "")) for name in columns)
        lines.append([_name(test).replace("|", r"\|"), *values])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _name(test: Measurement) -> str:
    return title_of(test) + (f" (**{', '.join(test.remarks)}**)" if test.remarks else "")


def _item(test: Measurement, quoter: Quoter, results: str) -> str:
    line = sentence(f"{_name(test)}: {results}" if results else _name(test))
    if test.why_it_died:
        line += f" {sentence(quoter.line(capitalised(test.why_it_died)))}"
    return f"- Experiment: {line}"
