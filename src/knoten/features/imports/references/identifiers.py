"""Finding DOIs, arXiv ids and addresses in text, each in one spelling."""

from __future__ import annotations

import re
from urllib.parse import unquote

_DOI = re.compile(r'\b10\.\d{4,9}/[^\s"]+')
_ARXIV_ID = r"(\d\d(?:0[1-9]|1[0-2])\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?/\d{7})(?!\d)"
_NAMED_ARXIV_ID = re.compile(
    rf"(?:arxiv(?:\.org/(?:abs|pdf|html)/|[ a-z-]{{0,12}}?[:. ]\s*)|^abs/){_ARXIV_ID}"
)
# bioRxiv and medRxiv, SSRN, Research Square, ChemRxiv, TechRxiv, Preprints.org and OSF.
_PREPRINT_DOI = re.compile(r"10\.(?:1101/\d|(?:64898|2139|21203|26434|36227|20944|312\d\d)/)")
_ARXIV_DOI = "10.48550/"


def dois(text: str) -> list[str]:
    """The DOIs in a text, in lower case. Those of arXiv count as arXiv ids instead."""
    found = (_trimmed(doi) for doi in _DOI.findall(_normalised(text)))
    return list(dict.fromkeys(doi for doi in found if not doi.startswith(_ARXIV_DOI)))


def arxiv_ids(text: str) -> list[str]:
    """The ids that a text says are arXiv's, without version or subject class."""
    found = _NAMED_ARXIV_ID.findall(_normalised(text))
    return list(dict.fromkeys(re.sub(r"\.[a-z]{2}/", "/", arxiv_id) for arxiv_id in found))


def web_address(latex: str) -> str:
    """The first address on the web in a field. A path on someone's machine is none."""
    found = re.search(r"(?:https?|ftp)://\S+", _unescaped(latex.replace("}{", "} {")))
    return _trimmed(found[0]) if found else ""


def is_preprint_doi(doi: str) -> bool:
    return bool(_PREPRINT_DOI.match(doi))


def _normalised(text: str) -> str:
    return unquote(_unescaped(text)).lower()


def _unescaped(latex: str) -> str:
    for macro, character in ("underscore", "_"), ("less", "<"), ("greater", ">"):
        latex = re.sub(rf"\\text{macro} ?", character, latex)
    return re.sub(r"[\\{}]", "", latex)


def _trimmed(found: str) -> str:
    """An identifier without the markdown, punctuation or query that follows it."""
    found = found.partition("](")[0].rstrip(".,;>]`")
    if found.startswith("10."):
        found = re.sub(r"\?.*|/(?:full|abstract|pdf|meta)$|\.pdf$", "", found)
    return found[:-1] if found.endswith(")") and found.count(")") > found.count("(") else found
