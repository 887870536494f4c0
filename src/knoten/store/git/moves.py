"""Where a graph's folder was in earlier commits, since it can be moved within its repository."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from knoten.model.config import CONFIG_FILE
from knoten.model.names import NODES
from knoten.store.git.repository import Repository
from knoten.store.kinds import is_graph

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
        """Every folder that the graph has had, the present one first."""
        folders = [self.present]
        if not self.repository.commit_id("HEAD"):
            return folders
        if not self._object_ids([f"HEAD:{self.present}{CONFIG_FILE}"])[0]:
            folders += self._origin_of_work_tree()
        for folder in folders:  # which grows as earlier moves are found
            for origin in self._origins(folder):
                if origin not in folders:
                    folders.append(origin)
        return folders

    def in_commits(self, commits: Sequence[str]) -> list[str]:
        """The graph's folder in each commit. It is the present one where there was no graph."""
        if len(self.all) == 1:
            return [self.present for _ in commits]
        found = dict.fromkeys(commits, self.present)
        for folder in reversed(self.all):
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
        for commit, parent in self._arrivals(folder + CONFIG_FILE):
            files = self._listing(commit)
            graph = _inside(files, folder)
            for origin, old in _graphs_by_likeness(self._listing(parent), graph):
                moved_at_once = origin + CONFIG_FILE not in files
                copied = old[CONFIG_FILE] == graph[CONFIG_FILE] and self._is_gone(origin)
                if moved_at_once or copied:
                    yield origin
                    break

    def _arrivals(self, path: str) -> Iterator[tuple[str, str]]:
        """Each commit that added this file, with its first parent."""
        commits = self.repository.line("rev-list", "HEAD", "--", path).split()
        asked = []
        for commit in commits:
            asked += [f"{commit}:{path}", f"{commit}^", f"{commit}^:{path}"]
        answers = iter(self._object_ids(asked))  # three for each commit
        for commit, now, parent, earlier in zip(commits, answers, answers, answers, strict=True):
            if now and parent and not earlier:
                yield commit, parent

    def _origin_of_work_tree(self) -> list[str]:
        """The folder that the graph came from, if its move is not committed yet."""
        if not is_graph(self._root):
            return []
        nodes = Path(self._root, NODES).rglob("*.md")
        graph = {file.relative_to(self._root).as_posix(): "" for file in nodes}
        config = self.present + CONFIG_FILE
        graph[CONFIG_FILE] = self.repository.line("hash-object", "--no-filters", "--", config)
        alike = _graphs_by_likeness(self._listing("HEAD"), graph)
        return [origin for origin, _ in alike if self._is_gone(origin)][:1]

    def _is_gone(self, folder: str) -> bool:
        return not is_graph(os.path.join(self.repository.top, folder))

    def _listing(self, commit: str) -> _Files:
        listing = self.repository.run("ls-tree", "-r", "-z", commit)
        return {path: blob for (_, _, blob), path in listed_files(listing)}

    def _object_ids(self, names: Sequence[str]) -> list[str | None]:
        return object_ids(self.repository, names)


def object_ids(repository: Repository, names: Sequence[str]) -> list[str | None]:
    """What each name, such as `COMMIT:PATH`, stands for. None if there is no such object."""
    if not names:
        return []
    asked = os.fsencode("".join(f"{name}\n" for name in names))
    lines = repository.line("cat-file", "--batch-check=%(objectname)", stdin=asked).split("\n")
    return [None if line.endswith(" missing") else line for line in lines]


def listed_files(listing: bytes) -> Iterator[tuple[list[str], str]]:
    """The columns and the path of each file that `ls-tree -z` or `ls-files --stage -z` lists."""
    for entry in os.fsdecode(listing).split("\0")[:-1]:
        columns, _, path = entry.partition("\t")
        yield columns.split(), path


def _inside(files: _Files, folder: str) -> _Files:
    return {path[len(folder) :]: blob for path, blob in files.items() if path.startswith(folder)}


def _graphs_by_likeness(files: _Files, graph: _Files) -> list[tuple[str, _Files]]:
    """The graphs in `files` that share a node path or graph.yaml with `graph`, closest first."""
    alike = []
    for path in files:
        if path.rpartition("/")[2] != CONFIG_FILE:
            continue
        folder = path.removesuffix(CONFIG_FILE)
        other = _inside(files, folder)
        shared = sum(name.startswith(f"{NODES}/") and name in graph for name in other)
        likeness = other[CONFIG_FILE] == graph[CONFIG_FILE], shared
        if any(likeness):
            alike.append((likeness, folder, other))
    alike.sort(key=lambda found: found[0], reverse=True)
    return [(folder, other) for _, folder, other in alike]
