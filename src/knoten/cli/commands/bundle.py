from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import as_of_option, json_option, selection_options
from knoten.console.invocation import Invocation
from knoten.console.prose import counted, some
from knoten.features.mounts.bundle import Bundled, bundle


@click.command("bundle")
@click.option("-o", "--out", "file", required=True, metavar="FILE", help="Such as results.knoten.")
@as_of_option
@selection_options
@json_option
@click.pass_obj
def command(invocation: Invocation, /, **options: Any) -> None:
    """Write one file that another team can verify, and mount or import."""
    invocation.report(bundle.run(invocation.workspace, **options), _prose)


def _prose(result: Bundled) -> Iterator[str]:
    signed = f"signed by {result.signer}" if result.signer else "not signed"
    yield f"{result.path}: {counted(result.nodes, 'node')}, {signed}"
    yield result.identity
    if result.outside:
        yield f"! It links to nodes that it does not hold: {some(result.outside, 10)}"
