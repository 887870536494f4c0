"""The MCP tools: which operation each one is, and what it shows of that operation's arguments."""

from __future__ import annotations

import json
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from knoten.daily import attach
from knoten.engine.json_schema import Parameter, Schema, checked, object_schema, parameters
from knoten.engine.operation import Operation
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput, suggest
from knoten.features.entities.rows import Json
from knoten.features.requests.offer import OFFER, as_json
from knoten.features.requests.runner import ReadOnly, run_request
from knoten.text.document import parse
from knoten.text.values import as_text

REQUEST = "request"
REQUEST_SCHEMA = object_schema(
    {"ops": Parameter({"type": "string"}, True), "atomic": Parameter({"type": "boolean"}, False)}
)

_LOOP = """\
A research memory. Ask it before you spend compute, and tell it afterwards, failures above all.
1. {0}frontier: what to work on. 2. {0}query, then {0}index: was it tried? A miss proves nothing.
3. {0}{1}: read a close match, and do not build on what is in question.
4. {0}gates: what a result must survive. 5. {0}commit the claim while it is open.
6. {0}update it with its results and verdict; a death needs fields.cause and the sections \
"Why it died" and "What would reopen this".
A refusal writes nothing and says what to mend. Links go on the newer node, as {{relation: id}}."""
_ABOUT_REQUEST = """\
Run calls with JSON values: one, a chain such as search(kind="entity", query="lora") | \
neighbors(node_id=$prev[0].id), or a batch [a(), b()]. Entities and notes: {verbs}. Every other \
operation is knoten.NAME(...). verbs() lists them all, and NAME(help=true) gives one's arguments. \
With atomic, all land or none."""
# Accepted, but seldom worth the room that they would take in every conversation.
_UNLISTED = {"valid_at", "valid_from", "valid_to", "frontmatter", "body", "with_results", "staged",
             "commit_message", "until", "all", "floor"}  # fmt: skip


class Tool(NamedTuple):
    operation: Operation[..., Any]
    renamed: Mapping[str, str] = MappingProxyType({})
    """The operation's name for each argument that has another here."""
    defaults: Mapping[str, object] = MappingProxyType({})
    remark: str = ""

    @property
    def description(self) -> str:
        return f"{(self.operation.__doc__ or '').partition(chr(10))[0]} {self.remark}".strip()

    @property
    def schema(self) -> Schema:
        outward = {inner: outer for outer, inner in reversed([*self.renamed.items()])}
        listed = {
            outward.get(name, name): each for name, each in parameters(self.operation).items()
        }
        return object_schema(
            {
                name: each._replace(schema=_lean(each.schema))
                for name, each in listed.items()
                if name not in _UNLISTED
            }
        )


def _of(name: str, **settings: Any) -> Tool:
    return Tool(OFFER.operations[f"knoten.{name}"], **settings)


TOOLS = {
    "knoten_frontier": _of("frontier", defaults={"limit": 20}),
    "knoten_index": _of("index"),
    "knoten_query": _of("query", renamed={"term": "term", "query": "term"}),
    "knoten_get": _of("show", renamed={"node": "node", "id": "node"}),
    "knoten_gates": _of("gates"),
    "knoten_commit": _of(
        "commit", renamed={"node": "id"}, remark="`node` is its id, or a whole file with an id."
    ),
    "knoten_update": _of(
        "update", renamed={"node": "nodes", "id": "nodes"}, remark="`append` is markdown."
    ),
    "knoten_attach": Tool(attach.attach, remark="`files` are paths on the server's machine."),
    "knoten_path": _of("path"),
    "knoten_validate": _of("validate"),
}


class Toolbox:
    """`local` says that the client is on this machine, and so may name its files."""

    def __init__(
        self, *, compact: bool = False, read_only: bool = False, local: bool = True
    ) -> None:
        self.read_only = read_only
        self._known = {
            name: tool for name, tool in TOOLS.items() if local or not tool.operation.local
        }
        self.tools = {
            name: tool
            for name, tool in self._known.items()
            if not (compact or (read_only and tool.operation.writes))
        }
        self.instructions = _LOOP.format(*(("knoten.", "show") if compact else ("knoten_", "get")))
        self.instructions += " This server is read-only." * read_only

    def listing(self) -> list[tuple[str, str, Schema, bool]]:
        """Each tool's name, description and schema, and whether it only reads."""
        rows = [
            (name, t.description, t.schema, not t.operation.writes)
            for name, t in self.tools.items()
        ]
        verbs = ", ".join(name for name in OFFER.operations if "." not in name)
        return [
            *rows,
            (REQUEST, _ABOUT_REQUEST.format(verbs=verbs), REQUEST_SCHEMA, self.read_only),
        ]

    def call(self, workspace: Workspace, name: str, arguments: Json) -> Json:
        if name == REQUEST:
            ops, atomic = arguments.get("ops"), arguments.get("atomic", False)
            ops = json.dumps(ops) if isinstance(ops, list | dict) else ops
            if not (isinstance(ops, str) and isinstance(atomic, bool)) or arguments.keys() - {
                "ops",
                "atomic",
            }:
                raise InvalidInput("request takes the text `ops`, and `atomic` as true or false")
            return run_request(workspace, OFFER, ops, atomic=atomic, read_only=self.read_only)
        if (tool := self._known.get(name)) and tool.operation.writes and self.read_only:
            raise ReadOnly(name)
        if tool is None or name not in self.tools:
            raise InvalidInput(
                f"there is no tool '{name}'", hint=suggest(name, [*self.tools, REQUEST])
            )
        given = {
            **tool.defaults,
            **{tool.renamed.get(key, key): value for key, value in arguments.items()},
        }
        given = _whole_node_apart(given) if tool.operation.name == "commit" else given
        answer: Json = as_json(tool.operation.run(workspace, **checked(tool.operation, given)))
        return answer


def _whole_node_apart(arguments: Json) -> Json:
    if not isinstance(text := arguments.get("id"), str) or "\n" not in text:
        return arguments
    if not (node_id := as_text(parse(text).fields.get("id"))):
        raise InvalidInput(
            "the node has no `id`", hint="Add one, or give its id as `node` and the file as `text`."
        )
    return arguments | {"id": node_id, "text": text}


def _lean(schema: Schema) -> Schema:
    """The plainest of the forms that an argument may take: a list or mapping if there is one."""
    options: list[Schema] = [
        each for each in schema.get("anyOf", [schema]) if each.get("type") != "null"
    ]
    chosen = next((each for each in options if each.get("type") in ("object", "array")), options[0])
    return {"type": "object"} if "anyOf" in chosen.get("additionalProperties", {}) else chosen
