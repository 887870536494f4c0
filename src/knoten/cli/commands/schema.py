import click

from knoten.cli.options import json_option
from knoten.console.invocation import Invocation
from knoten.daily.schema import schema


@click.command("schema")
@json_option
@click.pass_obj
def command(invocation: Invocation) -> None:
    """Print a JSON Schema with which an editor can complete and check graph.yaml."""
    invocation.print_json(schema())
