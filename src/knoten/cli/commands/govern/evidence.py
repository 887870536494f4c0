import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from knoten.cli.options import json_option
from knoten.console.invocation import Invocation
from knoten.console.prose import counted, table
from knoten.errors import InvalidInput, storage_errors
from knoten.features.governance.commands.evidence import Evidence, evidence
from knoten.features.governance.deciding.evidence import judge_evidence

_SHOWN = 50
_LETTERS = {"complete": "C", "partial": "P", "opaque": "O", "conflicting": "X"}
_SIGNATURES = {True: "holds", False: "FAILS", None: "none"}


@click.command("evidence")
@click.argument("ids", nargs=-1)
@click.option("--read", metavar="FILE", help="Judge what --json once printed, without its graph.")
@json_option
@click.pass_obj
def command(invocation: Invocation, ids: tuple[str, ...], read: str | None) -> None:
    """Export each decision's record with --json, and say whether it is enough to go by."""
    if read is None:
        result = evidence.run(invocation.workspace, ids)
    else:
        decisions = _decisions(read)
        result = Evidence(decisions, list(map(judge_evidence, decisions)))
    invocation.report(result, _prose)


def _decisions(path: str) -> list[dict[str, Any]]:
    try:
        with storage_errors():
            return [{**each} for each in json.loads(Path(path).read_bytes())["decisions"]]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InvalidInput("this is not what `govern evidence --json` prints", path=path) from None


def _prose(result: Evidence) -> Iterator[str]:
    rows = [
        [
            str(number),
            " ".join(_LETTERS[grade] for grade in each.properties.values()),
            _SIGNATURES[each.signature_holds],
        ]
        for number, each in enumerate(result.judged, 1)
    ]
    yield from table([["decision", "1 2 3 4 5 6 7 8", "signature"], *rows[-_SHOWN:]])
    for each in result.judged[:1]:
        yield ", ".join(f"{number} {name}" for number, name in enumerate(each.properties, 1))
        yield ", ".join(f"{letter} {grade}" for grade, letter in _LETTERS.items())
    said = [
        sum(getattr(each, reader) for each in result.judged)
        for reader in ("sufficient", "checklist", "presence")
    ]
    yield f"{said[0]} of {counted(len(rows), 'record')} are sufficient."
    yield f"A checklist of containers passes {said[1]}, and mere presence {said[2]}."
