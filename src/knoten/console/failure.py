"""Telling the user why a command failed, and what to type next."""

import shlex

from knoten.console.invocation import Invocation
from knoten.console.prose import counted, violation_lines
from knoten.console.terminal import warn
from knoten.errors import KnotenError, StorageError
from knoten.model.violation import Refused


def explain(error: KnotenError, invocation: Invocation) -> None:
    """Prints an error, as prose or as JSON. A refusal comes with the command that would mend it."""
    if isinstance(error, Refused) and error.flags:
        command = _command_with(invocation.words, error.flags)
        error.hint = (
            f"Nothing was written. Next, with your own words in place of the dots:\n{command}"
        )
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


def _command_with(words: list[str], flags: list[str]) -> str:
    """The command line with these flags added, before any `--`."""
    end = words.index("--") if "--" in words else len(words)
    before_dashes = shlex.join(_without_replaced(words[:end], flags))
    return " ".join([before_dashes, *flags, shlex.join(words[end:])]).rstrip()


def _without_replaced(words: list[str], flags: list[str]) -> list[str]:
    """The command less the arguments that `flags` replace, such as a bad `--field cause=`."""
    replaced = {
        (flag, value.partition("=")[0])
        for flag, value, *_ in map(shlex.split, flags)
        if flag != "--link"  # a node may have several links of one relation
    }
    kept: list[str] = []
    for word in words:
        if kept and (kept[-1], word.partition("=")[0]) in replaced:
            kept.pop()
        else:
            kept.append(word)
    return kept
