"""What a series should try next, each with its reason."""

from __future__ import annotations

import itertools
import re
import shlex
import statistics
from collections.abc import Iterator

from knoten.analysis.loops.noise import seed_use
from knoten.analysis.loops.runs import Run
from knoten.console.prose import counted, some
from knoten.features.runs.lessons.answer import Digest, Parameter, Suggestion
from knoten.features.runs.lessons.history import History
from knoten.features.runs.lessons.parameters import inherited_parameters
from knoten.features.runs.lessons.repeats import described
from knoten.features.runs.lessons.small_keeps import SEEDS, best_row, ends_to_rerun
from knoten.features.runs.lessons.values import effect_text, value_text
from knoten.text.markdown import one_line
from knoten.text.settings import SEED_PLACE, identity, literal, magnitude, name_key
from knoten.text.values import Value

_EDGES, _RETRIES = 3, 2
_KEEPS_BEFORE_A_RETRY = 3
_MISSES_LOOKED_AT = 30
_TITLE_WIDTH = 40
_NAMES = 4
_USE_THE_SEED = f"Pass the command {SEED_PLACE}, or have it read $KNOTEN_SEED"


def suggestions(history: History, digest: Digest) -> list[Suggestion]:
    """One suggestion of each kind that applies, and then the further ones."""
    record = digest.best or (digest.start if digest.start is history.origin else None)
    if record is None:
        return []
    kinds = (
        _measure_noise(history, record),
        itertools.islice(_pass_edges(history, digest), _EDGES),
        _confirm_small_keeps(history),
        itertools.islice(_retry_near_misses(history, digest), _RETRIES),
    )
    found = [each for turn in itertools.zip_longest(*kinds) for each in turn if each]
    return found if found or digest.kept else [_change_course(history, digest, record)]


def _change_course(history: History, digest: Digest, record: Run) -> Suggestion:
    """What is left to say of a series that kept nothing."""
    names = some([one_line(each.name, _TITLE_WIDTH) for each in digest.parameters], _NAMES)
    what = f"Change something other than {names}" if names else "Try another kind of change"
    return Suggestion(what, f"no run here beat {_step(history, record)}")


def _step(history: History, run: Run) -> str:
    other = "" if run.series == history.name else f" of {one_line(run.series, _TITLE_WIDTH)}"
    return f"step {run.step}{other}"


def _measure_noise(history: History, best: Run) -> Iterator[Suggestion]:
    noise = history.noise
    if noise and not 0 < (noise.degrees or 0) < SEEDS - 1:
        return
    if witness := _seed_ignored_by(history, best):
        why = (
            f"every seed gave {_step(history, witness)} the same result, which says nothing of luck"
        )
        yield Suggestion(f"{_USE_THE_SEED}, and then use `run --seeds {SEEDS}`", why)
        return
    why = f"{noise.runs} runs are too few" if noise else "until then no gain can be told from luck"
    what = f"Measure the noise, by running {_step(history, best)} with {SEEDS} seeds"
    yield Suggestion(what, why, _rerun(history, best))


def _seed_ignored_by(history: History, run: Run) -> Run | None:
    """The run that shows that seeds do nothing for this one: itself, or its command's last try."""
    use, facts = seed_use(history.snapshot), history.facts
    every = [each for series in (*history.related, history) for each in series.runs]
    alike = [each for each in every if facts[each.id].command == facts[run.id].command]
    witness = next((each for each in (run, *reversed(alike)) if each.id in use), None)
    return witness if witness and not use[witness.id] else None


def _rerun(history: History, run: Run) -> str | None:
    """The command that runs a run again with fresh seeds, if its own command is known."""
    if history.facts[run.id].command is None:
        return None
    return f"knoten rerun {shlex.quote(run.id)} --seeds {SEEDS}"


def _pass_edges(history: History, digest: Digest) -> Iterator[Suggestion]:
    """A series that kept nothing also has the edges that the one before it left open."""
    inherited = [] if digest.kept else inherited_parameters(history)
    crashing = {(zone.parameter, zone.edge) for zone in digest.crash_zones}
    for parameter in (*digest.parameters, *inherited):
        if (parameter.name, parameter.edge) in crashing:
            continue
        is_open = parameter.edge and parameter.matters is not False and _has_room(parameter)
        if is_open and not _is_passed_in_a_title(history, parameter):
            yield _past_the_edge(parameter, digest)


def _past_the_edge(parameter: Parameter, digest: Digest) -> Suggestion:
    side, other = ("below", "higher") if parameter.edge == "lowest" else ("above", "lower")
    limit = parameter.values[0] if parameter.edge == "lowest" else _numbers(parameter)[-1][1]
    if digest.is_sweep:
        why = f"the best runs lie among the {parameter.edge} values tried"
    elif identity(parameter.best) == identity(parameter.start) and not parameter.values_elsewhere:
        why = f"only {other} values were tried, and none was kept"
    else:
        why = f"the best value is the {parameter.edge} tried"
    return Suggestion(f"Try {parameter.name} {side} {value_text(limit)}", why)


def _numbers(parameter: Parameter) -> list[tuple[float, Value]]:
    """A parameter's values that have a size, each with that, the smallest first."""
    return [(size, value) for value in parameter.values if (size := magnitude(value)) is not None]


def _has_room(parameter: Parameter) -> bool:
    """Whether there may be a value past the edge. There is none below 0, or below a count of 1."""
    numbers = _numbers(parameter)
    is_count = all(isinstance(value, int) for _, value in numbers)
    lowest = numbers[0][0]
    return parameter.edge == "highest" or not (lowest == 0 or (is_count and lowest == 1))


def _is_passed_in_a_title(history: History, parameter: Parameter) -> bool:
    """Whether a title such as "batch 131K", which is read as no change, lies past the edge."""
    pattern = re.compile(rf"(?i)\b{re.escape(parameter.name)}[\s:=]+([-+]?[\d.][\w.%/-]*)")
    numbers = _numbers(parameter)
    for run in (run for series in (history, *history.related) for run in series.runs):
        found = pattern.search(run.title)
        size = magnitude(literal(found[1])) if found and not history.moves_of(run) else None
        if size is None:
            continue
        if size < numbers[0][0] if parameter.edge == "lowest" else size > numbers[-1][0]:
            return True
    return False


def _confirm_small_keeps(history: History) -> Iterator[Suggestion]:
    """Small keeps in a row can add up to a gain that a few seeds at either end would show."""
    row = best_row(history)
    unsure = ends_to_rerun(history, row) if row else []
    if not unsure:
        return
    first, last = row[0], row[-1]
    total = effect_text(sum(run.difference or 0 for run in row))
    commands = [command for run in unsure if (command := _rerun(history, run))]
    why = f"they sum to {total}, so run before and after with seeds"
    if any(_seed_ignored_by(history, run) for run in unsure):
        why, commands = f"{why}. {_USE_THE_SEED}", []
    compare = shlex.join(["knoten", "compare", first.built_on or "", last.id])
    what = f"Confirm the {len(row)} small keeps of steps {first.step} to {last.step} together"
    yield Suggestion(what, why, "; ".join([*commands, compare]) if commands else None)


def _retry_near_misses(history: History, digest: Digest) -> Iterator[Suggestion]:
    misses = _near_misses(history, digest)
    cited = history.cited([run.id for run in misses])
    repeated = {run.id for group in digest.repeats for run in group.runs}
    piled = {key for pile in digest.piles for key in pile.runs}  # offered as a dead end
    settled = cited | repeated | piled
    fresh = [run for run in misses if run.id not in settled]
    for run in sorted(fresh, key=history.gain, reverse=True)[:_MISSES_LOOKED_AT]:
        if not _is_overtaken(history, run):
            what = one_line(described(history, run), _TITLE_WIDTH)
            gap, keeps = effect_text(run.difference or 0), counted(run.keeps_since, "keep")
            yield Suggestion(f'Retry step {run.step}, "{what}"', f"it gave only {gap}, {keeps} ago")


def _near_misses(history: History, digest: Digest) -> list[Run]:
    """The old discards within noise, or if that is unknown, closer than a typical keep's gain."""
    typical = statistics.median(map(history.gain, digest.gains)) if digest.gains else 0
    return [
        run
        for run in history.measured
        if run.status == history.outcome.discarded
        and run.keeps_since >= _KEEPS_BEFORE_A_RETRY
        and history.effect(run)
        and not run.changes_nothing
        and (run.within_noise if history.noise else abs(history.gain(run)) < typical)
    ]


def _is_overtaken(history: History, run: Run) -> bool:
    """Whether a later run has tried a parameter that this one changed, or has its title in it."""
    moves = history.moves_of(run)
    if not moves:
        title = run.title.partition(" (")[0].casefold()
        later = (other for other in history.runs if other.step > run.step)
        return any(title in other.title.casefold() for other in later)
    return any(history.moves[name_key(move.name)][-1].run is not run for move in moves)
