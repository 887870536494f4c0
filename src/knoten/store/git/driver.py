"""The merge driver: telling git about it, and git's own merge by lines for it to use."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

from knoten.model.config import CONFIG_FILE
from knoten.model.names import NODES
from knoten.store.git.repository import Repository
from knoten.store.lock import LOCK_FILE

_SETTING = "merge.knoten.driver"


def configure_driver(repository: Repository, root: str) -> None:
    """Have git merge the graph's nodes and settings with knoten.

    This is set in the clone's own files, since git does not clone the command of a merge driver.
    """
    command = _command()
    if repository.ask("config", "--local", _SETTING) != command:
        repository.run("config", "--local", _SETTING, command)
    nodes, settings = (
        _pattern(repository, os.path.join(root, part)) for part in (NODES, CONFIG_FILE)
    )
    attributes = Path(repository.common_dir, "info", "attributes")
    attributes.parent.mkdir(exist_ok=True)
    for pattern in (f"/{nodes}/**/*.md", f"/{settings}"):
        _add_line(attributes, f"{json.dumps(pattern, ensure_ascii=False)} merge=knoten")


def ignore_working_files(repository: Repository, root: str) -> None:
    """Have git ignore the lock and the journal of a graph that has no `.gitignore` for them."""
    if not Repository(root).ask("ls-files", "--others", "--exclude-standard", "--", LOCK_FILE):
        return
    exclude = Path(repository.common_dir, "info", "exclude")
    exclude.parent.mkdir(exist_ok=True)
    _add_line(exclude, f"/{_pattern(repository, os.path.join(root, '.knoten.'))}*")


def _pattern(repository: Repository, path: str) -> str:
    """The pattern that matches just this path, from the top of the repository."""
    return re.sub(r"([\\*?\[])", r"\\\1", repository.relative(path))


def _add_line(path: Path, line: str) -> None:
    """Append a line to a file, unless it is there already."""
    data = os.fsencode(f"{line}\n")
    with path.open("ab+") as file:
        file.seek(0)
        present = file.read()
        if data in present:
            return
        if present and not present.endswith(b"\n"):
            data = b"\n" + data
        file.write(data)


def merge_by_lines(base: str, ours: str, theirs: str) -> tuple[str, str]:
    """Git's merge, with conflicts settled our way and theirs."""
    with tempfile.TemporaryDirectory() as folder:
        files = {"ours": ours, "base": base, "theirs": theirs}
        for name, text in files.items():
            Path(folder, name).write_bytes(text.encode())
        here = Repository(folder)
        one, two = (here.run("merge-file", "-p", side, *files) for side in ("--ours", "--theirs"))
    return one.decode(), two.decode()


def _command() -> str:
    """The shell command of the merge driver.

    It falls back on git's merge by lines. Were knoten to be missing or fail, git would otherwise
    keep our side and show no conflict in it.
    """
    python = shlex.quote(sys.executable).replace("%", "%%")
    return (
        f"if [ -x {python} ]; then {python} -P -m knoten merge-file --path=%P %O %A %B; "
        "else knoten merge-file --path=%P %O %A %B; fi || { ! grep -q '^<<<<<<< ours' %A && "
        "git merge-file -L ours -L base -L theirs --marker-size=%L %A %O %B; }"
    )
