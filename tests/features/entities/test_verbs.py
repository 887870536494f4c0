import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knoten import Ambiguous, InvalidInput, MergeConflict, NotFound
from tests.lab import POST_MORTEM, files


def named(rows):
    return [row["name"] for row in rows]


TEXT = st.text("ab #-`:\n\t*é", max_size=20)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-9, 10**12)
    | st.floats(-9, 9)
    | TEXT
    | st.sampled_from(["1", "no", "TODO"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["commit", "a.b", "", "1"]), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(max_examples=40)
@given(
    text=TEXT | st.just("# Heading\n\nText"),
    value=JSON,
    name=st.sampled_from([None, "C#", "a: *b*"]),
)
def test_what_is_given_is_what_is_read_back(lab, text, value, name):
    kg = lab.graph.kg
    made = kg.create("note", name, content=text, properties={"commit": value})
    assert (made["name"], made["content"], made["properties"]) == (name, text, {"commit": value})
    assert kg.get(made["id"]) == made
    changed = kg.update(made["id"], content=text[::-1], properties={"other": value})
    assert (changed["content"], changed["properties"]) == (
        text[::-1],
        {"commit": value, "other": value},
    )


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"kind": "concept", "name": "A", "content": "x"}, "concept has no content"),
        ({"kind": "note", "content": "x", "description": "y"}, "has no description"),
        ({"kind": "concept", "name": " "}, "needs a name"),
        ({"kind": "concept", "name": "two\nlines"}, "one line"),
        ({"kind": "entity", "name": "A"}, "entity_kind"),
        ({"kind": "concept", "entity_kind": "org", "name": "A"}, "contradicts"),
        ({"kind": "edge"}, "no kind 'edge'"),
        ({"kind": "person", "name": "A", "entity_type": "paper"}, "no entity_type"),
        ({"items": [{"kind": "org", "name": "A"}, {"kind": "org"}]}, "item 1: an entity needs"),
        ({"items": [{"kind": "org", "name": "A", "colour": 1}]}, "no argument 'colour'"),
        ({"items": [], "tags": ["a"]}, "in each"),
    ],
)
def test_nothing_given_is_silently_dropped(lab, arguments, says):
    before = files(lab.root)
    with pytest.raises(InvalidInput, match=says):
        lab.graph.kg.create(**arguments)
    assert files(lab.root) == before


def test_create_reports_twins_failed_edges_and_failed_items(lab, kg):
    edges = [
        {"target_id": "DoRA", "relation": "implements"},
        {"target_id": "DoRA", "relation": "enables"},
    ]
    twin = kg.create("concept", "lora", edges=edges)
    assert (
        named(twin["similar_existing"]),
        len(twin["edges"]),
        twin["edge_errors"][0]["index"],
    ) == (["LoRA", "QLoRA"], 1, 0)
    with pytest.raises(Ambiguous, match=twin["node"]):
        kg.get("LORA")
    with pytest.raises(NotFound):
        kg.create("note", content="x", annotates=["DoRA", "nothing"])
    with lab.refused("salience"):
        kg.create("note", content="x", salience=2)
    done = kg.create(items=[{"kind": "org", "name": "A"}, {"kind": "org"}], atomic=False)
    assert (done["created"], done["errors"][0]["index"], kg.stats()["notes"]) == (1, 1, 0)


def test_link_is_an_upsert_and_a_symmetric_edge_is_seen_from_both_ends(kg):
    first = kg.link("DoRA", "LoRA", "competes_with", weight=0.4, metadata={"why": "rank"})
    again = kg.link("LoRA", "DoRA", "competeswith")
    assert (again["id"], again["weight"], again["metadata"]) == (first["id"], 1, None)
    assert first["source_id"] < first["target_id"]
    assert "DoRA" in named(kg.neighbors("LoRA", direction="out"))
    assert "LoRA" in named(kg.neighbors("DoRA", direction="out"))
    moved = kg.update(first["id"], relation="composed_with", weight=0.2)
    assert (kg.get(first["id"])["relation"], moved["weight"]) == ("composed_with", 0.2)
    with pytest.raises(InvalidInput, match="Legal for that pair"):
        kg.update(first["id"], relation="introduced_by")
    with pytest.raises(InvalidInput, match="depends_on alone"):
        kg.link("DoRA", "LoRA", "extends", dependency_kind="build")
    a, b = (kg.create("repo", name)["id"] for name in "ab")
    assert kg.link(a, b, "depends_on")["metadata"] == {"dependency_kind": "build"}


def test_update_clears_with_null_and_merges_properties(kg):
    changed = kg.update(
        "LoRA", name="LoRA v1", description=None, tags=[], properties={"rank": None}
    )
    assert [changed[key] for key in ("name", "description", "tags", "properties")] == [
        "LoRA v1",
        None,
        [],
        {"year": 2021, "rank": None},
    ]
    assert changed["updated_at"] > changed["created_at"]


def test_search_and_resolve(kg):
    assert named(kg.search("entity", "lora")) == ["LoRA", "QLoRA"]
    assert (
        named(kg.search("entity", "RANK adapts"))
        == named(kg.search("concept", "ra", tags=["peft"]))
        == ["LoRA"]
    )
    assert ((few := kg.search("entity", "ra", limit=1)).truncated, few.total) == (True, 4)
    old, new = (
        kg.create("insight", content=f"Rank {n} is enough", salience=n / 10)["id"] for n in (8, 4)
    )
    assert [hit["id"] for hit in kg.search("note", "enough")] == [old, new]
    kg.link(new, old, "supersedes")
    assert [hit["id"] for hit in kg.search("note", "enough")] == [new]
    results = kg.resolve(
        ["QLoRA", "lora", "adaptation", "ra", "nothing", kg.get("DoRA")["id"][:8]]
    )["results"]
    assert [each.get("confidence", each["status"]) for each in results] == [
        0.98,
        0.95,
        0.6,
        "ambiguous",
        "not_found",
        1,
    ]
    assert results[0]["id"] == kg.get("QLoRA")["id"]


def test_lists_page_both_ways_and_say_what_they_cut(kg):
    page = kg.list("entity", limit=2, offset=1)
    assert (
        named(page["items"]),
        page["has_more"],
        kg.list("note", limit=999)["limit_clamped"],
    ) == (["QLoRA", "LoRA"], True, True)
    first = kg.list("concept", after="", limit=2)
    kg.delete("QLoRA")
    rest = kg.list("concept", after=first["next_after"])
    assert (named(first["entities"] + rest["entities"]), rest["next_after"]) == (
        ["LoRA", "QLoRA", "DoRA"],
        None,
    )
    kg.restore("QLoRA")
    assert [
        edge["weight"] for edge in kg.list("edge", relations=["extends"], max_weight=0.6)["items"]
    ] == [0.5]
    kg.create("org", "Elsewhere", namespace="other")
    assert (kg.stats()["entities"], named(kg.list("entity", namespace="other")["items"])) == (
        4,
        ["Elsewhere"],
    )
    with pytest.raises(InvalidInput, match="does not apply"):
        kg.list("note", min_weight=1)


def test_walks(kg):
    (walk,) = kg.traverse(["DoRA", "dora"], max_depth=2)
    assert ([(n["name"], n["depth"]) for n in walk["nodes"]], walk["total_weight"]) == (
        [("DoRA", 0), ("QLoRA", 1), ("LoRA", 2)],
        1.3,
    )
    assert [kg.traverse(["DoRA"], limit=n)[0]["truncated"] for n in (2, 3)] == [True, False]
    assert named(kg.neighbors("LoRA", min_weight=0.9)) == ["Low-rank adaptation"]
    (anchor,) = kg.context(entity_ids=["DoRA"], hops=2)["anchors"]
    assert [(n["name"], n["hop"], n["direction"]) for n in anchor["neighbors"]] == [
        ("QLoRA", 1, "outgoing"),
        ("LoRA", 2, "outgoing"),
    ]
    small = kg.context(entity_ids=["LoRA"], budget=1)
    assert (small["truncated"], small["dropped"]) == (
        True,
        {"anchors": 0, "neighbors": 2, "stage": "budget"},
    )


def test_a_soft_delete_hides_a_record_from_every_read_until_it_is_restored(lab, kg):
    lab.save()
    before, counts = kg.get("QLoRA"), kg.stats()
    kg.delete(before["id"])
    assert (
        kg.stats()["edges"],
        kg.neighbors("DoRA"),
        [row for row in lab.graph.index().nodes if row.title == "QLoRA"],
        lab.broken(),
    ) == (1, [], [], [])
    assert kg.get(before["id"], include_deleted=True)["deleted_at"]
    assert kg.get("QLoRA", as_of="HEAD") == before
    assert "restore" in lab.cli("show", before["node"]).err
    assert (kg.restore(before["id"]), kg.stats()) == (before, counts)
    edge = kg.neighbors("DoRA")[0]["edge_id"]
    kg.delete(edge)
    assert kg.neighbors("DoRA") == []
    assert (kg.restore(edge)["weight"], kg.stats()) == (0.5, counts)


def test_a_claim_cannot_be_hidden(lab, kg):
    lab.node("claim", status="dead")
    lab.save()
    with pytest.raises(InvalidInput, match="no entity or note"):
        kg.delete("claim")
    lab.node("claim", status="dead", knoten="{deleted: today}")
    assert "deleted-record" in lab.cli("sync").err


def test_a_hard_delete_takes_its_edges_and_warns_of_lost_lineage(lab, kg):
    edge = kg.link("Low-rank adaptation", "QLoRA", "supports")["id"]
    note = kg.create("note", content="Weak.", annotates=[edge, "QLoRA"])["id"]
    assert [each["id"] for each in kg.get(edge)["annotations"]] == [note]
    kg.delete("DoRA")
    kg.delete("QLoRA", hard=True)
    kg.restore("DoRA")
    assert (kg.stats()["edges_by_relation"], kg.get(note)["content"], lab.broken()) == (
        {"introduced_by": 1},
        "Weak.",
        [],
    )
    assert (
        kg.list("event", event_kind="audit")["items"][0]["payload"]["warning"]
        == "evidential_link_loss"
    )


def test_a_merge_loses_nothing_and_the_old_id_leads_to_the_survivor(lab, kg):
    twin = kg.create(
        "concept",
        "LoRA adapters",
        description="Two matrices.",
        entity_type="technique",
        tags=["x"],
        properties={"year": 2022, "rank": 8},
    )
    kg.link(twin["id"], "LoRA", "variant_of")
    kg.link("QLoRA", twin["id"], "extends", weight=0.1)
    moved = [
        kg.link("DoRA", twin["id"], "extends")["id"],
        kg.link(twin["id"], "DoRA", "enables")["id"],
    ]
    lab.save()
    assert kg.merge("LoRA", twin["id"], dry_run=True)["dry_run"] and lab.git("status", "-s") == ""
    done = kg.merge("LoRA", twin["id"])
    assert [
        done[key]
        for key in ("edges_rewired", "self_loops_dropped", "properties_merged", "tags_unioned")
    ] == [2, 1, 1, 1]
    assert done["edge_conflict_preimages"][0]["dropped_edge"]["weight"] == 0.1
    kept = kg.get(twin["id"])
    assert kept == kg.get(twin["node"]) == kg.get("LoRA adapters") == kg.get(done["kept_id"])
    assert (kept["entity_type"], kept["tags"], kept["properties"]) == (
        "technique",
        ["PEFT", "x"],
        {"year": 2021, "rank": 8},
    )
    assert kept["description"] == "Adapts by low rank.\n\n---\n\nTwo matrices."
    assert kept["merged"][0]["fields"]["properties"]["year"] == 2022
    assert all(
        kept["id"] in (kg.get(edge)["source_id"], kg.get(edge)["target_id"]) for edge in moved
    )
    assert lab.graph.validate(against="HEAD").valid


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [("prefer_into", {"a": 1}), ("prefer_from", {"a": 2, "b": 2}), ("union", {"a": 1, "b": 2})],
)
def test_merge_strategies(kg, strategy, expected):
    kg.create("org", "GPT-3", properties={"p": {"a": 1}})
    kg.create("org", "GPT-4", properties={"p": {"a": 2, "b": 2}})
    assert kg.get(kg.merge("GPT-3", "GPT-4", strategy=strategy)["kept_id"])["properties"] == {
        "p": expected
    }


def test_merge_guards(kg):
    kg.update("LoRA", properties={"projects": ["a"]})
    kg.update("QLoRA", properties={"projects": ["b"]})
    kg.create("concept", "Pruning")
    for other, guard in {
        "Low-rank adaptation": "entity_kind",
        "Pruning": "name_similarity",
        "QLoRA": "project_compatibility",
    }.items():
        with pytest.raises(MergeConflict) as caught:
            kg.merge("LoRA", other)
        assert caught.value.guard == guard
    assert kg.merge("Low-rank adaptation", "QLoRA", force=True)["edges_contract_skipped"] == 2


def test_a_claim_links_to_an_entity_by_name_and_keeps_it_from_being_removed(lab, kg):
    lab.graph.commit("e", type="experiment", status="open", links={"prov:used": "lora"})
    with pytest.raises(InvalidInput, match="'e' links to it"):
        kg.delete("LoRA", hard=True)
    kg.delete("LoRA")
    with pytest.raises(NotFound, match="was deleted"):
        kg.get("LoRA")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            "MATCH (a)-[:extends]->(b)-[:introduced_by]->(d:document) RETURN a.name, d.name",
            [{"a_name": "QLoRA", "d_name": "Low-rank adaptation"}],
        ),
        (
            "MATCH (a:concept) WHERE a.properties.year > 2021 OR a.name STARTS WITH 'do' RETURN a.name",
            [{"a_name": "DoRA"}],
        ),
        (
            "MATCH (a {year: 2021})<-[:extends*1..3]-(b) RETURN b.name",
            [
                {"b_name": "QLoRA", "_depth": 1, "_total_weight": 0.8},
                {"b_name": "DoRA", "_depth": 2, "_total_weight": 1.3},
            ],
        ),
        (
            "MATCH (a)-[e]->(b) WHERE e.weight < 0.6 RETURN a.name, e.relation",
            [{"a_name": "DoRA", "e_relation": "extends"}],
        ),
        ("MATCH (n:note)-[:annotates]->(e:edge) RETURN e.relation", [{"e_relation": "extends"}]),
        ("SELECT (COUNT(*) AS ?n) { ?a a :concept }", [{"n": 3}]),
    ],
)
def test_query_answers_in_khive_s_shapes(kg, query, expected):
    kg.create("note", content="Weak.", annotates=[kg.neighbors("DoRA")[0]["edge_id"]])
    assert kg.query(query)["rows"] == expected


def test_query_takes_khive_s_short_sparql_and_pages(kg):
    page = kg.query(
        'SELECT ?b WHERE { ?a :name "dora" . ?a :extends{1,2} ?b . ?b a :concept . }', page_size=1
    )
    assert (page["rows"][0]["b_id"], page["has_more"], page["next_offset"]) == (
        kg.get("QLoRA")["id"],
        True,
        1,
    )
    (row,) = kg.query(f"MATCH (a {{id: '{kg.get('LoRA')['id']}'}})-[e]->() RETURN a, e")["rows"]
    assert (row["a_properties"], type(row["a_created_at"]), row["e_source"]) == (
        '{"year": 2021}',
        int,
        row["a_id"],
    )
    assert (
        "never leads"
        in kg.query("MATCH (a:person)-[:extends]->(b:concept) RETURN a")["warnings"][0]
    )


def test_doubt_shows_in_the_verbs_and_is_not_deleted_away(lab, kg):
    lab.graph.update("LoRA", links={"prov:wasDerivedFrom": "Low-rank adaptation"})
    lab.graph.commit("gain", type="finding", status="alive", links={"prov:used": "LoRA"})
    before = kg.get("Low-rank adaptation")
    lab.graph.update(
        before["id"], status="retracted", fields={"cause": "no_signal"}, sections=POST_MORTEM
    )
    assert kg.get(before["id"])["updated_at"] > before["updated_at"]
    assert kg.get("LoRA")["in_question"] is kg.search("entity", "LoRA")[0]["in_question"] is True
    assert kg.search("document", "adaptation")[0]["status"] == "retracted"
    with pytest.raises(InvalidInput, match="reaches gain through it"):
        kg.delete("LoRA")


def test_a_merge_is_told_as_one(lab, kg):
    twin = kg.create("concept", "Lo-RA", skip_dedup_check=True)["node"]
    lab.save()
    kept = kg.get(kg.merge("LoRA", twin, force=True)["kept_id"])["node"]
    change = lab.graph.diff("HEAD")
    assert (change.merged, change.renamed) == ({twin: kept}, {})
    assert lab.graph.sync().committed == [f"{kept} merged from {twin}"]
