"""Starting a graph."""

from __future__ import annotations

import functools
import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from knoten import extensions
from knoten.console.command import Command, Flag
from knoten.console.flags import BLUEPRINT
from knoten.daily.hook import install_hooks
from knoten.engine.arguments import several
from knoten.engine.result import Result
from knoten.engine.workspace import Clock, local_time
from knoten.errors import InvalidInput, KnotenError, StorageError, storage_errors, suggest
from knoten.model import names
from knoten.model.config import CONFIG_FILE
from knoten.model.packs import BUILT_IN
from knoten.resources import resource
from knoten.store.directions import knoten_in, typed
from knoten.store.git.repository import Repository
from knoten.store.kinds import is_graph
from knoten.store.project import Project
from knoten.text.editor import NodeEditor
from knoten.text.files import encode
from knoten.text.markdown import one_line
from knoten.text.yaml_write import inline, pair

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation
    from knoten.text.values import Value

_WORKFLOW = ".github/workflows/knoten.yml"


@dataclass
class Initialised(Result):
    path: str
    files: list[str]
    committed: bool = False
    notes: list[str] = field(default_factory=list)


def init(
    name: str,
    *,
    question: str | None = None,
    strict: bool = False,
    packs: Sequence[str] = (),
    blueprint: str | os.PathLike[str] | None = None,
    git: bool = True,
    overlay: str | os.PathLike[str] | None = None,
    view: Sequence[str] = (),
    parent: str | os.PathLike[str] = ".",
    clock: Clock = local_time,
) -> Initialised:
    """Make the folder `name` in `parent`: a graph, and a git repository of its own.

    `strict` turns on the gate rule and the whole discipline from question to finding. With
    `overlay` it is a scratch graph over that one, and a plain folder. With `view` it is a read-only
    view of those overlays, which have one parent. The first is the nearest, and wins.
    `blueprint` is the root file of a Lean blueprint in the project around the graph.
    """
    names.check_id(name, "name for a graph")
    root = Path(parent, name).absolute()
    if (overlay is not None or view) and (question or strict or packs or blueprint):
        raise InvalidInput("an overlay or a view has its parent's question, rules and packs")
    if overlay is not None and view:
        raise InvalidInput("a view has the parent of its overlays", hint="Leave out --overlay.")
    if view:
        return _start_view(root, name, [Path(parent, folder) for folder in several(view)])
    if overlay is not None:
        return _start_overlay(root, name, Path(parent, overlay))
    files = _starter_files(name, one_line(question or ""), strict, clock().date().isoformat())
    files[CONFIG_FILE] = _with_packs(files[CONFIG_FILE], packs)
    if blueprint:
        path = extensions.service("blueprint setting")(str(root), os.fspath(blueprint))
        files[CONFIG_FILE] = _with_setting(files[CONFIG_FILE], "blueprint", path)
        if git:  # it would check out the graph alone, and fail for want of the blueprint
            del files[_WORKFLOW]
    with storage_errors():
        outcome = _write_folder(root, files)
        if git:
            _make_repository(Path(outcome.path), outcome)
        outcome.notes += _pointer_advice(Path(outcome.path))
    if not blueprint:
        outcome.notes += _blueprint_advice(root)
    return outcome


def _start_overlay(root: Path, name: str, parent_graph: Path) -> Initialised:
    files = extensions.service("overlay starter")(root, name, parent_graph)
    if not files:
        return Initialised(str(root.resolve()), [], notes=["It is bound to that parent already."])
    with storage_errors():
        outcome = _write_folder(root, files)
    outcome.notes.append("It is scratch. `knoten promote` offers its changes to the parent.")
    return outcome


def _start_view(root: Path, name: str, overlays: list[Path]) -> Initialised:
    with storage_errors():
        outcome = _write_folder(root, extensions.service("view starter")(root, name, overlays))
    outcome.notes.append("It is read-only. Where the overlays differ, the first one wins.")
    return outcome


def _write_folder(root: Path, files: dict[str, bytes]) -> Initialised:
    """Makes a new folder with all these files, or leaves nothing behind."""
    if os.path.lexists(root):
        hint = "Choose another name."
        if (root / CONFIG_FILE).is_file():
            hint = f"It is a graph. To change its settings, edit {root / CONFIG_FILE}."
        raise InvalidInput(f"{root} already exists", hint=hint)
    root.mkdir()
    root = root.resolve()
    try:
        for path, data in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data)
    except OSError:
        shutil.rmtree(root)
        raise
    return Initialised(str(root), list(files))


def _with_packs(config: bytes, packs: Sequence[str]) -> bytes:
    """The starter's `graph.yaml`, with a line that turns these packs on."""
    if not packs:
        return config
    for pack in packs:
        if pack not in BUILT_IN:
            raise InvalidInput(f"there is no pack '{pack}'", hint=suggest(pack, BUILT_IN))
    return _with_setting(config, "packs", [*packs])


def _with_setting(config: bytes, key: str, value: Value) -> bytes:
    line = f"\n{pair(key, value)}\n\nnode_types:"
    return config.replace(b"\n\nnode_types:", line.encode(), 1)


def _optional_rules(strict: bool) -> str:
    """The rules that `strict` turns on. Without it, the gate rule is there as a comment."""
    gate_rule = resource("daily/starter/gate-rule.yaml")
    if strict:
        return f"{gate_rule}\n{resource('daily/starter/strict-rules.yaml')}"
    advice = "  # Remove the # signs to refuse what `knoten frontier` lists as unchecked.\n"
    return advice + re.sub(r"(?m)^  ", "  # ", gate_rule)


def _starter_files(name: str, question: str, strict: bool, today: str) -> dict[str, bytes]:
    rules = _optional_rules(strict)
    values = {"name": inline(name), "rules": rules, "today": today, "source": _install_url()}

    def filled(template: str) -> bytes:
        return encode(Template(resource(f"daily/starter/{template}")).safe_substitute(values))

    question_node = NodeEditor(filled("question.md"))
    if question:
        question_node.set_title(question)
    return {
        CONFIG_FILE: filled("graph.yaml"),
        names.node_path(f"question-{name}"): question_node.to_bytes(),
        names.node_path("gate-example"): filled("gate.md"),
        ".gitignore": b".knoten.*\nknoten.html\n",
        _WORKFLOW: filled("workflow.yml"),
    }


def _install_url() -> str:
    """The public git URL that this knoten came from, or nothing. It is on no package index."""
    from importlib import metadata  # slow to import, and servers import this module too

    installed = next(iter(metadata.distributions(name="knoten-graph")), None)
    record = installed.read_text("direct_url.json") if installed else None
    origin = json.loads(record or "{}")
    url = urlsplit(origin.get("url", ""))
    if url.scheme != "https" or url.username or "vcs_info" not in origin:
        return ""
    return f"git+{url.geturl()}@{origin['vcs_info']['commit_id']}".replace("'", "%27")


def _make_repository(root: Path, outcome: Initialised) -> None:
    """Puts the new graph under git. A step that fails leaves a note, and is no error."""
    outer = Repository.around(str(root.parent))
    repository = Repository(str(root))
    try:
        repository.run("init", "--quiet")
        configure_pulls(repository)
    except StorageError as error:
        outcome.notes.append(f"The graph is not under git: {error}")
        return
    if outer:
        outcome.notes += _nest_in_outer(root, outer)
    try:
        repository.run("add", "--force", "--", *outcome.files)
        repository.run("commit", "--quiet", "-m", f"Start the graph {root.name}")
        outcome.committed = True
    except StorageError as error:
        outcome.notes.append(f"Make the first commit yourself; {str(error).splitlines()[0]}")
    try:
        install_hooks(repository, str(root))
    except StorageError as error:
        outcome.notes.append(f"No hook was installed: {error}. {error.hint}")
    outcome.notes.append(
        f"To share it, give it a remote of its own: git -C {root.name} remote add origin URL, "
        "then knoten sync"
    )


def configure_pulls(repository: Repository) -> None:
    """Makes a plain `git pull` in a graph's repository rebase, even amid uncommitted work."""
    repository.run("config", "pull.rebase", "true")
    repository.run("config", "rebase.autoStash", "true")


def _nest_in_outer(root: Path, outer: Repository) -> list[str]:
    """Hides the graph from the repository around it, and lets that one's worktrees find it."""
    spared = "It is a repository of its own, so `git reset --hard` and `git clean -fdx` spare it."
    if other := Project.of(outer).nest(str(root)):
        return [spared, f"The outer repository still leads to {other}; use -C for this one."]
    return [spared, "knoten finds it from anywhere in the outer repository and its worktrees."]


def _pointer_advice(root: Path) -> list[str]:
    """In a project, how to tell others of the new graph, or that they have one already."""
    try:
        project = Project.around(str(root.parent))
        pointer = project.pointer if project else None
    except KnotenError as error:
        return [str(error)]
    if not project or is_graph(project.top):
        return []
    if not pointer:
        return [f"To lead those who clone the code to it: knoten -C {typed(str(root))} pointer"]
    is_new_graph = pointer.root_in(project.top) == str(root)
    if pointer.remote and (is_new_graph or not project.pointed_graph()):
        return [
            f"This project has a graph already, at {pointer.remote}. To use that one, "
            f"delete this one and run: {knoten_in(project.top)} clone"
        ]
    return []


def _blueprint_advice(root: Path) -> list[str]:
    """In a Lean project, how to have the new graph read the blueprint."""
    found = (find(root.parent) for find in extensions.provided("blueprint finder"))
    return [
        f"This graph does not read the project's Lean blueprint. To have its statements as nodes, "
        f"delete {typed(str(root))} and run this again with: --blueprint {typed(path)}"
        for path in found
        if path
    ]


def _prose(result: Initialised, name: str) -> Iterator[str]:
    if result.files:
        yield f"+ {name}/ with {', '.join(result.files[:3])}"
    for note in result.notes:
        yield from note.split("\n")
    yield f"Next: cd {name}, then knoten frontier"


def _run(invocation: Invocation, name: str, no_git: bool, **arguments: Any) -> None:
    arguments["blueprint"] = invocation.blueprint
    result = init(name, git=not no_git, parent=invocation.folder or ".", **arguments)
    invocation.report(result, functools.partial(_prose, name=name))


COMMAND = Command(
    init,
    help="Start a graph in a new folder, as a git repository of its own.",
    flags={
        "question": Flag("What the graph sets out to answer."),
        "strict": Flag("Start with more rules: a claim needs a gate, and each node its origin."),
        "no_git": Flag("Make a plain folder.", kind=bool),
        "packs": Flag(
            "Add types for papers, methods and datasets: kg, or workspace.", spelling="--pack"
        ),
        "blueprint": BLUEPRINT._replace(help="Have it read this Lean blueprint as nodes."),
        "overlay": Flag("Make it a scratch graph over that one.", "PARENT"),
        "view": Flag("Make it a read-only view of these overlays. The first wins.", "OVERLAY"),
    },
    omit=["git", "parent", "clock"],
    run=_run,
)
