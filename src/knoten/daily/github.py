"""Violations as GitHub Actions shows them: beside the line, and in the job's summary."""

from __future__ import annotations

import html
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from knoten.daily.validate import Validation

_MESSAGE_ESCAPES = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | {ord(":"): "%3A", ord(","): "%2C"}
_SUMMARY_CHARACTERS = 200_000  # safely under the 1 MiB that a step may write


class _Annotation(NamedTuple):
    level: str
    file: str
    """Its path from the top of the job's checkout."""
    line: int
    rule: str
    message: str


def annotate(result: Validation, root: str, *, beside_json: bool) -> None:
    """Prints an annotation for each fault, and lists them all in the job's summary."""
    found = list(_annotations(result, root))
    stream = sys.stderr if beside_json else sys.stdout  # the runner reads both
    for annotation in found:
        stream.write(_workflow_command(annotation))
    # A step shows only ten annotations of each kind.
    summary_file = os.environ.get("GITHUB_STEP_SUMMARY")
    if found and summary_file:
        with open(summary_file, "a", encoding="utf-8") as page:
            page.write(_summary(found))


def _annotations(result: Validation, root: str) -> Iterator[_Annotation]:
    folder = os.path.relpath(root, os.path.realpath(os.environ.get("GITHUB_WORKSPACE", ".")))

    def in_checkout(path: str) -> str:
        return os.path.normpath(os.path.join(folder, path)).replace(os.sep, "/")

    for file in result.unreadable:
        yield _Annotation("error", in_checkout(file.path), file.line, "unreadable", file.message)
    for violation in [*result.violations, *result.warnings]:
        level = "warning" if violation.warning else "error"
        path = in_checkout(violation.path or "")
        yield _Annotation(level, path, violation.line or 1, violation.rule, violation.message)


def _workflow_command(annotation: _Annotation) -> str:
    file = annotation.file.translate(_PROPERTY_ESCAPES)
    title = annotation.rule.translate(_PROPERTY_ESCAPES)
    message = "".join(filter(str.isprintable, annotation.message.translate(_MESSAGE_ESCAPES)))
    return f"::{annotation.level} file={file},line={annotation.line},title={title}::{message}\n"


def _summary(found: list[_Annotation]) -> str:
    listing = "".join(
        html.escape(f"{file}:{line}: {level} [{rule}] {message}\n")
        for level, file, line, rule, message in found
    )
    if len(listing) > _SUMMARY_CHARACTERS:
        listing = f"{listing[:_SUMMARY_CHARACTERS]}… cut short; run knoten validate --all\n"
    return f"### knoten validate\n\n<pre>\n{listing}</pre>\n"
