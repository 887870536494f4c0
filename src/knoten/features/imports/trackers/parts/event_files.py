"""TensorBoard's event files: the last value of each scalar, and the hyperparameters."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from knoten.errors import InvalidInput, needing
from knoten.features.imports.trackers.parts.activity import Activity
from knoten.features.imports.trackers.parts.folders import Folder, natural_order
from knoten.text.python_values import as_value
from knoten.text.values import Value, same

with needing("tensorboard"):
    # isort: off
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.plugins.hparams.api_pb2 import STATUS_FAILURE
    from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData
    from tensorboard.util.tensor_util import make_ndarray
    from google.protobuf.message import DecodeError
    import numpy

_HEADER = struct.Struct("<Q4x")  # a record's length, and the checksum of that
_FOOTER = 4  # bytes
_LARGEST_RECORD = 1024 * 1024  # a larger one is an image or a graph


class _Scalar(NamedTuple):
    time: float
    summary: Any


@dataclass
class Events:
    """What the event files of one run say."""

    params: dict[str, Value] = field(default_factory=dict)
    scalars: dict[str, _Scalar] = field(default_factory=dict)
    declared: set[str] = field(default_factory=set)
    """The tags that it names as the metrics of its hyperparameters."""
    activity: Activity | None = None
    """None if there is no event."""
    has_failed: bool = False
    is_damaged: bool = False
    is_mixed: bool = False
    """Whether runs with different hyperparameters wrote to the one folder."""

    def last_values(self) -> dict[str, Value]:
        return {tag: _number(scalar.summary) for tag, scalar in self.scalars.items()}

    def absorb(self, part: Events, names: dict[str, str]) -> None:
        """Takes in a subfolder's events. `names` has new names for some of its tags."""
        self.params |= part.params
        self.declared |= part.declared
        self.has_failed |= part.has_failed
        self.is_damaged |= part.is_damaged
        self.is_mixed |= part.is_mixed
        for tag, scalar in part.scalars.items():
            self._add_scalar(names.get(tag, tag), scalar)
        if part.activity:
            own = self.activity or part.activity
            first, last, pause = zip(own, part.activity, strict=True)
            self.activity = Activity(min(first), max(last), max(pause))

    def add(self, event: Any) -> None:
        time = event.wall_time
        first, last, pause = self.activity or Activity(time, time)
        self.activity = Activity(min(first, time), max(last, time), max(pause, time - last))
        for summary in event.summary.value:
            plugin = summary.metadata.plugin_data
            is_scalar = plugin.plugin_name == "scalars" or summary.HasField("simple_value")
            if plugin.plugin_name == "hparams":
                self._add_hparams(HParamsPluginData.FromString(plugin.content))
            elif is_scalar or (summary.tag in self.scalars and summary.HasField("tensor")):
                self._add_scalar(summary.tag, _Scalar(time, summary))

    def _add_scalar(self, tag: str, scalar: _Scalar) -> None:
        if scalar.time >= self.scalars.get(tag, scalar).time:
            self.scalars[tag] = scalar

    def _add_hparams(self, data: Any) -> None:
        for name, value in sorted(data.session_start_info.hparams.items()):
            self.is_mixed |= not same(self.params.get(name, _parameter(value)), _parameter(value))
            self.params[name] = _parameter(value)
        self.declared |= {metric.name.tag for metric in data.experiment.metric_infos}
        self.has_failed |= data.session_end_info.status == STATUS_FAILURE


def read_events(folder: Folder, names: list[str]) -> Events:
    """The events in some files of a folder. A damaged file gives those before the damage."""
    events = Events()
    for name in sorted(names, key=natural_order):
        try:
            for record in _records(folder.path / name):
                events.add(Event.FromString(record))
        except (EOFError, DecodeError):
            events.is_damaged = True
    if events.is_damaged and events.activity is None:
        raise InvalidInput("its event files are damaged")
    return events


def _records(path: Path) -> Iterator[bytes]:
    """The records of a file.

    The package's own loader imports TensorFlow if it can, and else sums every byte in Python.
    """
    with path.open("rb") as stream:
        left = os.fstat(stream.fileno()).st_size
        while left >= _HEADER.size:
            (length,) = _HEADER.unpack(stream.read(_HEADER.size))
            left -= _HEADER.size + length + _FOOTER
            if left < 0 or not length:
                raise EOFError
            if length > _LARGEST_RECORD:
                stream.seek(length + _FOOTER, os.SEEK_CUR)
            else:
                yield stream.read(length + _FOOTER)[:length]
    if left:
        raise EOFError


def _number(summary: Any) -> Value:
    """A scalar, without the digits that its 32 bits never held. None if it is malformed."""
    if summary.HasField("simple_value"):
        return as_value(numpy.float32(summary.simple_value), summary.tag)
    try:
        return as_value(make_ndarray(summary.tensor), summary.tag)
    except (InvalidInput, KeyError, TypeError, ValueError):
        return None


def _parameter(value: Any) -> Value:
    """A hyperparameter. The format stores whole numbers as floats."""
    if value.HasField("number_value"):
        number: float = value.number_value
        return int(number) if number.is_integer() else number
    return bool(value.bool_value) if value.HasField("bool_value") else str(value.string_value)
