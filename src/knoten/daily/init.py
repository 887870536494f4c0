"""Starting a graph."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from knoten import extensions
from knoten.daily.hook import guard
from knoten.engine.result import Result
from knoten.engine.workspace import Clock, local_time
from knoten.errors import InvalidInput, StorageError, storage_errors, suggest
from knoten.model import names
from knoten.model.config import CONFIG_FILE
from knoten.model.packs import BUILT_IN
from knoten.resources import resource
from knoten.store.git.repository import Repository
from knoten.store.locate import GIT_SETTING
from knoten.text.editor import NodeEditor
from knoten.text.files import encode
from knoten.text.markdown import one_line
from knoten.text.yaml_write import inline, pair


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
    git: bool = True,
    overlay: str | os.PathLike[str] | None = None,
    parent: str | os.PathLike[str] = ".",
    clock: Clock = local_time,
) -> Initialised:
    """Make the folder `name` in `parent`: a graph, and a git repository of its own.

    `strict` turns on the gate rule and the whole discipline from question to finding. With
    `overlay` it is a scratch graph over that one, and a plain folder.
    """
    names.check_id(name, "name for a graph")
    root = Path(parent, name).absolute()
    if overlay is None:
        files = _starter_files(name, one_line(question or ""), strict, clock().date().isoformat())
        files[CONFIG_FILE] = _with_packs(files[CONFIG_FILE], packs)
    elif question or strict or packs:
        raise InvalidInput("an overlay has its parent's question, rules and packs")
    elif not (files := extensions.service("overlay starter")(root, name, Path(parent, overlay))):
        return Initialised(str(root.resolve()), [], notes=["It is bound to that parent already."])
    if os.path.lexists(root):
        raise InvalidInput(f"{root} already exists", hint="Choose another name.")
    with storage_errors():
        root.mkdir()
        root = root.resolve()
        try:
            for path, data in files.items():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_bytes(data)
        except OSError:
            shutil.rmtree(root)
            raise
        outcome = Initialised(str(root), list(files))
        if overlay is not None:
            outcome.notes.append(
                "It is scratch. `knoten promote` offers its changes to the parent."
            )
        elif git:
            _make_repository(root, outcome)
    return outcome


def _with_packs(config: bytes, packs: Sequence[str]) -> bytes:
    for pack in (pack for pack in packs if pack not in BUILT_IN):
        raise InvalidInput(f"there is no pack '{pack}'", hint=suggest(pack, BUILT_IN))
    line = f"\n{pair('packs', [*packs])}\n\nnode_types:"
    return config.replace(b"\n\nnode_types:", line.encode(), 1) if packs else config


def _starter_files(name: str, question: str, strict: bool, today: str) -> dict[str, bytes]:
    gate_rule = resource("daily/starter/gate-rule.yaml")
    if strict:
        more_rules = f"{gate_rule}\n{resource('daily/starter/strict-rules.yaml')}"
    else:
        more_rules = "  # Remove the # signs to refuse what `knoten frontier` lists as unchecked.\n"
        more_rules += re.sub(r"(?m)^  ", "  # ", gate_rule)
    values = {"name": inline(name), "rules": more_rules, "today": today, "source": _own_source()}

    def filled(template: str) -> bytes:
        return encode(Template(resource(f"daily/starter/{template}")).safe_substitute(values))

    asked = NodeEditor(filled("question.md"))
    if question:
        asked.set_title(question)
    return {
        CONFIG_FILE: filled("graph.yaml"),
        names.node_path(f"question-{name}"): asked.to_bytes(),
        names.node_path("gate-example"): filled("gate.md"),
        ".gitignore": b".knoten.*\nknoten.html\n",
        ".github/workflows/knoten.yml": filled("workflow.yml"),
    }


def _own_source() -> str:
    """The public git URL that this knoten came from, or nothing. It is on no package index."""
    from importlib import metadata

    installed = next(iter(metadata.distributions(name="knoten-graph")), None)
    origin = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    url = urlsplit(origin.get("url", ""))
    if url.scheme != "https" or url.username or "vcs_info" not in origin:
        return ""
    return f"git+{url.geturl()}@{origin['vcs_info']['commit_id']}".replace("'", "%27")


def _make_repository(root: Path, outcome: Initialised) -> None:
    outer = Repository.around(str(root.parent))
    repository = Repository(str(root))
    try:
        repository.run("init", "--quiet")
        repository.run("config", "pull.rebase", "true")
        repository.run("config", "rebase.autoStash", "true")
    except StorageError as error:
        outcome.notes.append(f"The graph is not under git: {error}")
        return
    if outer:
        outcome.notes += _nest(root, outer)
    try:
        repository.run("add", "--force", "--", *outcome.files)
        repository.run("commit", "--quiet", "-m", f"Start the graph {root.name}")
        outcome.committed = True
    except StorageError as error:
        outcome.notes.append(f"Make the first commit yourself; {str(error).splitlines()[0]}")
    try:
        guard(repository, str(root))
    except StorageError as error:
        outcome.notes.append(f"No hook was installed: {error}. {error.hint}")
    outcome.notes.append(
        f"To share it, give it a remote of its own: git -C {root.name} remote add origin URL, "
        "then knoten sync"
    )


def _nest(root: Path, outer: Repository) -> list[str]:
    """Hide the graph from the repository around it, and let all of that one's worktrees find it."""
    exclude = Path(outer.git_path("info/exclude"))
    exclude.parent.mkdir(exist_ok=True)
    pattern = re.sub(r"([\\*?\[])", r"\\\1", outer.relative(str(root)))
    with exclude.open("ab") as file:
        file.write(os.fsencode(f"\n/{pattern}/\n"))
    notes = ["It is a repository of its own, so `git reset --hard` and `git clean -fdx` spare it."]
    named = outer.ask("config", "--local", GIT_SETTING)
    if (
        named
        and Path(outer.main_top, named, CONFIG_FILE).exists()
        and Path(outer.main_top, named) != root
    ):
        return [*notes, f"The outer repository still leads to {named}; use -C for this one."]
    outer.run("config", GIT_SETTING, Repository(outer.main_top).relative(str(root)))
    return [*notes, "knoten finds it from anywhere in the outer repository and its worktrees."]
