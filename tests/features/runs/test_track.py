"""Filing blocks of Python as runs."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from knoten import InvalidInput, KnotenError, NoKey, Refused
from knoten.features.requests.verb_registry import refuse_if_local
from tests.features.governance.office import Office
from tests.lab import files


def tracked(graph, loss, title="Try", **options):
    with graph.track(title, **{"metric": "loss:min"} | options) as run:
        run.log(loss=loss)
    return run


def test_a_block_is_filed_and_judged_like_a_command(lab):
    lab.node("hyp", type="hypothesis", status="open")
    first = tracked(lab.graph, 0.5)
    with lab.graph.track(
        "Wider", params={"width": 128}, tags="size", links={"kn:tests": "hyp"}
    ) as run:
        run.log(loss=0.9, epoch=1)
        run.log({"loss": 0.31, "val/acc": 0.8})
        assert (run.id, run.status, run.run) == (None, None, None)
    assert (run.status, run.run.built_on, run.run.difference) == ("kept", first.id, -0.19)
    assert (run.run.series, run.run.params) == ("tracked", {"width": 128})
    assert lab.graph.show(run.id).results == {"loss": 0.31, "epoch": 1, "val/acc": 0.8}
    assert (tracked(lab.graph, 0.4).status, lab.broken()) == ("discarded", [])
    with pytest.raises(InvalidInput, match="has ended"):
        run.log(loss=0)


def test_a_dotted_metric_is_found_in_nested_results(lab):
    with lab.graph.track("Nested", metric="val.acc:max") as run:
        run.log(val={"acc": 0.5})
    assert (run.status, run.run.value) == ("kept", 0.5)


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (ValueError("out of\nmemory \udcff"), r"ValueError: out of memory \udcff"),
        (KeyboardInterrupt(), "KeyboardInterrupt"),
    ],
)
def test_an_exception_files_a_crash_and_passes_on(lab, error, line):
    with pytest.raises(type(error)) as caught, lab.graph.track("Big", metric="loss:min") as run:
        raise error
    assert (caught.value, run.status) == (error, "crashed")
    assert lab.text(run.id).endswith(f"\n{line}\n```\n")


def test_a_failure_to_file_does_not_mask_the_exception(lab):
    run = lab.graph.track("Big")
    lab.config("name: [")
    with pytest.raises(ZeroDivisionError) as caught, run:
        raise ZeroDivisionError
    assert (run.id, "could not file" in caught.value.__notes__[0]) == (None, True)


def test_a_refused_record_says_what_was_logged(lab):
    lab.config(
        "rules:\n  - {id: timed, when_type: run, require_result: seconds, message: Time it.}"
    )
    with pytest.raises(Refused) as caught:
        tracked(lab.graph, 0.25)
    assert "{loss: 0.25}" in caught.value.__notes__[0]


def test_a_block_that_logs_no_number_crashes_aloud(lab, caplog):
    with lab.graph.track("Forgot", metric="loss:min") as run:
        run.log(los=1)
    assert (run.status, "run.log({'loss': VALUE})" in caplog.text) == ("crashed", True)


@pytest.mark.parametrize(
    "bad",
    [
        {"title": " "},
        {"title": None},
        {"metric": "acc"},
        {"metric": "loss:max"},
        {"metric": "acc:max"},
        {"params": {"model": object()}},
        {"params": [1]},
        {"params": {"": 1}},
        {"series": ""},
        {"series": "a", "sweep": "b"},
        {"noise": -1},
        {"noise": "much"},
        {"keep": "all"},
        {"links": {"kn:tests": "nothing"}},
    ],
)
def test_a_bad_argument_fails_before_the_block(lab, bad):
    tracked(lab.graph, 1)
    before = files(lab.root)
    with pytest.raises(KnotenError):
        lab.graph.track(**{"title": "Try", "metric": "loss:min"} | bad)
    assert files(lab.root) == before


def test_noise_is_learnt_from_seeds_and_decides_a_significant_keep(lab, caplog):
    tracked(lab.graph, 1.0, params={"seed": 0}, keep="significant")
    assert "noise of tracked is unknown" in caplog.text
    tracked(lab.graph, 1.1, params={"seed": 1})
    small, clear = (tracked(lab.graph, loss, "New", keep="significant") for loss in (0.9, 0.5))
    assert (small.status, small.run.within_noise, clear.status) == ("discarded", True, "kept")


def test_threads_and_processes_share_a_sweep(lab):
    script = (
        "from knoten import Graph\n"
        "for loss in (7, 8, 9):\n"
        "    with Graph().track('Trial', metric='loss:min', sweep='lr') as run: run.log(loss=loss)"
    )
    with ThreadPoolExecutor(4) as pool:
        others = [pool.submit(lab.run, sys.executable, "-c", script) for _ in range(2)]
        trials = list(pool.map(lambda loss: tracked(lab.graph, loss, sweep="lr"), range(6, 0, -1)))
    assert [other.result().code for other in others] == [0, 0]
    last = tracked(lab.graph, 1.5, series="lr")
    assert (last.run.step, last.status, trials[-1].status) == (13, "discarded", "kept")
    assert {trial.run.built_on for trial in [*trials, last]} == {None}


def test_secrets_of_the_environment_are_masked(lab, monkeypatch):
    secret = "abcd1234efgh5678"
    monkeypatch.setenv("HUB_TOKEN", secret)
    run = lab.graph.track(f"With {secret}", params={"token": secret})
    run.log(url=f"hub?t={secret}")
    with pytest.raises(PermissionError), run:
        raise PermissionError(secret)
    assert (secret in lab.text(run.id), lab.text(run.id).count("$HUB_TOKEN")) == (False, 4)


def test_a_governed_graph_seals_it(tmp_path):
    office = Office(tmp_path / "lab", "name: lab\n").found(nora="north")
    assert tracked(office.by("keeper"), 0.5).status == "kept"
    assert "track" in [row.operation for row in office.graph.govern.verdicts().verdicts]
    with pytest.raises(NoKey):
        office.graph.track("Without a key", metric="loss:min")


def test_no_server_offers_it():
    with pytest.raises(KnotenError):
        refuse_if_local("knoten.track")
