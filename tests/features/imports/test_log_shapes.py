"""The shapes in which logs are written, from bytes to segments of rows."""

import gzip
import json
import math
import pickle

import pytest

from knoten import InvalidInput
from knoten.features.imports.dialects import read_log
from knoten.features.imports.dialects.table import read_table
from knoten.features.imports.source import Source
from tests.lab import DATA, needs_data

NAMES = ["commit", "bpb", "memory", "status", "description"]
RUNS = [
    ["1e51234", 0.99, 44.5, "keep", "baseline"],
    ["0640555", 0.97, 45.5, "keep", "3 layers"],
    ["123456d", 0.98, 60.5, "discard", "wider, and deeper"],
    ["abc1234", 0.96, 44.5, "keep", "warm up for 10 steps"],
]
H, A, B, C, D = ("\t".join(map(str, row)) for row in (NAMES, *RUNS))


def lines(*rows):
    return "\n".join(rows) + "\n"


def only(text, *expected):
    (segment,) = read_log(text, expected)
    return segment


def values(text):
    return [list(row.cells.values()) for row in only(text).rows]


def bars(row):
    return "| " + row.replace("\t", " | ") + " |"


TSV = lines(H, A, B, C, D)
SAME = {
    "plain": TSV,
    "commented header": "# " + TSV,
    "header again": lines(H, A, B, H, C, "#" + H, D),
    "header last": lines(A, B, C, D, H),
    "title above": lines("Night one, status", "seed\t4", "", TSV),
    "comments": lines(H, A, "# a\tb", "# " + B, B, "-----", C, D),
    "literal tabs": TSV.replace("\t", "\\t"),
    "some literal tabs": lines(H, A, B.replace("\t", "\\t") + "\\n", "-e " + C, D),
    "literal tabs in the header": lines("-e " + H.replace("\t", "\\t"), A, B, C, D),
    "spaces": TSV.replace("\t", " "),
    "wide spaces": TSV.replace("\t", "   "),
    "spaces in the header": lines(H.replace("\t", " "), A, B, C, D),
    "spaces in a commented header": lines("# " + H.replace("\t", " "), A, B, C, D),
    "spaces in all rows": lines(H, *(row.replace("\t", " ") for row in (A, B, C, D))),
    "spaces in some rows": lines(H, A, B.replace("\t", " "), C.replace("\t", " ", 1), D.replace("\t", "  ")),
    "glued header": lines(H + A, B, C, D),
    "unquoted commas": TSV.replace("\t", ","),
    "NULs": lines(H, A, "\0" * 50 + B, C, D) + "\0" * 50,
    "markdown": lines("# Log", "", "We tried a | b.", "", bars(H), "|---|--:|:-:|---|---|", bars(A), bars(B).replace("0.97", "**0.97**"), bars(C), "", "More:", bars(D), "", "The end."),
}  # fmt: skip


@pytest.mark.parametrize("style", SAME)
def test_a_table_reads_the_same_however_it_was_written(style):
    segment = only(SAME[style])
    assert (segment.columns, values(SAME[style]), segment.remarks) == (NAMES, RUNS, [])


@pytest.mark.parametrize("delimiter", ["\t", " ", ";"])
def test_a_row_is_never_taken_for_the_header(delimiter):
    text = lines(A, B, C, D).replace("\t", delimiter)
    assert (only(text).has_header, only(text).columns[0], values(text)) == (False, "column_1", RUNS)


def test_a_first_row_without_numbers_is_no_header_either():
    segment = only(lines("first\tERR\tERR\tcrash\tno data", A, B))
    assert (segment.has_header, len(segment.rows)) == (False, 3)


def test_unknown_words_above_numbers_are_a_header():
    assert only("Trials of May\nhull,drag\n,kN\nbox,3.5\nround,2.5\n").columns == ["hull", "drag"]


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("--- second evening ---", "no run"),
        ("tried 3 more things today", "no run"),
        ("moved to the big machine\t\t\t\t", "no run"),
        ("TOTAL\t3.9\t195", "no run"),
        ("mean\t0.975\t48\t\t", "no run"),
        ("<<<<<<< HEAD", "git's conflict markers"),
        ("fff1234\t0.9", "cells that do not fit the columns"),
        ("fff1234\t7.5\tkeep\twhich is it", "cells that do not fit the columns"),
        ("fff1234\t0.9\t44\tswapped with status\tkeep", "cells that do not fit the columns"),
    ],
)
def test_what_is_no_run_is_named_and_left_out(line, why):
    text = lines(H, A, B, line, C, D)
    assert (values(text), only(text).remarks) == (RUNS, [f"left out line 4 ({why})"])


def test_units_are_left_out_and_remarks_are_capped():
    segment = only(lines(H, "\tbits\tGB", A, *["a remark"] * 7, B))
    assert segment.remarks == ["left out lines 2, 4, 5, 6, 7 and 3 more (no run)"]


def test_a_run_may_be_called_mean():
    assert len(only("name,mae,status\nmean,5,keep\nbest,4,keep\n").rows) == 2


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ("fff1234\t0.95\tkeep\tx y", ["fff1234", 0.95, None, "keep", "x y"]),
        ("fff1234\t50\tcrash\tx y\t", ["fff1234", None, 50, "crash", "x y"]),
        ("fff1234\tcrash\tx y", ["fff1234", None, None, "crash", "x y"]),
        ("0.95\t44\tkeep\tx y", [None, 0.95, 44, "keep", "x y"]),
        ("fff1234\t0.95\t44\tkeep\tx y\t7", ["fff1234", 0.95, 44, "keep", "x y", 7]),
        ("fff1234\t0.95\t44\t900\tkeep\tx y", ["fff1234", 0.95, 44, "keep", "x y", 900]),
    ],
)
def test_a_short_or_long_row_is_placed_where_only_one_way_fits(line, cells):
    text = lines(H, A, B, line)
    assert (values(text)[-1], "check line 4" in only(text).remarks[0]) == (cells, True)


def test_a_title_may_hold_the_delimiter_wherever_it_is():
    assert values("idea,loss,status\na, b,1,keep\nc,2,keep") == [
        ["a, b", 1, "keep"],
        ["c", 2, "keep"],
    ]


def test_a_decimal_comma_is_not_taken_for_two_cells():
    assert len(only("loss,status,description\n0.5,keep,a\n0,45,keep,b\n").rows) == 1


def test_glued_rows_are_parted():
    assert values(lines(H, A, B + C + D)) == RUNS
    counted = "run\tloss\tstatus\tnote\n1\t.5\tkeep\ta\n2\t.4\tkeep\tdepth 83\t.3\tkeep\tc"
    assert [row[-1] for row in values(counted)] == ["a", "depth 8", "c"]


def test_a_new_header_names_the_rows_below_it():
    segment = only(
        lines(H, A, "commit\tbpb\tmfu\tmemory\tstatus\tdescription", "fff1234\t.9\t31\t44\tkeep\tx")
    )
    assert (segment.rows[1].cells["mfu"], segment.rows[1].cells["memory"]) == (31, 44)


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_an_open_quotation_mark_swallows_no_rows(delimiter):
    text = 'loss,status,note\n1,keep,"a\n2,keep,b\n3,keep,5"\n4,keep,"two\nlines"'
    assert [row[2] for row in values(text.replace(",", delimiter))] == [
        '"a',
        "b",
        '5"',
        "two\nlines",
    ]


@pytest.mark.parametrize(
    ("name", "cells", "numbers"),
    [
        ("memory", ["44 GB", "45GB", "512 MB"], [44, 45, 0.512]),
        ("time", ["1.2s", "850ms", "2m 3s", "4 GB"], [1.2, 0.85, 123, "4 GB"]),
        ("time_ms", ["1.2s", "850"], [1200, 850]),
        ("size", ["1.2M", "950k", "900"], [1200000, 950000, 900]),
        ("params_M", ["50.3M", "1.2B"], [50.3, 1200]),
        ("gain", ["34.1%", "-4%", ">600"], [34.1, -4, ">600"]),
        ("speed", ["3x", "2.5×"], [3, 2.5]),
        ("cost", ["$4.10", "-$1,200.50"], [4.1, -1200.5]),
        ("f1", ["0.91 ± 0.02", "~0.9", "**0.8**", "0.7*"], [0.91, 0.9, 0.8, 0.7]),
        ("run", ["3", "3b"], [3, "3b"]),
        ("steps", ["987", "1,023"], [987, 1023]),
    ],
)
def test_numbers_with_units_compare_and_stay_the_same_as_the_log_grows(name, cells, numbers):
    for count in range(1, len(cells) + 1):
        text = lines(f"{name}\tstatus\tnote", *(f"{cell}\tkeep\t3x" for cell in cells[:count]))
        assert values(text) == [[number, "keep", "3x"] for number in numbers[:count]]


def test_an_ambiguous_number_is_refused_only_where_it_may_be_the_metric():
    assert values("loss\ttokens\tnote\n2\t1,234\t1,234") == [[2, "1,234", "1,234"]]
    assert values("loss;status\n1,234;keep") == [[1.234, "keep"]]
    with pytest.raises(InvalidInput, match="thousands"):
        read_log("loss\tstatus\n1,234\tkeep", [])


def test_a_tracker_s_table_stays_as_it_is():
    table = read_table(",Name,Status,ll,took,size\n0,,FINISHED,'-212.9,0 days 00:00:00.3,7B\n", [])
    assert table.names == ["column_1", "Name", "Status", "ll", "took", "size"]
    assert list(table.rows[0].cells.values()) == [
        0,
        None,
        "FINISHED",
        "'-212.9",
        "0 days 00:00:00.3",
        "7B",
    ]


@pytest.mark.parametrize(
    "text", [H, "hull\tdrag\n", "# metric_direction: lower\n", '{"type": "config"}', "[]"]
)
def test_a_log_without_rows_is_no_error(text):
    assert read_log(text, []) == []


OBJECTS = [dict(zip(NAMES, run, strict=True)) for run in RUNS]
JSON = {
    "array": json.dumps(OBJECTS),
    "pretty array": json.dumps(OBJECTS, indent=2),
    "held": json.dumps({"name": "night", "runs": OBJECTS}, indent=2),
    "pretty objects": lines(*(json.dumps(each, indent=2) for each in OBJECTS)),
    "glued": "".join(map(json.dumps, OBJECTS)),
    "python": lines(*map(repr, OBJECTS)),
}


@pytest.mark.parametrize("style", JSON)
def test_json_reads_the_same_however_it_was_written(style):
    segment = only(JSON[style])
    assert ([row.cells for row in segment.rows], segment.remarks) == (OBJECTS, [])
    if "\n" in JSON[style]:
        assert len({row.line for row in segment.rows}) == 4


def config(metric, **more):
    return json.dumps({"type": "config", "metricName": metric, "bestDirection": "lower", **more})


def run(value, segment=None):
    return json.dumps({"metric": value, "status": "keep", "segment": segment})


def test_json_lines_that_are_no_runs_are_named():
    hook = '{"type": "hook", "status": "ok", "ms": 3}'
    segment = only(lines(config("a"), run(1), hook, '{"metric": 2, "sta', run(3), "oops", '{"me'))
    assert ([row.line for row in segment.rows], segment.remarks) == (
        [2, 5],
        ["left out lines 4, 6, 7 (not a whole JSON object); line 3 (no run)"],
    )


@pytest.mark.parametrize(
    "line",
    [
        '{"type": "config", "metric_name": "t", "best_direction": "lower"}',
        '{"type": "init", "primary_metric": "t", "lower_is_better": true}',
        '{"type": "config", "metric": {"name": "t", "direction": "minimize"}}',
        '{"metricName": "t", "bestDirection": "lower"}',
    ],
)
def test_config_lines_in_other_spellings(line):
    segment = only(lines(line, run("1.2s"), run("850ms")))
    assert (segment.metric, segment.goal) == ("t", "min")
    assert [row.cells["t"] for row in segment.rows] == [1.2, 0.85]


def test_nested_objects():
    cells = only('{"results": {"a": 1, "b": NaN}, "config": {"lr": 2}}').rows[0].cells
    assert (math.isnan(cells.pop("b")), cells) == (True, {"a": 1, "params": {"lr": 2}})


@pytest.mark.parametrize(
    ("log", "segments"),
    [
        ([config("a"), run(1), config("b"), run(2)], [(0, "a", [1]), (1, "b", [2])]),
        ([config("a"), config("b"), run(1, 0)], [(0, "b", [1])]),
        ([config("a"), run(1, 1), run(2), config("b"), run(3, 2)], [(1, "a", [1, 2]), (2, "b", [3])]),
        ([config("a"), run(1, 0), config("a"), run(2, 0)], [(0, "a", [1, 2])]),
        ([config("a"), config("b"), run(1, 1), run(2, 0)], [(0, "a", [2]), (1, "b", [1])]),
        ([config("a"), run(1, 0), config("b"), run(2, 0), run(3, 1)], [(0, "a", [1, 2]), (1, "b", [3])]),
        ([config("a"), run(1, 0), config("b"), run(2, 0), config("c"), run(3, 1)], [(0, "a", [1]), (1, "c", [3]), (2, "b", [2])]),
        ([config("a", segment=1), config("b", segment=0), run(1, 0), run(2, 1)], [(0, "b", [1]), (1, "a", [2])]),
    ],
)  # fmt: skip
def test_a_row_belongs_to_the_segment_that_it_names(log, segments):
    found = read_log(lines(*log), [])
    assert [
        (s.number, s.metric, [row.cells[s.metric] for row in s.rows]) for s in found
    ] == segments


@needs_data
def test_the_sample_logs_keep_all_their_runs():
    expected = json.loads((DATA / "imports/expected.json").read_text("utf-8"))
    for name in (name for name in expected if name.endswith((".tsv", ".jsonl"))):
        case = expected[name].get("once_told", expected[name])
        found = read_log(Source(DATA / "imports" / name).text, [])
        assert sum(len(segment.rows) for segment in found) == case["runs"], name
        for series in case.get("series", []):
            rows = [row for each in found if each.metric == series["metric"] for row in each.rows]
            assert len(rows) == series["runs"], name


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"PK\x03\x04\0\0xl/workbook.xml", "a workbook"),
        (b"%PDF-1.7\n", "a PDF"),
        (b"\x89PNG\r\n", "an image"),
        (b"PAR1\x15\x04", "Parquet"),
        (pickle.dumps([1]), "a pickle"),
        (gzip.compress(b"a,b", mtime=0), "gzip"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"\x93NUMPY\x01", "NumPy"),
        (b":W&B\xe1\xbe\0", "W&B"),
        (bytes(range(256)), "a binary file"),
        (TSV.encode("utf-16"), "not UTF-8"),
        (TSV.encode("utf-16-le"), "not UTF-8"),
        (b'{\n "cells": [{"a": 1}],\n "nbformat": 4\n}', "notebook"),
        (b"model:\n  depth: 8\n  sizes: [1, 2, 3]\nlr: 0.1\n", "YAML"),
        (b"import os\n\ndef f(name, status):\n    return 1, 2\n", "source code"),
        (b"epoch 1, loss 0.9\nepoch 2, loss 0.8\n", "training log"),
        (b"step 1 | loss: 0.9 | 30ms\nstep 2 | loss: 0.8 | 31ms\n", "training log"),
        (b"Dear diary\nnothing worked, the status of the commit is bad", "prose"),
        (b" \n", "empty"),
    ],
)
def test_a_file_of_another_kind_is_told_so(tmp_path, data, kind):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(InvalidInput, match=kind):
        read_log(Source(tmp_path / "file").text, [])
