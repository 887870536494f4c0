"""The lines in AGENTS.md or CLAUDE.md that tell an agent of the memory."""

from __future__ import annotations

import re

from knoten.features.agents.project_files import ProjectFiles
from knoten.text.files import line_ending

AGENTS_FILE = "AGENTS.md"
_CLAUDE_FILE = "CLAUDE.md"
_POINTER = """\
<!-- knoten -->
This project keeps a research memory. Run `knoten query` before an experiment, and file the outcome
afterwards, failures included. `knoten prime` says where the work stands, and `knoten skill`
explains the loop.
<!-- /knoten -->"""
_BLOCK = r"<!-- knoten -->(?:(?!<!-- knoten -->)[\s\S])*?<!-- /knoten -->"
_CODE = r"(?s)```.*?```|`[^`\n]*`"
_IMPORT = r"(?<!\S)@(?:\./)?AGENTS\.md(?!\S)"


def file_for_claude(files: ProjectFiles) -> str:
    """Where Claude Code will find a pointer: AGENTS.md if CLAUDE.md imports it, else CLAUDE.md."""
    prose = re.sub(_CODE, "", files.text(_CLAUDE_FILE) or "")
    return AGENTS_FILE if re.search(_IMPORT, prose) else _CLAUDE_FILE


def with_pointer(text: str | None) -> str:
    """The text with the pointer at its end, or in place of the one that it has."""
    if text is None:
        return f"{_POINTER}\n"
    newline = line_ending(text)
    block = _POINTER.replace("\n", newline)
    replaced, count = re.subn(_BLOCK, block, text)
    return replaced if count else f"{text}{newline}{block}{newline}"


def with_any_pointer(text: str | None) -> str:
    """The text with a pointer. One that it has stays as it is."""
    return text if text and re.search(_BLOCK, text) else with_pointer(text)


def without_pointer(text: str | None) -> str | None:
    """The text as it was before it got the pointer. None if the file was made for it."""
    if text is None or re.fullmatch(rf"{_BLOCK}\r?\n", text):
        return None
    at_end = rf"\r?\n{_BLOCK}\r?\n\Z"
    return re.sub(rf"{at_end}|{_BLOCK}(?:\r?\n)?", "", text)
