"""Shallow clones, in which git shows some commits as if they had no parents."""

from __future__ import annotations

from pathlib import Path

from knoten.store.git.repository import Repository

UNSHALLOW = "Get the rest with `git fetch --unshallow`."


def hidden_parents(repository: Repository) -> dict[str, list[str]]:
    """The commits at which this clone's history is cut off, each with its real parents."""
    file = Path(repository.git_path("shallow"))
    if not file.is_file():
        return {}
    hidden = {}
    for commit in file.read_text("ascii").split():
        header = repository.run("cat-file", "commit", commit).partition(b"\n\n")[0].split(b"\n")
        parents = [line.split()[1].decode() for line in header if line.startswith(b"parent ")]
        if parents:
            hidden[commit] = parents
    return hidden
