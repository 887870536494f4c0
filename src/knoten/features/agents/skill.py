"""The skill that teaches a coding agent the loop."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from knoten.console.command import Command, Flag
from knoten.console.invocation import Invocation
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
    """The files that were written."""


def skill(
    *, install: bool = False, project: bool = False, folder: str | os.PathLike[str] = "."
) -> Skill:
    """The skill's text. `install` copies it to the user's folders where agents look.

    `project` installs it in the repository around `folder` instead, with a pointer in AGENTS.md.
    """
    with storage_errors():
        text = _skill_text()
        if not (install or project):
            return Skill(text, [])
        base = _project_top(folder) if project else Path.home()
        written = [base / place / "SKILL.md" for place in _FOLDERS]
        for path in written:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        if project:
            written.append(_point_to_skill(base / "AGENTS.md"))
    return Skill(text, [str(path) for path in written])


def _skill_text() -> str:
    # Skill installers look in the repository's `skills/`, from where a build copies it.
    packaged = Path(PACKAGE, "SKILL.md")
    source = packaged if packaged.exists() else Path(PACKAGE).parents[1] / "skills/knoten/SKILL.md"
    return source.read_text("utf-8")


def _project_top(folder: str | os.PathLike[str]) -> Path:
    """The top of the repository around a folder, or else the folder itself."""
    repository = Repository.around(os.fspath(folder))
    return Path(repository.top if repository else folder)


def _point_to_skill(path: Path) -> Path:
    """Adds the pointer to a file, or replaces the one that it has."""
    old = path.read_bytes() if path.exists() else b""
    block = _POINTER.encode()
    new, replaced = re.subn(rb"(?s)<!-- knoten -->.*?<!-- /knoten -->", block, old)
    if not replaced:
        gap = b"\n" if old else b""
        new = old + gap + block + b"\n"
    path.write_bytes(new)
    return path


def _prose(result: Skill) -> list[str]:
    if result.installed:
        return [f"+ {path}" for path in result.installed]
    return result.text.splitlines()


def _run(invocation: Invocation, install: bool, project: bool) -> None:
    result = skill(install=install, project=project, folder=invocation.folder or ".")
    invocation.report(result, _prose)


COMMAND = Command(
    skill,
    help="Print the skill that teaches a coding agent the loop.",
    flags={
        "install": Flag("Copy it to your folders where agents look."),
        "project": Flag("Install it in this repository instead."),
    },
    omit=("folder",),
    run=_run,
)
