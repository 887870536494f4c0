"""Lightning's hparams.yaml, whose tags name Python objects. None of them is ever built."""

from __future__ import annotations

import base64
import contextlib
import struct

import yaml

from knoten.errors import InvalidInput
from knoten.text.values import Value, as_text, scalar

_PYTHON = "tag:yaml.org,2002:python/"
_MOST_VALUES = 100_000  # with aliases expanded
_NUMPY_TYPES = {"f8": "<d", "f4": "<f", "i8": "<q", "i4": "<i", "b1": "?"}


def read_hparams(text: str) -> dict[str, Value]:
    """The hyperparameters in a text. An object that is no plain data is given by its class."""
    try:
        document = yaml.compose(text, yaml.SafeLoader)
        values = _Reader().value(document) if document else {}
    except (yaml.YAMLError, RecursionError):
        raise InvalidInput("it is not valid YAML") from None
    if not isinstance(values, dict):
        raise InvalidInput("it holds no names with values")
    return values


class _Reader:
    """Turns YAML's nodes into values, and counts them."""

    def __init__(self) -> None:
        self._count = 0

    def value(self, node: yaml.Node) -> Value:
        self._count += 1
        if self._count > _MOST_VALUES:
            raise InvalidInput(f"it holds more than {_MOST_VALUES:,} values")
        if node.tag.startswith(_PYTHON) and ":" in node.tag.removeprefix(_PYTHON):
            return self._object(node, node.tag.rpartition(":")[2])
        return self._plain(node)

    def _plain(self, node: yaml.Node) -> Value:
        if isinstance(node, yaml.MappingNode):
            return {as_text(self.value(key)): self.value(item) for key, item in node.value}
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item) for item in node.value]
        text: str = node.value
        return text if node.tag.endswith(":str") else scalar(text)

    def _object(self, node: yaml.Node, name: str) -> Value:
        if name == "argparse.Namespace":
            return self._plain(node)
        if items := _entry(node, "dictitems"):  # a subclass of dict
            return self.value(items)
        if isinstance(node, yaml.SequenceNode):
            if name.startswith("pathlib."):
                return "/".join(as_text(self.value(part)) for part in node.value).replace("//", "/")
            if name.endswith("multiarray.scalar"):
                return _numpy_scalar(node)
            if len(node.value) == 1 and isinstance(node.value[0], yaml.ScalarNode):
                return self.value(node.value[0])  # a member of an enum, or a device
        return name


def _entry(node: yaml.Node, key: str) -> yaml.Node | None:
    entries = node.value if isinstance(node, yaml.MappingNode) else []
    return next((item for name, item in entries if name.value == key), None)


def _numpy_scalar(node: yaml.SequenceNode) -> Value:
    """A number that NumPy wrote as its type and its bytes. None for a type that is rare."""
    with contextlib.suppress(AttributeError, LookupError, TypeError, ValueError, struct.error):
        dtype, data = node.value
        if arguments := _entry(dtype, "args"):
            layout = _NUMPY_TYPES[arguments.value[0].value]
            number: float = struct.unpack(layout, base64.b64decode(data.value))[0]
            return number
    return None
