from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import TEXT, json_option, scope_options, semantic_option
from knoten.console.invocation import Invocation
from knoten.console.prose import badge, counted, fact, fate, some
from knoten.console.run_prose import placed, run_rows
from knoten.daily.query import QueryResult, query
from knoten.text.markdown import one_line
from knoten.text.values import as_text

_PROSE_LIMIT, _JSON_LIMIT = 10, 20
_WIDTH = 200
_FOLDED_SHOWN = 3
_INDENT = "    "


@click.command("query")
@click.argument("term", type=TEXT, nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Hits to show: 10, in JSON 20.")
@scope_options
@json_option
@semantic_option
@click.pass_obj
def command(
    invocation: Invocation, /, term: tuple[str, ...], limit: int | None, **scope: Any
) -> None:
    """Has this been tried? Search ids, titles, tags, frontmatter and prose, best first."""
    limit = limit or (_JSON_LIMIT if invocation.as_json else _PROSE_LIMIT)
    invocation.report(query.run(invocation.workspace, " ".join(term), limit=limit, **scope), _prose)


def _prose(result: QueryResult) -> Iterator[str]:
    claims = {claim.id: claim for claim in result.claims}
    for hit in result.hits:
        how = "weak: parts of words only" if hit.weak else f"matched: {some(hit.matched, 8)}"
        how = "through its runs" if hit.folded and not hit.matched else how
        how = "by meaning" if hit.by_meaning else how
        yield f"[{badge(hit)}] {hit.id}  ({how})"
        if hit.title:
            yield _INDENT + one_line(hit.title, _WIDTH)
        if claim := claims.get(hit.id):
            yield from fact("run", placed(claim.run), _INDENT)
            yield from fate(claim, _INDENT, _WIDTH)
            results = "" if claim.run and claim.run.metric else as_text(claim.results)[1:-1]
            yield from fact("results", one_line(results, _WIDTH), _INDENT)
        else:
            yield from fact("UNBLOCKED", hit.unblocked, _INDENT)
        if hit.folded:
            yield from fact("from", counted(len(hit.folded), "matching run"), _INDENT)
            yield from run_rows(hit.folded[:_FOLDED_SHOWN], f"{_INDENT}  ")
    if more := result.total + len(result.related) - sum(not hit.weak for hit in result.hits):
        yield f"{more} more match; --limit N shows more."
    yield result.note
