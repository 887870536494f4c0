"""The section of a digest that tells of parameters."""

from __future__ import annotations

import functools
from collections.abc import Hashable

from knoten.console.prose import counted, some
from knoten.features.runs.lessons.answer import Attempt, Digest, Parameter
from knoten.features.runs.lessons.screen import WIDTH, Section, wrapped
from knoten.features.runs.lessons.values import effect_text, marked_effect, value_text
from knoten.text.markdown import one_line
from knoten.text.settings import identity, magnitude
from knoten.text.values import Value

_NAME_WIDTH = 40
_LINES, _MOST_VALUES = 3, 20
_TRIES_SPELT_OUT = 3
_VALUES_SPELT_OUT = 6
_SHARE = 3


def parameter_section(digest: Digest, everything: bool) -> Section:
    found = digest.parameters
    if digest.is_sweep:
        lines = functools.partial(_sweep_lines, everything=everything)
        return Section(_sweep_heading(digest), found, lines, _SHARE, name_of=_name)
    key = "discarded unless kept; ~ is within noise" if digest.noise else "discarded unless kept"
    heading = f"PARAMETERS by how much they mattered: value (effect of each move to it; {key})"
    if not any(each.effect is not None for parameter in found for each in parameter.tries):
        heading = "PARAMETERS, the most tried first. No run measured the effect of one alone"
    lines = functools.partial(_loop_lines, everything=everything)
    return Section(heading, found, lines, _SHARE, _priority(found), rest_lines=_values_alone)


def _name(parameter: Parameter) -> str:
    return one_line(parameter.name, _NAME_WIDTH)


def _priority(found: list[Parameter]) -> list[int]:
    """In turn, the parameters that mattered most and those that took the most runs."""
    busiest = sorted(range(len(found)), key=lambda place: -len(found[place].tries))
    return list(dict.fromkeys(place for pair in enumerate(busiest) for place in pair))


def _values_alone(rest: list[Parameter]) -> list[str]:
    """The parameters that got no line, the most tried first, each with its values alone."""
    lead, end = f"  … and {len(rest)} more:", "--all lists them with their effects"
    parts: list[str] = []
    for parameter in sorted(rest, key=lambda each: len(each.tries), reverse=True):
        values = some(list(map(value_text, parameter.values)), _VALUES_SPELT_OUT)
        part = one_line(f"{_name(parameter)} ({values});", WIDTH - 10)
        if len(wrapped(lead, [*parts, part, "…;", end], "      ")) > _LINES:
            return wrapped(lead, [*parts, "…;", end], "      ")
        parts.append(part)
    return wrapped(lead, [*parts, end], "      ")


def _loop_lines(parameter: Parameter, everything: bool) -> list[str]:
    """A parameter's values with their tries. If there are too many, those nearest the best."""
    tries: dict[Hashable, list[Attempt]] = {identity(value): [] for value in parameter.values}
    for each in parameter.tries:
        tries.setdefault(identity(each.value), []).append(each)
    values = [*parameter.values, *([None] if len(tries) > len(parameter.values) else [])]

    @functools.cache
    def cell(place: int) -> str:
        return _cell(parameter, values[place], tries[identity(values[place])], everything)

    def row(first: int, count: int) -> list[str]:
        return _row(parameter, list(map(cell, range(first, first + count))), len(values) - count)

    if everything:
        return row(0, len(values))
    best = next((i for i, value in enumerate(values) if value == parameter.best), 0)
    for count in range(min(len(values), _MOST_VALUES), 1, -1):
        lines = row(min(max(best - count // 2, 0), len(values) - count), count)
        if len(lines) <= _LINES:
            return lines
    return row(best, 1)


def _row(parameter: Parameter, cells: list[str], left_out: int) -> list[str]:
    if left_out:
        cells = [*cells, f"and {left_out} more"]
    if parameter.values_elsewhere:
        values = some(list(map(value_text, parameter.values_elsewhere)), _TRIES_SPELT_OUT)
        cells = [*cells, f"and in other series {values}"]
    verdict = _verdict(parameter)
    lead = f"  {_name(parameter)}: {verdict} |" if verdict else f"  {_name(parameter)}:"
    return wrapped(lead, [*(f"{cell}," for cell in cells[:-1]), *cells[-1:]], "      ")


def _verdict(parameter: Parameter) -> str:
    if parameter.best is None:
        return "no clear effect" if parameter.matters is False else ""
    best = value_text(parameter.best)
    if parameter.matters is False:
        return f"no clear effect, now {best}"
    return f"best {best}, the {parameter.edge} tried" if parameter.edge else f"best {best}"


def _cell(parameter: Parameter, value: Value, tries: list[Attempt], everything: bool) -> str:
    is_start = value is not None and identity(value) == identity(parameter.start)
    notes = ["start"] if is_start else []
    if everything:
        notes += [f"step {each.step}{_origin(each)} {_fate(each)}" for each in tries]
    elif len(tries) <= _TRIES_SPELT_OUT:
        notes += map(_fate, tries)
    else:
        notes.append(_many(tries))
    return f"{value_text(value)} ({', '.join(notes)})" if notes else value_text(value)


def _origin(attempt: Attempt) -> str:
    return "" if attempt.old_value is None else f" from {value_text(attempt.old_value)}"


def _fate(attempt: Attempt) -> str:
    """A try's effect and status. A discard with an effect is the usual case, and is not named."""
    if attempt.effect is None:
        return f"{attempt.status} with other changes" if attempt.with_others else attempt.status
    effect = marked_effect(attempt)
    return effect if attempt.status == "discarded" else f"{effect} {attempt.status}"


def _many(tries: list[Attempt]) -> str:
    effects = sorted(each.effect for each in tries if each.effect is not None)
    span = f", {effect_text(effects[0])} to {effect_text(effects[-1])}" if effects else ""
    return f"{len(tries)} tries{span}, {sum(each.status == 'kept' for each in tries)} kept"


def _sweep_heading(digest: Digest) -> str:
    if digest.runs_needed:
        return (
            f"PARAMETERS: too few runs to rank them. That takes {digest.runs_needed} with a result"
        )
    if all(each.importance is None for each in digest.parameters):
        return "PARAMETERS: there are no different results to rank them by"
    return (
        "PARAMETERS, by the share of the variance in the runs' ranks that grouping by each explains"
    )


def _sweep_lines(parameter: Parameter, everything: bool) -> list[str]:
    lead = f"  {_name(parameter)}:"
    if parameter.importance is not None:
        verdict = _verdict(parameter) if parameter.matters else "no clear effect"
        verdict = verdict.replace(", the ", ", at the edge: among the ")
        lead += f" {parameter.importance:.0%}, {verdict} |"
    texts = list(map(value_text, parameter.values))
    if len(texts) > _VALUES_SPELT_OUT and not everything:
        if all(magnitude(value) is not None for value in parameter.values):
            texts = [f"{counted(len(texts), 'value')} from {texts[0]} to {texts[-1]}"]
        else:
            texts = [*texts[:_VALUES_SPELT_OUT], f"and {len(texts) - _VALUES_SPELT_OUT} more"]
    return wrapped(f"{lead} tried", [*(f"{text}," for text in texts[:-1]), *texts[-1:]], "      ")
