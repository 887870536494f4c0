"""The skill that teaches a coding agent the loop."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from knoten.engine.result import Result
from knoten.errors import storage_errors
from knoten.resources import PACKAGE
from knoten.store.git.repository import Repository

_FOLDERS = (".agents/skills/knoten", ".claude/skills/knoten")
_POINTER = """\
<!-- knoten -->
This project keeps a research memory. Run `knoten query` before an experiment, and file the outcome
afterwards, failures included. `knoten skill` explains the loop.
<!-- /knoten -->"""


@dataclass
class Skill(Result):
    text: str
    installed: list[str]


def skill(
    *, install: bool = False, project: bool = False, folder: str | os.PathLike[str] = "."
) -> Skill:
    """The skill's text. `install` copies it to the user's folders where agents look.

    `project` installs it in the repository around `folder` instead, with a pointer in AGENTS.md.
    """
    with storage_errors():
        text = _text()
        if not (install or project):
            return Skill(text, [])
        repository = Repository.around(os.fspath(folder)) if project else None
        base = Path(repository.top if repository else folder) if project else Path.home()
        written = [base / place / "SKILL.md" for place in _FOLDERS]
        for path in written:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        if project:
            written.append(_point_to_skill(base / "AGENTS.md"))
    return Skill(text, [str(path) for path in written])


def _text() -> str:
    # Skill installers look in the repository's `skills/`, from where a build copies it.
    packaged = Path(PACKAGE, "SKILL.md")
    source = packaged if packaged.exists() else Path(PACKAGE).parents[1] / "skills/knoten/SKILL.md"
    return source.read_text("utf-8")


def _point_to_skill(path: Path) -> Path:
    old = path.read_bytes() if path.exists() else b""
    block = _POINTER.encode()
    new, replaced = re.subn(rb"(?s)<!-- knoten -->.*?<!-- /knoten -->", block, old)
    path.write_bytes(new if replaced else old + b"\n" * bool(old) + block + b"\n")
    return path
