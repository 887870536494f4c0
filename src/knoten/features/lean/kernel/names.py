"""The names of Lean declarations, as Lean prints them."""

import re
from collections.abc import Container

SORRY = "sorryAx"
NAME = r"(?:«[^»\n]*»|[^\s«])+"
"""A pattern for one name. It has spaces only between guillemets, as in `Demo.«two words»`."""

_PRIVATE = re.compile(r"_private\.(.+?)\.0\.(.+)")
_GENERATED = re.compile(
    r"(.+?)\.(?:_.+|rec|recOn|casesOn|brecOn|below|noConfusion|noConfusionType|ctorIdx|toCtorIdx"
    r"|injEq|sizeOf_spec|eq_def|(?:eq|match|proof)_\d+(?:\..+)?)"
)


def names_in(text: str) -> list[str]:
    """The names in a list that spaces separate."""
    return [canonical(name) for name in re.findall(NAME, text)]


def canonical(name: str) -> str:
    """One spelling for each name: `_root_.Demo.«end»` is `Demo.end`."""
    return re.sub(r"«([^\W\d][\w']*)»", r"\1", name.removeprefix("_root_."))


def readable(name: str) -> str:
    """A name as its author wrote it. A private one is followed by its module."""
    private = _PRIVATE.fullmatch(name)
    return f"{private[2]} (private, in {private[1]})" if private else name


def looks_generated(name: str, declared: Container[str]) -> bool:
    """Whether a name is of the kind that Lean makes up for another, such as `Point.casesOn`."""
    if name.endswith(".inj"):
        return f"{name}Eq" in declared
    generated = _GENERATED.fullmatch(name)
    return generated is not None and generated[1] in declared


def is_within(name: str, namespace: str) -> bool:
    """Whether a declaration, private or not, is a namespace's own or lies in it."""
    private = _PRIVATE.fullmatch(name)
    return f"{private[2] if private else name}.".startswith(f"{namespace.removesuffix('.')}.")
