import click

from knoten.cli.options import TEXT, json_option, read_text, semantic_option
from knoten.console.invocation import Invocation
from knoten.features.requests.runner import run_request
from knoten.graph import OFFER


@click.command("request")
@click.argument("ops", type=TEXT)
@click.option("--atomic", is_flag=True, help="Judge it as one change, and write all or none.")
@json_option
@semantic_option
@click.pass_obj
def command(invocation: Invocation, ops: str, atomic: bool) -> None:
    """Run calls such as 'verbs()', a chain a() | b(x=$prev.id) or a batch [a(), b()]; - is stdin.

    It prints JSON, and exits with 1 if any call failed.
    """
    invocation.as_json = True
    text = read_text(invocation, ops) if ops == "-" else ops
    envelope = run_request(invocation.workspace, OFFER, text or "", atomic=atomic)
    invocation.print_json(envelope)
    invocation.exit_code = int(envelope["status"] != "success")
