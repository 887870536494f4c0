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

_SETTING = "merge.knoten.driver"


def configure_driver(repository: Repository, root: str) -> None:
    """In this clone's own files, since git does not clone the command that an attribute names."""
    if repository.ask("config", "--local", _SETTING) != (command := _command()):
        repository.run("config", "--local", _SETTING, command)
    nodes, settings = (
        re.sub(r"([\\*?\[])", r"\\\1", repository.relative(os.path.join(root, part)))
        for part in (NODES, CONFIG_FILE)
    )
    attributes = Path(repository.common_dir, "info", "attributes")
    attributes.parent.mkdir(exist_ok=True)
    for pattern in (f"/{nodes}/**/*.md", f"/{settings}"):
        line = os.fsencode(f"{json.dumps(pattern, ensure_ascii=False)} merge=knoten\n")
        with attributes.open("ab+") as file:
            file.seek(0)
            if line not in (present := file.read()):
                file.write(b"\n" * (present[-1:] not in (b"", b"\n")) + line)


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
    """Were knoten to be missing or fail, git would keep our side and show no conflict in it."""
    python = shlex.quote(sys.executable).replace("%", "%%")
    return (
        f"if [ -x {python} ]; then {python} -P -m knoten merge-file --path=%P %O %A %B; "
        "else knoten merge-file --path=%P %O %A %B; fi || { ! grep -q '^<<<<<<< ours' %A && "
        "git merge-file -L ours -L base -L theirs --marker-size=%L %A %O %B; }"
    )
