import click

from knoten.console.invocation import Invocation
from knoten.features.team.merge_file import merge_file


@click.command("merge-file")
@click.argument("base", type=click.Path(readable=False))
@click.argument("ours", type=click.Path(readable=False))
@click.argument("theirs", type=click.Path(readable=False))
@click.option("--path", default="", help="The file's name, if it is graph.yaml and no node.")
@click.pass_obj
def command(invocation: Invocation, base: str, ours: str, theirs: str, path: str) -> None:
    """Git's merge driver for nodes: join two versions into OURS, and exit 1 on a conflict."""
    invocation.exit_code = int(not merge_file(base, ours, theirs, path=path).clean)
