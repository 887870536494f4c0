"""Where a graph's folder was in earlier commits, since it can be moved within its repository."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from knoten.model.config import CONFIG_FILE
from knoten.model.names import NODES
from knoten.store.git.repository import Repository
from knoten.store.locate import is_graph

_Files = dict[str, str]
"""Paths, each with its blob."""


class Folders:
    """The folders that a graph has had, each as a path from the top with a final slash."""

    def __init__(self, root: str) -> None:
        self._root = root
        self.repository = Repository.required(root)
        inside = self.repository.relative(root)
        self.present = "" if inside == "." else f"{inside}/"

    @functools.cached_property
    def all(self) -> list[str]:
        """The present one first."""
        folders = [self.present]
        if not self.repository.commit_id("HEAD"):
            return folders
        if not self._object_ids([f"HEAD:{self.present}{CONFIG_FILE}"])[0]:
            folders += self._origin_of_work_tree()
        for folder in folders:  # which grows as earlier moves are found
            folders += [found for found in dict.fromkeys(self._origins(folder))
                        if found not in folders]  # fmt: skip
        return folders

    def in_commits(self, commits: Sequence[str]) -> list[str]:
        """The graph's folder in each commit. It is the present one where there was no graph."""
        found = dict.fromkeys(commits, self.present)
        for folder in reversed(self.all) if len(self.all) > 1 else ():
            configs = self._object_ids([f"{commit}:{folder}{CONFIG_FILE}" for commit in commits])
            found |= {commit: folder for commit, blob in zip(commits, configs, strict=True) if blob}
        return [found[commit] for commit in commits]

    def trees(self, commits: Sequence[str]) -> dict[str, str | None]:
        """Git's id for the graph's folder in each commit, or None where it is absent."""
        places = zip(commits, self.in_commits(commits), strict=True)
        trees = self._object_ids([f"{commit}:{folder}" for commit, folder in places])
        return dict(zip(commits, trees, strict=True))

    def _origins(self, folder: str) -> Iterator[str]:
        """Where the graph came from, for each commit that put a graph.yaml into this folder."""
        config = folder + CONFIG_FILE
        lines = self.repository.line("rev-list", "HEAD", "--", config).split()
        asked = [name for c in lines for name in (f"{c}:{config}", f"{c}^", f"{c}^:{config}")]
        answers = iter(self._object_ids(asked))
        for commit, now, parent, earlier in zip(lines, answers, answers, answers, strict=True):
            if now and parent and not earlier:
                files = self._listing(commit)
                graph = _inside(files, folder)
                for origin, old in _graphs_by_likeness(self._listing(parent), graph):
                    moved_at_once = origin + CONFIG_FILE not in files
                    copied = old[CONFIG_FILE] == graph[CONFIG_FILE] and self._is_gone(origin)
                    if moved_at_once or copied:
                        yield origin
                        break

    def _origin_of_work_tree(self) -> list[str]:
        """For a move that is not committed yet."""
        if not is_graph(self._root):
            return []
        nodes = Path(self._root, NODES).rglob("*.md")
        graph = {file.relative_to(self._root).as_posix(): "" for file in nodes}
        graph[CONFIG_FILE] = self.repository.line("hash-object", "--no-filters", "--",
                                                  self.present + CONFIG_FILE)  # fmt: skip
        alike = _graphs_by_likeness(self._listing("HEAD"), graph)
        return [origin for origin, _ in alike if self._is_gone(origin)][:1]

    def _is_gone(self, folder: str) -> bool:
        return not is_graph(os.path.join(self.repository.top, folder))

    def _listing(self, commit: str) -> _Files:
        entries = self.repository.line("ls-tree", "-r", "-z", commit).split("\0")[:-1]
        return {path: about.split()[2] for about, _, path in (e.partition("\t") for e in entries)}

    def _object_ids(self, names: Sequence[str]) -> list[str | None]:
        return object_ids(self.repository, names)


def object_ids(repository: Repository, names: Sequence[str]) -> list[str | None]:
    """What each name, such as `COMMIT:PATH`, stands for. None if there is no such object."""
    if not names:
        return []
    asked = os.fsencode("".join(f"{name}\n" for name in names))
    lines = repository.line("cat-file", "--batch-check=%(objectname)", stdin=asked).split("\n")
    return [None if line.endswith(" missing") else line for line in lines]


def _inside(files: _Files, folder: str) -> _Files:
    return {path[len(folder) :]: blob for path, blob in files.items() if path.startswith(folder)}


def _graphs_by_likeness(files: _Files, graph: _Files) -> list[tuple[str, _Files]]:
    """The graphs among `files` that share a node's path or graph.yaml with it, likest first."""
    alike = []
    for path in (path for path in files if path.rpartition("/")[2] == CONFIG_FILE):
        other = _inside(files, folder := path.removesuffix(CONFIG_FILE))
        shared = sum(name.startswith(f"{NODES}/") and name in graph for name in other)
        likeness = other[CONFIG_FILE] == graph[CONFIG_FILE], shared
        if any(likeness):
            alike.append((likeness, folder, other))
    alike.sort(key=lambda found: found[0], reverse=True)
    return [(folder, other) for _, folder, other in alike]
