"""The table of features: what each one offers, and where. It imports none of them.

The core reaches a feature only through this table. docs/architecture.md explains each kind of line.
"""

from knoten.table import EVERY_DAY, Entry, Extension, Feature, Group

AGENTS = Feature(
    "knoten.features.agents",
    entries=(
        Entry("prime", "Read", exports=("LeftOut", "Primer")),
        Entry("skill", "Set up", exports=("Skill",)),
    ),
    needs=("runs",),
)

CLAIMS = Feature(
    "knoten.features.claims",
    entries=(
        Entry("effective", "Read", exports=("Effective",)),
        Entry("status", "Read", exports=("StaleStatus", "Status")),
        Entry("lint", "Commits", exports=("Linted",)),
        Entry("build", "Commits", exports=("ClaimGraph",)),
    ),
    extensions=(Extension("NodeSource", "source:CommitClaims", settings=("commits",)),),
    exports=("lint_message:Finding", "standing:Standing"),
    settings=("commits",),
    own_packs=("ckc",),
)

ENTITIES = Feature(
    "knoten.features.entities",
    entries=(
        Entry("kg.create", None, module="verbs.create"),
        Entry("kg.get", None, module="verbs.get"),
        Entry("kg.list", None, module="verbs.list"),
        Entry("kg.stats", None, module="verbs.stats"),
        Entry("kg.update", None, module="verbs.update"),
        Entry("kg.delete", None, module="verbs.delete"),
        Entry("kg.restore", None, module="verbs.restore"),
        Entry("kg.merge", None, module="verbs.merge", exports=("MergeConflict",)),
        Entry("kg.resolve", None, module="verbs.resolve"),
        Entry("kg.search", None, module="verbs.search"),
        Entry("kg.link", None, module="verbs.link"),
        Entry("kg.neighbors", None, module="verbs.neighbors"),
        Entry("kg.traverse", None, module="verbs.traverse"),
        Entry("kg.context", None, module="verbs.context"),
        Entry("kg.propose", None, module="verbs.propose"),
        Entry("kg.review", None, module="verbs.review"),
        Entry("kg.withdraw", None, module="verbs.withdraw"),
        Entry("kg.query", None, module="verbs.query"),
        Entry("kg.whoami", None, module="verbs.whoami"),
    ),
    extensions=(
        Extension("ChangePart", "extensions:EventRecorder", settings=("packs",)),
        Extension("SyncPart", "extensions:LateApprovals"),
    ),
    needs=("mounts", "queries"),
    exports=("rows:Rows",),
    packs=("kg", "workspace"),
)

EXPORTS = Feature(
    "knoten.features.exports",
    entries=(Entry("export", "Share", exports=("Exported",)),),
    needs=("queries",),
)

GOVERNANCE = Feature(
    "knoten.features.governance",
    groups=(
        Group(
            "govern",
            "Teams",
            "Who may record what: grants, policies, signed verdicts and the audit.\n\n"
            "It needs the extra govern. Writes are signed with the private key that KNOTEN_KEY "
            "names.",
        ),
    ),
    entries=(
        Entry("govern.init", "Teams", module="commands.init"),
        Entry("govern.grant", "Teams", module="commands.grant"),
        Entry("govern.revoke", "Teams", module="commands.revoke"),
        Entry("govern.delegate", "Teams", module="commands.delegate"),
        Entry("govern.approve", "Teams", module="commands.approve"),
        Entry("govern.reject", "Teams", module="commands.reject"),
        Entry(
            "govern.status",
            "Teams",
            module="commands.status",
            exports=("Governed", "Holder", "OpenRequest"),
        ),
        Entry(
            "govern.verdicts",
            "Teams",
            module="commands.verdicts",
            exports=("VerdictRow", "Verdicts"),
        ),
        Entry("govern.retry", "Teams", module="commands.retry"),
        Entry("govern.seal", "Teams", module="commands.seal", exports=("Sealed",)),
        Entry("govern.restore", "Teams", module="commands.restore", exports=("Restored",)),
        Entry("govern.evidence", "Teams", module="commands.evidence", exports=("Evidence",)),
        Entry("govern.acknowledge", "Teams", module="commands.acknowledge"),
        Entry("govern.audit", "Teams", module="commands.audit", exports=("Audit",)),
        Entry("govern.replay", "Teams", module="commands.replay", exports=("Replay", "Replayed")),
    ),
    extensions=(
        Extension(
            "WriteWrapper",
            "extensions:GovernedWrites",
            files=("verdicts", "governance.yaml", "overlay/parent"),
        ),
        Extension("AnswerPart", "extensions:SealedBy", files=("verdicts",)),
        Extension("Validator", "extensions:SealedCommits"),
        Extension("SyncPart", "extensions:GovernedSync", files=("verdicts",)),
        Extension("meta triples", "extensions:meta_triples"),
    ),
    needs=("entities", "queries", "signing"),
    exports=(
        "auditing.evidence:Judged",
        "auditing.findings:AuditFinding",
        "auditing.findings:Pass",
        "commands.holders:Granted",
        "commands.rulings:Ruled",
        "verdict:Evaluation",
    ),
)

IMPORTS = Feature(
    "knoten.features.imports",
    entries=(
        Entry(
            "import",
            "Write",
            method="import_file",
        ),
    ),
    extensions=(Extension("throwaway graph", "throwaway:throwaway_graph"),),
    exports=(
        "meaning.questions:OpenQuestions",
        "notes.report:ImportedNotes",
        "outcome:ChangedRow",
        "outcome:Imported",
        "outcome:ImportedSeries",
        "references.import_references:ImportedReferences",
        "references.import_references:SkippedEntry",
    ),
    needs=("mounts", "runs"),
)

LEAN = Feature(
    "knoten.features.lean",
    groups=(
        Group(
            "lean",
            "Commits",
            "A Lean project: the progress of its blueprint, and what the kernel says of it.",
        ),
    ),
    entries=(
        Entry(
            "lean.status",
            "Commits",
            module="blueprint.commands.status",
            exports=("BlueprintStatus", "ForgottenTick"),
        ),
        Entry(
            "lean.next",
            "Commits",
            module="blueprint.commands.next",
            exports=("NextStep", "NextSteps"),
        ),
        Entry(
            "lean.blockers",
            "Commits",
            module="blueprint.commands.blockers",
            exports=("Blocker", "Blockers"),
        ),
        Entry("lean.blueprint", "Commits", module="checking.blueprint", has_method=False),
        Entry("lean.reconcile", "Commits", module="checking.reconcile", has_method=False),
        Entry("lean.audit", "Commits", module="checking.audit", has_method=False),
        Entry("lean.depcheck", "Commits", module="checking.depcheck", has_method=False),
        Entry("lean.lean-graph", "Commits", module="checking.lean_graph", has_method=False),
        Entry("lean.svg-timeline", "Commits", module="timeline.command", has_method=False),
        Entry("lean.axiom-check", "Commits", module="checking.axiom_check", has_method=False),
    ),
    extensions=(
        Extension("NodeSource", "blueprint.source:BlueprintNodes", settings=("blueprint",)),
        Extension("AnswerPart", "blueprint.dead_ends:DeadEnds", settings=("blueprint",)),
        Extension("SyncPart", "blueprint.sharing:UncommittedBlueprint"),
        Extension("blueprint finder", "blueprint.files:find_blueprint"),
        Extension("blueprint setting", "blueprint.source:setting_for"),
    ),
    needs=("claims",),
    settings=("blueprint",),
    own_packs=("blueprint",),
)

_COMPOSITION = ("mounts", "datasets", "labels", "trust_chains")
MOUNTS = Feature(
    "knoten.features.mounts",
    entries=(Entry("bundle", "Share", exports=("Bundled",)),),
    extensions=(
        Extension("ReadWrapper", "extensions:Mounts", settings=_COMPOSITION),
        Extension("Validator", "extensions:UnknownMembers", settings=("datasets", "labels")),
        Extension("selection", "selection:Selection"),
    ),
    needs=("signing",),
    exports=("imported_nodes:ImportedBundle", "labels:BelowFloor", "opening:MountRefused"),
    settings=_COMPOSITION,
)

OVERLAYS = Feature(
    "knoten.features.overlays",
    entries=(
        Entry("hide", "Overlays", exports=("Hidden",)),
        Entry("discard", "Overlays", exports=("Discarded",)),
        Entry("promote", "Overlays", exports=("Promoted",)),
    ),
    extensions=(
        Extension("ReadWrapper", "layout:Overlays", files=("overlay/parent",)),
        Extension("WriteWrapper", "layout:ReadOnlyViews", files=("overlay/parent",)),
        Extension("overlay starter", "starter_files:overlay_files"),
        Extension("view starter", "starter_files:view_files"),
    ),
    needs=("team",),
)

PAGE = Feature(
    "knoten.features.page",
    entries=(Entry("viz", "Share", exports=("Page",)),),
    needs=("claims", "governance", "lean", "runs"),
)

PAST = Feature(
    "knoten.features.past",
    entries=(
        Entry("log", "Past", exports=("Log",)),
        Entry("diff", "Past", exports=("Diff", "ResultChange", "RuleChange", "SeriesChange")),
    ),
    needs=("governance", "mounts"),
)

QUERIES = Feature(
    "knoten.features.queries",
    entries=(
        Entry("match", "Read", exports=("Matched",)),
        Entry("sparql", "Read", exports=("SparqlResult",)),
    ),
)

REPORTS = Feature(
    "knoten.features.reports",
    entries=(Entry("report", "Share", exports=("WriteUp",)),),
    needs=("past", "runs"),
)

REQUESTS = Feature(
    "knoten.features.requests",
    entries=(
        Entry("request", "Share"),
        Entry("kg.verbs", None),
    ),
    needs=("entities",),
)

RUNS = Feature(
    "knoten.features.runs",
    entries=(
        Entry("run", EVERY_DAY, "run a command, and file what came of it", ("Ran",)),
        Entry("tried", "Read", exports=("Tried", "TriedRun")),
        Entry("rerun", "Write", exports=("NotRerun", "Replicated")),
        Entry("compare", "Read", exports=("Compared", "ComparedRun", "ComparedValue")),
        Entry("rejudge", "Write", exports=("Rejudged", "RejudgedSeries")),
        Entry("track", None, exports=("Tracked",)),
        Entry("runs", None, exports=("RunRows",)),
        Entry("digest", "Read", exports=("Digest",)),
    ),
    extensions=(
        Extension("AnswerPart", "extensions:MissingCommit"),
        Extension("FrontierPart", "extensions:SeriesProgress"),
        Extension("SyncPart", "extensions:MixedSeries"),
    ),
    exports=("comparing:Comparison", "execution:Unrecorded"),
)

SEMANTIC = Feature(
    "knoten.features.semantic",
    extensions=(Extension("semantic search", "embeddings:NodeEmbeddings"),),
)

# The servers are a surface and lie above the features, but their command is listed like any other.
SERVE = Feature(
    "knoten.serve",
    entries=(Entry("serve", "Share", module="command", has_method=False),),
)

SIGNING = Feature("knoten.features.signing", exports=("keys:NoKey",))

TEAM = Feature(
    "knoten.features.team",
    entries=(
        Entry(
            "sync",
            EVERY_DAY,
            "commit the graph, and share it with the team",
            ("Conflict", "Synced"),
        ),
        Entry("take", "Write", exports=("Taken",)),
        Entry("pointer", "Set up", exports=("Pointed",)),
        Entry("clone", "Set up", exports=("Cloned",)),
        Entry("merge-file", "Set up", exports=("MergedFile",)),
    ),
    extensions=(Extension("WriteWrapper", "checkout:UnfinishedPull", files=(".knoten.checkout",)),),
)

# Commands are listed in this order, and extensions take their turns in it.
FEATURES: tuple[Feature, ...] = (
    CLAIMS,
    LEAN,
    QUERIES,
    REPORTS,
    PAGE,
    EXPORTS,
    MOUNTS,
    PAST,
    RUNS,
    IMPORTS,
    AGENTS,
    TEAM,
    OVERLAYS,
    ENTITIES,
    GOVERNANCE,
    REQUESTS,
    SEMANTIC,
    SIGNING,
    SERVE,
)
