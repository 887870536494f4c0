"""The kinds of demand that a rule can make.

To add a rule key, write a `Demand` in a file of this folder, and give it a line in `_CLASSES`.
"""

import importlib

from knoten.rules.demands.base import Demand

# Each as `file.Class`, in the order in which they are checked.
_CLASSES = (
    "links.RequireEdge",
    "sections.RequireSections",
    "fields.ForbidFields",
    "fields.RequireField",
    "results.RequireResult",
    "links.RequireEdgeTarget",
    "links.RequireBacklink",
    "fields.RequireFieldOneOf",
    "fields.RequireFieldType",
    "results.RequireResultMin",
    "results.RequireExpr",
    "doubt.ForbidInQuestion",
)


def _load(path: str) -> type[Demand]:
    module, name = path.split(".")
    kind: type[Demand] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
    return kind


DEMANDS = tuple(map(_load, _CLASSES))

ABOUT_RESULTS = frozenset(kind.key for kind in DEMANDS if kind.about_results)
"""The keys of the demands on what a node measured."""

FAR_REACHING = frozenset(kind.key for kind in DEMANDS if kind.suspects is not Demand.suspects)
"""The keys of the demands that a change beyond a node's direct neighbours can break."""
