"""The shape of `graph.yaml`, for editors."""

from knoten.console.command import Command
from knoten.rules.schema import config_schema
from knoten.text.values import Value


def schema() -> dict[str, Value]:
    """A JSON Schema for `graph.yaml`."""
    return config_schema()


COMMAND = Command(
    schema,
    help="Print a JSON Schema with which an editor can complete and check graph.yaml.",
    run=lambda invocation: invocation.print_json(schema()),
)
