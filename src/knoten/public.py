"""The public names: `Graph`, the result types and the errors. They are kept for ever."""

from knoten.analysis.compression import Cluster
from knoten.analysis.metrics import MetricSummary, Point
from knoten.errors import InvalidInput, KnotenError, NotFound, StorageError
from knoten.graph import Graph
from knoten.model.snapshot import Unreadable
from knoten.model.violation import Refused, Violation
from knoten.ops.attach import Attachments
from knoten.ops.commit import Committed
from knoten.ops.frontier import Frontier, FrontierRow, Shape
from knoten.ops.gates import Gate, Gates
from knoten.ops.hook import HookStatus
from knoten.ops.index import IndexResult, IndexRow
from knoten.ops.init import Initialised
from knoten.ops.lookalikes import LookAlike
from knoten.ops.metric import Metrics, MetricSeries
from knoten.ops.new import Scaffolded
from knoten.ops.path import Hop, Route
from knoten.ops.query import Hit, QueryResult
from knoten.ops.show import AttachmentFile, NodeDetail
from knoten.ops.skill import Skill
from knoten.ops.summary import Summary
from knoten.ops.supersede import Compression
from knoten.ops.update import Updated
from knoten.ops.validate import Validation

__all__ = [
    "AttachmentFile",
    "Attachments",
    "Cluster",
    "Committed",
    "Compression",
    "Frontier",
    "FrontierRow",
    "Gate",
    "Gates",
    "Graph",
    "Hit",
    "HookStatus",
    "Hop",
    "IndexResult",
    "IndexRow",
    "Initialised",
    "InvalidInput",
    "KnotenError",
    "LookAlike",
    "MetricSeries",
    "MetricSummary",
    "Metrics",
    "NodeDetail",
    "NotFound",
    "Point",
    "QueryResult",
    "Refused",
    "Route",
    "Scaffolded",
    "Shape",
    "Skill",
    "StorageError",
    "Summary",
    "Unreadable",
    "Updated",
    "Validation",
    "Violation",
]
