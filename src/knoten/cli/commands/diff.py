import re
from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import TEXT, json_option, selection_options, valid_at_option
from knoten.console.invocation import Invocation
from knoten.console.prose import TITLE_WIDTH, badge, table
from knoten.console.run_prose import standing, tally
from knoten.daily.summary import Summary
from knoten.features.past.diff import Diff, SeriesChange, diff
from knoten.text.markdown import one_line
from knoten.text.values import as_text

_ROWS = 50
_BANDS = {
    "died": "Died",
    "in_question": "Newly in question",
    "challenged": "Newly challenged",
    "revived": "Revived",
    "confirmed": "Now alive",
    "new": "New",
    "superseded": "Superseded",
    "unblocked": "Unblocked",
    "cleared": "No longer in question",
    "removed": "Removed",
}


@click.command("diff")
@click.argument("a", type=TEXT)
@click.argument("b", type=TEXT, required=False)
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "markdown"]),
    default="text",
    help="Markdown adds results, causes and what would reopen each death.",
)
@click.option("--all", "everything", is_flag=True, help=f"List more than {_ROWS} of each kind.")
@valid_at_option
@selection_options
@json_option
@click.pass_obj
def command(
    invocation: Invocation,
    /,
    a: str,
    b: str | None,
    style: str,
    everything: bool,
    **scope: Any,
) -> None:
    """What changed in what we know, from A to B or to now. Each is a revision or a date."""
    result = diff.run(invocation.workspace, a, b, **scope)
    render = _markdown if style == "markdown" else _text
    limit = None if everything else _ROWS
    nothing = [] if result.unreadable else ["Nothing changed."]
    invocation.report(result, lambda shown: list(render(shown, limit)) or nothing)


def _bands(result: Diff) -> Iterator[tuple[str, list[Summary]]]:
    """A new node that has its verdict already is told once, under that verdict."""
    settled = {node.id for node in (*result.died, *result.confirmed)}
    for band, heading in _BANDS.items():
        nodes = [n for n in getattr(result, band) if band != "new" or n.id not in settled]
        if nodes:
            yield heading, nodes


def _lists(result: Diff) -> Iterator[tuple[str, list[str]]]:
    results = [
        f"{each.id}: {each.name} = {as_text(each.value) or 'nothing'}"
        + ("" if each.was is None else f" (was {as_text(each.was)})")
        + (f", amended: {each.reason}" if each.reason else "")
        for each in result.results
    ]
    rules = [f"{rule.id} {rule.change}" for rule in result.rules_changed]
    renamed = [f"{old} → {new}" for old, new in result.renamed.items()]
    named = {"Runs": list(map(_series, result.runs))}
    named["Kept runs"] = [
        f"{run.title} ({run.id}): {standing(run)}"
        + ", in question" * (run.id in each.keeps_in_question)
        for each in result.runs
        for run in each.keeps
    ]
    merged = [f"{old} → {new}" for old, new in result.merged.items()]
    named |= {"Results": results, "Renamed": renamed, "Merged": merged, "Rules changed": rules}
    named["Other settings changed"] = result.settings_changed
    return ((heading, lines) for heading, lines in named.items() if lines)


def _series(change: SeriesChange) -> str:
    counts = change.kept, change.discarded, change.crashed
    told = [tally(*counts)] * any(counts)
    told += [f"{change.in_question} newly in question"] * bool(change.in_question)
    told += [f"{change.cleared} no longer in question"] * bool(change.cleared)
    told += [f"best {best.metric} {best.value} ({best.id})" for best in [change.best] if best]
    return f"{change.name}: {', '.join(told)}"


def _text(result: Diff, limit: int | None) -> Iterator[str]:
    new = {node.id for node in result.new}
    for heading, nodes in _bands(result):
        yield f"{heading.upper()} ({len(nodes)})"
        rows = [
            (
                node.id + " (new)" * (node.id in new and heading != _BANDS["new"]),
                badge(node),
                one_line(node.title, TITLE_WIDTH),
            )
            for node in nodes[:limit]
        ]
        yield from table(rows, "  ")
        yield from _more(len(nodes), limit, "  ")
    for heading, lines in _lists(result):
        yield f"{heading.upper()} ({len(lines)})"
        yield from (f"  {one_line(line, 2 * TITLE_WIDTH)}" for line in lines[:limit])
        yield from _more(len(lines), limit, "  ")


def _markdown(result: Diff, limit: int | None) -> Iterator[str]:
    new = {node.id for node in result.new}
    for heading, nodes in _bands(result):
        yield from [f"## {heading}", ""]
        for node in nodes[:limit]:
            mark = ", new" * (node.id in new and heading != _BANDS["new"])
            about = _escaped(f"{node.id}, {node.type}, {node.verdict.lower()}{mark}")
            yield f"- **{_escaped(node.title or node.id)}** ({about})"
            yield from (f"  - {label}: {_escaped(text)}" for label, text in _facts(node) if text)
        yield from [*_more(len(nodes), limit, "- "), ""]
    for heading, lines in _lists(result):
        yield from [f"## {heading}", "", *(f"- {_escaped(line)}" for line in lines[:limit])]
        yield from [*_more(len(lines), limit, "- "), ""]


def _facts(node: Summary) -> list[tuple[str, str | None]]:
    fallen = node.retracted or node.verdict not in ("ALIVE", "open")
    return [
        ("Rests on", node.rests_on_fallen and f"{node.rests_on_fallen}, which fell"),
        ("Unblocked", node.unblocked),
        ("Results", as_text(node.results)[1:-1]),
        ("Survived", ", ".join(node.survived_gates or [])),
        ("Killed by", ", ".join(node.killed_by or [])),
        ("Retracted by", ", ".join(node.retracted_by or [])),
        ("Challenged by", ", ".join(node.challenged_by or [])),
        ("Superseded by", ", ".join(node.superseded_by or [])),
        ("Cause", node.cause if fallen else None),
        ("Why it died", node.why_it_died if fallen else None),
        ("Reopen if", node.what_would_reopen_this if fallen else None),
    ]


def _more(total: int, limit: int | None, opening: str) -> list[str]:
    return (
        [f"{opening}… and {total - limit} more; --all lists them"]
        if limit and total > limit
        else []
    )


def _escaped(text: str) -> str:
    """So that a node's text makes no link, image, tag or emphasis. `snake_case` needs nothing."""
    marks = r"[\\`*\[\]<>&~|$#]|(?<![^\W_])_|_(?![^\W_])|^[-+]|(?<=^\d)[.)](?= )"
    return re.sub(marks, r"\\\g<0>", one_line(text))
