"""Violations as GitHub Actions shows them: beside the line, and in the job's summary."""

import html
import os
import sys

from knoten.daily.validate import Validation

_MESSAGE = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_PROPERTY = _MESSAGE | {ord(":"): "%3A", ord(","): "%2C"}
_SUMMARY_CHARACTERS = 200_000  # safely under the 1 MiB that a step may write


def annotate(result: Validation, root: str, *, beside_json: bool) -> None:
    folder = os.path.relpath(root, os.path.realpath(os.environ.get("GITHUB_WORKSPACE", ".")))
    findings = [
        ("error", file.path, file.line, "unreadable", file.message) for file in result.unreadable
    ]
    findings += [
        (
            "warning" if found.warning else "error",
            found.path or "",
            found.line or 1,
            found.rule,
            found.message,
        )
        for found in [*result.violations, *result.warnings]
    ]
    stream = sys.stderr if beside_json else sys.stdout  # the runner reads both
    listing = ""
    for level, path, line, rule, message in findings:
        file = os.path.normpath(os.path.join(folder, path)).replace(os.sep, "/")
        place = f"file={file.translate(_PROPERTY)},line={line},title={rule.translate(_PROPERTY)}"
        printable = "".join(char for char in message.translate(_MESSAGE) if char.isprintable())
        stream.write(f"::{level} {place}::{printable}\n")
        listing += html.escape(f"{file}:{line}: {level} [{rule}] {message}\n")
    # A step shows only ten annotations of each kind.
    if listing and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        cut = "… cut short; run knoten validate --all\n" * (len(listing) > _SUMMARY_CHARACTERS)
        with open(summary, "a", encoding="utf-8") as page:
            page.write(
                f"### knoten validate\n\n<pre>\n{listing[:_SUMMARY_CHARACTERS]}{cut}</pre>\n"
            )
