"""The operations that can be called by name, and how each describes itself."""

from __future__ import annotations

import functools
import inspect
from collections import Counter
from typing import Any

from knoten import registry
from knoten.engine.call import Call
from knoten.engine.json_schema import described, parameters
from knoten.engine.operation import Operation, Runnable, operation
from knoten.engine.result import Result
from knoten.errors import NotFound, nearest
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json
from knoten.model.plain import plain

KG, KNOTEN, GOVERN = "kg", "knoten", "govern"

_COMMISSIVE = ("create", "link", "propose", "withdraw")


def as_json(answer: object) -> Any:
    return answer.to_json() if isinstance(answer, Result) else plain(answer)


def summary(target: Operation[..., Any]) -> str:
    return " ".join(inspect.cleandoc(target.__doc__ or "").split())


class Offer:
    """khive's verbs under their bare names, and the rest as `knoten.NAME` and `govern.NAME`."""

    @functools.cached_property
    def _runnables(self) -> dict[str, Runnable[..., Any]]:
        found = {}
        for group, prefix in ((KG, ""), ("", f"{KNOTEN}."), (GOVERN, f"{GOVERN}.")):
            for name, listed in registry.methods(group).items():
                if isinstance(target := listed.operation(), Runnable):
                    found[prefix + name] = target
        return found

    @functools.cached_property
    def operations(self) -> dict[str, Operation[..., Any]]:
        """Those that may be called from afar, by the name that a request gives them."""
        return {
            name: target
            for name, target in self._runnables.items()
            if isinstance(target, Operation) and target.local is not True
        }

    def refuse_if_local(self, tool: str) -> None:
        if tool in self._runnables and tool not in self.operations:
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
        target, pack = self.operations[tool], tool.rpartition(".")[0] or KG
        writing = (
            "Commissive" if tool in _COMMISSIVE else "Declaration" if pack == KG else "Directive"
        )
        category = writing if target.writes else "Assertive"
        return {"verb": tool, "pack": pack, "category": category, "description": summary(target)}

    def _signature(self, tool: str) -> str:
        names = (
            name + "?" * (not each.required)
            for name, each in parameters(self.operations[tool]).items()
        )
        return f"{tool}({', '.join(names)})"


OFFER = Offer()


@operation("verbs")
def verbs(call: Call, *, pack: str | None = None, category: str | None = None) -> Json:
    """Every verb, with its arguments. VERB(help=true) says more about one."""
    return OFFER.listing(pack, category)


def _endpoint_rules(records: Records) -> list[Json]:
    return [
        {"relation": name, "source": source, "target": target}
        for name, relation in records.config.words.relations.items()
        for source, target in relation.pairs
    ]
