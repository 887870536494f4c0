"""Finds the table of runs in a markdown file, among prose and other tables."""

from __future__ import annotations

import re
from collections.abc import Sequence

from knoten.features.imports.dialects.table_parts.cells import has_figures
from knoten.features.imports.dialects.table_parts.header import known_names
from knoten.features.imports.dialects.table_parts.lines import Record, record
from knoten.features.imports.remarks import Fault, Remarks

_RULE = re.compile(r"\|?(\s*:?-+:?\s*[|+])+\s*(:?-+:?\s*\|?)?")


def markdown_records(
    lines: Sequence[str], expected: Sequence[str], remarks: Remarks
) -> list[Record]:
    """The table that is most like a log, and those with much the same header, headers included."""
    tables = [
        table
        for table in _tables([line.strip() for line in lines])
        if known_names(table[0], expected) >= 2 or any(has_figures(each.cells) for each in table)
    ]
    if not tables:
        return []
    best = max(tables, key=lambda table: (min(known_names(table[0], expected), 3), len(table)))
    names = set(best[0].cells)
    records: list[Record] = []
    for table in tables:
        if 2 * len(names.intersection(table[0].cells)) > len(names):
            records += table
        else:
            for each in table:
                remarks.add(Fault.NO_RUN, each.line)
    return records


def _tables(lines: Sequence[str]) -> list[list[Record]]:
    """Each table's header and rows. A row that was added below some prose continues the last."""
    tables: list[list[Record]] = []
    is_inside = False
    for line, (source, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        if "|" not in source:
            is_inside = False
        elif not _RULE.fullmatch(source) and (found := record(line, _cells(source))).cells:
            if "|" in following and _RULE.fullmatch(following):
                tables.append([found])
                is_inside = True
            elif is_inside or (tables and source.startswith("|")):
                tables[-1].append(found)
    return tables


def _cells(source: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", source.removeprefix("|").removesuffix("|"))
    plain = (re.sub(r"^(\*\*|`)([^*`]+)\1$", r"\2", cell.strip()) for cell in cells)
    return [cell.replace("\\|", "|") for cell in plain]
