# Written by `make docs` from the tables in daily/__init__.py and features/__init__.py.

from knoten import graph as _graph
from knoten.analysis.chains import Chain as Chain
from knoten.analysis.compression import Cluster as Cluster
from knoten.analysis.loops.contrast import Contrast as Contrast
from knoten.analysis.loops.runs import Run as Run
from knoten.analysis.loops.series_summaries import Series as Series
from knoten.analysis.metrics import MetricSummary as MetricSummary
from knoten.analysis.metrics import Point as Point
from knoten.daily.affected import Affected as Affected
from knoten.daily.affected import AffectedNode as AffectedNode
from knoten.daily.affected import affected as _affected
from knoten.daily.attach import attach as _attach
from knoten.daily.check import Checked as Checked
from knoten.daily.check import GateCheck as GateCheck
from knoten.daily.check import check as _check
from knoten.daily.commit import Committed as Committed
from knoten.daily.commit import commit as _commit
from knoten.daily.detach import detach as _detach
from knoten.daily.frontier import Frontier as Frontier
from knoten.daily.frontier import FrontierRow as FrontierRow
from knoten.daily.frontier import Shape as Shape
from knoten.daily.frontier import frontier as _frontier
from knoten.daily.gates import Gate as Gate
from knoten.daily.gates import Gates as Gates
from knoten.daily.gates import gates as _gates
from knoten.daily.hook import HookStatus as HookStatus
from knoten.daily.hook import hook as _hook
from knoten.daily.idea import idea as _idea
from knoten.daily.index import IndexResult as IndexResult
from knoten.daily.index import IndexRow as IndexRow
from knoten.daily.index import index as _index
from knoten.daily.init import Initialised as Initialised
from knoten.daily.init import init as _init
from knoten.daily.metric import Metrics as Metrics
from knoten.daily.metric import MetricSeries as MetricSeries
from knoten.daily.metric import metric as _metric
from knoten.daily.new import Scaffolded as Scaffolded
from knoten.daily.new import new as _new
from knoten.daily.path import Hop as Hop
from knoten.daily.path import Route as Route
from knoten.daily.path import path as _path
from knoten.daily.query import Hit as Hit
from knoten.daily.query import QueryResult as QueryResult
from knoten.daily.query import query as _query
from knoten.daily.record.chronicle import Event as Event
from knoten.daily.remove import Removed as Removed
from knoten.daily.remove import remove as _remove
from knoten.daily.rename import Renamed as Renamed
from knoten.daily.rename import rename as _rename
from knoten.daily.schema import schema as _schema
from knoten.daily.show import AttachmentFile as AttachmentFile
from knoten.daily.show import NodeDetail as NodeDetail
from knoten.daily.show import show as _show
from knoten.daily.summary import Summary as Summary
from knoten.daily.update import Updated as Updated
from knoten.daily.update import update as _update
from knoten.daily.validate import Validation as Validation
from knoten.daily.validate import validate as _validate
from knoten.daily.writing.attachments import Attachments as Attachments
from knoten.daily.writing.look_alikes import LookAlike as LookAlike
from knoten.daily.writing.supersede import Compression as Compression
from knoten.errors import Ambiguous as Ambiguous
from knoten.errors import InvalidInput as InvalidInput
from knoten.errors import KnotenError as KnotenError
from knoten.errors import NotFound as NotFound
from knoten.errors import ParseError as ParseError
from knoten.errors import StorageError as StorageError
from knoten.errors import TimeLimit as TimeLimit
from knoten.features.agents.prime import Primer as Primer
from knoten.features.agents.prime import prime as _prime
from knoten.features.agents.priming.budget import LeftOut as LeftOut
from knoten.features.agents.skill import Skill as Skill
from knoten.features.agents.skill import skill as _skill
from knoten.features.claims.build import ClaimGraph as ClaimGraph
from knoten.features.claims.build import build as _build
from knoten.features.claims.effective import Effective as Effective
from knoten.features.claims.effective import effective as _effective
from knoten.features.claims.lint import Linted as Linted
from knoten.features.claims.lint import lint as _lint
from knoten.features.claims.lint_message import Finding as Finding
from knoten.features.claims.standing import Standing as Standing
from knoten.features.claims.status import StaleStatus as StaleStatus
from knoten.features.claims.status import Status as Status
from knoten.features.claims.status import status as _status
from knoten.features.entities.rows import Rows as Rows
from knoten.features.entities.verbs.context import context as _kg_context
from knoten.features.entities.verbs.create import create as _kg_create
from knoten.features.entities.verbs.delete import delete as _kg_delete
from knoten.features.entities.verbs.get import get as _kg_get
from knoten.features.entities.verbs.link import link as _kg_link
from knoten.features.entities.verbs.list import list_ as _kg_list
from knoten.features.entities.verbs.merge import MergeConflict as MergeConflict
from knoten.features.entities.verbs.merge import merge as _kg_merge
from knoten.features.entities.verbs.neighbors import neighbors as _kg_neighbors
from knoten.features.entities.verbs.propose import propose as _kg_propose
from knoten.features.entities.verbs.query import query as _kg_query
from knoten.features.entities.verbs.resolve import resolve as _kg_resolve
from knoten.features.entities.verbs.restore import restore as _kg_restore
from knoten.features.entities.verbs.review import review as _kg_review
from knoten.features.entities.verbs.search import search as _kg_search
from knoten.features.entities.verbs.stats import stats as _kg_stats
from knoten.features.entities.verbs.traverse import traverse as _kg_traverse
from knoten.features.entities.verbs.update import update as _kg_update
from knoten.features.entities.verbs.whoami import whoami as _kg_whoami
from knoten.features.entities.verbs.withdraw import withdraw as _kg_withdraw
from knoten.features.exports.export import Exported as Exported
from knoten.features.exports.export import export as _export
from knoten.features.governance.auditing.evidence import Judged as Judged
from knoten.features.governance.auditing.findings import AuditFinding as AuditFinding
from knoten.features.governance.auditing.findings import Pass as Pass
from knoten.features.governance.commands.acknowledge import acknowledge as _govern_acknowledge
from knoten.features.governance.commands.approve import approve as _govern_approve
from knoten.features.governance.commands.audit import Audit as Audit
from knoten.features.governance.commands.audit import audit as _govern_audit
from knoten.features.governance.commands.delegate import delegate as _govern_delegate
from knoten.features.governance.commands.evidence import Evidence as Evidence
from knoten.features.governance.commands.evidence import evidence as _govern_evidence
from knoten.features.governance.commands.grant import grant as _govern_grant
from knoten.features.governance.commands.holders import Granted as Granted
from knoten.features.governance.commands.init import init as _govern_init
from knoten.features.governance.commands.reject import reject as _govern_reject
from knoten.features.governance.commands.replay import Replay as Replay
from knoten.features.governance.commands.replay import Replayed as Replayed
from knoten.features.governance.commands.replay import replay as _govern_replay
from knoten.features.governance.commands.restore import Restored as Restored
from knoten.features.governance.commands.restore import restore as _govern_restore
from knoten.features.governance.commands.retry import retry as _govern_retry
from knoten.features.governance.commands.revoke import revoke as _govern_revoke
from knoten.features.governance.commands.rulings import Ruled as Ruled
from knoten.features.governance.commands.seal import Sealed as Sealed
from knoten.features.governance.commands.seal import seal as _govern_seal
from knoten.features.governance.commands.status import Governed as Governed
from knoten.features.governance.commands.status import Holder as Holder
from knoten.features.governance.commands.status import OpenRequest as OpenRequest
from knoten.features.governance.commands.status import status as _govern_status
from knoten.features.governance.commands.verdicts import VerdictRow as VerdictRow
from knoten.features.governance.commands.verdicts import Verdicts as Verdicts
from knoten.features.governance.commands.verdicts import verdicts as _govern_verdicts
from knoten.features.governance.verdict import Evaluation as Evaluation
from knoten.features.imports.import_file import import_file as _import_file
from knoten.features.imports.meaning.questions import OpenQuestions as OpenQuestions
from knoten.features.imports.notes.report import ImportedNotes as ImportedNotes
from knoten.features.imports.outcome import ChangedRow as ChangedRow
from knoten.features.imports.outcome import Imported as Imported
from knoten.features.imports.outcome import ImportedSeries as ImportedSeries
from knoten.features.imports.references.import_references import (
    ImportedReferences as ImportedReferences,
)
from knoten.features.imports.references.import_references import SkippedEntry as SkippedEntry
from knoten.features.lean.blueprint.commands.blockers import Blocker as Blocker
from knoten.features.lean.blueprint.commands.blockers import Blockers as Blockers
from knoten.features.lean.blueprint.commands.blockers import blockers as _lean_blockers
from knoten.features.lean.blueprint.commands.next import NextStep as NextStep
from knoten.features.lean.blueprint.commands.next import NextSteps as NextSteps
from knoten.features.lean.blueprint.commands.next import next as _lean_next
from knoten.features.lean.blueprint.commands.status import BlueprintStatus as BlueprintStatus
from knoten.features.lean.blueprint.commands.status import ForgottenTick as ForgottenTick
from knoten.features.lean.blueprint.commands.status import status as _lean_status
from knoten.features.mounts.bundle import Bundled as Bundled
from knoten.features.mounts.bundle import bundle as _bundle
from knoten.features.mounts.imported_nodes import ImportedBundle as ImportedBundle
from knoten.features.mounts.labels import BelowFloor as BelowFloor
from knoten.features.mounts.opening import MountRefused as MountRefused
from knoten.features.overlays.discard import Discarded as Discarded
from knoten.features.overlays.discard import discard as _discard
from knoten.features.overlays.hide import Hidden as Hidden
from knoten.features.overlays.hide import hide as _hide
from knoten.features.overlays.promote import Promoted as Promoted
from knoten.features.overlays.promote import promote as _promote
from knoten.features.page.viz import Page as Page
from knoten.features.page.viz import viz as _viz
from knoten.features.past.diff import Diff as Diff
from knoten.features.past.diff import ResultChange as ResultChange
from knoten.features.past.diff import RuleChange as RuleChange
from knoten.features.past.diff import SeriesChange as SeriesChange
from knoten.features.past.diff import diff as _diff
from knoten.features.past.log import Log as Log
from knoten.features.past.log import log as _log
from knoten.features.queries.match import Matched as Matched
from knoten.features.queries.match import match as _match
from knoten.features.queries.sparql import SparqlResult as SparqlResult
from knoten.features.queries.sparql import sparql as _sparql
from knoten.features.reports.report import report as _report
from knoten.features.reports.write_up import WriteUp as WriteUp
from knoten.features.requests.request import request as _request
from knoten.features.requests.verbs import verbs as _kg_verbs
from knoten.features.runs.compare import Compared as Compared
from knoten.features.runs.compare import ComparedRun as ComparedRun
from knoten.features.runs.compare import ComparedValue as ComparedValue
from knoten.features.runs.compare import compare as _compare
from knoten.features.runs.comparing import Comparison as Comparison
from knoten.features.runs.digest import digest as _digest
from knoten.features.runs.execution import Unrecorded as Unrecorded
from knoten.features.runs.lessons.answer import Digest as Digest
from knoten.features.runs.rejudge import Rejudged as Rejudged
from knoten.features.runs.rejudge import RejudgedSeries as RejudgedSeries
from knoten.features.runs.rejudge import rejudge as _rejudge
from knoten.features.runs.replication import NotRerun as NotRerun
from knoten.features.runs.replication import Replicated as Replicated
from knoten.features.runs.rerun import rerun as _rerun
from knoten.features.runs.run import Ran as Ran
from knoten.features.runs.run import run as _run
from knoten.features.runs.runs import RunRows as RunRows
from knoten.features.runs.runs import runs as _runs
from knoten.features.runs.track import Tracked as Tracked
from knoten.features.runs.track import track as _track
from knoten.features.runs.tried import Tried as Tried
from knoten.features.runs.tried import TriedRun as TriedRun
from knoten.features.runs.tried import tried as _tried
from knoten.features.signing.keys import NoKey as NoKey
from knoten.features.team.clone import Cloned as Cloned
from knoten.features.team.clone import clone as _clone
from knoten.features.team.exchange import Conflict as Conflict
from knoten.features.team.merge_file import MergedFile as MergedFile
from knoten.features.team.merge_file import merge_file as _merge_file
from knoten.features.team.pointer import Pointed as Pointed
from knoten.features.team.pointer import pointer as _pointer
from knoten.features.team.sync import Synced as Synced
from knoten.features.team.sync import sync as _sync
from knoten.features.team.take import Taken as Taken
from knoten.features.team.take import take as _take
from knoten.model.read_label import Folded as Folded
from knoten.model.read_label import ReadLabel as ReadLabel
from knoten.model.snapshot import Unreadable as Unreadable
from knoten.model.violation import Refused as Refused
from knoten.model.violation import Violation as Violation
from knoten.version import __version__ as __version__

class Verbs(_graph.Verbs):
    create = _kg_create
    get = _kg_get
    list = _kg_list
    stats = _kg_stats
    update = _kg_update
    delete = _kg_delete
    restore = _kg_restore
    merge = _kg_merge
    resolve = _kg_resolve
    search = _kg_search
    link = _kg_link
    neighbors = _kg_neighbors
    traverse = _kg_traverse
    context = _kg_context
    propose = _kg_propose
    review = _kg_review
    withdraw = _kg_withdraw
    query = _kg_query
    whoami = _kg_whoami
    verbs = _kg_verbs

class Govern(_graph.Govern):
    init = _govern_init
    grant = _govern_grant
    revoke = _govern_revoke
    delegate = _govern_delegate
    approve = _govern_approve
    reject = _govern_reject
    status = _govern_status
    verdicts = _govern_verdicts
    retry = _govern_retry
    seal = _govern_seal
    restore = _govern_restore
    evidence = _govern_evidence
    acknowledge = _govern_acknowledge
    audit = _govern_audit
    replay = _govern_replay

class Lean(_graph.Lean):
    status = _lean_status
    next = _lean_next
    blockers = _lean_blockers

class Graph(_graph.Graph):
    kg: Verbs
    govern: Govern
    lean: Lean
    frontier = _frontier
    query = _query
    index = _index
    show = _show
    gates = _gates
    affected = _affected
    commit = _commit
    update = _update
    validate = _validate
    check = _check
    path = _path
    metric = _metric
    new = _new
    idea = _idea
    attach = _attach
    detach = _detach
    rename = _rename
    remove = _remove
    init = staticmethod(_init)
    hook = _hook
    schema = staticmethod(_schema)
    effective = _effective
    status = _status
    lint = staticmethod(_lint)
    build = _build
    match = _match
    sparql = _sparql
    report = _report
    viz = _viz
    export = _export
    bundle = _bundle
    log = _log
    diff = _diff
    run = _run
    tried = _tried
    rerun = _rerun
    compare = _compare
    rejudge = _rejudge
    track = _track
    runs = _runs
    digest = _digest
    import_file = _import_file
    prime = _prime
    skill = staticmethod(_skill)
    sync = _sync
    take = _take
    pointer = _pointer
    clone = staticmethod(_clone)
    merge_file = staticmethod(_merge_file)
    hide = _hide
    discard = _discard
    promote = _promote
    request = _request
