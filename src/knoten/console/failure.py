"""Telling the user why a command failed, and what to type next."""

import itertools
import shlex

from knoten.console.invocation import Invocation
from knoten.console.prose import counted, violation_lines
from knoten.console.terminal import warn
from knoten.errors import KnotenError, StorageError
from knoten.model.violation import Refused
from knoten.text.values import is_missing

_MOST_IDS_REPEATED = 20

_Flag = tuple[str, str]
"""A flag and its value."""


def explain(error: KnotenError, invocation: Invocation) -> None:
    """Prints an error, as prose or as JSON. A refusal comes with the command that would mend it."""
    if isinstance(error, Refused) and error.flags:
        error.hint = _next_command(error, invocation)
    if invocation.as_json:
        invocation.print_json(error.to_json())
    elif isinstance(error, Refused) and error.violations:
        reasons = counted(len(error.violations), "reason")
        warn(
            f"REJECTED, for {reasons}", error.hint, violation_lines(error.violations, places=False)
        )
    elif isinstance(error, StorageError):  # git's complaints run over several lines
        first, *more = (line for line in str(error).split("\n") if line)
        warn(first, error.hint, (f"  {line}" for line in more))
    else:
        warn(str(error), error.hint)


def _next_command(error: Refused, invocation: Invocation) -> str:
    """The hint of a refusal: the same command, with those of the mending flags that it has."""
    flags = [flag for mend in error.flags for flag in _flags_of(mend, invocation)]
    if not flags:
        return "Nothing was written. Mend the above and run it again."
    opening = "Next"
    if not all(_flags_of(found.mend or "", invocation) for found in error.violations):
        opening = "Flags mend only some of this. Settle the rest, and then"
    command = _command_with(invocation.words, list(dict.fromkeys(flags)))
    if 0 < len(invocation.piped_ids) <= _MOST_IDS_REPEATED:
        command = f"echo {shlex.join(invocation.piped_ids)} | {command}"
    elif invocation.stdin_taken:
        opening += " pipe the same input into this"
    return f"Nothing was written. {opening}, with your own words in place of the dots:\n{command}"


def _flags_of(mend: str, invocation: Invocation) -> list[_Flag]:
    """The flags of a mend that the command has, as that command spells them."""
    words = shlex.split(mend)
    flags = []
    for name, value in zip(words[::2], words[1::2], strict=True):
        if name == "--field" and value.startswith("type=") and "--type" in invocation.options:
            flags.append(("--type", value.removeprefix("type=")))
        elif name in invocation.options:
            flags.append((name, value))
    return flags


def _command_with(words: list[str], flags: list[_Flag]) -> str:
    """The command line with these flags, before any `--`, and without those that they replace."""
    end = words.index("--") if "--" in words else len(words)
    kept: list[str] = []
    for word in words[:end]:
        if kept and any(_replaces(flag, (kept[-1], word)) for flag in flags):
            kept.pop()
        else:
            kept.append(word)
    return shlex.join([*kept, *itertools.chain(*flags), *words[end:]])


def _replaces(new: _Flag, old: _Flag) -> bool:
    """Whether a flag takes the place of one that was typed. Links, tags and prose add up."""
    (name, value), (old_name, old_value) = new, old
    if name != old_name or name in ("--link", "--tag"):
        return False
    if name in ("--status", "--type"):
        return True
    key, _, text = old_value.partition("=")
    return key == value.partition("=")[0] and (name != "--section" or is_missing(text))
