"""Putting a log's open questions to the person at the terminal."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from knoten.console.terminal import escape_controls
from knoten.engine.operation import Operation
from knoten.engine.workspace import Workspace
from knoten.features.imports.meaning.questions import OpenQuestions, Question
from knoten.features.imports.meaning.statuses import MEANINGS
from knoten.features.imports.outcome import Imported
from knoten.model.numbers import metric_and_goal

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation


def asking(
    invocation: Invocation,
    importing: Operation[..., Imported],
    workspace: Workspace,
    /,
    metric: Sequence[str],
    statuses: Mapping[str, str],
    **arguments: Any,
) -> Imported:
    """Imports, and asks what is open. With nobody to ask, the refusal has the command to paste."""
    metrics, meanings = list(metric), dict(statuses)
    while True:
        try:
            return importing.run(workspace, metric=metrics, statuses=meanings, **arguments)
        except OpenQuestions as refusal:
            if invocation.as_json or not (sys.stdin.isatty() and sys.stderr.isatty()):
                refusal.answer_in(invocation.words)
                raise
            for question in refusal.questions:
                if question.word is None:
                    metrics.append(_ask_for_metric(question))
                else:
                    meanings[question.word] = _prompt(question, MEANINGS)


def _ask_for_metric(question: Question) -> str:
    """The answer may be a name, a goal, or both."""
    answer = _prompt(question)
    if answer.lower() in ("min", "max"):
        return f"{metric_and_goal(question.guess)[0]}:{answer}"
    return answer


def _prompt(question: Question, choices: Sequence[str] = ()) -> str:
    import click

    kind = click.Choice(choices, case_sensitive=False) if choices else click.STRING
    text = escape_controls(f"{question.text} [{question.guess}]")
    answer = click.prompt(
        text, question.guess, type=kind, err=True, show_choices=False, show_default=False
    )
    return str(answer).strip()
