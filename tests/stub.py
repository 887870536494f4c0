"""Writes src/knoten/__init__.pyi from the table, so that type checkers see every method: `make docs`."""

import subprocess

import knoten
from knoten import registry
from knoten.engine.operation import Runnable
from tests.lab import REPOSITORY

STUB = REPOSITORY / "src/knoten/__init__.pyi"
HOLDERS = {"Verbs": "kg", "Govern": "govern", "Lean": "lean", "Graph": ""}


def text():
    imports = ["from knoten import graph as _graph", "from knoten.version import __version__ as __version__"]  # fmt: skip
    for name in knoten.__all__:
        if name not in HOLDERS:
            imports.append(f"from {getattr(knoten, name).__module__} import {name} as {name}")
    classes = []
    for holder, group in HOLDERS.items():
        classes.append(f"class {holder}(_graph.{holder}):")
        if not group:
            classes += [f"    {name}: {kind}" for kind, name in HOLDERS.items() if name]
        for name, listed in registry.methods(group).items():
            alias = f"_{group}_{name}" if group else f"_{name}"
            imports.append(f"from {listed.module} import {listed.attribute} as {alias}")
            is_method = isinstance(listed.operation(), Runnable)
            classes.append(f"    {name} = {alias if is_method else f'staticmethod({alias})'}")
    heading = (
        "# Written by `make docs` from the tables in daily/__init__.py and features/__init__.py."
    )
    return tidied("\n".join([heading, "", *imports, "", *classes, ""]))


def tidied(source):
    for step in (["check", "--select", "I", "--fix"], ["format"]):
        command = ["ruff", *step, "--quiet", "--stdin-filename", STUB]
        source = subprocess.run(
            command, input=source, capture_output=True, text=True, check=True, cwd=REPOSITORY
        ).stdout
    return source


if __name__ == "__main__":
    STUB.write_text(text(), "utf-8")
