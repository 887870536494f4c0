from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.content import compression_lines, content_arguments, content_options
from knoten.cli.invocation import Invocation
from knoten.cli.options import TEXT, read_text
from knoten.cli.prose import aftermath, badge, fact
from knoten.ops.commit import Committed, commit


@click.command("commit")
@click.argument("id", type=TEXT)
@click.option("--type", type=TEXT, help="Such as hypothesis, experiment or finding.")
@content_options
@click.option("--file", metavar="NODE.md", help="A whole node; - is stdin.")
@click.option("--frontmatter", metavar="FILE", help="The node's YAML; - is stdin.")
@click.option("--body", metavar="FILE", help="The node's markdown; - is stdin.")
@click.pass_obj
def command(
    invocation: Invocation,
    /,
    file: str | None,
    frontmatter: str | None,
    body: str | None,
    **options: Any,
) -> None:
    """File a new node, if it keeps the graph's rules. This does not call git.

    --section, --link, --result, --field and --tag may be repeated.
    """
    result = commit.run(
        invocation.workspace,
        text=read_text(invocation, file),
        frontmatter=read_text(invocation, frontmatter),
        body=read_text(invocation, body),
        **content_arguments(invocation, **options),
    )
    invocation.report(result, prose, ok=True)


def prose(result: Committed) -> Iterator[str]:
    if result.diff is None:
        yield f"+ {result.path}"
    yield from compression_lines(result.compressed)
    if result.warning:
        yield result.warning
    for other in result.similar or []:
        yield f"  [{badge(other.verdict)}] {other.id}  {other.title}"
        yield from fact("why it died", other.why_it_died, "    ")
        yield from fact("UNBLOCKED", other.unblocked, "    ")
    yield from aftermath(result)
