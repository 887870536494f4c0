"""Claims and shapes as the first release read them, with its faults.

No write is decided so. A verdict that derives only in this way was decided under one of those
faults, and that tells it from a forgery.
"""

from __future__ import annotations

import re
import string
from collections.abc import Mapping

from pyoxigraph import Quad, QueryBoolean, Store

from knoten.errors import InvalidInput
from knoten.features.governance.deciding.claim import UNREPEATABLE
from knoten.features.governance.deciding.first_release import looks_like_from
from knoten.features.governance.deciding.policy import TARGET
from knoten.features.governance.deciding.shape_messages import SH
from knoten.features.governance.deciding.shapes import Shapes, literals
from knoten.features.queries.rdf.guard import check_query

_NEVER_ESCAPED = frozenset(map(ord, string.ascii_letters + "\\"))


class FormerClaim:
    """A claim as the first release read it.

    It finds `$target`, FROM and derived doubt by patterns, in strings and comments too.
    """

    has_target = True

    def __init__(self, text: str, prefixes: Mapping[str, str]) -> None:
        self._text = text
        query = self.about(f"<{prefixes['node']}x>")
        _check_query(query, prefixes)
        if not isinstance(Store().query(query, prefixes=dict(prefixes)), QueryBoolean):
            raise InvalidInput("it must be an ASK")
        if found := re.search(r":(inQuestion|retracted|challenged)\b", query):
            raise InvalidInput(f"it cannot see {found[0]}")
        self.chooses_dataset = looks_like_from(query)

    def about(self, target: str) -> str:
        return re.sub(TARGET, lambda _: target, self._text)


class FormerShapes(Shapes):
    """Shapes as the first release read them.

    Their queries get no prefixes, and may look for what is never there.
    """

    def _for_validator(self, text: str, quads: list[Quad]) -> str:
        declared = self._prefixes | dict.fromkeys(literals(quads, "prefix"), SH)
        for query in literals(quads, "select"):
            _check_query(query.replace("$PATH", "sh:path"), declared)
        return text


def _check_query(query: str, prefixes: Mapping[str, str]) -> None:
    """`check_query`, which also refuses a letter or a backslash that is written as an escape."""
    for digits in re.findall(r"\\u([0-9A-Fa-f]{4})|\\U([0-9A-Fa-f]{8})", query):
        if int("".join(digits), 16) in _NEVER_ESCAPED:
            raise InvalidInput("write plain letters as they are, and not with \\u")
    check_query(query, prefixes, UNREPEATABLE)
