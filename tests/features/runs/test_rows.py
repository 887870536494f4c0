import sys

import pytest

from knoten import KnotenError, NotFound
from tests.daily.nights import night


def test_each_run_is_one_flat_row_with_the_same_keys(lab):
    rows = night(lab).graph.runs()
    assert [row["step"] for row in rows] == [1, 2, 3, 4]
    assert {(type(row), tuple(row)) for row in rows} == {(dict, tuple(rows[0]))}
    wanted = {"id": "run-2", "params.id": "=1+1", "difference": 0.3, "results.val.acc": 0.1}
    wanted |= {"created": "2026-03-02", "keeps_since": 1, "params.batch": None}
    assert {name: rows[1][name] for name in wanted} == wanted


def test_a_series_and_a_revision_can_be_chosen(lab):
    night(lab).save()
    lab.node("run-day", type="run", status="kept", series="day", step=1)
    assert [row["id"] for row in lab.graph.runs("day")] == ["run-day"]
    assert len(lab.graph.runs(as_of="HEAD")) == 4
    with pytest.raises(NotFound, match="nigth") as caught:
        lab.graph.runs("nigth")
    assert "'night'" in caught.value.hint


def test_an_unreadable_file_is_named(lab):
    night(lab).write("nodes/run-9.md", "---\n[\n---\n")
    assert [file.path for file in lab.graph.runs().unreadable] == ["nodes/run-9.md"]


def test_it_is_a_request_too(lab):
    answer = night(lab).cli("request", 'knoten.runs(series="night")').json
    assert answer["results"][0]["result"] == lab.graph.runs()


def test_the_rows_make_a_data_frame(lab):
    pytest.importorskip("pandas")
    assert lab.graph.runs().to_pandas()["value"].empty
    frame = night(lab).graph.runs().to_pandas()
    assert frame.loc[frame["value"].idxmin(), "id"] == "run-3"
    assert frame["params.LR"].dtype == float


def test_without_pandas_it_says_how_to_get_it(lab, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(KnotenError, match="pip install pandas"):
        lab.graph.runs().to_pandas()
