"""The shape of `graph.yaml`, for editors."""

from knoten.rules.schema import config_schema
from knoten.text.values import Value


def schema() -> dict[str, Value]:
    """A JSON Schema for `graph.yaml`."""
    return config_schema()
