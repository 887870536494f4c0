"""Making `git commit` pass the same gate as every other write."""

from __future__ import annotations

from dataclasses import dataclass

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.store.git.driver import configure_driver
from knoten.store.git.hooks import Hook
from knoten.store.git.repository import Repository
from knoten.store.locate import no_graph


@dataclass
class HookStatus(Result):
    path: str
    active: bool
    note: str


@operation("hook", local=True)
def hook(call: Call, *, lint: bool = False, force: bool = False, check: bool = False) -> HookStatus:
    """Install the hooks and the merge driver. With `check`, only say whether git would run them.

    With `lint` it is the commit-msg hook that lints knowledge commits, in the repository where the
    command was run. `force` replaces a hook of someone else's, unless git tracks it or other
    repositories use it.
    """
    lint = lint or (check and not call.store.place.has_files)
    if lint:
        linter = lint_hook(Repository.around(call.workspace.start) or call.store.repository())
        hooks, effect = [linter], "a malformed message"
        if not check:
            linter.install(force=force)
    elif call.store.place.has_files:
        hooks = _gates(call.store.repository(), call.store.root)
        effect = "what breaks the rules, or rewrites the record without saying why"
        if not check:
            guard(call.store.repository(), call.store.root, force=force)
    else:
        error = no_graph(call.store.root)
        error.hint = f"{error.hint}\nFor claims made in commits, run `knoten hook --lint`."
        raise error
    for idle in (each for each in hooks if not each.is_active()):
        again = "knoten hook --lint" if lint else "knoten hook"
        note = f"The gate is not active here: git looks for {idle.path}. Run `{again}`."
        return HookStatus(str(idle.path), False, note)
    return HookStatus(str(hooks[0].path), True, f"`git commit` refuses {effect}.")


def guard(repository: Repository, root: str, *, force: bool = False) -> None:
    configure_driver(repository, root)
    for gate in _gates(repository, root):
        gate.install(force=force)


def lint_hook(repository: Repository) -> Hook:
    return Hook(repository, "commit-msg", ".", 'lint "$1"', "knoten-lint")


def _gates(repository: Repository, root: str) -> list[Hook]:
    """The record's checks wait for the message, which may give a reason."""
    folder = repository.relative(root)
    return [
        Hook(repository, "pre-commit", folder, "validate --staged", "knoten-validate"),
        Hook(repository, "commit-msg", folder, 'validate --commit-msg "$1"', "knoten-record"),
    ]
