"""What the tests of search and of counts share: real graphs, and a quick way to read many routes."""

from urllib.parse import urlencode

from knoten import Graph
from tests.features.page.routes import read_each
from tests.lab import DATA

_EXTEND = "for (let more; (more = document.querySelector('.matches .more, .column .more')); ) more.click()"
HISTORIES = ["fermat", "four-color", "igl", "kepler", "paper-igl", "weak-pfr"]


def ids_at(selector):
    """A script's expression for the nodes that a selector finds, in the page's order."""
    return f"[...document.querySelectorAll({selector!r})].map((each) => each.dataset.node)"


MATCHES = ids_at(".matches > ul > .row > .name")
WEAK_MATCHES = ids_at(".weak-matches .row > .name")


def read_at(page, view, routes, expression):
    """The value of a script's expression at each route, with the lists of matches extended."""
    fragments = [f"{view}?{urlencode({**route, 'n': n})}" for n, route in enumerate(routes)]
    # The last call may have ended at this one's first route.
    page.evaluate("history.replaceState(null, '', '#')")
    page.reload()
    return read_each(page, fragments, f"() => {{ {_EXTEND}; return ({expression}); }}")


def history(name):
    return Graph(fixture=DATA / f"ckc/{name}/{name}.commits")


def autoresearch(lab):
    lab.graph.import_file(DATA / "logs/autoresearch/results.tsv")
    return lab.graph
