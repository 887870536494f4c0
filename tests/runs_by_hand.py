"""Run nodes written as knoten files them, and what `analysis/` makes of a graph's runs."""

from knoten.analysis.loops.noise import pooled
from knoten.analysis.loops.runs import runs
from knoten.analysis.loops.series_summaries import all_series
from knoten.engine.operation import operation
from knoten.engine.workspace import Workspace
from knoten.model.run_edits import edit_text


def diff(old, new, path="train.py"):
    return f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


def changed_lines(text):
    lines = text.splitlines()
    return [line for line in lines if line[:1] in "+-" and line[:3] not in ("+++", "---") and line]


def file_run(lab, step, loss, base=None, edit="", *, own="", cmd="python train.py", **fields):
    """A run with its edit in its body. Its id is `r` and its step, and so is `base`."""
    name = fields.pop("name", f"r{step}")
    place = {None: "unknown", "": "none"}.get(edit, "section")
    section = f"\n## Edit\n```diff\n{edit}```\n" if edit else ""
    usual = {
        "status": "kept",
        "series": "night",
        "metric": "loss",
        "results": f"{{loss: {loss}}}",
        "knoten": f"{{edit: {place}, {own}}}",
        "repro": f"{{cmd: '{cmd}', commit: abc, exit_code: 0}}",
        "body": f"# A try\n{section}",
    }
    links = [] if base is None else [f"kn:builtOn=r{base}"]
    lab.node(name, *links, type="run", step=step, **usual | fields)


def file_old_run(lab, step, loss, base, code_diff, **fields):
    """A run as the first release filed it in a loop that never commits."""
    repro = "{cmd: python train.py, commit: abc, diff: code.diff, exit_code: 0}"
    file_run(lab, step, loss, base, knoten=None, repro=repro, attachments="[code.diff]", **fields)
    lab.write(f"attachments/r{step}/code.diff", code_diff)


def ask(lab, question, **scope):
    return operation("ask")(lambda call: question(call.read(**scope))).run(Workspace(lab.root))


def read(lab, **scope):
    return ask(lab, lambda snapshot: dict(runs(snapshot)), **scope)


def noise(lab, **scope):
    return ask(lab, lambda snapshot: pooled(snapshot).noise, **scope)


def _edits(snapshot):
    return {key: edit_text(snapshot.require(key), snapshot) for key in runs(snapshot)}


def edits(lab, **scope):
    return ask(lab, _edits, **scope)


def everything(lab, **scope):
    def gather(snapshot):
        evidence = pooled(snapshot)
        found = list(runs(snapshot).values())
        return found, all_series(snapshot), list(evidence.facts.items()), evidence.noise

    return ask(lab, gather, **scope)
