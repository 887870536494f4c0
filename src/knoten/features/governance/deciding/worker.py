"""The process in which claims and shapes are evaluated, since they are a stranger's code.

It keeps a graph's quads, reads one job a line, and answers each with one line. All is JSON.
"""

from __future__ import annotations

import contextlib
import json
import signal
import sys
from collections import Counter
from typing import Any

from pyoxigraph import NamedNode, Quad, RdfFormat, Store, parse

from knoten.errors import InvalidInput
from knoten.features.governance.deciding.claim import UNREPEATABLE, Claim, witness_query
from knoten.features.governance.deciding.former_queries import FormerClaim, FormerShapes
from knoten.features.governance.deciding.shapes import Shapes
from knoten.features.queries.rdf.guard import check_query

_WITNESSES = 5


class Worker:
    def __init__(self) -> None:
        self.reset({})

    def reset(self, prefixes: dict[str, str], former: bool = False) -> None:
        """With `former` it reads claims and shapes as the first release did."""
        self._read_claim = FormerClaim if former else Claim
        self._read_shapes = FormerShapes if former else Shapes
        self._prefixes = prefixes
        self._store = Store()
        self._of_node: dict[str, list[Quad]] = {}
        self._uses: Counter[Quad] = Counter()  # both ends may state a symmetric link
        self._claims: dict[str, Claim | FormerClaim] = {}
        self._shapes: dict[str, Shapes] = {}

    def put(self, nodes: dict[str, str]) -> None:
        for key, text in nodes.items():
            for quad in self._of_node.pop(key, ()):
                self._uses[quad] -= 1
                if not self._uses[quad]:
                    del self._uses[quad]
                    self._store.remove(quad)
            self._of_node[key] = quads = list(parse(text, RdfFormat.N_QUADS, lenient=True))
            self._uses.update(quads)
            self._store.extend(quads)

    def check(self, claim: str) -> bool:
        """Raises if it is at fault, and says whether it is about `$target`."""
        return self._claim(claim).has_target

    def ask(self, claim: str, target: str) -> bool:
        return bool(self._query(claim, self._claim(claim).about(target)))

    def witnesses(self, claim: str, target: str) -> list[str]:
        """The nodes that a FILTER NOT EXISTS came upon, which are why the claim failed."""
        if (query := witness_query(self._claim(claim).about(target))) is None:
            return []
        with contextlib.suppress(InvalidInput, SyntaxError, TypeError):
            check_query(query, self._prefixes, UNREPEATABLE)
            terms = (term for row in self._query(claim, query) for term in row)
            base, own = self._prefixes["node"], target[1:-1]
            iris = {term.value for term in terms if isinstance(term, NamedNode)} - {own}
            ids = {iri.removeprefix(base) for iri in iris if iri.startswith(base)}
            return sorted(ids & self._of_node.keys())[:_WITNESSES]
        return []

    def shaped(self, text: str) -> list[str] | None:
        if text not in self._shapes:
            self._shapes[text] = self._read_shapes(text, self._prefixes)
        return self._shapes[text].classes

    def conform(self, text: str, targets: list[str], more_triples: str) -> list[list[str]]:
        self.shaped(text)
        data = more_triples + "".join(f"{quad.triple} .\n" for quad in self._store)
        return self._shapes[text].failures(data, targets)

    def _claim(self, text: str) -> Claim | FormerClaim:
        if text not in self._claims:
            self._claims[text] = self._read_claim(text, self._prefixes)
        return self._claims[text]

    def _query(self, claim: str, query: str) -> Any:
        union = not self._claim(claim).chooses_dataset
        return self._store.query(query, prefixes=self._prefixes, use_default_graph_as_union=union)


def main() -> None:
    worker = Worker()
    for line in sys.stdin.buffer:
        job, seconds, arguments = json.loads(line)
        with contextlib.suppress(AttributeError):  # ends it even if its parent has gone
            signal.alarm(int(seconds) + 2)
        try:
            answer = {"answer": getattr(worker, job)(*arguments)}
        except (InvalidInput, SyntaxError, ValueError, RuntimeError, OSError) as error:
            answer = {"error": error.with_hint() if isinstance(error, InvalidInput) else str(error)}
        with contextlib.suppress(AttributeError):
            signal.alarm(0)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
