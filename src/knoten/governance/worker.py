"""The process in which claims and shapes are evaluated, since they are a stranger's code.

It keeps a graph's quads, reads one job a line, and answers each with one line. All is JSON.
"""

from __future__ import annotations

import contextlib
import json
import re
import signal
import sys
from collections import Counter
from typing import Any

from pyoxigraph import NamedNode, Quad, QueryBoolean, RdfFormat, Store, parse

from knoten.errors import InvalidInput
from knoten.governance.policy import TARGET
from knoten.governance.shapes import UNREPEATABLE, Shapes
from knoten.rdf.guard import check_query, chooses_dataset

_DERIVED = r":(inQuestion|retracted|challenged)\b"
_WITNESSES = 5


class Worker:
    def __init__(self) -> None:
        self.reset({})

    def reset(self, prefixes: dict[str, str]) -> None:
        self._prefixes = prefixes
        self._store = Store()
        self._of_node: dict[str, list[Quad]] = {}
        self._uses: Counter[Quad] = Counter()  # both ends may state a symmetric link
        self._checked: set[str] = set()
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

    def check(self, claim: str) -> None:
        if claim in self._checked:
            return
        query = _about(claim, f"<{self._prefixes['node']}x>")
        check_query(query, self._prefixes, UNREPEATABLE)
        if not isinstance(Store().query(query, prefixes=self._prefixes), QueryBoolean):
            raise InvalidInput("it must be an ASK")
        if found := re.search(_DERIVED, query):
            raise InvalidInput(f"it cannot see {found[0]}; use `forbid_in_question` instead")
        self._checked.add(claim)

    def ask(self, claim: str, target: str) -> bool:
        self.check(claim)
        return bool(self._query(_about(claim, target)))

    def witnesses(self, claim: str, target: str) -> list[str]:
        """The nodes that a FILTER NOT EXISTS came upon, which are why the claim failed."""
        query, turned = re.subn(r"(?i)\bFILTER\s+NOT\s+EXISTS\b", "OPTIONAL", _about(claim, target))
        query = re.sub(r"(?i)(?<![\w:?$/#-])ASK\b", "SELECT *", query, count=1) + "\nLIMIT 20"
        with contextlib.suppress(InvalidInput, SyntaxError, TypeError):
            check_query(query, self._prefixes, UNREPEATABLE)
            terms = (term for row in self._query(query) for term in row) if turned else ()
            base, own = self._prefixes["node"], target[1:-1]
            iris = {term.value for term in terms if isinstance(term, NamedNode)} - {own}
            ids = {iri.removeprefix(base) for iri in iris if iri.startswith(base)}
            return sorted(ids & self._of_node.keys())[:_WITNESSES]
        return []

    def shaped(self, text: str) -> list[str] | None:
        if text not in self._shapes:
            self._shapes[text] = Shapes(text, self._prefixes)
        return self._shapes[text].classes

    def conform(self, text: str, targets: list[str], more_triples: str) -> list[list[str]]:
        self.shaped(text)
        data = more_triples + "".join(f"{quad.triple} .\n" for quad in self._store)
        return self._shapes[text].failures(data, targets)

    def _query(self, query: str) -> Any:
        union = not chooses_dataset(query)
        return self._store.query(query, prefixes=self._prefixes, use_default_graph_as_union=union)


def _about(claim: str, target: str) -> str:
    """In the text, since a bound variable would not reach into a subquery."""
    return re.sub(TARGET, lambda _: target, claim)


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
