"""The HTTP server of one graph. No route takes the path of a file."""

from __future__ import annotations

import contextlib
import functools
import json
import threading
from collections.abc import AsyncIterator, Callable
from typing import Any
from urllib.parse import parse_qs

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from knoten.engine.json_schema import checked
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput, KnotenError, NotFound, StorageError, TimeLimit, suggest
from knoten.features.entities.rows import Json, Rows
from knoten.features.entities.verbs.merge import MergeConflict
from knoten.features.page.document import data_in
from knoten.features.page.viz import page_state, viz
from knoten.features.queries.sparql import sparql_document
from knoten.features.requests.parser import LARGEST_REQUEST, parse_arguments
from knoten.features.requests.runner import ReadOnly, as_json
from knoten.features.requests.verb_registry import KNOTEN, refuse_if_local
from knoten.model.violation import Refused
from knoten.serve.access import Access, Denied
from knoten.serve.mcp import mcp_server
from knoten.serve.openapi import ROUTES, description
from knoten.serve.tools import REQUEST, Toolbox
from knoten.text.files import decode_any_size

_COOKIE = "knoten-token"
_STATUSES: dict[type, int] = {
    Refused: 422,
    MergeConflict: 409,
    NotFound: 404,
    ReadOnly: 403,
    TimeLimit: 408,
    StorageError: 503,
}
_DATASET = {"default-graph-uri": "default_graph", "named-graph-uri": "named_graphs"}
"""The SPARQL protocol's parameters that choose graphs, with the engine's name for each."""


def application(workspace: Workspace, access: Access) -> Starlette:
    endpoints = _Endpoints(workspace, access)
    return Starlette(
        routes=[
            Route("/", endpoints.page),
            Route("/state", endpoints.state),
            Route("/data", endpoints.data),
            Route("/openapi.json", lambda _: JSONResponse(description())),
            Route("/api/{name:path}", endpoints.operation, methods=["POST"]),
            Route("/request", endpoints.request, methods=["POST"]),
            Route("/sparql", endpoints.sparql, methods=["GET", "POST"]),
            Route("/mcp", endpoints.mcp),
        ],
        middleware=[Middleware(_AccessCheck, access=access)],
        exception_handlers={
            KnotenError: lambda _, error: _error_response(error),
            405: lambda *_: _error_response(
                Denied(405, "not by this method", "Operations take POST.")
            ),
        },
        lifespan=lambda _: endpoints.mcp.running(),
    )


class _AccessCheck:
    """Middleware that turns a client away, or notes in the scope whether it may write."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            request = Request(scope)
            browser_token = request.query_params.get("token") or request.cookies.get(_COOKIE)
            try:
                scope["may_write"] = self._access.admit(request.headers, browser_token)
            except Denied as error:
                app = _error_response(error)
        await app(scope, receive, send)


class _Mcp:
    """The endpoint `/mcp`: one server for those who may write, and one for the rest."""

    def __init__(self, workspace: Callable[[], Workspace]) -> None:
        self.toolboxes = {
            writes: Toolbox(read_only=not writes, local=False) for writes in (True, False)
        }
        self._managers = {
            writes: StreamableHTTPSessionManager(
                mcp_server(workspace, toolbox),
                json_response=True,
                stateless=True,
                max_request_body_size=LARGEST_REQUEST,
            )
            for writes, toolbox in self.toolboxes.items()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._managers[scope["may_write"]].asgi_app(scope, receive, send)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._managers[True].run(), self._managers[False].run():
            yield


class _Endpoints:
    """The handler of each route."""

    def __init__(self, workspace: Workspace, access: Access) -> None:
        self._workspace = workspace
        self._access = access
        self.mcp = _Mcp(lambda: workspace)
        # Every open tab asks for the data after each change, and one answer does for all.
        self._data_at = functools.lru_cache(1)(lambda stamp: data_in(self._page_html(stamp)))
        self._making_data = threading.Lock()

    def page(self, request: Request) -> Response:
        if token := request.query_params.get("token"):
            # A cookie takes the token out of the address, and so out of the browser's history.
            response: Response = RedirectResponse("/", 303)
            response.set_cookie(_COOKIE, token, httponly=True, samesite="strict")
            return response
        return HTMLResponse(self._page_html(self._stamp()), headers={"X-Frame-Options": "DENY"})

    def state(self, request: Request) -> Response:
        return PlainTextResponse(self._stamp(), headers={"Cache-Control": "no-store"})

    def data(self, request: Request) -> Response:
        headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
        with self._making_data:
            return Response(self._data_at(self._stamp()), 200, headers, "application/json")

    async def operation(self, request: Request) -> Response:
        path = f"/api/{request.path_params['name']}"
        operation = ROUTES.get(path)
        if operation is None:
            refuse_if_local(f"{KNOTEN}.{request.path_params['name']}")
            raise NotFound(f"no route {path}", hint=suggest(path, ROUTES))
        if operation.writes and not request.scope["may_write"]:
            raise self._access.no_token() if self._access.writable else ReadOnly(operation.name)
        arguments = checked(operation, parse_arguments(await _body(request)))
        answer = await run_in_threadpool(operation.run, self._workspace, **arguments)
        return _json(as_json(answer), 200, _total_header(answer))

    async def request(self, request: Request) -> Response:
        """Runs a request. The body is its text, or a JSON object that has the text as `ops`."""
        text = await _body(request)
        arguments: Json = {"ops": text}
        with contextlib.suppress(InvalidInput):
            given = parse_arguments(text)
            if "ops" in given:
                arguments = given
        toolbox = self.mcp.toolboxes[request.scope["may_write"]]
        envelope = await run_in_threadpool(toolbox.call, self._workspace, REQUEST, arguments)
        return _json(envelope, 200)

    async def sparql(self, request: Request) -> Response:
        given = await _sparql_parameters(request)
        if "update" in given or len(given.get("query", ())) != 1:
            hint = "Send ?query=, a form, or the query itself as application/sparql-query."
            raise InvalidInput("this endpoint takes one `query`, and no update", hint=hint)
        scope: Any = {key: given[key][0] for key in ("as_of", "valid_at", "within") if key in given}
        dataset = {}
        if any(key in given for key in _DATASET):
            dataset = {name: given.get(key, []) for key, name in _DATASET.items()}
        accept = _accepted_types(request.headers.get("accept", ""))
        answer = await run_in_threadpool(
            sparql_document.run, self._workspace, given["query"][0], accept, dataset, **scope
        )
        return Response(
            answer.text, media_type=answer.media_type, headers={"X-Content-Type-Options": "nosniff"}
        )

    def _page_html(self, stamp: str) -> str:
        return viz.run(self._workspace, edits=True, served=stamp).html

    def _stamp(self) -> str:
        return page_state.run(self._workspace).stamp


async def _sparql_parameters(request: Request) -> dict[str, list[str]]:
    """The parameters of the SPARQL protocol, from the address and from the body of a POST."""
    given = parse_qs(request.url.query)
    if request.method == "POST":
        content_type, text = request.headers.get("content-type", ""), await _body(request)
        if "urlencoded" in content_type:
            given |= parse_qs(text)
        elif "update" in content_type:
            given["update"] = [text]
        else:
            given["query"] = [text]
    return given


async def _body(request: Request) -> str:
    data = b""
    async for chunk in request.stream():
        data += chunk
        if len(data) > LARGEST_REQUEST:
            raise Denied(413, "the request is larger than the limit of 1 MiB")
    return decode_any_size(data)


def _accepted_types(header: str) -> list[str]:
    """The media types of an Accept header, the most wanted first."""

    def quality(entry: str) -> str:
        return entry.partition("q=")[2].strip() or "1"

    return [
        entry.partition(";")[0].strip()
        for entry in sorted(header.split(","), key=quality, reverse=True)
    ]


def _total_header(answer: object) -> dict[str, str]:
    """How long a verb's list would be without its limit, if the verb has counted."""
    if isinstance(answer, Rows):
        return {"X-Total-Count": str(answer.total)}
    if isinstance(answer, dict) and "total" in answer:
        return {"X-Total-Count": str(answer["total"])}
    return {}


def _json(shape: Any, status: int, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(shape, allow_nan=False), status, headers, "application/json")


def _error_response(error: Exception) -> Response:
    assert isinstance(error, KnotenError)
    usual = next((status for family, status in _STATUSES.items() if isinstance(error, family)), 400)
    status = error.status if isinstance(error, Denied) else usual
    return _json(error.to_json(), status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
