"""The MCP tools: which operation each one is, and what it shows of that operation's arguments."""

from __future__ import annotations

import json
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from knoten.daily import attach
from knoten.engine.json_schema import Parameter, Schema, checked, fits, object_schema, parameters
from knoten.engine.operation import Operation
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput, suggest
from knoten.features.entities.rows import Json
from knoten.features.requests.presentation import OPTIONS, Look
from knoten.features.requests.runner import ReadOnly, as_json, run_request
from knoten.features.requests.verb_registry import KG, all_verbs, pack_of
from knoten.serve.pairs import PAIR_LISTS, with_pairs_read
from knoten.text.document import parse
from knoten.text.values import as_text

REQUEST = "request"
REQUEST_SCHEMA = object_schema(
    {
        "ops": Parameter({"type": "string"}, True),
        "atomic": Parameter({"type": "boolean"}, False),
        **{
            name: Parameter({"type": "string", "enum": [*words]}, False)
            for name, words in OPTIONS.items()
        },
    }
)

_INSTRUCTIONS = """\
A research memory. Ask it before you spend compute, and tell it afterwards, failures above all.
{prefix}prime says where the work stands: call it first, and again after compaction.
1. {prefix}frontier: what to work on. 2. {prefix}query, then {prefix}index: was it tried? \
A miss proves nothing.
3. {prefix}{show}: read a close match, and do not build on what is in question.
4. {prefix}gates: what a result must survive. 5. {prefix}commit the claim while it is open.
6. {prefix}update it with its results and verdict; a death needs the field cause and the sections \
"Why it died" and "What would reopen this".
A refusal writes nothing and says what to mend. Links go on the newer node."""
_ABOUT_REQUEST = """\
Run calls with JSON values: one, a chain such as search(kind="entity", query="lora") | \
neighbors(node_id=$prev[0].id), or a batch [a(), b()]. Entities and notes: {verbs}. Every other \
operation is knoten.NAME(...). verbs() lists them all, and NAME(help=true) gives one's arguments. \
With atomic, all land or none."""
# Accepted, but seldom worth the room that they would take in every conversation.
_UNLISTED = {"valid_at", "valid_from", "valid_to", "frontmatter", "body", "with_results", "staged",
             "commit_message", "until", "all", "floor"}  # fmt: skip


class Tool(NamedTuple):
    """An operation as an MCP tool."""

    operation: Operation[..., Any]
    renamed: Mapping[str, str] = MappingProxyType({})
    """The operation's name for each argument that has another here."""
    synonyms: Mapping[str, str] = MappingProxyType({})
    """The same for the original knoten's names, which are accepted and not listed."""
    defaults: Mapping[str, object] = MappingProxyType({})
    remark: str = ""

    @property
    def description(self) -> str:
        first_line = (self.operation.__doc__ or "").partition("\n")[0]
        return f"{first_line} {self.remark}".strip()

    @property
    def schema(self) -> Schema:
        outer_names = {inner: outer for outer, inner in self.renamed.items()}
        listed = {}
        for name, parameter in parameters(self.operation).items():
            outer = outer_names.get(name, name)
            if outer not in _UNLISTED:
                pairs = PAIR_LISTS.get(name)
                schema = pairs.schema if pairs else _simplest_form(parameter.schema)
                listed[outer] = parameter._replace(schema=schema)
        return object_schema(listed)

    def call(self, workspace: Workspace, arguments: Json) -> Json:
        given = with_pairs_read({**self.defaults, **self._under_own_names(arguments)})
        if self.operation.name == "commit":
            given = _split_whole_node(given)
        answer: Json = as_json(self.operation.run(workspace, **checked(self.operation, given)))
        return answer

    def _under_own_names(self, arguments: Json) -> Json:
        """The arguments as the operation names them. A null that it cannot take is left out."""
        known = parameters(self.operation)
        spellings: dict[str, str] = {}
        for outer, value in arguments.items():
            inner = self.renamed.get(outer) or self.synonyms.get(outer, outer)
            if value is None and inner in known and not fits(None, known[inner].schema):
                continue
            earlier = spellings.setdefault(inner, outer)
            if arguments[earlier] != value:
                raise InvalidInput(f"'{earlier}' and '{outer}' are one argument, so give only one")
        return {inner: arguments[outer] for inner, outer in spellings.items()}


class ListedTool(NamedTuple):
    """What a client is told about a tool."""

    name: str
    description: str
    schema: Schema
    only_reads: bool


def _tool(name: str, **settings: Any) -> Tool:
    return Tool(all_verbs()[f"knoten.{name}"], **settings)


TOOLS = {
    "knoten_prime": _tool("prime"),
    "knoten_frontier": _tool("frontier", defaults={"limit": 20}),
    "knoten_index": _tool(
        "index", synonyms={"status": "statuses", "type": "types"}, remark="`sort` is NAME[:desc]."
    ),
    "knoten_query": _tool("query", synonyms={"query": "term"}),
    "knoten_get": _tool("show", synonyms={"id": "node"}),
    "knoten_gates": _tool("gates"),
    "knoten_commit": _tool(
        "commit", renamed={"node": "id"}, remark="`node` is its id, or a whole file with an id."
    ),
    "knoten_update": _tool(
        "update",
        renamed={"node": "nodes"},
        synonyms={"id": "nodes"},
        remark="`append` is markdown.",
    ),
    "knoten_attach": Tool(
        attach.attach, synonyms={"id": "node"}, remark="`files` are paths on the server's machine."
    ),
    "knoten_path": _tool("path", synonyms={"start": "a", "end": "b"}),
    "knoten_validate": _tool("validate"),
}


class Toolbox:
    """The tools of one server. With `local` the client is on this machine, and may name files."""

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
        if compact:
            self.instructions = _INSTRUCTIONS.format(prefix="knoten.", show="show")
        else:
            self.instructions = _INSTRUCTIONS.format(prefix="knoten_", show="get")
        if read_only:
            self.instructions += " This server is read-only."

    def listing(self) -> list[ListedTool]:
        listed = [
            ListedTool(name, tool.description, tool.schema, not tool.operation.writes)
            for name, tool in self.tools.items()
        ]
        verbs = ", ".join(name for name in all_verbs() if pack_of(name) == KG)
        about_request = _ABOUT_REQUEST.format(verbs=verbs)
        return [*listed, ListedTool(REQUEST, about_request, REQUEST_SCHEMA, self.read_only)]

    def call(self, workspace: Workspace, name: str, arguments: Json) -> Json:
        if name == REQUEST:
            return self._request(workspace, arguments)
        if self.read_only and name in self._known and self._known[name].operation.writes:
            raise ReadOnly(name)
        if name not in self.tools:
            hint = suggest(name, [*self.tools, REQUEST])
            raise InvalidInput(f"there is no tool '{name}'", hint=hint)
        return self.tools[name].call(workspace, arguments)

    def _request(self, workspace: Workspace, arguments: Json) -> Json:
        given = {name: value for name, value in arguments.items() if value is not None}
        ops, atomic = given.pop("ops", None), given.pop("atomic", False)
        echo = {"request_id": given.pop("request_id")} if "request_id" in given else {}
        if isinstance(ops, list | dict):
            ops = json.dumps(ops)
        if unknown := [name for name in given if name not in OPTIONS]:
            hint = f"It takes: {', '.join(REQUEST_SCHEMA['properties'])}."
            raise InvalidInput(f"request has no argument '{unknown[0]}'", hint=hint)
        if not isinstance(ops, str) or not isinstance(atomic, bool):
            raise InvalidInput("request takes the text `ops`, and `atomic` as true or false")
        look = Look(**given)
        envelope = run_request(workspace, ops, atomic=atomic, read_only=self.read_only)
        return look.applied(envelope, workspace.clock()) | echo


def _split_whole_node(arguments: Json) -> Json:
    """The arguments of `commit`, where a whole file given as the id becomes an id and a text."""
    text = arguments.get("id")
    if not isinstance(text, str) or "\n" not in text:
        return arguments
    node_id = as_text(parse(text).fields.get("id"))
    if not node_id:
        hint = "Add one, or give its id as `node` and the file as `text`."
        raise InvalidInput("the node has no `id`", hint=hint)
    return arguments | {"id": node_id, "text": text}


def _simplest_form(schema: Schema) -> Schema:
    """The plainest of the forms that an argument may take: a list if there is one."""
    forms: list[Schema] = [
        form for form in schema.get("anyOf", [schema]) if form.get("type") != "null"
    ]
    return next((form for form in forms if form.get("type") == "array"), forms[0])
