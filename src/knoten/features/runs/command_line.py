"""What `run` and `rerun` share on the command line."""

import sys

from knoten.console.command import Flag
from knoten.console.invocation import Invocation
from knoten.features.runs.command.process import Streams

CAPTURE = Flag(
    "A result from the output: the first group of the last match in any line.", "NAME=REGEX"
)


def streams_for(invocation: Invocation) -> Streams:
    """Where the command's output is shown. Under --json, standard output is for the JSON alone."""
    if invocation.as_json:
        return sys.stderr, sys.stderr
    return sys.stdout, sys.stderr
