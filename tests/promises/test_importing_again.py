"""A log that a released version imported is imported again, and nothing is added twice."""

import json
import sys

import pytest

from tests.lab import DATA, Lab, needs_data, run
from tests.promises.release import RELEASES, source_of


def config(name):
    return {"type": "config", "metricName": name, "bestDirection": "lower"}


def row(value, title, segment):
    return {"metric": value, "status": "keep", "description": title, "segment": segment}


COLLIDING = [
    config("a"),
    row(9, "one", 0),
    config("a"),
    row(8, "two", 1),
    config("b"),
    row(2, "three", 1),
]
LOGS = {
    "units.csv": ("commit,loss,memory,status,description\na1b2c3d,2,44 GB,keep,a\nb1b2c3d,1,40 GB,keep,b\n", []),
    "hashes.csv": ("iter,sha,loss,status,description\n1,6624512,2,keep,a\n2,b1b2c3d,1,keep,b\n", ["--metric", "loss"]),
    "zeros.csv": ("commit,loss,status,description\na1b2c3d,2.5,keep,a\nb1b2c3d,0,discard,b\n", ["--metric", "loss:min"]),
    "grid.csv": ("lr,depth,loss,status,idea\n0.1,2,2,keep,a\n0.2,3,1,keep,b\n", ["--metric", "loss", "--title-column", "idea"]),
    "words.csv": ("loss,status,description\n2,ok,a\n3,ok,b\n", ["--metric", "loss:min", "--map", "ok=kept"]),
    "colliding.jsonl": ("\n".join(map(json.dumps, COLLIDING)), []),
}  # fmt: skip


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory):
    source = source_of(request.param, tmp_path_factory.mktemp("released"))
    return lambda *words, cwd: run(
        sys.executable, "-m", "knoten", *words, cwd=cwd, PYTHONPATH=str(source)
    )


def is_known_again(released, lab, log, flags):
    """None if the release refused the log."""
    if released("import", log, *flags, cwd=lab.root).code:
        return None
    for words in (flags, []):
        again = lab.cli("import", log, *words, "--json").json
        assert again.get("nodes") == [], (log, again)
        # The first release gave some of that log's numbers the wrong name, which is now reported.
        assert "interleaved" in log.name or not any(
            each["changed_rows"] or each["gone"] for each in again["series"]
        ), (
            log,
            again,
        )
    return True


@pytest.mark.parametrize("name", LOGS)
def test_a_log_that_is_now_read_better_is_still_known(released, lab, name):
    text, flags = LOGS[name]
    assert is_known_again(released, lab, lab.write(name, text), flags)


@needs_data
def test_other_people_s_logs_are_still_known(released, tmp_path):
    logs = [*DATA.glob("logs/*/*.*"), *DATA.glob("imports/*.tsv"), *DATA.glob("imports/*.jsonl")]
    known = [
        is_known_again(released, Lab(tmp_path / str(n), "name: g\n"), log, [])
        for n, log in enumerate(logs)
    ]
    assert known.count(True) >= 10
