"""What git runs to join two edits of one node."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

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
        files = [Path(file).absolute() for file in (base, ours, theirs)]
        old, mine, other = (file.read_bytes() for file in files)
        try:
            merge = merge_config if os.path.basename(path) == CONFIG_FILE else merge_nodes
            merged = merge(old, mine, other, merge_by_lines)
        except InvalidInput:
            labels = ("-L", "ours", "-L", "base", "-L", "theirs")
            paths = (str(files[number]) for number in (1, 0, 2))
            return MergedFile(Repository(".").ask("merge-file", *labels, *paths) is not None)
        files[1].write_bytes(merged.data)
        return MergedFile(merged.clean)
