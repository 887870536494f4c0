"""The kinds of demand that a rule can make, in the order in which they are checked."""

from knoten.rules.demands.base import Demand
from knoten.rules.demands.doubt import ForbidInQuestion
from knoten.rules.demands.fields import (
    ForbidFields,
    RequireField,
    RequireFieldOneOf,
    RequireFieldType,
)
from knoten.rules.demands.links import RequireBacklink, RequireEdge, RequireEdgeTarget
from knoten.rules.demands.results import RequireExpr, RequireResult, RequireResultMin
from knoten.rules.demands.sections import RequireSections

DEMANDS: tuple[type[Demand], ...] = (
    RequireEdge,
    RequireSections,
    ForbidFields,
    RequireField,
    RequireResult,
    RequireEdgeTarget,
    RequireBacklink,
    RequireFieldOneOf,
    RequireFieldType,
    RequireResultMin,
    RequireExpr,
    ForbidInQuestion,
)
