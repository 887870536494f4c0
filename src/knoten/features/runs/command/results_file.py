"""Reading the JSON file in which a command leaves its results."""

from __future__ import annotations

import json
import math
import re

from knoten.console.prose import some
from knoten.features.runs.repository.secrets import Secrets
from knoten.text.markdown import one_line
from knoten.text.values import Value, scalar
from knoten.text.yaml_write import double_quoted

RESULTS_VARIABLE = "KNOTEN_RESULTS"
LARGEST_RESULTS = 1024 * 1024

_LARGEST_FILE = 64 * 1024 * 1024
_DEEPEST = 32
_LONGEST_NAME = 1000  # YAML reads no key of over 1,024 characters
_NAMED = 5
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]')


def read_results(path: str, secrets: Secrets) -> tuple[dict[str, Value], list[str]]:
    """The results that a node can hold, and what is wrong with the others."""
    text, problems = "", []
    try:
        with open(path, "rb") as file:
            data = file.read(_LARGEST_FILE + 1)
        text = data.decode(json.detect_encoding(data), "replace")
        if len(data) > _LARGEST_FILE:
            raise ValueError("it is larger")
        shallow = _with_deep_parts_as_text(text)
        results = json.loads(shallow, parse_int=scalar, parse_float=_number)
        if not isinstance(results, dict):
            raise ValueError("it is another kind of value")
    except FileNotFoundError:
        return {}, []
    except (OSError, ValueError) as error:
        start = secrets.mask(text)[:500]
        return {}, [
            f"${RESULTS_VARIABLE} is not a JSON object of up to 64 MiB ({error}): {start!r}"
        ]
    if shallow != text:
        problems.append(f"Results that are nested over {_DEEPEST} levels deep are kept as text.")
    fitting, left_out = _fitted(results, LARGEST_RESULTS)
    if left_out:
        names = some([one_line(secrets.mask(name), 60) for name in left_out], _NAMED)
        problems.append(f"These results are too large for a node, and are left out: {names}")
    return secrets.mask_all(_storable(fitting)), problems


def _number(text: str) -> float | str:
    """A JSON number as a float. One that is too large to hold stays text."""
    return float(text) if math.isfinite(float(text)) else text


def _with_deep_parts_as_text(text: str) -> str:
    """JSON in which each list or object below `_DEEPEST` levels is a string.

    This comes before parsing, since the parser would run out of stack and give nothing at all.
    """
    pieces, depth, copied = [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token[0] in ("[", "{"):
            depth += 1
            if depth == _DEEPEST + 1:
                pieces.append(text[copied : token.start()])
                copied = token.start()
        elif token[0] in ("]", "}"):
            if depth == _DEEPEST + 1:
                pieces.append(json.dumps(text[copied : token.end()]))
                copied = token.end()
            depth -= 1
    if depth > _DEEPEST:
        raise ValueError("a bracket is never closed")
    return "".join([*pieces, text[copied:]])


def _fitted(results: dict[str, Value], room: int) -> tuple[dict[str, Value], list[str]]:
    """The smallest results that fit in `room` characters, and the dotted names of the others."""
    sizes = {name: _size({name: value}) for name, value in results.items()}
    kept: dict[str, Value] = {}
    left_out = []
    for name in sorted(sizes, key=sizes.__getitem__):
        value = results[name]
        if len(double_quoted(name)) > _LONGEST_NAME:
            left_out.append(name)
        elif isinstance(value, dict) and _size(name) < room:
            kept[name], inner_names = _fitted(value, room - _size(name))
            left_out += [f"{name}.{inner}" for inner in inner_names]
        elif sizes[name] <= room:
            kept[name] = value
        else:
            left_out.append(name)
        if name in kept:
            room -= _size({name: kept[name]})
    return {name: kept[name] for name in results if name in kept}, left_out


def _size(value: Value) -> int:
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False))


def _storable(value: Value) -> Value:
    """A value without halves of surrogate pairs, which JSON can spell and UTF-8 cannot."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, list):
        return [_storable(item) for item in value]
    if isinstance(value, dict):
        return {str(_storable(key)): _storable(item) for key, item in value.items()}
    return value
