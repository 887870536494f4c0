"""Python, the command line, the request language and MCP give the same answers."""

import json
import os
import shutil

import anyio
import pytest
from mcp import Client, StdioServerParameters

from knoten import Graph, KnotenError
from knoten.cli.group import COMMANDS
from knoten.features.requests.verb_registry import all_verbs
from knoten.serve.tools import TOOLS
from tests.lab import POST_MORTEM, REPOSITORY, Lab, files

LOCAL = {
    "attach",
    "bundle",
    "clone",
    "pointer",
    "remove",
    "discard",
    "promote",
    "hook",
    "import",
    "init",
    "lean",
    "lint",
    "merge-file",
    "rerun",
    "run",
    "schema",
    "skill",
    "sync",
    "take",
}
CASES = [
    ("frontier", {}, []),
    ("index", {"tags": ["repair"]}, ["--tag", "repair"]),
    ("query", {"term": "starting stops"}, ["starting stops"]),
    ("show", {"node": "hyp-restarts"}, ["hyp-restarts"]),
    ("show", {"node": "hyp-restart"}, ["hyp-restart"]),
    ("gates", {}, []),
    ("path", {"a": "exp-uncross", "b": "hyp-restarts"}, ["exp-uncross", "hyp-restarts"]),
    (
        "commit",
        {"id": "h", "type": "hypothesis", "status": "alive"},
        ["h", "--type", "hypothesis", "--status", "alive"],
    ),
    (
        "commit",
        {"id": "h", "type": "hypothesis", "status": "open"},
        ["h", "--type", "hypothesis", "--status", "open"],
    ),
    ("update", {"nodes": "h", "results": {"n": 3}}, ["h", "--result", "n=3"]),
    ("update", {"nodes": "h", "results": {"n": 4}}, ["h", "--result", "n=4"]),
    ("validate", {}, []),
]


def over_stdio(root, session, *flags):
    async def connected():
        server = StdioServerParameters(
            command="knoten-mcp", args=[*flags], env=os.environ | {"KNOTEN_GRAPH": str(root)}
        )
        async with Client(server) as client:
            return await session(client)

    return anyio.run(connected)


async def called(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content | ({"failed": True} if result.is_error else {})


def test_every_surface_has_the_same_operations_results_and_refusals(tmp_path):
    offered = {name.removeprefix("knoten.") for name in all_verbs() if "." in name}
    reads = {f"govern.{name}" for name in ("audit", "evidence", "replay", "status", "verdicts")}
    offered.discard("runs")  # a method with no command
    assert offered == set(COMMANDS) - LOCAL - {"completion", "govern", "request", "serve"} | reads
    roots = [shutil.copytree(REPOSITORY / "examples/tours", tmp_path / str(n)) for n in range(4)]
    tools = {tool.operation.name: name for name, tool in TOOLS.items()}

    def in_python(name, arguments):
        try:
            return getattr(Graph(roots[0]), name)(**arguments).to_json()
        except KnotenError as error:
            return error.to_json()

    def in_a_request(name, arguments):
        (entry,) = Graph(roots[2]).request(
            json.dumps({"tool": f"knoten.{name}", "args": arguments})
        )["results"]
        return entry.get("result") or {
            k: v for k, v in entry["error"].items() if k not in ("kind", "message")
        }

    async def session(client):
        return [
            (await client.call_tool(tools[name], arguments)).structured_content
            for name, arguments, _ in CASES
        ]

    for (name, arguments, words), by_mcp in zip(CASES, over_stdio(roots[3], session), strict=True):
        expected, by_command = (
            in_python(name, arguments),
            Lab(roots[1]).cli(name, *words, "--json").json,
        )
        if expected.get("status") == "REJECTED":  # its hint is the command to type next
            by_command["hint"] = expected["hint"]
        assert expected == by_command == in_a_request(name, arguments) == by_mcp, name


def test_a_client_without_a_shell_does_the_whole_research_loop(tmp_path):
    Graph.init("g", parent=tmp_path, packs=["kg"])
    lab = Lab(tmp_path / "g")
    script = lab.write("../train.py", "print(1)")
    node = "---\nid: hyp-warmup\ntype: hypothesis\nstatus: open\ntags: [schedule]\n---\n# Warm-up helps\n"
    death = "\n\n".join(f"## {heading}\n{text}" for heading, text in POST_MORTEM.items())

    async def session(client):
        assert (await called(client, "knoten_query", term="warm-up"))["total"] == 0
        assert (await called(client, "knoten_gates"))["gates"][0]["id"] == "gate-example"
        assert (await called(client, "knoten_commit", node=node))["status"] == "COMMITTED"
        assert "hyp-warmup" in str((await called(client, "knoten_frontier"))["open"])
        refusal = await called(client, "knoten_update", node="hyp-warmup", status="dead")
        assert (refusal["failed"], len(refusal["violations"])) == (True, 3)
        links = {"kn:killedByGate": "gate-example"}
        await called(
            client,
            "knoten_update",
            node="hyp-warmup",
            status="dead",
            append=death,
            fields={"cause": "no_signal"},
            links=links,
        )
        await called(client, "knoten_attach", node="hyp-warmup", files=[str(script)])
        shown = await called(client, "knoten_get", node="hyp-warmup")
        assert (shown["why_it_died"], shown["attachments"]) == (
            "No effect.",
            ["attachments/hyp-warmup/train.py"],
        )
        assert (await called(client, "knoten_path", a="hyp-warmup", b="gate-example"))["hops"] == 1
        lab.node("by-hand", tags="[schedule]")
        assert (await called(client, "knoten_index", tags=["schedule"]))["total"] == 2
        note = await called(
            client, "request", ops='create(kind="note", content="x", annotates=["hyp-warmup"])'
        )
        assert (note["status"], (await called(client, "knoten_validate"))["valid"]) == (
            "success",
            True,
        )

    over_stdio(lab.root, session)


@pytest.mark.parametrize(("flags", "count", "room"), [([], 12, 10000), (["--compact"], 1, 2000)])
def test_the_tools_and_instructions_are_brief(lab, flags, count, room):
    async def session(client):
        tools = (await client.list_tools()).tools
        listed = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])
        return len(tools), len(listed) + len(client.instructions)

    found, size = over_stdio(lab.root, session, *flags)
    assert (found, 500 < size < room) == (count, True), size


def test_a_read_only_server_refuses_every_write(lab):
    async def session(client):
        refused = [await called(client, "knoten_commit", node="a", type="idea")]
        for ops in ('knoten.idea(text="x")', "knoten.status(refresh=true)", "knoten.sync()"):
            refused.append(await called(client, "request", ops=ops))
        return [each.get("failed") for each in refused]

    before = files(lab.root)
    assert (over_stdio(lab.root, session, "--read-only"), files(lab.root)) == ([True] * 4, before)
