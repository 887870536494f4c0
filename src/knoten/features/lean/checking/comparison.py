"""A blueprint, the commits about it and the kernel's word on it, read and joined."""

from __future__ import annotations

import os
from typing import Unpack

from knoten.console.prose import some
from knoten.errors import KnotenError, NotFound
from knoten.features.claims.build import ClaimGraph
from knoten.features.lean.blueprint.files import USUAL_ROOT
from knoten.features.lean.blueprint.model import Blueprint
from knoten.features.lean.blueprint.read import read_blueprint
from knoten.features.lean.checking.claims import Claim, Edge, claims_of
from knoten.features.lean.checking.commits import Commits, HistoryOptions, open_history
from knoten.features.lean.checking.graph_file import graph_file
from knoten.features.lean.checking.verdicts import judge
from knoten.features.lean.kernel.judging import Kernel
from knoten.features.lean.kernel.sources import KernelOptions, flag_advice, load_kernel
from knoten.model.node import Link

_IDS_SHOWN = 5


class Options(HistoryOptions, KernelOptions, total=False):
    """All that says which commits and which kernel data are meant."""


def _statements_in(tex: str | os.PathLike[str]) -> tuple[Blueprint, dict[str, Claim]]:
    blueprint = read_blueprint(tex)
    if claims := claims_of(blueprint):
        return blueprint, claims
    problems = "\n".join(map(str, blueprint.problems[:5]))
    hint = problems or f"Name the blueprint's root, which is usually {USUAL_ROOT}."
    raise NotFound(f"{tex} has no statements, so nothing was checked", hint=hint)


class Comparison:
    """The statements of a blueprint and the other claims of a history, each with its verdict."""

    def __init__(self, tex: str | os.PathLike[str], **options: Unpack[Options]) -> None:
        try:
            self.blueprint, self.claims = _statements_in(tex)
        except KnotenError as error:
            error.hint = flag_advice(tex) or error.hint
            raise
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
    def undecided(self) -> str | None:
        """Of which proofs the kernel data cannot tell, if of any, and how to find out."""
        ids = sorted(claim.id for claim in self.claims.values() if claim.is_undecided)
        if not ids:
            return None
        has = "have a sorry or an axiom of their" if ids[1:] else "has a sorry or an axiom of its"
        return (
            f"could not tell whether {some(ids, _IDS_SHOWN)} {has} own. To find out, give "
            "only --project DIR, or only --axioms with what `lean-graph --save` wrote."
        )

    @property
    def warnings(self) -> list[str]:
        of_commits = self.commits.warnings if self.commits else []
        return [*self.kernel.warnings, *map(str, self.blueprint.problems), *of_commits]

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
        if undecided := self.undecided:
            graph.warnings.insert(0, undecided)
        if not self.has_kernel_data:
            graph.warnings.insert(0, "no kernel data, so no tick was checked: give --project DIR")
        return graph
