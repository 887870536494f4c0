"""Setting up the start hook in a project, and taking it out."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from knoten.errors import InvalidInput, NotFound, suggest
from knoten.features.agents.hooks.hosts import CLAUDE, HOSTS, Host
from knoten.features.agents.hooks.settings import with_hook, without_hook
from knoten.features.agents.pointer import file_for_claude, with_any_pointer, without_pointer
from knoten.features.agents.project_files import ProjectFiles

_PROJECT_SKILL = ".claude/skills/knoten/SKILL.md"


def host_named(name: str) -> Host:
    if name not in HOSTS:
        raise InvalidInput(f"knoten has no hook for '{name}'", hint=suggest(name, HOSTS))
    return HOSTS[name]


def install_hooks(files: ProjectFiles, agents: Sequence[str]) -> list[str]:
    """Plans the hook for these agents, or else for those in use. Gives notes for the user."""
    if files.top == Path.home().resolve():
        hint = "Run this in a project."
        raise InvalidInput("a hook in your home folder would run in every project", hint=hint)
    hosts = [host_named(name) for name in agents] or _hosts_in_use(files.top)
    notes = []
    for host in hosts:
        is_new = files.edit(host.settings, partial(with_hook, host=host))
        if not is_new:
            notes.append(f"{host.title} has the hook already.")
            continue
        _refuse_if_outside(files, host)
        notes.append(f"{host.title} now gets `knoten prime` when a session starts.")
        if host.remark:
            notes.append(host.remark)
    if CLAUDE in hosts and _is_inside(files, file_for_claude(files)):
        files.edit(file_for_claude(files), with_any_pointer)
    others = [name for name, host in HOSTS.items() if host not in hosts]
    if others and not agents:
        notes.append(f"No sign here of {', '.join(others)}; --agent NAME sets one up.")
    return notes


def uninstall_hooks(files: ProjectFiles, agents: Sequence[str]) -> list[str]:
    """Plans to take out the hook of these agents, or else of all. Gives notes for the user."""
    notes = []
    for host in [host_named(name) for name in agents] or HOSTS.values():
        if not files.edit(host.settings, partial(without_hook, host=host)):
            continue
        _refuse_if_outside(files, host)
        notes.append(f"{host.title} no longer has the hook.")
        # While the project has the skill, the pointer belongs to that.
        if host == CLAUDE and files.text(_PROJECT_SKILL) is None:
            _remove_pointer(files)
    return notes or ["There is no hook of knoten's to take out."]


def _remove_pointer(files: ProjectFiles) -> None:
    name = file_for_claude(files)
    if _is_inside(files, name):
        files.edit(name, without_pointer)


def _hosts_in_use(top: Path) -> list[Host]:
    hosts = [host for host in HOSTS.values() if any((top / sign).exists() for sign in host.signs)]
    if not hosts:
        hint = f"Name yours with --agent: {', '.join(HOSTS)}."
        raise NotFound(f"nothing in {top} shows which agent it uses", hint=hint)
    return hosts


def _is_inside(files: ProjectFiles, name: str) -> bool:
    return files.target(name).is_relative_to(files.top)


def _refuse_if_outside(files: ProjectFiles, host: Host) -> None:
    if not _is_inside(files, host.settings):
        raise InvalidInput(
            f"this leads to {files.target(host.settings)}, which other projects may share",
            path=str(files.top / host.settings),
            hint="Nothing was written. Replace the link with a copy, or name other agents.",
        )
