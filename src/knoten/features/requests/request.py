"""Running calls that are written in the request language."""

from __future__ import annotations

from typing import Any

from knoten.console.command import Argument, Command, Flag
from knoten.console.flags import SEMANTIC, text_or_stdin
from knoten.console.invocation import Invocation
from knoten.engine.operation import procedure
from knoten.engine.workspace import Workspace
from knoten.features.requests.presentation import Format, Look, Presentation
from knoten.features.requests.runner import run_request


@procedure("request", needs_files=False)
def request(
    workspace: Workspace,
    ops: str,
    *,
    atomic: bool = False,
    presentation: Presentation = "verbose",
    format: Format = "json",
) -> dict[str, Any]:
    """Run calls in the request language. With `atomic`, all of them land or none.

    The `presentation` "agent" shortens the results, and a `format` makes tables of their lists.
    """
    look = Look(presentation, format)
    return look.applied(run_request(workspace, ops, atomic=atomic), workspace.clock())


def _read_ops(invocation: Invocation, ops: str) -> str:
    invocation.as_json = True  # even a failure to read them is reported in JSON
    return text_or_stdin(invocation, ops)


def _run(invocation: Invocation, ops: str, **options: Any) -> None:
    envelope = request.run(invocation.workspace, ops, **options)
    invocation.print_json(envelope)
    invocation.exit_code = 0 if envelope["status"] == "success" else 1


COMMAND = Command(
    request,
    help="Run calls such as 'verbs()', a chain a() | b(x=$prev.id) or a batch [a(), b()]; "
    "- is stdin.\n\nIt prints JSON, and exits with 1 if any call failed.",
    flags={
        "ops": Argument(convert=_read_ops),
        "atomic": Flag("Judge it as one change, and write all or none."),
        "presentation": Flag("agent gives short ids and relative times, and omits what is empty."),
        "format": Flag("Give lists of records as tables. auto does so from two records."),
        "semantic": SEMANTIC,
    },
    run=_run,
)
