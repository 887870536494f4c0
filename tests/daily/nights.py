"""A series of runs, written by hand."""


def file_run(lab, step, title, loss, *, status="discarded", base=1, own=None, body="", **fields):
    lab.node(
        f"run-{step}",
        *([f"kn:builtOn=run-{base}"] if step > 1 else []),
        type="run",
        status=status,
        series="night",
        step=step,
        metric="loss",
        results=None if loss is None else f"{{loss: {loss}, val: {{acc: {1 - loss:.1f}}}}}",
        knoten=own,
        body=f"# {title}\n{body}",
        **fields,
    )


def night(lab):
    lab.config("name: lab\nmetrics: {loss: {goal: min}, val.acc: {goal: max}}\n")
    file_run(lab, 1, "Start", 0.6, status="kept", own="{params: {LR: 0.01}}", created="2026-03-01")
    file_run(lab, 2, "Faster", 0.9, own="{params: {LR: 0.1, id: '=1+1'}}", created="2026-03-02")
    file_run(lab, 3, "lr 0.01 to 0.02", 0.4, status="kept")
    file_run(lab, 4, "batch 64K to 1M", None, status="crashed", base=3)
    return lab
