"""The routes of the operations, and their description."""

from __future__ import annotations

from typing import Any

from knoten.engine.json_schema import Schema, object_schema, parameters
from knoten.engine.operation import Operation
from knoten.features.entities.rows import Json
from knoten.features.requests.verb_help import summary
from knoten.features.requests.verb_registry import KNOTEN, all_verbs, pack_of
from knoten.serve.tools import REQUEST_SCHEMA
from knoten.version import __version__


def _route(verb: str) -> str:
    """The path of a verb: `/api/kg/get`, `/api/govern/audit`, or for `knoten.show`, `/api/show`."""
    pack, name = pack_of(verb), verb.rpartition(".")[2]
    return f"/api/{name}" if pack == KNOTEN else f"/api/{pack}/{name}"


ROUTES: dict[str, Operation[..., Any]] = {
    _route(verb): operation for verb, operation in all_verbs().items()
}


def description() -> Json:
    """The OpenAPI document."""
    paths = {
        path: _post(
            path, summary(operation), object_schema(parameters(operation)), operation.writes
        )
        for path, operation in ROUTES.items()
    }
    paths["/request"] = _post(
        "/request", "Run calls in the request language.", REQUEST_SCHEMA, False
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "knoten", "version": __version__},
        "paths": paths,
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _post(path: str, about: str, schema: Schema, writes: bool) -> Json:
    """The description of one route."""

    def answer(meaning: str) -> Json:
        return {"description": meaning, "content": {"application/json": {"schema": {}}}}

    security: list[Json] = [{"token": []}]
    if not writes:
        security.append({})  # which says that the token is optional
    return {
        "post": {
            "operationId": path.removeprefix("/api").strip("/").replace("/", "_"),
            "description": about,
            "requestBody": {
                "content": {
                    "application/json": {"schema": schema | {"additionalProperties": False}}
                }
            },
            "responses": {
                "200": answer("What --json prints."),
                "4XX": answer("The error or refusal."),
            },
            "security": security,
        }
    }
