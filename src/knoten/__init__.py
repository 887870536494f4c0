"""A research memory kept as markdown files in git. `Graph` is the place to start.

Each public name is imported when it is first used. Type checkers read `__init__.pyi` instead, which
`make docs` writes from the same table.
"""

import importlib

from knoten.version import __version__ as __version__


def __getattr__(name: str) -> object:
    if name == "__all__" or name[:1].isupper():
        modules = importlib.import_module("knoten.registry").exports()
        if name == "__all__":
            return list(modules)
        if name in modules:
            return getattr(importlib.import_module(modules[name]), name)
    raise AttributeError(f"module 'knoten' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), "__version__"]
