import itertools

import pytest

from knoten import InvalidInput
from tests.lab import DATA, POST_MORTEM, needs_data


@needs_data
def test_exactly_the_224_triples_of_khive_are_accepted(lab):
    allowed = {
        tuple(line.split("\t"))
        for line in (DATA / "kg-allowed-triples.tsv").read_text().splitlines()
    }
    kinds, relations = (sorted({triple[at] for triple in allowed}) for at in (0, 1))
    notes = {"observation", "insight", "question", "decision", "reference"}
    items = [{"kind": kind, "content" if kind in notes else "name": "x"} for kind in kinds * 2]
    made = [each["id"] for each in lab.graph.kg.create(items=items, verbose=True)["entities"]]
    sources, targets = (dict(zip(kinds, half, strict=True)) for half in (made[:14], made[14:]))
    triples, accepted = list(itertools.product(kinds, relations, kinds)), set()
    for start in range(0, len(triples), 1000):
        some = triples[start : start + 1000]
        links = [
            {"source_id": sources[a], "relation": rel, "target_id": targets[b]}
            for a, rel, b in some
        ]
        errors = {
            each["index"]: each["error"]
            for each in lab.graph.kg.link(links=links, atomic=False)["errors"]
        }
        accepted |= {triple for index, triple in enumerate(some) if index not in errors}
        for index, error in errors.items():
            named = error.partition("Legal for that pair: ")[2].partition(";")[0].split(", ")
            assert set(named) - {"none"} == {
                rel for a, rel, b in allowed if (a, b) == some[index][::2]
            }
    assert (len(triples), len(accepted), accepted, lab.broken()) == (3332, 224, allowed, [])


def test_entities_written_by_hand_are_checked_and_served(lab):
    lab.node("ada", "extends=idea", type="person", status=None)
    lab.node("idea", "competes_with=idea", type="concept", status=None, entity_type="paper")
    lab.write(
        "nodes/use.md",
        "---\ntype: project\nlinks: [{rel: implements, to: idea, weight: 2}]\n---\n# Use",
    )
    assert sorted(lab.broken()) == [
        ("ada", "illegal-pair"),
        ("idea", "illegal-pair"),
        ("idea", "malformed-record"),
        ("use", "malformed-weight"),
    ]
    before = lab.graph.kg.get("use")["id"]
    lab.graph.rename("use", "usage")
    assert lab.graph.show(before[:8]).id == lab.graph.kg.get("Use")["node"] == "usage"


def test_entities_and_claims_are_one_graph(rl_reward):
    lab, kg = rl_reward, rl_reward.graph.kg
    lab.config((lab.root / "graph.yaml").read_text() + "\npacks: [kg]\n")
    data, api = kg.create("dataset", "Hopper logs"), kg.create("service", "Replay API")
    kg.link(api["id"], data["id"], "depends_on")
    experiment = lab.graph.index(types="experiment").nodes[0].id
    lab.graph.update(experiment, links={"prov:used": data["id"][:8]})
    asked = kg.create("question", content="Is three seeds enough?", annotates=["hyp-adv-norm"])
    assert (asked["kind"], lab.graph.show(asked["id"]).type) == ("question", "note-question")
    assert [row["kind"] for row in kg.neighbors("hyp-adv-norm", relations=["annotates"])] == [
        "question"
    ]
    shaken = lab.graph.update(
        data["id"], status="retracted", fields={"cause": "no_signal"}, sections=POST_MORTEM
    ).shaken
    assert {api["node"], experiment} <= set(shaken)
    assert (lab.graph.query("replay api").hits[0].id, lab.broken()) == (api["node"], [])
    assert "Replay API" in lab.graph.viz().html


def test_the_workspace_pack_is_data_alone(lab):
    lab.config("packs: [workspace]")
    for properties in (None, {"schema_version": "1"}, {"schema_version": True}):
        with lab.refused("schema_version"):
            lab.graph.kg.create("workspace", "W", properties=properties)
    lab.graph.kg.create("workspace", "W", properties={"schema_version": 1})
    assert (
        lab.graph.kg.link("W", lab.graph.kg.create("note", content="")["id"], "contains")["weight"]
        == 1
    )


def test_a_graph_s_own_pack_holds_in_the_hook_and_in_the_past(lab):
    lab.config("packs: [bio]")
    lab.write(
        "packs/bio.yaml",
        "requires: kg\nentities: {gene: {}}\nrelations:\n  binds: {symmetric: true, pairs: {gene: [gene]}}\n  part_of: {pairs: {gene: [dataset]}}",
    )
    lab.git("init", "-q")
    lab.graph.hook()
    first, second = (lab.graph.kg.create("gene", name)["id"] for name in "AB")
    assert lab.graph.kg.link(first, second, "binds") == lab.graph.kg.link(second, first, "binds")
    lab.graph.sync()
    lab.write("packs/bio.yaml", "requires: kg\nentities: {gene: {}}")
    assert ([rule for _, rule in lab.broken()], lab.graph.validate(as_of="HEAD").valid) == (
        ["unknown-relation"],
        True,
    )
    assert "unknown-relation" in lab.cli("sync").err


@pytest.mark.parametrize(
    ("config", "pack", "says"),
    [
        ("packs: [kgg]", "", "Did you mean 'kg'"),
        ("packs: [kg]\nnode_types: [dataset]", "", "'dataset' exists already"),
        ("packs: [kg, own]", "entities: {paper: {}}", "'paper' exists already"),
        ("packs: [kg, own]", "relations: {extends: {carries: [dead]}}", "'extends' exists already"),
        ("packs: [own]", "relations: {'prov:used': {pairs: {a: [b]}}}", "exists already"),
        (
            "packs: [workspace, own]",
            "rules: [{id: workspaces-name-their-schema}]",
            "id of another rule",
        ),
        ("packs: [own]", "requires: [own]", "own → own"),
        ("packs: [own]", "entitys: {}", "Did you mean 'entities'"),
        ("packs: [own]", "a: [", "packs/own.yaml:"),
        ("packs: [../own]", "", "no pack"),
        ("node_types: [a]\nrelations: {r: {inverse: s, pairs: {a: [b]}}}", "", "unknown type 'b'"),
    ],
)
def test_a_clash_or_a_slip_is_named(lab, config, pack, says):
    lab.config(config)
    lab.write("packs/own.yaml", pack)
    assert says in lab.cli("validate").err


def test_a_graph_without_the_pack_can_declare_pairs_and_gets_no_new_file(lab):
    lab.config("relations: {rivals: {symmetric: true, pairs: {idea: [finding]}}}")
    lab.node("i", type="idea")
    assert lab.graph.commit("f", type="finding", links={"rivals": "i"}).changed == ["nodes/f.md"]
    with lab.refused("illegal-pair"):
        lab.graph.commit("j", type="idea", links={"rivals": "i"})
    with pytest.raises(InvalidInput, match="no entities"):
        lab.graph.kg.stats()
    assert not (lab.root / "events").exists()
