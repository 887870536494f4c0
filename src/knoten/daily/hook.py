"""Making `git commit` check the rules, as every other write does."""

from __future__ import annotations

from dataclasses import dataclass

from knoten.console.command import Command, Flag
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import StorageError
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
    has_files = call.store.place.has_files
    if lint or (check and not has_files):
        linter = lint_hook(Repository.around(call.workspace.start) or call.store.repository())
        if not check:
            linter.install(force=force)
        return _status([linter], "a malformed message", "knoten hook --lint")
    if not has_files:
        error = no_graph(call.store.root)
        error.hint = f"{error.hint}\nFor claims made in commits, run `knoten hook --lint`."
        raise error
    repository, root = call.store.repository(), call.store.root
    hooks = _graph_hooks(repository, root)
    if not check:
        install_hooks(repository, root, force=force)
    refused = "what breaks the rules, or rewrites the record without saying why"
    return _status(hooks, refused, "knoten hook")


def _status(hooks: list[Hook], refused: str, install_command: str) -> HookStatus:
    """Whether git would run all these hooks. `refused` says what they keep out."""
    inactive = next((one for one in hooks if not one.is_active()), None)
    if inactive:
        note = (
            f"The gate is not active here: git looks for {inactive.path}. Run `{install_command}`."
        )
        return HookStatus(str(inactive.path), False, note)
    return HookStatus(str(hooks[0].path), True, f"`git commit` refuses {refused}.")


def install_hooks(repository: Repository, root: str, *, force: bool = False) -> None:
    """Installs the merge driver and the hooks of the graph in the folder `root`."""
    configure_driver(repository, root)
    for_rules, for_record = _graph_hooks(repository, root)
    try:
        for_rules.install(force=force)
    except StorageError as error:
        if not for_record.is_active():
            again = f"Then run `knoten hook` again, for the {for_record.path.name} hook."
            error.hint = "\n".join(filter(None, [error.hint, again]))
        raise
    for_record.install(force=force)


def lint_hook(repository: Repository) -> Hook:
    """The hook that lints the messages of knowledge commits."""
    return Hook(repository, "commit-msg", ".", 'lint "$1"', "knoten-lint")


def _graph_hooks(repository: Repository, root: str) -> list[Hook]:
    """The hooks for the rules and for the record. The second needs the message, for its reason."""
    folder = repository.relative(root)
    return [
        Hook(repository, "pre-commit", folder, "validate --staged", "knoten-validate"),
        Hook(repository, "commit-msg", folder, 'validate --commit-msg "$1"', "knoten-record"),
    ]


def _prose(status: HookStatus) -> list[str]:
    return [f"✓ {status.path}: {status.note}" if status.active else f"✗ {status.note}"]


COMMAND = Command(
    hook,
    _prose,
    help="Make `git commit` refuse what breaks the rules or the record, and set up the merge "
    "driver.",
    flags={
        "lint": Flag("Install the linter of knowledge commits instead."),
        "force": Flag("Replace a hook that is not knoten's."),
        "check": Flag("Only say whether git would run the hooks here."),
    },
    succeeds=lambda status: status.active,
)
