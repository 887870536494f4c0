import itertools
import json

import pytest

from census.report import Census
from census.world import CHECKS, DISTRICTS, districts
from tests.lab import cli

SWITCHED_OFF = {
    "shape": {"U1"},
    "authority": {"A1"},
    "intersection": {"A2"},
    "tally-label": {"P1", "M1", "M2b", "M2c", "T1"},
    "single-placement": {"P2", "M2c", "T1"},
    "closed-vocabulary": {"V1", "M2c", "T1"},
    "annex-approval": {"E1", "E2", "M2c", "T1"},
    "floor": {"C1", "C2", "C3"},
    "labels": {"C1", "C2", "C3", "C4", "C5"},
    "amendment": {"M1", "M2b", "M2c"},
    "kept-refusals": {"M2c", "A"},
}


def test_the_draws_are_the_paper_s():
    assert [DISTRICTS.index(name) for name in itertools.islice(districts(42), 10)] == [
        1,
        1,
        0,
        0,
        1,
        0,
        1,
        2,
        1,
        2,
    ]


def test_every_figure_is_met_and_the_manifest_is_the_same_each_time(tmp_path):
    one, other = Census(tmp_path / "one"), Census(tmp_path / "other")
    assert ([figure for figure in one.figures() if not figure.is_met], one.astray()) == ([], [])
    (cells,) = (figure for figure in one.figures() if figure.ours == "512 of 512")
    assert "no independent check" in cells.name
    assert json.dumps(one.manifest) == json.dumps(other.manifest)

    exported = cli(
        "-C",
        tmp_path / "one/gated/census",
        "govern",
        "evidence",
        one.lives["gated"].accepted[0],
        "--json",
    ).json
    forged = json.loads(json.dumps(exported["decisions"][0]).replace("amaru", "scribe"))
    (tmp_path / "evidence.json").write_text(
        json.dumps({"decisions": [*exported["decisions"], forged]})
    )
    judged = cli("govern", "evidence", "--read", tmp_path / "evidence.json", "--json").json[
        "judged"
    ]
    assert [(each["sufficient"], each["signature_holds"]) for each in judged] == [
        (True, True),
        (True, False),
    ]


@pytest.mark.parametrize("check", CHECKS)
def test_a_check_that_is_switched_off_fails_its_own_probes(tmp_path, check, monkeypatch):
    monkeypatch.setattr("census.lifecycle.CLEAN", 3)
    astray = Census(tmp_path, [check], arms=["gated"]).astray()
    assert set(astray) - {"N1", "N2"} == SWITCHED_OFF[check]
