"""The jobs of the child process that evaluates claims and shapes, which are a stranger's code.

`Facts` starts the process, and calls the methods of `PolicyWorker` by name.
"""

from __future__ import annotations

from collections import Counter
from typing import Any

from pyoxigraph import NamedNode, Quad, RdfFormat, Store, parse

from knoten.errors import InvalidInput
from knoten.features.governance.deciding.claim import UNREPEATABLE, Claim, witness_query
from knoten.features.governance.deciding.first_release_queries import FormerClaim, FormerShapes
from knoten.features.governance.deciding.shapes import Shapes
from knoten.features.queries.rdf.guard import check_query
from knoten.features.queries.rdf.worker_loop import serve

_MOST_WITNESSES = 5


class PolicyWorker:
    """Holds a graph's quads node by node, and each claim and shape once it is parsed."""

    def __init__(self) -> None:
        self.reset({})

    def reset(self, prefixes: dict[str, str], former: bool = False) -> None:
        """Forgets everything. With `former`, policies are read as the first release read them."""
        self._read_claim = FormerClaim if former else Claim
        self._read_shapes = FormerShapes if former else Shapes
        self._prefixes = prefixes
        self._store = Store()
        self._quads_by_node: dict[str, list[Quad]] = {}
        self._uses: Counter[Quad] = Counter()  # both ends may state a symmetric link
        self._claims: dict[str, Claim | FormerClaim] = {}
        self._shapes: dict[str, Shapes] = {}

    def put(self, nodes: dict[str, str]) -> None:
        """Replaces the quads of these nodes. Each id comes with its N-Quads."""
        for node_id, text in nodes.items():
            self._remove(node_id)
            quads = list(parse(text, RdfFormat.N_QUADS, lenient=True))
            self._quads_by_node[node_id] = quads
            self._uses.update(quads)
            self._store.extend(quads)

    def check(self, claim: str) -> bool:
        """Whether a claim is about `$target`. It raises if the claim is invalid."""
        return self._parsed_claim(claim).has_target

    def ask(self, claim: str, target: str) -> bool:
        """Whether a claim holds for the node with the IRI `target`."""
        return bool(self._query(claim, self._parsed_claim(claim).about(target)))

    def witnesses(self, claim: str, target: str) -> list[str]:
        """The nodes that a FILTER NOT EXISTS came upon, which are why the claim failed."""
        query = witness_query(self._parsed_claim(claim).about(target))
        if query is None:
            return []
        try:
            check_query(query, self._prefixes, UNREPEATABLE)
            terms = (term for row in self._query(claim, query) for term in row)
            iris = {term.value for term in terms if isinstance(term, NamedNode)}
        except (InvalidInput, SyntaxError, TypeError):
            return []
        iris.discard(target[1:-1])
        base = self._prefixes["node"]
        ids = {iri.removeprefix(base) for iri in iris if iri.startswith(base)}
        return sorted(ids & self._quads_by_node.keys())[:_MOST_WITNESSES]

    def shaped(self, text: str) -> list[str] | None:
        """The classes that these SHACL shapes target, as `Shapes.classes` gives them."""
        return self._parsed_shapes(text).classes

    def conform(self, text: str, targets: list[str], more_triples: str) -> list[list[str]]:
        """How the targets fail these shapes, in the graph with `more_triples` added."""
        shapes = self._parsed_shapes(text)
        data = more_triples + "".join(f"{quad.triple} .\n" for quad in self._store)
        return shapes.failures(data, targets)

    def _remove(self, node_id: str) -> None:
        for quad in self._quads_by_node.pop(node_id, ()):
            self._uses[quad] -= 1
            if not self._uses[quad]:
                del self._uses[quad]
                self._store.remove(quad)

    def _parsed_shapes(self, text: str) -> Shapes:
        if text not in self._shapes:
            self._shapes[text] = self._read_shapes(text, self._prefixes)
        return self._shapes[text]

    def _parsed_claim(self, text: str) -> Claim | FormerClaim:
        if text not in self._claims:
            self._claims[text] = self._read_claim(text, self._prefixes)
        return self._claims[text]

    def _query(self, claim: str, query: str) -> Any:
        union = not self._parsed_claim(claim).chooses_dataset
        return self._store.query(query, prefixes=self._prefixes, use_default_graph_as_union=union)


if __name__ == "__main__":
    serve(PolicyWorker())
