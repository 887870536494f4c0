"""The everyday commands, which are a whole product without any feature.

To add one, write its file in this folder and add its line to `entries`.
"""

from knoten.table import EVERY_DAY, Entry, Feature

DAILY = Feature(
    "knoten.daily",
    entries=(
        Entry("frontier", EVERY_DAY, "what to work on next", ("Frontier", "FrontierRow", "Shape")),
        Entry("query", EVERY_DAY, "has this been tried?", ("Hit", "QueryResult")),
        Entry("index", EVERY_DAY, "the graph, one line for each node", ("IndexResult", "IndexRow")),
        Entry("show", EVERY_DAY, "one node in full", ("AttachmentFile", "NodeDetail")),
        Entry("gates", EVERY_DAY, "what a claim must survive", ("Gate", "Gates")),
        Entry("affected", EVERY_DAY, "what would fall with a node", ("Affected", "AffectedNode")),
        Entry("commit", EVERY_DAY, "file a node", ("Committed",)),
        Entry("update", EVERY_DAY, "change a status, add results, links or prose", ("Updated",)),
        Entry("validate", EVERY_DAY, "check the graph's rules (the default)", ("Validation",)),
        Entry("check", "Read", exports=("Checked", "GateCheck")),
        Entry("path", "Read", exports=("Hop", "Route")),
        Entry("metric", "Read", exports=("Metrics", "MetricSeries")),
        Entry("new", "Write", exports=("Scaffolded",)),
        Entry("idea", "Write"),
        Entry("attach", "Write"),
        Entry("detach", "Write"),
        Entry("rename", "Write", exports=("Renamed",)),
        Entry("remove", "Write", exports=("Removed",)),
        Entry("init", "Set up", exports=("Initialised",)),
        Entry("hook", "Set up", exports=("HookStatus",)),
        Entry("completion", "Set up", has_method=False),
        Entry("schema", "Set up"),
    ),
    exports=(
        "record.chronicle:Event",
        "summary:Summary",
        "writing.attachments:Attachments",
        "writing.look_alikes:LookAlike",
        "writing.supersede:Compression",
    ),
)
