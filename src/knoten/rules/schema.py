"""A JSON Schema for `graph.yaml`, so that an editor can complete and check it."""

from knoten import extensions
from knoten.extensions import NodeSource, ReadWrapper
from knoten.model.config import FORMAT
from knoten.model.relations import FLAGS
from knoten.rules.demands import DEMANDS
from knoten.rules.demands.base import WORD_SCHEMA, WORDS_SCHEMA
from knoten.rules.rule import SELECTORS
from knoten.text.values import Value


def config_schema() -> dict[str, Value]:
    keys = {
        key: _described(WORDS_SCHEMA if key.startswith("when_") else WORD_SCHEMA, meaning)
        for key, meaning in SELECTORS.items()
    }
    keys |= {kind.key: _described(kind.schema, kind.__doc__) for kind in DEMANDS}
    traits: dict[str, Value] = {flag: {"type": "boolean"} for flag in FLAGS}
    traits["pairs"] = {"type": "object", "additionalProperties": WORDS_SCHEMA}
    relation = _closed({"inverse": WORD_SCHEMA, "carries": WORDS_SCHEMA, **traits})
    metric = _closed(
        {"goal": {"enum": ["min", "max"]}, "tolerance": {"type": ["number", "string"]}}
    )
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "graph.yaml",
        **_closed(
            {
                "format": {"const": FORMAT},
                "name": {},
                "description": {},
                "base": WORD_SCHEMA,
                "node_types": {"type": ["array", "object"], "additionalProperties": WORD_SCHEMA},
                "statuses": {"type": "array"},
                "tags": {"type": "array"},
                "compressible": {"type": "array", "minItems": 1},
                "metrics": {"type": "object", "minProperties": 1, "additionalProperties": metric},
                "relations": {"type": "object", "additionalProperties": relation},
                "packs": {"type": "array"},
                "ranks": {"type": "array"},
                **_settings_of_features(),
                "rules": {
                    "type": ["array", "null"],
                    "items": {**_closed(keys), "required": ["id"]},
                },
            }
        ),
    }


def _settings_of_features() -> dict[str, Value]:
    owners = [*extensions.every(NodeSource), *extensions.every(ReadWrapper)]
    return {key: schema for owner in owners for key, schema in owner.schema().items()}


def _closed(properties: dict[str, Value]) -> dict[str, Value]:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _described(schema: Value, description: str | None) -> Value:
    assert isinstance(schema, dict)
    return {"description": description, **schema}
