"""The work that a BibTeX entry describes, in whichever fields its program chose."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping

from knoten.features.imports.references.bibtex import Entry
from knoten.features.imports.references.identifiers import arxiv_ids, dois, web_address
from knoten.features.imports.references.latex import people, plain_text
from knoten.features.imports.references.work import PLACE, Work
from knoten.text.values import comma_list

_VENUES = ("journal", "journaltitle", "booktitle", "school", "institution", "publisher")
_ADDRESSES = ("url", "howpublished", "ee")
_OPENS_WITH_DOI = re.compile(r"(?i)\W*(?:url\W*)?(?:https?://\S*)?doi")
_ARXIV_FIELDS = ("doi", "journal", "journaltitle", "booktitle", "volume", "number", "pages", "eid")


def entry_work(entry: Entry) -> Work:
    fields = entry.fields
    year = re.search(r"(?<!\d)\d{4}(?!\d)", f"{fields.get('year')} {fields.get('date')}")
    facts = {
        "year": year[0] if year else "",
        **_place(fields),
        "doi": _doi(fields),
        "arxiv": _arxiv_id(fields),
        "url": web_address(" ".join(fields.get(name, "") for name in (*_ADDRESSES, "note"))),
    }
    keys = [key for key in dict.fromkeys([entry.key, *comma_list(fields.get("ids"))]) if key]
    known = {name: fact for name, fact in facts.items() if fact}
    names = _people(fields)
    return Work(_title(fields) or _stand_in_title(entry, names, known), keys, names, known)


def _title(fields: Mapping[str, str]) -> str:
    parts = (plain_text(fields.get(name, "")) for name in ("title", "subtitle"))
    return ": ".join(filter(None, parts))


def _stand_in_title(entry: Entry, names: dict[str, list[str]], facts: dict[str, str]) -> str:
    """A short citation, for an entry that has no title, as is usual in physics."""
    first_author = [group[0] for group in names.values()]
    place = [facts[name] for name in (*PLACE, "year") if name in facts]
    return ", ".join([*first_author, *place] if first_author else [entry.key or "Untitled", *place])


def _people(fields: Mapping[str, str]) -> dict[str, list[str]]:
    for role in "author", "editor":
        if names := people(fields.get(role, "")):
            return {f"{role}s": names}
    return {}


def _place(fields: Mapping[str, str]) -> dict[str, str]:
    """Where a work was published. A preprint on arXiv has no such place."""
    venue = plain_text(next((fields[name] for name in _VENUES if name in fields), ""))
    if re.match(r"(?i)arxiv|corr$", venue):
        return {}
    place = {name: plain_text(fields.get(name, "").replace("--", "–")) for name in PLACE}
    if arxiv_ids(place["number"]):
        del place["number"]
    return place | {"venue": venue}


def _doi(fields: Mapping[str, str]) -> str:
    """An entry's DOI. One in the middle of a note may be an erratum's, and does not count."""
    texts = [fields.get(name, "") for name in ("doi", *_ADDRESSES)]
    if _OPENS_WITH_DOI.match(note := fields.get("note", "")):
        texts.append(note)
    return _first(dois, texts)


def _arxiv_id(fields: Mapping[str, str]) -> str:
    texts = [fields.get(name, "") for name in (*_ARXIV_FIELDS, *_ADDRESSES, "note")]
    bare = [fields.get("arxiv", ""), fields.get("arxivid", "")]
    if "arxiv" in fields.get("eprinttype", fields.get("archiveprefix", "arxiv")).lower():
        bare.append(fields.get("eprint", ""))
    if re.match(r"(?i)\W*arxiv", fields.get("journal", "")):
        bare.append(fields.get("volume", ""))
    return _first(arxiv_ids, [*(f"arxiv:{text}" for text in bare), *texts])


def _first(find: Callable[[str], list[str]], texts: Iterable[str]) -> str:
    return next((found for text in texts if text for found in find(text)), "")
