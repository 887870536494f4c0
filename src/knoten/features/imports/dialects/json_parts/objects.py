"""Finds the JSON objects in a text: one to a line, pretty-printed, or in an array."""

from __future__ import annotations

import ast
import json
import math
import re
import warnings
from collections.abc import Iterator

from knoten.features.imports.remarks import CONFLICT_MARKER, Fault, Remarks
from knoten.features.imports.segments import COMMENT_MARKS, Row
from knoten.text.values import Value

_DECODER = json.JSONDecoder(strict=False)  # `echo` leaves a tab in a string as it is
_BETWEEN = re.compile(r"(?:[\s,\[\]]|-e |\\n)*")
_CONSTANTS = {"true": True, "false": False, "null": None, "nan": math.nan, "inf": math.inf}


def is_json(text: str) -> bool:
    """Whether a text opens with an object or an array of them, or most of its lines do."""
    lines = [line.strip() for line in text.split("\n", 100)[:100]]
    lines = [line for line in lines if line and not line.startswith(COMMENT_MARKS)]
    if re.match(r"""(\[\s*)?\{\s*(["'}]|\w+:|$)|\[\s*\]$""", "\n".join(lines[:3])):
        return True
    return 2 * sum(1 for line in lines if line.startswith(('{"', "{'"))) > len(lines)


def json_objects(text: str, remarks: Remarks) -> Iterator[Row]:
    """The outermost objects, each with its first line. What is none goes into `remarks`."""
    first = re.search(r"(?m)^([ \t]*)(\[[ \t]*)?\{", text)
    indent = len(first[0]) - 1 if first else 0
    # No object reaches past the start of the next, so a broken one costs only itself.
    line = 1
    for stretch in re.split(rf"\n(?=[ \t]{{0,{indent}}}\{{)", text):
        yield from _objects_in(stretch, line, remarks)
        line += stretch.count("\n") + 1


def _objects_in(text: str, line: int, remarks: Remarks) -> Iterator[Row]:
    start = end = 0
    while between := _BETWEEN.match(text, end):
        line += text.count("\n", start, between.end())
        start = between.end()
        if start == len(text):
            return
        cells, end = _object_at(text, start)
        source = text[start:end].strip()
        if cells is not None:
            yield Row(line, cells)
        elif CONFLICT_MARKER.fullmatch(source):
            remarks.add(Fault.CONFLICT, line)
        elif not source.startswith(COMMENT_MARKS):
            remarks.add(Fault.NOT_JSON, line)


def _object_at(text: str, start: int) -> tuple[dict[str, Value] | None, int]:
    """The object that starts at a place, if one does, and where to go on reading."""
    line_end = text.find("\n", start)
    if line_end < 0:
        line_end = len(text)
    if text[start] != "{":
        return None, line_end
    try:
        return _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        source = text[start:line_end].rstrip(", \t")
        # What is nested in a broken object of several lines must not pass for a run.
        is_indented = text.startswith((" ", "\t"), line_end + 1)
        return _python_dict(source), len(text) if is_indented else line_end


class _JsonConstants(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        name = node.id.lower()
        return ast.Constant(_CONSTANTS[name]) if name in _CONSTANTS else node


def _python_dict(source: str) -> dict[str, Value] | None:
    """The dict that Python printed. It also reads near-JSON, such as `.5` or a last comma."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = _JsonConstants().visit(ast.parse(source, mode="eval"))
        value = json.loads(json.dumps(ast.literal_eval(tree)))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return value if isinstance(value, dict) else None
