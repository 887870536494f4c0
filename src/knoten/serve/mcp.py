"""Serves the tools over the Model Context Protocol."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from knoten.engine.workspace import Workspace
from knoten.errors import KnotenError
from knoten.features.agents.unasked import cut_to, unasked_primer
from knoten.serve.tools import Toolbox
from knoten.version import __version__

# Clients put a server's instructions before the model unasked, and some cut them at 2 KB.
_INSTRUCTION_BYTES = 2000
_PRIMER_TOKENS = 600
_PRIMER_SECONDS = 3


def primed_instructions(workspace: Callable[[], Workspace], toolbox: Toolbox) -> str:
    """The instructions with a short primer, for a server that lasts only as long as one session."""
    try:
        primer = unasked_primer(workspace(), _PRIMER_SECONDS, _PRIMER_TOKENS)
    except KnotenError:
        primer = ""
    return cut_to(f"{toolbox.instructions}\n\n{primer}".strip(), _INSTRUCTION_BYTES)


def mcp_server(
    workspace: Callable[[], Workspace], toolbox: Toolbox, instructions: str | None = None
) -> Server[Any]:
    """Makes a server. It looks for the graph at each call, so the model hears of a missing one."""

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        read_only = types.ToolAnnotations(read_only_hint=True)
        tools = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.schema,
                annotations=read_only if tool.only_reads else None,
            )
            for tool in toolbox.listing()
        ]
        return types.ListToolsResult(tools=tools)

    def answer(name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        try:
            shape = toolbox.call(workspace(), name, arguments)
            failed = shape.get("status") == "partial" and not shape["summary"]["succeeded"]
        except KnotenError as error:
            shape, failed = error.to_json(), True
        text = types.TextContent(text=json.dumps(shape, ensure_ascii=False, separators=(",", ":")))
        return types.CallToolResult(content=[text], structured_content=shape, is_error=failed)

    async def call_tool(
        context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        return await anyio.to_thread.run_sync(answer, params.name, params.arguments or {})

    return Server(
        "knoten",
        version=__version__,
        instructions=instructions or toolbox.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(server: Server[Any]) -> None:
    async def serve() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(serve)
