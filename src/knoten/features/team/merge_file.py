"""What git runs to join two edits of one node."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from knoten.console.command import Command, Flag
from knoten.engine.result import Result
from knoten.errors import InvalidInput, storage_errors
from knoten.features.team.merge_nodes import merge_config, merge_nodes
from knoten.model.config import CONFIG_FILE
from knoten.store.git.driver import merge_by_lines
from knoten.store.git.repository import Repository

_File = str | os.PathLike[str]


@dataclass
class MergedFile(Result):
    clean: bool


def merge_file(base: _File, ours: _File, theirs: _File, *, path: str = "") -> MergedFile:
    """Join two versions of a node into `ours`. What conflicts is left between git's markers.

    They are versions of `graph.yaml` if `path` says so.
    """
    with storage_errors():
        base_file, our_file, their_file = (Path(file).absolute() for file in (base, ours, theirs))
        old, mine, other = (file.read_bytes() for file in (base_file, our_file, their_file))
        merge = merge_config if os.path.basename(path) == CONFIG_FILE else merge_nodes
        try:
            merged = merge(old, mine, other, merge_by_lines)
        except InvalidInput:
            return MergedFile(_merge_as_git_would(base_file, our_file, their_file))
        our_file.write_bytes(merged.data)
        return MergedFile(merged.clean)


def _merge_as_git_would(base: Path, ours: Path, theirs: Path) -> bool:
    """Merge by lines into `ours`. False if that leaves conflicts."""
    labels = ("-L", "ours", "-L", "base", "-L", "theirs")
    return Repository(".").ask("merge-file", *labels, str(ours), str(base), str(theirs)) is not None


COMMAND = Command(
    merge_file,
    lambda _: (),  # git reads only the exit code
    help="Git's merge driver for nodes: join two versions into OURS, and exit 1 on a conflict.",
    flags={"path": Flag("The file's name, if it is graph.yaml and no node.")},
    succeeds=lambda result: result.clean,
    has_json=False,
)
