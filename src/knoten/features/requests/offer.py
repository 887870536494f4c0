"""The operations that can be called by name, and how each describes itself."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import Mapping
from typing import Any

from knoten.engine.json_schema import described, parameters
from knoten.engine.operation import Call, Operation, Result, Runnable
from knoten.errors import NotFound, nearest
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json
from knoten.model.plain import plain

KG, KNOTEN, GOVERN = "kg", "knoten", "govern"

_COMMISSIVE = ("create", "link", "propose", "withdraw")


def as_json(answer: object) -> Any:
    return answer.to_json() if isinstance(answer, Result) else plain(answer)


def summary(operation: Operation[..., Any]) -> str:
    return " ".join(inspect.cleandoc(operation.__doc__ or "").split())


class Offer:
    """khive's verbs under their bare names, and the rest as `knoten.NAME` and `govern.NAME`."""

    def __init__(self, verbs: type, graph: type, govern: type) -> None:
        def verbs_(call: Call, *, pack: str | None = None, category: str | None = None) -> Json:
            """Every verb, with its arguments. VERB(help=true) says more about one."""
            return self.listing(pack, category)

        self.verbs: Operation[..., Json] = Operation("verbs", verbs_, False, False)
        self._local = {
            f"{pack}.{each.name}"
            for pack, holder in ((KNOTEN, graph), (GOVERN, govern))
            for each in vars(holder).values()
            if isinstance(each, Runnable) and each.local is True
        }
        self.operations = {
            **_offered(verbs, ""),
            "verbs": self.verbs,
            **_offered(graph, f"{KNOTEN}."),
            **_offered(govern, f"{GOVERN}."),
        }

    def refuse_if_local(self, tool: str) -> None:
        if tool in self._local:
            hint = "Only Python and the command line offer it."
            raise NotFound(
                f"{tool} runs a command, uses a remote, takes a path or gives authority", hint=hint
            )

    def require(self, tool: str) -> Operation[..., Any]:
        self.refuse_if_local(tool)
        if tool not in self.operations:
            guess = f"Did you mean '{close}'? " if (close := nearest(tool, self.operations)) else ""
            raise NotFound(
                f"no verb '{tool}'", hint=f"{guess}There are: {', '.join(self.operations)}."
            )
        return self.operations[tool]

    def listing(self, pack: str | None, category: str | None) -> Json:
        rows = [
            self._heading(tool) | {"signature": self._signature(tool)} for tool in self.operations
        ]
        shown = [
            row
            for row in rows
            if pack in (None, row["pack"])
            and (category or row["category"]).lower() == row["category"].lower()
        ]
        return {
            "verbs": shown,
            "total": len(shown),
            "pack_counts": dict(Counter(r["pack"] for r in rows)),
        }

    def help(self, call: Call, tool: str) -> Json:
        params = [
            {"name": name, "type": described(schema), "required": required}
            | {
                "description": ""
                if default in (None, (), ...)
                else f"By default {plain(default)!r}."
            }
            for name, (schema, required, default) in parameters(self.require(tool)).items()
        ]
        rules = {"endpoint_rules": _endpoint_rules(Records(call))} if tool == "link" else {}
        return {**self._heading(tool), "params": params, **rules}

    def _heading(self, tool: str) -> Json:
        operation, pack = self.operations[tool], tool.rpartition(".")[0] or KG
        writing = (
            "Commissive" if tool in _COMMISSIVE else "Declaration" if pack == KG else "Directive"
        )
        category = writing if operation.writes else "Assertive"
        return {"verb": tool, "pack": pack, "category": category, "description": summary(operation)}

    def _signature(self, tool: str) -> str:
        names = (
            name + "?" * (not each.required)
            for name, each in parameters(self.operations[tool]).items()
        )
        return f"{tool}({', '.join(names)})"


def _offered(holder: type, prefix: str) -> Mapping[str, Operation[..., Any]]:
    operations = (each for each in vars(holder).values() if isinstance(each, Operation))
    return {prefix + each.name: each for each in operations if each.local is not True}


def _endpoint_rules(records: Records) -> list[Json]:
    return [
        {"relation": name, "source": source, "target": target}
        for name, relation in records.config.words.relations.items()
        for source, target in relation.pairs
    ]
