"""The routes of the operations, and their description."""

from __future__ import annotations

from typing import Any

from knoten.engine.json_schema import Schema, object_schema, parameters
from knoten.engine.operation import Operation
from knoten.features.entities.rows import Json
from knoten.features.requests.offer import KG, KNOTEN, OFFER, summary
from knoten.serve.tools import REQUEST_SCHEMA
from knoten.version import __version__

ROUTES: dict[str, Operation[..., Any]] = {
    f"/api/{(tool if '.' in tool else f'{KG}.{tool}').removeprefix(f'{KNOTEN}.')}".replace(
        ".", "/"
    ): operation
    for tool, operation in OFFER.operations.items()
}


def description() -> Json:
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
    def answer(meaning: str) -> Json:
        return {"description": meaning, "content": {"application/json": {"schema": {}}}}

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
            "security": [{"token": []}, *[{}] * (not writes)],
        }
    }
