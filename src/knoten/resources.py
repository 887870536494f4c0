"""Data files that ship inside the package."""

import os

PACKAGE = os.path.dirname(os.path.abspath(__file__))


def resource(name: str) -> str:
    # importlib.resources would add a tenth to the time of every warm read.
    with open(os.path.join(PACKAGE, name), encoding="utf-8") as file:
        return file.read()
