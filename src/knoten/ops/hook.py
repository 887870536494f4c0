"""Making `git commit` pass the same gate as every other write."""

from __future__ import annotations

from dataclasses import dataclass

from knoten.ops.operation import Call, Result, operation
from knoten.store.git import Repository
from knoten.store.hooks import Hook


@dataclass
class HookStatus(Result):
    path: str
    active: bool
    note: str


@operation(local=True)
def hook(call: Call, *, force: bool = False, check: bool = False) -> HookStatus:
    """Install the pre-commit hook. With `check`, only say whether git would run it from here.

    `force` replaces a hook of someone else's, unless git tracks it or other repositories use it.
    """
    gate = commit_gate(call.store.repository(), call.workspace.root)
    if not check:
        gate.install(force=force)
    if gate.is_active():
        return HookStatus(str(gate.path), True, "`git commit` refuses what breaks the rules.")
    note = f"The gate is not active here: git looks for {gate.path}. Run `knoten hook`."
    return HookStatus(str(gate.path), False, note)


def commit_gate(repository: Repository, root: str) -> Hook:
    return Hook(repository, "pre-commit", repository.relative(root), "validate --staged")
