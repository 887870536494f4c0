"""The primer for an agent that did not ask for it, and so must get no error and no long wait."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TypeVar

from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput, KnotenError
from knoten.features.agents.prime import USUAL_BUDGET, prime
from knoten.features.agents.priming.quoting import quoted

Answer = TypeVar("Answer")

_OPENING = "This project keeps a research memory in knoten"
_LONGEST_REASON = 300


def unasked_primer(workspace: Workspace, seconds: float, budget: int = USUAL_BUDGET) -> str:
    """The primer, or a line that says why there is none. Without a graph it is empty."""
    text = within(seconds, lambda: _primer_or_reason(workspace, budget))
    if text is None and workspace.place.has_files:
        return f"{_OPENING}, which took over {seconds:g} s to read. `knoten prime` sums it up.\n"
    return text or ""


def within(seconds: float, work: Callable[[], Answer]) -> Answer | None:
    """What `work` gives, or None if that takes too long. It cannot keep the process alive."""
    answers: list[Answer] = []
    thread = threading.Thread(target=lambda: answers.append(work()), daemon=True)
    thread.start()
    thread.join(seconds)
    return answers[0] if answers else None


def cut_to(text: str, size: int) -> str:
    """As many whole lines as fit into `size` bytes, and a line that says so if some do not."""
    data = text.encode(errors="replace")
    if len(data) <= size:
        return text
    remark = "The rest is left out; `knoten prime` has it.\n"
    return data[: data.rfind(b"\n", 0, size - len(remark)) + 1].decode() + remark


def _primer(workspace: Workspace, budget: int) -> str:
    try:
        return prime.run(workspace, budget=budget).text
    except InvalidInput:
        if budget >= USUAL_BUDGET:
            raise
    return prime.run(workspace).text  # the budget was less than this graph needs


def _primer_or_reason(workspace: Workspace, budget: int) -> str:
    try:
        return _primer(workspace, budget)
    except Exception as error:  # even after a bug, the agent should hear that there is a memory
        if not workspace.place.has_files:
            return ""
        reason = quoted(
            str(error) if isinstance(error, KnotenError) else repr(error), _LONGEST_REASON
        )
        return f"{_OPENING}, but it is broken: {reason}. `knoten validate` says more.\n"
