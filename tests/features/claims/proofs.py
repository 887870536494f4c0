"""Repositories whose commits make claims."""

import re

from knoten import Graph
from tests.lab import git

A = "proof(a): first\n\nStatus: math.proved-informal"
B = "proof(b): second\n\nStatus: math.proved-informal\nDepends-On: a"
REFUTED = "refute(a)!: no\n\nA map breaks it.\n\nStatus: math.disproved\nDisproves: a"
FELL = {"a": "disproved", "b": "proved-informal?"}
CONJECTURAL = {"a": "conjectured", "b": "proved-informal>conjectured"}
STANDS = {"a": "proved-informal", "b": "proved-informal"}


def states(graph):
    """`status>effective`, with a question mark for doubt and without the profile's prefix."""

    def short(status):
        return re.sub(r"^\w+\.", "", str(status))

    claims = graph.status().claims
    # `status` may answer from the replay, while `effective` answers from the cache.
    assert all(vars(claim).items() <= vars(graph.effective(claim.id)).items() for claim in claims)
    return {
        claim.id: ">".join(dict.fromkeys(map(short, [claim.status, claim.effective_status])))
        + "?" * claim.in_question
        for claim in claims
    }


class Repo:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        git(folder, "init", "-q")

    def commit(self, *messages, day=1):
        date = f"2026-01-{day:02}T12:00:00Z"
        for message in messages:
            name = f"{abs(hash(message))}.txt"
            (self.folder / name).write_text(message)
            self.git("add", name)
            self.git(
                "commit",
                "-q",
                "--allow-empty",
                "--cleanup=verbatim",
                "-F",
                "-",
                stdin=message,
                GIT_AUTHOR_DATE=date,
                GIT_COMMITTER_DATE=date,
            )
        return self.git("rev-parse", "HEAD")

    def git(self, *arguments, **settings):
        return git(self.folder, *arguments, **settings)

    @property
    def graph(self):
        return Graph(self.folder)
