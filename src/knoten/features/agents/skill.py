"""The skill that teaches a coding agent the loop, and the hook that reminds it."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from knoten.console.command import Command, Flag
from knoten.console.invocation import Invocation
from knoten.engine.arguments import Words, several
from knoten.engine.result import Result
from knoten.errors import InvalidInput, storage_errors
from knoten.features.agents.hooks.hosts import HOSTS
from knoten.features.agents.hooks.install import install_hooks, uninstall_hooks
from knoten.features.agents.pointer import AGENTS_FILE, file_for_claude, with_pointer
from knoten.features.agents.project_files import ProjectFiles
from knoten.resources import PACKAGE
from knoten.store.git.repository import Repository

_FOLDERS = (".agents/skills/knoten", ".claude/skills/knoten")


@dataclass
class Skill(Result):
    text: str
    installed: list[str]
    """The files that were written."""
    removed: list[str] = field(default_factory=list)
    """The files that the hook or the pointer was taken out of. One with nothing else is gone."""
    notes: list[str] = field(default_factory=list)


def skill(
    *,
    install: bool = False,
    project: bool = False,
    hooks: bool = False,
    agents: Words = (),
    uninstall: bool = False,
    folder: str | os.PathLike[str] = ".",
) -> Skill:
    """The skill's text. `install` copies it to the user's folders where agents look.

    `project` installs it in the repository around `folder` instead, with a pointer in AGENTS.md and
    CLAUDE.md. `hooks` sets up the start hook there, for `agents` or else for those that the project
    uses, and with `uninstall` takes it out.
    """
    if (agents or uninstall) and not hooks:
        raise InvalidInput("--agent and --uninstall are about the hook", hint="Add --hooks.")
    if uninstall and (install or project):
        raise InvalidInput("--uninstall does not go with --install or --project")
    with storage_errors():
        result = Skill(_skill_text(), [])
        if hooks:
            _change_hooks(result, _project_top(folder), several(agents), uninstall)
        if install or project:
            _copy_skill(result, _project_top(folder) if project else Path.home())
        if project:
            _point_to_skill(result, _project_top(folder))
    result.installed = list(dict.fromkeys(result.installed))
    return result


def _skill_text() -> str:
    # Skill installers look in the repository's `skills/`, from where a build copies it.
    packaged = Path(PACKAGE, "SKILL.md")
    source = packaged if packaged.exists() else Path(PACKAGE).parents[1] / "skills/knoten/SKILL.md"
    return source.read_text("utf-8")


def _project_top(folder: str | os.PathLike[str]) -> Path:
    """The top of the repository around a folder, or else the folder itself."""
    repository = Repository.around(os.fspath(folder))
    return Path(repository.top if repository else folder)


def _change_hooks(result: Skill, top: Path, agents: list[str], uninstall: bool) -> None:
    if not top.is_dir():
        raise InvalidInput(f"no folder {top}")
    files = ProjectFiles(top)
    if uninstall:
        result.notes = uninstall_hooks(files, agents)
        result.removed = files.save()
    else:
        result.notes = install_hooks(files, agents)
        result.installed = files.save()


def _copy_skill(result: Skill, base: Path) -> None:
    for place in _FOLDERS:
        path = base / place / "SKILL.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(result.text.encode())
        result.installed.append(str(path))


def _point_to_skill(result: Skill, top: Path) -> None:
    files = ProjectFiles(top)
    for name in (AGENTS_FILE, file_for_claude(files)):
        files.edit(name, with_pointer)
        result.installed.append(str(top / name))
    files.save()


def _prose(result: Skill) -> list[str]:
    lines = [f"+ {path}" for path in result.installed]
    lines += [f"- {path}" for path in result.removed]
    return [*lines, *result.notes] or result.text.splitlines()


def _run(invocation: Invocation, on_start: str | None, **arguments: Any) -> None:
    if on_start:
        from knoten.features.agents.hooks import on_start as hook  # it imports the whole engine

        sys.stdout.write(hook.on_start(HOSTS[on_start], invocation.folder))
    else:
        invocation.report(skill(folder=invocation.folder or ".", **arguments), _prose)


COMMAND = Command(
    skill,
    help="Print the skill that teaches a coding agent the loop, or set up its start hook.",
    flags={
        "install": Flag("Copy it to your folders where agents look."),
        "project": Flag("Install it in this repository instead."),
        "hooks": Flag("Give this project's agents `knoten prime` at each start."),
        "agents": Flag(f"Only this one: {', '.join(HOSTS)}.", "NAME", "--agent"),
        "uninstall": Flag("With --hooks, take the hook out."),
        "on_start": Flag(
            "Answer an agent's start event. The hook runs this.", "NAME", choices=[*HOSTS]
        ),
    },
    omit=("folder",),
    run=_run,
)
