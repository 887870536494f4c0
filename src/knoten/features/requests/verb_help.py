"""How a verb describes itself, in `verbs()` and with `help=true`."""

from __future__ import annotations

import inspect
from typing import Any

from knoten.engine.call import Call
from knoten.engine.json_schema import Parameter, described, parameters
from knoten.engine.operation import Operation
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json
from knoten.features.requests.verb_registry import KG, pack_of, require_verb
from knoten.model.plain import plain

_COMMISSIVE = ("create", "link", "propose", "withdraw")


def summary(operation: Operation[..., Any]) -> str:
    """An operation's docstring, on one line."""
    return " ".join(inspect.cleandoc(operation.__doc__ or "").split())


def verb_heading(name: str) -> Json:
    """The keys with which every description of a verb starts."""
    return {
        "verb": name,
        "pack": pack_of(name),
        "category": _category(name),
        "description": summary(require_verb(name)),
    }


def verb_help(call: Call, name: str) -> Json:
    """The answer to `VERB(help=true)`."""
    known = parameters(require_verb(name))
    answer = verb_heading(name)
    answer["params"] = [_parameter_help(key, parameter) for key, parameter in known.items()]
    if name == "link":
        answer["endpoint_rules"] = _endpoint_rules(Records(call))
    return answer


def _category(name: str) -> str:
    """The kind of speech act under which khive would file a verb."""
    if not require_verb(name).writes:
        return "Assertive"
    if name in _COMMISSIVE:
        return "Commissive"
    return "Declaration" if pack_of(name) == KG else "Directive"


def _parameter_help(name: str, parameter: Parameter) -> Json:
    schema, required, default = parameter
    description = "" if default in (None, (), ...) else f"By default {plain(default)!r}."
    return {
        "name": name,
        "type": described(schema),
        "required": required,
        "description": description,
    }


def _endpoint_rules(records: Records) -> list[Json]:
    return [
        {"relation": name, "source": source, "target": target}
        for name, relation in records.config.words.relations.items()
        for source, target in relation.pairs
    ]
