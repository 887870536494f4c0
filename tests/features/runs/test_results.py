"""Whatever a command writes as its results, the numbers in it are filed."""

import json

import pytest

from tests.lab import cli


@pytest.fixture
def giving(code):
    def run(text, *flags):
        code.write("../given.json", text)
        ran = cli("run", "--json", *flags, "--", "sh", "-c", "cp ../given.json $KNOTEN_RESULTS")
        assert (ran.code, code.graph.validate().valid) == (0, True), ran.out[:500]
        return ran.json

    return run


def test_a_dotted_metric_reaches_into_nested_results(code, giving):
    first = giving('{"val": {"acc": 0.5}}', "--metric", "val.acc:max")
    others = [giving(text) for text in ('{"val": {"acc": 0.25}}', '{"val.acc": 0.75}')]
    told = [(each["node_status"], each["run"]["value"]) for each in (first, *others)]
    assert told == [("kept", 0.5), ("discarded", 0.25), ("kept", 0.75)]
    assert giving('{"val": {"acc": 0.6}}', "exp")["results"] == {
        "val": {"acc": 0.6},
        "val.acc": 0.6,
    }
    assert [p.value for p in code.graph.metric("val.acc").points] == [0.6, 0.5, 0.25, 0.75]
    again = code.graph.rerun("exp", yes=True)
    assert (again.supports, again.unmeasured) == (True, [])


def test_keys_on_the_way_may_hold_dots(giving):
    ran = giving('{"v1.5": {"top.1": {"acc": 2}}}', "--metric", "v1.5.top.1.acc:max")
    assert ran["run"]["value"] == 2


ODD = {
    "long integer": "9" * 400,
    "very long integer": "9" * 6000,
    "overflowing float": "1e999",
    "deep list": "[" * 600 + "]" * 600,
    "very deep object": '{"a]":' * 20_000 + "1" + "}" * 20_000,
    "long list": json.dumps([0.125] * 400_000),
    "long text": json.dumps("x" * 5_000_000),
    "long key": json.dumps({"k" * 2000: 1}),
    "half a surrogate": r'{"\ud800": "\udc00"}',
}


@pytest.mark.parametrize("odd", ODD)
def test_an_odd_value_costs_no_other_result(code, giving, odd):
    ran = giving(f'{{"val": {{"odd": {ODD[odd]}, "acc": 1}}, "n": 3}}', "--metric", "val.acc:max")
    results = code.graph.show(ran["node"]).results
    assert (ran["node_status"], results["val"]["acc"], results["n"]) == ("kept", 1, 3)
    assert "odd" in results["val"] or "left out: val.odd" in str(ran["notes"])


def test_a_metric_too_large_for_a_float_is_a_crash_that_keeps_its_digits(code, giving):
    ran = giving(f'{{"loss": {"9" * 400}, "n": 3}}', "--metric", "loss:min")
    assert (ran["node_status"], ran["results"]) == ("crashed", {"loss": "9" * 400, "n": 3})


def test_the_draft_has_the_results_even_if_filing_fails_unexpectedly(code, monkeypatch):
    monkeypatch.setattr("knoten.features.runs.filing._outcome", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        code.graph.run("""echo '{"n": 3}' > $KNOTEN_RESULTS""")
    (draft,) = code.graph.root.glob(".knoten.draft-*/run.json")
    assert json.loads(draft.read_text())["results"] == {"n": 3}
