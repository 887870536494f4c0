from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import grouped, json_option, node_argument, scope_options
from knoten.console.invocation import Invocation
from knoten.console.prose import badge, fact, fate, route, some
from knoten.console.run_prose import placed
from knoten.daily.show import NodeDetail, show
from knoten.model.node import OWN_KEY
from knoten.model.records import AMENDED, HELD, Hold, describe_amendment
from knoten.text.markdown import one_line
from knoten.text.values import as_text

_ENDS_SHOWN = 20
_SHOWN_APART = ("id", "type", "status", "cause", "links", "results", "repro", "attachments")


@click.command("show")
@node_argument()
@click.option("--all", "everything", is_flag=True, help="List every backlink and fall.")
@scope_options
@json_option
@click.pass_obj
def command(invocation: Invocation, /, node: str, everything: bool, **scope: Any) -> None:
    """Print the whole of one node, with the links that point at it."""
    limit = None if everything else _ENDS_SHOWN
    invocation.report(
        show.run(invocation.workspace, node, **scope), lambda shown: _prose(shown, limit)
    )


def _prose(node: NodeDetail, limit: int | None) -> Iterator[str]:
    place = f"{node.type or 'no type'}, {node.path or 'made in commits'}"
    yield f"[{badge(node)}] {node.id}  ({place})"
    for chain in (node.chains or [])[:limit]:
        yield from fact(
            "in question", f"{route(chain.route, chain.relations)}, which is {chain.kind}"
        )
    if limit and len(node.chains or []) > limit:
        yield f"  … and {len(node.chains or []) - limit} more falls; --all lists them"
    yield from fact(
        "sealed by", "nobody: it was edited by hand" if node.unsealed else node.sealed_by
    )
    yield from fact("run", placed(node.run))
    yield from fate(node, "  ")
    yield from _own_records(node.frontmatter.get(OWN_KEY))
    for key, value in node.frontmatter.items():
        if (
            key == OWN_KEY
            or (node.run and key in ("series", "step"))
            or (key == "commits" and node.commits is not None)
        ):
            continue
        malformed = key in ("results", "repro") and not isinstance(value, dict)
        if malformed or key not in _SHOWN_APART:
            yield from fact(key, as_text(value))
    for heading, values in (("results", node.results), ("repro", node.repro)):
        if values:
            yield f"  {heading}:"
            yield from (f"    {key}: {as_text(value)}" for key, value in values.items())
    if node.missing_commit:
        yield f"    ! the commit {node.missing_commit[:12]} is in no repository here"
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
    if node.commits:
        yield "  commits:"
    for commit in node.commits or []:
        yield from _commit(commit)
    if node.body:
        yield from ["", *node.body.split("\n")]


def _own_records(records: Any) -> Iterator[str]:
    for key, value in records.items() if isinstance(records, dict) else ():
        if key == "despite" and isinstance(value, dict):
            for fallen, entry in value.items():
                reason = entry.get("reason") if isinstance(entry, dict) else entry
                yield from fact("despite", f"{fallen}: {as_text(reason)}")
        elif key == AMENDED[1] and isinstance(value, list):
            for entry in value:
                told = (
                    describe_amendment(entry, None) if isinstance(entry, dict) else as_text(entry)
                )
                yield from fact("amended", told)
        elif key == HELD[1] and (hold := Hold.of(records)):
            yield from fact("held by", f"{hold.by} until {hold.until}")
        else:
            yield from fact(key, as_text(value))


def _commit(commit: Any) -> Iterator[str]:
    made = (
        f"{commit['hash'][:7]} {commit['date'][:10]} {commit['author']}: " if commit["hash"] else ""
    )
    yield f"    {made}{commit['subject']}" + (f"  [{commit['status']}]" if commit["status"] else "")
    for key, text in commit["footers"].items():
        yield f"      {key}: {one_line(text)}"
