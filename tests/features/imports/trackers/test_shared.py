"""What all formats share: leaving other files alone, times, and privacy."""

from datetime import UTC, datetime

import pytest

from knoten.features.imports.source import Source
from knoten.features.imports.trackers import read_studies
from knoten.features.imports.trackers.parts.privacy import masked, public
from knoten.features.imports.trackers.parts.times import TimeColumn, read_time


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\xff\xfe\x00",
        b"# A note\n\nWith words, and commas.\n",
        b'{"run": 1, "status": "keep"}\n',
        b"commit\tloss\tstatus\tdescription\nabc1234\t0.5\tkeep\tBaseline\n",
        b"number,value,params_M,description\n1,0.5,124,Baseline\n",
        b"number,value,params_M,state\n1,0.5,124,keep\n2,,124,running\n",
        b"run_id,experiment_id,status,metrics.loss\n1,1,FINISHED,0.5\n",
        b"Run ID,Name,Status,loss\n1,Baseline,FINISHED,0.5\n",
    ],
)
def test_an_ordinary_file_or_folder_is_not_claimed(tmp_path, data):
    (tmp_path / "2025").mkdir()
    (tmp_path / "2025/meta.yaml").write_text("name: diary\n")
    (tmp_path / "log").write_bytes(data)
    assert read_studies(Source(tmp_path / "log")) is None
    assert read_studies(Source(tmp_path)) is None


@pytest.mark.parametrize(
    "cell",
    [
        "2025-03-04 15:00:00",
        "2025-03-04T15:00:00.000Z",
        "2025-03-04 17:00:00+02:00",
        "2025/3/4 15:00",
        "3/4/25 3:00 PM",
        45720.625,
        1741100400,
        1741100400000,
    ],
)
def test_a_time_in_its_many_spellings(cell):
    assert read_time(cell) == datetime(2025, 3, 4, 15, tzinfo=UTC)


@pytest.mark.parametrize("cell", [None, "38:21.5", "2025-13-40", 0, 1e300, float("inf"), True])
def test_what_is_no_time(cell):
    assert read_time(cell) is None


@pytest.mark.parametrize(
    ("other", "month", "is_remarked"),
    [("13/04/2025", 4, False), ("03/13/2025", 3, False), ("04/04/2025", 4, True)],
)
def test_a_column_settles_whether_the_day_comes_first(other, month, is_remarked):
    column = TimeColumn(["03/04/2025", other])
    assert column.read("03/04/2025").month == month
    assert bool(column.remarks) == is_remarked


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("postgresql://ann:pw@db.lab:5432/runs?sslkey=1", "postgresql://HOST/runs"),
        ("/mnt/nfs/home/ann/data.csv", "~/data.csv"),
        ("C:\\Users\\Ann Lee\\data", "~\\data"),
        ("ask ann@lab.example at 10.0.0.7:80", "ask ADDRESS at ADDRESS:80"),
        ("train.py --api-key abc --lr 1", "train.py --api-key SECRET --lr 1"),
        ("{'password': 'abc'}", "{'password': 'SECRET'}"),
    ],
)
def test_private_parts_of_a_text_are_masked(text, expected):
    assert masked(text) == expected


def test_private_fields_go_and_those_that_only_look_so_stay():
    harmless = {
        "max_tokens": 512,
        "eos_token": "<|endoftext|>",
        "sort_key": "validation_loss",
        "items_per_user": 5,
        "metric": "recall@10",
        "data": "s3://bucket/users.csv",
        "cudnn": "8.9.2.26",
    }
    private = {"hostName": "a", "db.password": 1, "WANDB_API_KEY": "a", "bot_token": "a1" * 10}
    assert public(harmless | private | {"env": {"USER": "ann"}}) == harmless | {"env": {}}
