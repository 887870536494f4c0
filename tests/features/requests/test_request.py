import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knoten import ParseError
from knoten.engine.json_schema import parameters
from knoten.features.requests.parser import Reference, parse
from knoten.features.requests.verb_registry import all_verbs
from knoten.store.folder import Folder
from tests.lab import DATA, files, needs_data


def outcomes(envelope):
    return [
        "ok" if each["ok"] else "aborted" if "aborted" in each else "failed"
        for each in envelope["results"]
    ]


@needs_data
def test_the_examples_of_khive_s_guide_run_as_written(lab, kg):
    guide = next((DATA.parent / "background").glob("003*")).read_text()
    examples = [json.loads(text) for text in re.findall(r'(?m)^request\(ops=(".*")\)$', guide)]
    assert len(examples) == 3
    for ops in [*examples, "verbs()", 'verbs(pack="kg")']:
        ops = ops.replace("<document-uuid>", kg.get("Low-rank adaptation")["id"]).replace(
            "<root-uuid>", kg.get("LoRA")["id"]
        )
        ran = lab.cli("request", ops)
        assert (ran.code, bool(ran.json["results"][-1]["result"])) == (0, True), ran.out


def test_values_keep_their_types_and_references_stand_anywhere():
    (_, step), chained = parse(
        'a() | b.c(x=[1, {"k": $prev[0].id}], y="$prev", z="\\\\$prev.id", t="a\nb $prev")'
    )
    assert (chained, step.tool) == (True, "b.c")
    assert step.arguments == {
        "x": [1, {"k": Reference("$prev[0].id")}],
        "y": Reference("$prev"),
        "z": "$prev.id",
        "t": "a\nb $prev",
    }


@pytest.mark.parametrize(
    "marked",
    ["^", "[^]", "[a(),^]", "a(x=1,^)", "a(^1)", "a(x=1, ^x=2)", "a(x=^word)", "a(x=^'b')", "a(x={^k: 1})", "a.b^.c()",
     "a() | b(x=$prev^[-1])", "a(x=^$prev)", '[{"tool": "a", "args": {"x": ^"$prev"}}]', "a() | b()^, c()", "[a() ^| b()]",
     '^{"tool": 1}', 'a(x=^"open)', "a(x=^NaN)", "a(x=^1e999)", 'a(x=^"\\ud800")', "a(x=" + "[" * 65 + "^[", "a()|" * 100 + "^a()"],
)  # fmt: skip
def test_a_parse_error_points_at_its_place(marked):
    with pytest.raises(ParseError) as caught:
        parse(marked.replace("^", ""))
    assert caught.value.position == marked.index("^")


def test_a_parse_error_runs_nothing(lab):
    before = files(lab.root)
    ran = lab.cli("request", "-", stdin='create(kind="org", name="A") |\n  get(id=oops)')
    assert (ran.code, files(lab.root), ran.json["hint"]) == (
        1,
        before,
        "  get(id=oops)\n         ^",
    )


PIECES = [
    *'[](){},|=:."\\ \n-',
    "a",
    "get",
    "$prev",
    "$prev[0]",
    "1",
    "1e9",
    "null",
    '"x"',
    '"tool"',
    "é",
    "\0",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14), st.integers(0, 40), st.integers(0, 3))
def test_no_text_gives_anything_but_calls_or_a_clear_error(pieces, at, cut):
    sound = 'a(x=[1, {"k": "v"}]) | b(y=$prev[0].id)'
    for text in ("".join(pieces), sound[:at] + "".join(pieces[:2]) + sound[at + cut :]):
        try:
            assert parse(text).steps
        except ParseError as error:
            assert 0 <= error.position <= len(text)


ODD = st.sampled_from([None, True, 0, -1, 10**30, 0.5, "", " ", "LoRA", "concept", "event", "edge", "0" * 8, "a\nb", "\0", "extends",
                       "gate-example", [], ["LoRA"], [""], [{}], {}, {"kind": "org"}, {"": ""}, [["a", "b"]]])  # fmt: skip


@given(st.data())
def test_no_arguments_give_anything_but_an_envelope(lab, kg, data):
    tool = data.draw(st.sampled_from(sorted(all_verbs().keys() - {"knoten.viz", "knoten.sparql"})))
    known = parameters(all_verbs()[tool])
    needed = {name: ODD for name, each in known.items() if each.required}
    extra = data.draw(st.dictionaries(st.sampled_from([*known, "help"]), ODD, max_size=3))
    call = {"tool": tool, "args": data.draw(st.fixed_dictionaries(needed)) | extra}
    assert json.dumps(lab.graph.request(json.dumps(call)), allow_nan=False)


def test_a_chain_stops_at_its_first_failure_and_keeps_what_came_before(lab):
    envelope = lab.graph.request('create(kind="org", name="A") | get(id=$prev.uid) | stats()')
    assert (outcomes(envelope), envelope["status"]) == (["ok", "failed", "aborted"], "partial")
    assert envelope["summary"] == {"total": 3, "succeeded": 1, "failed": 1, "aborted": 1}
    error = envelope["results"][1]["error"]
    assert (error["kind"], "only id, node" in error["message"], lab.graph.kg.get("A")["kind"]) == (
        "substitution_error",
        True,
        "org",
    )


def test_a_batch_runs_what_it_can_and_refuses_two_writes_to_one_record(lab, kg):
    twice = f'update(id="LoRA", name="X"), delete(id="{kg.get("LoRA")["id"]}")'
    ran = lab.cli(
        "request",
        f'[{twice}, kg.stats(), get(id=1), search(kind="entity", query="ra", limit=1), link(help=true)]',
    )
    assert (ran.code, outcomes(ran.json)) == (1, ["failed"] * 4 + ["ok"] * 2)
    assert [each["error"][:8] for each in ran.json["results"][:2]] == ["conflict"] * 2
    assert (
        ran.json["results"][4]["truncated"],
        bool(ran.json["results"][5]["result"]["endpoint_rules"]),
    ) == (True, True)


def test_an_atomic_request_is_judged_as_one_change(lab):
    first = 'knoten.commit(id="a", type="idea", status="open", links={"prov:used": "b"})'
    second = 'knoten.commit(id="b", type="idea", status="open")'
    before = files(lab.root)
    assert outcomes(lab.graph.request(f'{second} | get(id="none") | stats()', atomic=True)) == [
        "aborted",
        "failed",
        "aborted",
    ]
    refused = lab.graph.request(f"[{first}, stats()]", atomic=True)
    assert (outcomes(refused), refused["results"][0]["error"]["violations"][0]["rule"]) == (
        ["failed", "aborted"],
        "dangling-edge",
    )
    assert (files(lab.root), lab.graph.index(types="idea").total) == (before, 0)
    assert lab.cli("request", "--atomic", f"{first} | {second}").code == 0
    assert (lab.graph.index(types="idea").total, lab.broken()) == (2, [])


def test_a_request_scans_once_and_sees_its_own_writes(lab, monkeypatch):
    scans, scan = [], Folder.stamps
    monkeypatch.setattr(Folder, "stamps", lambda folder: scans.append(1) or scan(folder))
    chain = 'knoten.idea(text="Try warm-up") | knoten.query(term="warm-up") | knoten.show(node=$prev.hits[0].id)'
    assert (lab.graph.request(chain)["results"][-1]["result"]["title"], len(scans)) == (
        "Try warm-up",
        1,
    )


def test_an_edge_that_fails_undoes_an_atomic_request(lab):
    ops = 'create(kind="org", name="A", edges=[{"target_id": "none", "relation": "contains"}])'
    assert (outcomes(lab.graph.request(ops, atomic=True)), lab.graph.kg.stats()["entities"]) == (
        ["failed"],
        0,
    )
