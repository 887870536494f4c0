"""Makes a click command of a `Command` and the signature of its operation."""

from __future__ import annotations

import inspect
from typing import Any

import click

from knoten.cli.value_types import (
    PAIR,
    complete_node_id,
    kinds_of,
    takes_several,
    value_type,
    word_count,
)
from knoten.console.command import AfterDashes, Argument, Command, Flag, Spec, UsageError
from knoten.console.flags import BLUEPRINT, USUAL
from knoten.console.invocation import Invocation
from knoten.engine.operation import Runnable
from knoten.engine.signature import Parameter, parameters_of

_JSON = "json"
_NOT_A_PARAMETER = Parameter(str)


class BuiltCommand(click.Command):
    def __init__(self, name: str, declared: Command) -> None:
        self._declared = declared
        parameters = _parameters(declared)
        self._specs = _specs(declared, parameters)
        params: list[click.Parameter] = []
        for key, spec in self._specs.items():
            parameter = parameters.get(key, _NOT_A_PARAMETER)
            if isinstance(spec, Flag):
                params.append(_option(key, spec, parameter))
            elif isinstance(spec, Argument):
                params.append(_argument(key, spec, parameter))
        if declared.has_json:
            params.append(click.Option([f"--{_JSON}"], is_flag=True, help="Print JSON."))
        about = declared.help or _summary(declared)
        # A group lists its commands by their first sentence, which click would cut short.
        first_sentence = " ".join(about.split()).partition(". ")[0].removesuffix(".")
        super().__init__(name, params=params, help=about, short_help=f"{first_sentence}.")

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self._declared.examples:
            with formatter.section("Examples"):
                for words in self._declared.examples:  # not wrapped, so that they can be copied
                    formatter.write(f"  {ctx.command_path} {words}\n")

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Takes off the words after `--` first, since click drops the dashes that set them off."""
        tails = {key: spec for key, spec in self._specs.items() if isinstance(spec, AfterDashes)}
        if not tails:
            return super().parse_args(ctx, args)
        ((key, spec),) = tails.items()
        end = args.index("--") if "--" in args else len(args)
        asks_for_help = not set(ctx.help_option_names).isdisjoint(args)
        if not (args[end + 1 :] or asks_for_help or ctx.resilient_parsing):
            raise click.UsageError(spec.complaint, ctx)
        rest = super().parse_args(ctx, args[:end])
        ctx.params[key] = args[end + 1 :]
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        tails = [spec.usage for spec in self._specs.values() if isinstance(spec, AfterDashes)]
        return [*super().collect_usage_pieces(ctx), *tails]

    def invoke(self, ctx: click.Context) -> None:
        invocation: Invocation = ctx.obj
        invocation.options = {spelling for param in self.params for spelling in param.opts}
        invocation.as_json = ctx.params.get(_JSON, False)
        try:
            self._run(invocation, self._arguments(invocation, ctx.params))
        except UsageError as error:
            raise click.UsageError(str(error), ctx) from None

    def _arguments(self, invocation: Invocation, typed: dict[str, Any]) -> dict[str, Any]:
        """What the operation gets. Flags about the workspace go to the invocation instead."""
        takes_pairs = {param.name for param in self.params if param.type is PAIR}
        arguments = {}
        for key, spec in self._specs.items():
            value = typed[key]
            if isinstance(spec, AfterDashes):
                arguments[key] = value
            elif spec.setting:
                if value is not None:
                    setattr(invocation, spec.setting, value)
            elif spec.convert:
                arguments[key] = spec.convert(invocation, value)
            else:
                arguments[key] = dict(value) if key in takes_pairs else value
        return arguments

    def _run(self, invocation: Invocation, arguments: dict[str, Any]) -> None:
        declared = self._declared
        if declared.run:
            declared.run(invocation, **arguments)
            return
        assert declared.target
        assert declared.prose
        if isinstance(declared.target, Runnable):
            result = declared.target.run(invocation.workspace, **arguments)
        else:
            result = declared.target(**arguments)
        ok = declared.succeeds(result) if declared.succeeds else None
        invocation.report(result, declared.prose, ok=ok)


def _parameters(declared: Command) -> dict[str, Parameter]:
    if isinstance(declared.target, Runnable):
        return declared.target.parameters
    return parameters_of(declared.target) if declared.target else {}


def _specs(declared: Command, parameters: dict[str, Parameter]) -> dict[str, Spec]:
    """Each argument and flag, in the order of the help: as declared, and then the others."""
    positional = [key for key, parameter in parameters.items() if parameter.is_positional]
    specs = {}
    for key in dict.fromkeys([*positional, *declared.flags, *parameters]):
        if key not in declared.omit:
            implied = Argument() if key in positional else Flag()
            usual = USUAL.get(key, implied)
            specs[key] = declared.flags.get(key, usual if type(usual) is type(implied) else implied)
    if "as_of" in specs:  # `knoten --help` lists it once, for all the reads
        specs.setdefault("blueprint", BLUEPRINT._replace(is_hidden=True))
    return specs


def _option(key: str, flag: Flag, parameter: Parameter) -> click.Option:
    hint = flag.kind or parameter.hint
    default = parameter.default if flag.default is ... else flag.default
    spelling = flag.spelling or f"--{key.replace('_', '-')}"
    settings: dict[str, Any] = {"help": flag.help, "hidden": flag.is_hidden}
    if bool in kinds_of(hint):
        if default is True and not flag.spelling:
            spelling += f"/--no-{spelling[2:]}"
        settings |= {"is_flag": True, "default": default if "/" in spelling else False}
    else:
        settings |= {"type": value_type(hint, flag), "metavar": flag.metavar}
        settings["nargs"] = word_count(hint)
        if takes_several(hint):
            settings["multiple"] = True
        if flag.is_required or (parameter.is_required and flag.default is ...):
            settings["required"] = True
        elif not takes_several(hint):
            settings["default"] = default
        if flag.bare is not None:
            settings |= {"is_flag": False, "flag_value": flag.bare}
    return click.Option([*spelling.split(), key], **settings)


def _argument(key: str, argument: Argument, parameter: Parameter) -> click.Argument:
    hint = argument.kind or parameter.hint
    return click.Argument(
        [key],
        required=parameter.is_required if argument.is_required is None else argument.is_required,
        nargs=-1 if takes_several(hint) else 1,
        type=value_type(hint, argument),
        metavar=argument.metavar,
        shell_complete=complete_node_id if argument.is_node else None,
    )


def _summary(declared: Command) -> str:
    return inspect.cleandoc(declared.target.__doc__ or "").partition("\n\n")[0]
