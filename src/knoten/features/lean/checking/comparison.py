"""A blueprint, the commits about it and the kernel's word on it, read and joined."""

from __future__ import annotations

import os
from typing import Unpack

from knoten.errors import NotFound
from knoten.features.claims.build import ClaimGraph
from knoten.features.lean.blueprint.files import USUAL_ROOT
from knoten.features.lean.blueprint.read import read_blueprint
from knoten.features.lean.checking.claims import Edge, claims_of
from knoten.features.lean.checking.commits import Commits, HistoryOptions, open_history
from knoten.features.lean.checking.graph_file import graph_file
from knoten.features.lean.checking.verdicts import judge
from knoten.features.lean.kernel.judging import Kernel
from knoten.features.lean.kernel.sources import KernelOptions, load_kernel
from knoten.model.node import Link


class Options(HistoryOptions, KernelOptions, total=False):
    """All that says which commits and which kernel data are meant."""


class Comparison:
    """The statements of a blueprint and the other claims of a history, each with its verdict."""

    def __init__(self, tex: str | os.PathLike[str], **options: Unpack[Options]) -> None:
        self.blueprint = read_blueprint(tex)
        self.claims = claims_of(self.blueprint)
        if not self.claims:
            problems = "\n".join(map(str, self.blueprint.problems[:5]))
            hint = problems or f"Name the blueprint's root, which is usually {USUAL_ROOT}."
            raise NotFound(f"{tex} has no statements, so nothing was checked", hint=hint)
        replay = open_history(options)
        self.commits = Commits(replay, self.blueprint) if replay else None
        if self.commits:
            self.commits.add_to(self.claims)
        self.declarations = sorted({name for each in self.claims.values() for name in each.lean})
        self.consult(load_kernel(self.declarations, options))

    def consult(self, kernel: Kernel) -> None:
        """Takes this kernel's word, and judges the claims by it."""
        self.kernel = kernel
        judge(
            self.claims,
            self.kernel,
            has_proofs=self.blueprint.has_proofs,
            has_history=self.commits is not None,
        )

    @property
    def has_kernel_data(self) -> bool:
        """Whether the kernel knows the axioms of any of the declarations."""
        return self.kernel.unknown(self.declarations) != self.declarations

    @property
    def warnings(self) -> list[str]:
        of_commits = self.commits.warnings if self.commits else []
        return [*map(str, self.blueprint.problems), *of_commits]

    def graph(self) -> ClaimGraph:
        sources = {"blueprint": True, "commits": self.commits, "kernel": self.has_kernel_data}
        edges = [
            Edge(claim.id, used, "Uses")
            for claim in self.claims.values()
            for used in claim.uses
            if used in self.claims
        ]
        links: list[Link] = []
        stated: dict[str, str] = {}
        if self.commits:
            edges += self.commits.edges()
            links, stated = self.commits.links(), self.commits.stated()
        used = [name for name, source in sources.items() if source]
        graph = graph_file(self.claims, edges, used, links, stated)
        graph.warnings += self.warnings
        if not self.has_kernel_data:
            graph.warnings.insert(0, "no kernel data, so no tick was checked: give --project DIR")
        return graph
