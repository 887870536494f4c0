"""The agents that can run a start hook, and how each one wants it written and answered."""

from __future__ import annotations

from typing import Any, NamedTuple

SIGNATURE = "skill --on-start"
"""A hook whose command holds these words is ours."""
TIMEOUT_SECONDS = 30

# Projects commit this line, and Codex and Gemini ask again for trust if it changes. So it names no
# path of one machine, and leaves all that it can to knoten. Only a knoten that succeeds is heard,
# which makes one that is missing, old or crashing silent. It needs `sh -c` because some agents
# use the user's own shell. PATH comes first, so that the plugin seldom runs a project's program.
_COMMAND = (
    "sh -c 'exec 2>/dev/null; for knoten in knoten"
    ' "./$(git rev-parse --show-cdup).venv/bin/knoten" "${CLAUDE_PROJECT_DIR:-.}/.venv/bin/knoten";'
    ' do primer=$("$knoten" ARGUMENTS) && { printf %s "$primer"; break; }; done; exit 0\''
)
_SOURCES = "startup|resume|clear|compact"


class Host(NamedTuple):
    """An agent, as the program that runs the hook."""

    name: str
    title: str
    settings: str
    """The project's file that lists its hooks."""
    signs: tuple[str, ...]
    """A project uses the agent if it has any of these paths."""
    matcher: str | None = None
    """The kinds of start on which the hook runs. None is all."""
    timeout: int = TIMEOUT_SECONDS
    """In the agent's own unit."""
    allows_comments: bool = False
    is_flat: bool = False
    """Whether it has Cursor's shapes for settings and answers, and not Claude Code's."""
    remark: str | None = None
    """What to tell the user who has just set it up."""

    @property
    def event(self) -> str:
        return "sessionStart" if self.is_flat else "SessionStart"

    @property
    def entry(self) -> dict[str, Any]:
        """What goes into the event's list in the settings."""
        command = _COMMAND.replace("ARGUMENTS", f"{SIGNATURE} {self.name}")
        handler = {"command": command, "timeout": self.timeout}
        if self.is_flat:
            return handler
        matcher = {"matcher": self.matcher} if self.matcher else {}
        return {**matcher, "hooks": [{"type": "command", **handler}]}

    def answer(self, context: str) -> dict[str, Any]:
        """What the hook prints in order to put a text before the model."""
        if self.is_flat:
            return {"additional_context": context}
        return {"hookSpecificOutput": {"hookEventName": self.event, "additionalContext": context}}


CLAUDE = Host("claude", "Claude Code", ".claude/settings.json", (".claude", "CLAUDE.md"), _SOURCES)
CODEX = Host(
    "codex",
    "Codex",
    ".codex/hooks.json",
    (".codex",),
    _SOURCES,
    remark="Codex skips a new hook until you trust it: type /hooks there.",
)
GEMINI = Host(
    "gemini",
    "Gemini CLI",
    ".gemini/settings.json",
    (".gemini", "GEMINI.md"),
    timeout=TIMEOUT_SECONDS * 1000,
    allows_comments=True,
    remark="Gemini CLI runs no hook after compaction, so have it run `knoten prime` then.",
)
CURSOR = Host(
    "cursor",
    "Cursor",
    ".cursor/hooks.json",
    (".cursor", ".cursorrules"),
    allows_comments=True,
    is_flat=True,
    remark="Cursor runs no hook after compaction, and its cloud agents skip this one.",
)

HOSTS: dict[str, Host] = {host.name: host for host in (CLAUDE, CODEX, GEMINI, CURSOR)}
