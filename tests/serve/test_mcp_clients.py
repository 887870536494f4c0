"""What an MCP client is told: the primer, and schemas that a strict one accepts."""

import jsonschema
import pytest

from tests.lab import Lab
from tests.serve.test_surfaces import called, over_stdio

KEYWORDS = {
    "type",
    "description",
    "properties",
    "required",
    "items",
    "enum",
    "minItems",
    "maxItems",
}


def assert_strict(schema, where):
    """Each value has one type, each list says what it holds, and each object names its keys."""
    assert schema.keys() <= KEYWORDS, where
    assert schema.get("type") in ("object", "array", "string", "integer", "number", "boolean"), (
        where
    )
    if schema["type"] == "array":
        assert_strict(schema.get("items", {}), where)
    if schema["type"] == "object":
        assert schema.get("properties"), where
        for name, inner in schema["properties"].items():
            assert_strict(inner, f"{where}.{name}")


def test_every_tool_has_a_schema_that_strict_clients_accept(lab):
    async def session(client):
        return (await client.list_tools()).tools

    tools = over_stdio(lab.root, session)
    assert len(tools) > 10
    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert_strict(tool.input_schema, tool.name)


def test_lists_of_pairs_write_what_objects_do(tmp_path):
    def node_after(name, content, change, where):
        lab = Lab(tmp_path / name, "name: lab\n")
        lab.node("base")
        lab.node("wrong", status="retracted")

        async def session(client):
            made = await called(client, "knoten_commit", node="a", type="finding", **content)
            changed = await called(client, "knoten_update", node="a", **change)
            assert "failed" not in made | changed, (made, changed)
            assert (await called(client, "knoten_index", where=where))["total"] == 1
            return await called(client, "knoten_update", node="a", results=["gain"])

        assert "must be NAME=VALUE" in over_stdio(lab.root, session)["error"]
        return lab.text("a")

    as_lists = node_after(
        "lists",
        {
            "sections": ["Why=x = y", "Why=More."],
            "links": ["kn:dependsOn=base", "kn:dependsOn=wrong"],
            "results": ["gain=0.02", "n=3"],
            "fields": ["cause=no_signal"],
        },
        {"unlink": ["kn:dependsOn=base"], "despite": ["wrong=Measured again."]},
        ["gain<0.5"],
    )
    assert as_lists == node_after(
        "objects",
        {
            "sections": {"Why": ["x = y", "More."]},
            "links": {"kn:dependsOn": ["base", "wrong"]},
            "results": {"gain": 0.02, "n": 3},
            "fields": {"cause": "no_signal"},
        },
        {"unlink": [["kn:dependsOn", "base"]], "despite": {"wrong": "Measured again."}},
        {"gain<": 0.5},
    )


def test_the_primer_is_a_tool_and_ends_the_instructions(example, monkeypatch):
    monkeypatch.chdir(example.root)

    async def session(client):
        return client.instructions, await called(client, "knoten_prime")

    instructions, primer = over_stdio(example.root, session, "--read-only")
    assert primer == example.graph.prime().to_json()
    assert ("call it first" in instructions, "finding-steepest-is-worse" in instructions) == (
        True,
        True,
    )
    assert len(instructions.encode()) <= 2000


@pytest.mark.parametrize("config", [None, "name: [\n"])
def test_the_server_starts_with_no_graph_or_a_broken_one(tmp_path, config):
    if config:
        (tmp_path / "graph.yaml").write_text(config)

    async def session(client):
        return client.instructions, await called(client, "knoten_prime")

    instructions, answer = over_stdio(tmp_path, session)
    assert ("could not be read" in instructions, "failed" in answer) == (bool(config), not config)


def test_calls_made_for_the_original_s_tools_work(lab):
    lab.node("base")
    lab.node("other", type="idea", status="open")
    script = lab.write("../train.py", "print(1)")
    link = {"rel": "prov:wasDerivedFrom", "to": "base", "note": "Its table 2."}

    async def session(client):
        async def done(tool, **arguments):
            answer = await called(client, f"knoten_{tool}", **arguments)
            assert "failed" not in answer, answer
            return answer

        await done("commit", id="a", frontmatter="type: finding\nstatus: open", body="# A")
        await done("update", id="a", links=[link], status=None, results=None, tags=None)
        await done("attach", id="a", files=[str(script)])
        shown = await done("get", id="a")
        assert (shown["links"], shown["attachments"]) == ([link], ["attachments/a/train.py"])
        assert (await done("path", start="a", end="base"))["hops"] == 1
        for status, kind in (("open", "finding"), (["open"], ["finding"])):
            listed = await done("index", status=status, type=kind, tags=None)
            assert [row["id"] for row in listed["nodes"]] == ["a"]
        await done("update", id="a", unlink=shown["links"])
        assert (await done("path", start="a", end="base"))["path"] is None
        return [
            await called(client, "knoten_update", id="a", links=[{"rel": "kn:tests"}]),
            await called(client, "knoten_get", id="a", node="base"),
        ]

    no_target, two_names = over_stdio(lab.root, session)
    assert "needs one `rel` and one `to`" in no_target["reason"]
    assert "'id' and 'node' are one argument" in two_names["error"]


def test_request_takes_khive_s_options(tmp_path):
    lab = Lab(tmp_path / "g", "packs: [kg]\n")
    uuid = lab.graph.kg.create("concept", "LoRA")["id"]

    async def session(client):
        return [
            await called(client, "request", ops='list(kind="concept")', **options)
            for options in (
                {"presentation": "verbose", "format": "json"},
                {"presentation": "agent", "format": "table", "request_id": 7},
                {"format": "yaml"},
                {"save_to": "results.jsonl"},
            )
        ]

    whole, brief, wrong, unknown = over_stdio(lab.root, session)
    assert whole["results"][0]["result"]["items"][0]["id"] == uuid
    assert f"\n| {uuid[:8]} | " in brief["results"][0]["result"]["items"]
    assert (brief["request_id"], wrong["hint"]) == (7, "Choose from: json, auto, table.")
    assert unknown["error"] == "request has no argument 'save_to'"
