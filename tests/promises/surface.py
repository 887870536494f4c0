"""What programs may rely on. `make docs` adds what is new to surface.txt, and removes nothing."""

import dataclasses
import inspect
import shutil
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path

import click

import knoten
from knoten import Graph
from knoten.cli import group
from knoten.cli.mcp import command as mcp_command
from knoten.engine.operation import Runnable
from knoten.engine.signature import parameters_of
from knoten.engine.workspace import Workspace
from knoten.features.requests.verb_registry import all_verbs
from knoten.model.plain import plain
from knoten.serve.access import Access
from knoten.serve.http import application
from knoten.serve.openapi import ROUTES
from knoten.serve.tools import TOOLS
from tests.lab import REPOSITORY

PROMISED = Path(__file__).with_name("surface.txt")
STORED = Path(__file__).with_name("format-1")
_DATA = {
    "new",
    "old",
    "rows",
    "bindings",
    "fields",
    "edges_by_relation",
}  # their keys are the user's


def promised():
    rows = (line.partition(": ") for line in PROMISED.read_text("utf-8").splitlines())
    return {(owner, name) for owner, _, names in rows for name in names.split()}


def offered(scratch):
    groups = [*_commands(), *_python(), *_servers(), *_untyped_json(scratch)]
    return {(owner, name) for owner, names in groups for name in names}


def _commands():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    yield "programs", project["scripts"]
    yield "extras", project["optional-dependencies"].keys() - {"dev"}
    yield from _flags("knoten", group.knoten)
    yield from _flags("knoten-mcp", mcp_command)


def _flags(title, command):
    options = [each for each in command.params if isinstance(each, click.Option)]
    yield f"$ {title}", [flag for each in options for flag in each.opts + each.secondary_opts]
    for option in options:
        yield f"$ {title} {option.opts[-1]}", getattr(option.type, "choices", ())
    if isinstance(command, click.Group):
        context = click.Context(command)
        yield f"$ {title}", command.list_commands(context)
        for name in command.list_commands(context):
            yield from _flags(f"{title} {name}", command.get_command(context, name))


def _python():
    """A result's fields are its JSON keys too."""
    yield "knoten", knoten.__all__
    for name in knoten.__all__:
        kind = getattr(knoten, name)
        if dataclasses.is_dataclass(kind):
            yield name, [field.name for field in dataclasses.fields(kind)]
    yield "Graph()", inspect.signature(Graph).parameters
    for holder in (Graph, knoten.Govern, knoten.Lean, knoten.Verbs):
        for name in (name for name in vars(holder) if not name.startswith("_")):
            yield holder.__name__, [name]
            yield f"{holder.__name__}.{name}()", _arguments(getattr(holder, name))


def _arguments(method):
    if isinstance(method, Runnable):
        return method.parameters
    return parameters_of(method) if callable(method) else []


def _servers():
    routes = application(Workspace(STORED), Access("localhost", "", writable=False)).routes
    yield "routes", [*ROUTES, *(route.path for route in routes)]
    yield "verbs", all_verbs()
    yield "tools", TOOLS
    for name, tool in TOOLS.items():
        yield f"tool {name}", [*tool.schema["properties"], *tool.renamed, *tool.synonyms]


def _untyped_json(scratch):
    """The answers that are built as dictionaries, so that only a call shows their keys."""
    root = shutil.copytree(STORED, scratch / "graph", ignore=shutil.ignore_patterns("verdicts", "governance.yaml"))  # fmt: skip
    graph = Graph(root, actor="author")
    kg = graph.kg
    a, b, c = (kg.create(kind="concept", name=name)["id"] for name in ("Adam", "AdamW", "Adam W"))
    step = {"kind": "add_edge", "source": a, "target": b, "relation": "competes_with"}
    first, second = (kg.propose(title=t, description=t, changeset=step)["id"] for t in "xy")
    answers = {
        "create": kg.create(kind="note", content="It converges.", annotates=[a]),
        "link": kg.link(source_id=b, target_id=a, relation="extends"),
        "get": kg.get(a),
        "list": kg.list(kind="entity"),
        "list edges": kg.list(kind="edge"),
        "list events": kg.list(kind="event"),
        "list proposals": kg.list(kind="proposal"),
        "stats": kg.stats(),
        "update": kg.update(a, description="An optimiser."),
        "resolve": kg.resolve(["Adam"]),
        "search": kg.search(kind="entity", query="Adam"),
        "neighbors": kg.neighbors(a),
        "traverse": kg.traverse([b]),
        "context": kg.context(entity_ids=[a]),
        "query": kg.query("MATCH (a:concept) RETURN a.name"),
        "review": Graph(root, actor="reviewer").kg.review(first, "approve"),
        "withdraw": kg.withdraw(second),
        "merge": kg.merge(b, c, force=True),
        "delete": kg.delete(b),
        "restore": kg.restore(b),
        "whoami": kg.whoami(),
        "verbs": kg.verbs(),
        "request": graph.request("[whoami(), get(id=1)]"),
        "build": graph.build().to_json(),
        "sparql": graph.sparql("SELECT ?s { ?s ?p ?o } LIMIT 1").to_json(),
        "a refusal": _failure(lambda: graph.update("exp-warmup", status="dead")),
        "an error": _failure(lambda: graph.show("hyp-warmpu")),
    }
    for name, answer in answers.items():
        yield f"JSON of {name}", _keys(plain(answer))


def _failure(call):
    try:
        call()
    except knoten.KnotenError as error:
        return error.to_json()


def _keys(shape, prefix=""):
    if isinstance(shape, list):
        for item in shape:
            yield from _keys(item, prefix)
    elif isinstance(shape, dict):
        for key, inner in shape.items():
            yield prefix + key
            if key not in _DATA:
                yield from _keys(inner, f"{prefix}{key}.")


if __name__ == "__main__":
    names = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for owner, name in sorted(promised() | offered(Path(folder))):
            names[owner].append(name)
    PROMISED.write_text("".join(f"{k}: {' '.join(v)}\n" for k, v in names.items()), "utf-8")
