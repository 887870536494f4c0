"""The public names: `Graph`, the result types and the errors. They are kept for ever."""

from knoten.analysis.compression import Cluster
from knoten.analysis.doubt import Chain
from knoten.analysis.metrics import MetricSummary, Point
from knoten.analysis.runs import Run, Series
from knoten.daily.affected import Affected, AffectedNode
from knoten.daily.attach import Attachments
from knoten.daily.check import Checked, GateCheck
from knoten.daily.commit import Committed
from knoten.daily.frontier import Frontier, FrontierRow, Shape
from knoten.daily.gates import Gate, Gates
from knoten.daily.hook import HookStatus
from knoten.daily.index import IndexResult, IndexRow
from knoten.daily.init import Initialised
from knoten.daily.metric import Metrics, MetricSeries
from knoten.daily.new import Scaffolded
from knoten.daily.path import Hop, Route
from knoten.daily.query import Hit, QueryResult
from knoten.daily.record.chronicle import Event
from knoten.daily.rename import Renamed
from knoten.daily.show import AttachmentFile, NodeDetail
from knoten.daily.summary import Summary
from knoten.daily.update import Updated
from knoten.daily.validate import Validation
from knoten.daily.writing.look_alikes import LookAlike
from knoten.daily.writing.supersede import Compression
from knoten.errors import (
    Ambiguous,
    InvalidInput,
    KnotenError,
    NotFound,
    ParseError,
    StorageError,
    TimeLimit,
)
from knoten.features.agents.skill import Skill
from knoten.features.claims.build import ClaimGraph
from knoten.features.claims.effective import Effective, Standing
from knoten.features.claims.lint import Linted
from knoten.features.claims.lint_message import Finding
from knoten.features.claims.status import StaleStatus, Status
from knoten.features.entities.merge import MergeConflict
from knoten.features.entities.rows import Rows
from knoten.features.exports.export import Exported
from knoten.features.governance.commands.audit import Audit
from knoten.features.governance.commands.evidence import Evidence
from knoten.features.governance.commands.principals import Granted
from knoten.features.governance.commands.replay import Replay, Replayed
from knoten.features.governance.commands.restore import Restored
from knoten.features.governance.commands.rulings import Ruled
from knoten.features.governance.commands.seal import Sealed
from knoten.features.governance.commands.verdicts import (
    Governed,
    Holder,
    OpenRequest,
    VerdictRow,
    Verdicts,
)
from knoten.features.governance.deciding.evidence import Judged
from knoten.features.governance.deciding.findings import AuditFinding, Pass
from knoten.features.governance.verdict import Evaluation
from knoten.features.imports.import_file import ChangedRow, Imported, ImportedSeries
from knoten.features.mounts.bundle import Bundled
from knoten.features.mounts.import_bundle import ImportedBundle
from knoten.features.mounts.labels import BelowFloor, Folded, ReadLabel
from knoten.features.mounts.mounting import MountRefused
from knoten.features.overlays.overlay import Discarded, Hidden
from knoten.features.overlays.promote import Promoted
from knoten.features.page.viz import Page
from knoten.features.past.diff import Diff, ResultChange, RuleChange, SeriesChange
from knoten.features.past.log import Log
from knoten.features.queries.match import Matched
from knoten.features.queries.sparql import SparqlResult
from knoten.features.runs.execution import Unrecorded
from knoten.features.runs.rerun import Comparison, NotRerun, Replicated
from knoten.features.runs.run import Ran
from knoten.features.signing.keys import NoKey
from knoten.features.team.merge_file import MergedFile
from knoten.features.team.sync import Conflict, Synced
from knoten.features.team.take import Taken
from knoten.graph import Govern, Graph, Verbs
from knoten.model.snapshot import Unreadable
from knoten.model.violation import Refused, Violation

__all__ = [
    "Affected",
    "AffectedNode",
    "Ambiguous",
    "AttachmentFile",
    "Attachments",
    "Audit",
    "AuditFinding",
    "BelowFloor",
    "Bundled",
    "Chain",
    "ChangedRow",
    "Checked",
    "ClaimGraph",
    "Cluster",
    "Committed",
    "Comparison",
    "Compression",
    "Conflict",
    "Diff",
    "Discarded",
    "Effective",
    "Evaluation",
    "Event",
    "Evidence",
    "Exported",
    "Finding",
    "Folded",
    "Frontier",
    "FrontierRow",
    "Gate",
    "GateCheck",
    "Gates",
    "Govern",
    "Governed",
    "Granted",
    "Graph",
    "Hidden",
    "Hit",
    "Holder",
    "HookStatus",
    "Hop",
    "Imported",
    "ImportedBundle",
    "ImportedSeries",
    "IndexResult",
    "IndexRow",
    "Initialised",
    "InvalidInput",
    "Judged",
    "KnotenError",
    "Linted",
    "Log",
    "LookAlike",
    "Matched",
    "MergeConflict",
    "MergedFile",
    "MetricSeries",
    "MetricSummary",
    "Metrics",
    "MountRefused",
    "NoKey",
    "NodeDetail",
    "NotFound",
    "NotRerun",
    "OpenRequest",
    "Page",
    "ParseError",
    "Pass",
    "Point",
    "Promoted",
    "QueryResult",
    "Ran",
    "ReadLabel",
    "Refused",
    "Renamed",
    "Replay",
    "Replayed",
    "Replicated",
    "Restored",
    "ResultChange",
    "Route",
    "Rows",
    "RuleChange",
    "Ruled",
    "Run",
    "Scaffolded",
    "Sealed",
    "Series",
    "SeriesChange",
    "Shape",
    "Skill",
    "SparqlResult",
    "StaleStatus",
    "Standing",
    "Status",
    "StorageError",
    "Summary",
    "Synced",
    "Taken",
    "TimeLimit",
    "Unreadable",
    "Unrecorded",
    "Updated",
    "Validation",
    "Verbs",
    "VerdictRow",
    "Verdicts",
    "Violation",
]
