from collections.abc import Iterator

import click

from knoten.cli.invocation import Invocation
from knoten.cli.options import grouped, json_option, node_argument
from knoten.cli.prose import badge, fact, fate, some
from knoten.ops.show import NodeDetail, show
from knoten.text.values import as_text

_ENDS_SHOWN = 20
_SHOWN_APART = ("id", "type", "status", "cause", "links", "results", "repro", "attachments")


@click.command("show")
@node_argument()
@click.option("--all", "everything", is_flag=True, help="List every backlink.")
@json_option
@click.pass_obj
def command(invocation: Invocation, node: str, everything: bool) -> None:
    """Print the whole of one node, with the links that point at it."""
    limit = None if everything else _ENDS_SHOWN
    invocation.report(show.run(invocation.workspace, node), lambda shown: _prose(shown, limit))


def _prose(node: NodeDetail, limit: int | None) -> Iterator[str]:
    yield f"[{badge(node.verdict)}] {node.id}  ({node.type or 'no type'}, {node.path})"
    yield from fate(node, "  ")
    for key, value in node.frontmatter.items():
        malformed = key in ("results", "repro") and not isinstance(value, dict)
        if malformed or key not in _SHOWN_APART:
            yield from fact(key, as_text(value))
    for heading, values in (("results", node.results), ("repro", node.repro)):
        if values:
            yield f"  {heading}:"
            yield from (f"    {key}: {as_text(value)}" for key, value in values.items())
    if node.links or node.backlinks:
        yield "  links:"
    for link in node.links:
        extra = {key: value for key, value in link.items() if key not in ("rel", "to")}
        yield f"    → {link['rel']} {link['to']}" + (f"  {as_text(extra)}" if extra else "")
    for rel, sources in grouped((link["rel"], link["to"]) for link in node.backlinks).items():
        capped = " (--all lists them)" if limit and len(sources) > limit else ""
        yield f"    ← {rel} {some(sources, limit)}{capped}"
    if node.attachment_files:
        yield "  attachments:"
    for file in node.attachment_files or []:
        yield f"    {file.path}  ({'MISSING' if file.missing else f'{file.size_kb} kB'})"
    if node.body:
        yield from ["", *node.body.split("\n")]
