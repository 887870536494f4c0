from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.content import content_arguments, content_options, file_options, look_alike_lines
from knoten.cli.executing import capture_option, exiting_as_the_command, streams
from knoten.cli.options import TEXT, node_argument, partition_option, semantic_option
from knoten.console.invocation import Invocation
from knoten.console.prose import aftermath
from knoten.console.run_prose import measured
from knoten.features.runs.run import Ran, run
from knoten.text.markdown import one_line
from knoten.text.values import as_text


class _EndsInACommand(click.Command):
    """Click drops the `--`, which alone tells the ID from the command."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta["command"] = args[end + 1 :]
        asks_for_help = not set(ctx.help_option_names).isdisjoint(args)
        if not (ctx.meta["command"] or asks_for_help or ctx.resilient_parsing):
            raise click.UsageError("Put the command after two dashes: knoten run -- CMD", ctx)
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- CMD..."]


@click.command("run", cls=_EndsInACommand)
@node_argument("id", required=False)
@click.option("--series", type=TEXT, metavar="NAME", help="If not that of the code's branch.")
@click.option("--metric", type=TEXT, metavar="NAME:min|max", help="What decides on a keep.")
@capture_option
@click.option("--type", type=TEXT, help="With an ID, if not experiment.")
@content_options
@file_options
@partition_option
@semantic_option
@click.pass_context
def command(context: click.Context, /, capture: list[tuple[str, str]], **options: Any) -> None:
    """Run a command, and file it: as a run that is kept, discarded or crashed, or as experiment ID.

    Results are the JSON object that it writes to the file $KNOTEN_RESULTS, and what --capture
    finds. A series remembers --metric and --capture. The exit code is the command's.
    """
    invocation: Invocation = context.obj
    with exiting_as_the_command(invocation):
        result = run.run(
            invocation.workspace,
            context.meta["command"],
            capture=dict(capture),
            streams=streams(invocation),
            **content_arguments(invocation, **options),
        )
        invocation.report(result, _prose, ok=True)
        invocation.exit_code = result.exit_code


def _prose(result: Ran) -> Iterator[str]:
    yield from look_alike_lines(result.warning, result.similar)
    yield from aftermath(result)
    if result.diff is None:
        numbers = measured(result.run) if result.run else ""
        told = f"exit code {result.exit_code}" if result.exit_code else numbers
        told = told or one_line(as_text(result.results)[1:-1], 200)
        yield f"{result.node} {result.node_status} {told}".rstrip()
