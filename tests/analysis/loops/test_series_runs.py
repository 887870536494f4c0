"""The quick ways to a series' end and its setups give the answers of the thorough ones."""

import random

import pytest

from knoten.analysis.loops.lineup import Lineup, lineup
from knoten.analysis.loops.run_facts import run_facts
from knoten.analysis.loops.runs import best_of, by_series, runs, series_tips, standing_keeps
from knoten.analysis.loops.series_runs import SeriesRuns
from knoten.analysis.loops.series_summaries import metrics_of
from tests.runs_by_hand import ask, diff, file_run

EDITS = ["", None, diff("lr = 1", "lr = 2"), diff("seed = 1", "seed = 2")]


def file_any_run(lab, number, chance):
    """Its step may be taken, and its base may be itself, of another series, or yet to come."""
    file_run(
        lab,
        chance.choice([number, number, chance.randrange(9)]),
        chance.randrange(4),
        chance.choice([None, number - 1, number - 1, chance.randrange(20)]),
        chance.choice(EDITS),
        name=f"r{number}",
        status=chance.choice(["kept", "kept", "kept", "discarded", "retracted"]),
        series=chance.choice(["night", "night", "day"]),
        metric=chance.choice(["loss", "loss", "loss", "acc", None]),
    )


def check_series(snapshot):
    for name, members in by_series(runs(snapshot).values()).items():
        quick = SeriesRuns(snapshot, name)
        assert (list(quick), quick[-2:]) == (members, members[-2:])
        assert quick.metrics == metrics_of(members)
        for metric in (None, "loss", "acc"):
            alike = [run for run in members if run.metric in (None, metric)]
            assert quick.tips(metric) == series_tips(alike, snapshot)
            assert quick.best_keep(metric, "min") == best_of(standing_keeps(alike, snapshot), "min")


def check_lineup(snapshot):
    def outline(found):
        return list(found.members.items()), sorted(found.by_setup.values()), found.telling

    assert outline(lineup(snapshot)) == outline(Lineup(run_facts(snapshot)))


@pytest.mark.parametrize("seed", range(6))
def test_as_runs_come_and_change(lab, seed):
    chance = random.Random(seed)
    for number in [*range(18), 3, 17, 18]:
        file_any_run(lab, number, chance)
        ask(lab, lambda snapshot: (check_lineup(snapshot), check_series(snapshot)))


def test_a_series_without_runs_is_empty(lab):
    def end(snapshot):
        empty = SeriesRuns(snapshot, "night")
        return len(empty), empty.metric, empty.origin, empty.tips(None), empty.last(bool)

    assert ask(lab, end) == (0, None, None, [], None)
