"""What `run` and `rerun` share."""

import contextlib
import sys
from collections.abc import Iterator

import click

from knoten.cli.options import PAIR
from knoten.console.failure import explain
from knoten.console.invocation import Invocation
from knoten.features.runs.execution import Unrecorded
from knoten.features.runs.process import Streams

capture_option = click.option(
    "--capture",
    type=PAIR,
    multiple=True,
    metavar="NAME=REGEX",
    help="A result from the output: the first group of the last match in any line.",
)


def streams(invocation: Invocation) -> Streams:
    """Under --json, standard output holds nothing else."""
    return sys.stderr if invocation.as_json else sys.stdout, sys.stderr


@contextlib.contextmanager
def exiting_as_the_command(invocation: Invocation) -> Iterator[None]:
    try:
        yield
    except Unrecorded as error:
        explain(error, invocation)
        invocation.exit_code = error.exit_code or 1
