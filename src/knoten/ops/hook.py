"""Making `git commit` pass the same gate as every other write."""

from __future__ import annotations

from dataclasses import dataclass

from knoten.ops.operation import Call, Result, operation
from knoten.store.git import Repository
from knoten.store.hooks import Hook
from knoten.store.locate import no_graph


@dataclass
class HookStatus(Result):
    path: str
    active: bool
    note: str


@operation(local=True)
def hook(call: Call, *, lint: bool = False, force: bool = False, check: bool = False) -> HookStatus:
    """Install the pre-commit hook. With `check`, only say whether git would run it from here.

    With `lint` it is the commit-msg hook that lints knowledge commits, in the repository where the
    command was run. `force` replaces a hook of someone else's, unless git tracks it or other
    repositories use it.
    """
    if lint:
        repository = Repository.around(call.workspace.start) or call.store.repository()
        gate, effect = Hook(repository, "commit-msg", ".", 'lint "$1"'), "a malformed message"
    elif call.store.place.has_files:
        gate, effect = (
            commit_gate(call.store.repository(), call.store.root),
            "what breaks the rules",
        )
    else:
        raise no_graph(call.store.root)
    if not check:
        gate.install(force=force)
    if gate.is_active():
        return HookStatus(str(gate.path), True, f"`git commit` refuses {effect}.")
    again = "knoten hook --lint" if lint else "knoten hook"
    note = f"The gate is not active here: git looks for {gate.path}. Run `{again}`."
    return HookStatus(str(gate.path), False, note)


def commit_gate(repository: Repository, root: str) -> Hook:
    return Hook(repository, "pre-commit", repository.relative(root), "validate --staged")
