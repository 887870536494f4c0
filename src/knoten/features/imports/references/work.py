"""A work that is cited, and whether two records describe the same one."""

from __future__ import annotations

import functools
import hashlib
import re
import unicodedata
from dataclasses import dataclass, field

from knoten.features.imports.references.identifiers import is_preprint_doi

PLACE = ("venue", "volume", "number", "pages", "edition")
"""The facts that say where a work appeared."""

_WORDS_OF_A_TELLING_TITLE = 3


@dataclass
class Work:
    """What an entry or a source node says about a work."""

    title: str
    keys: list[str] = field(default_factory=list)
    people: dict[str, list[str]] = field(default_factory=dict)
    """Its `authors`, or else its `editors`."""
    facts: dict[str, str] = field(default_factory=dict)
    """Whichever are known of `year`, `doi`, `arxiv`, `url` and those in `PLACE`."""

    @property
    def fingerprint(self) -> str:
        """A hash by which an entry is known again, whatever has been done to its node since."""
        said = self.title, self.keys, self.people, sorted(self.facts.items())
        return hashlib.sha256(ascii(said).encode()).hexdigest()[:12]

    @functools.cached_property
    def surname(self) -> str:
        """The last word of the first author's name."""
        first = next((name for names in self.people.values() for name in names), "")
        name = re.split(r",|;| and | & |\bet al\b", first)[0]
        words = [word for word in map(folded, name.split()) if word not in ("", "jr")]
        return words[-1] if words else ""

    @property
    def has_telling_title(self) -> bool:
        """Whether its title is long enough to identify it where an author is missing."""
        return len(self.title.split()) >= _WORDS_OF_A_TELLING_TITLE

    @property
    def published_doi(self) -> str:
        doi = self.facts.get("doi", "")
        return "" if is_preprint_doi(doi) else doi

    def is_unlike(self, other: Work) -> bool:
        """Whether both title and author differ, as for two chapters under their book's DOI."""
        return _differ(self.surname, other.surname) and _differ(self.title, other.title)

    def is_namesake_of(self, other: Work) -> bool:
        """Whether two works of one title are two: editions, volumes, or issues of a column."""
        telling = ["arxiv", "edition"]
        if self.facts.get("venue") and self.shares_venue(other):
            telling += ["year", "volume", "number", "pages"]
        return _differ(self.published_doi, other.published_doi) or any(
            _differ(self._start_of(name), other._start_of(name)) for name in telling
        )

    def shares_venue(self, other: Work) -> bool:
        return folded(self.facts.get("venue", "")) == folded(other.facts.get("venue", ""))

    def _start_of(self, name: str) -> str:
        """A fact, or the start of it if it is a range of numbers."""
        return re.split(r"(?<=\d)\s*[-–—]", self.facts.get(name, ""))[0]


@functools.lru_cache(maxsize=4096)
def folded(text: str) -> str:
    """A text without its case, accents, spaces and punctuation."""
    return re.sub(r"[^\w+#]", "", unicodedata.normalize("NFKD", text.casefold()))


def _differ(one: str, other: str) -> bool:
    """Whether both are known, and are not the same."""
    return bool(one and other) and folded(one) != folded(other)
