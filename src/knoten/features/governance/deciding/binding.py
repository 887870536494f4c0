"""What an approval is for: one change by one writer, less what differs in a retry."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping

from knoten.errors import InvalidInput
from knoten.features.governance.verdict import FileChange, Verdict
from knoten.model import names
from knoten.model.identity import UUID_KEY
from knoten.model.node import OWN_KEY
from knoten.text.document import parse
from knoten.text.files import decode
from knoten.text.values import Value, as_text

_STAMPS = rb"(?m)^(created|updated): \d{4}-\d\d-\d\d$|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z"
_UUID = rb"(?m)^uuid: ([0-9a-f-]{36})$"
_DATED = ("created", "updated")


def binding(attempt: Verdict, files: Mapping[str, bytes | None]) -> str:
    """The writer and the change, less what differs in a retry: time stamps, and new UUIDs.

    Verdicts store it, so it cannot change. It drops what looks like either, wherever that stands,
    and so `says_the_same` must hold too.
    """
    changes = [each for each in attempt.change if not each.path.startswith(f"{names.EVENTS}/")]
    drawn: dict[bytes, bytes] = {}
    for each in (each for each in changes if each.before is None):
        if found := re.search(_UUID, files[each.path] or b""):
            node_id = names.node_id(each.path).encode(errors="replace")
            drawn |= {found[1]: b"", node_id: node_id.removesuffix(found[1][:4])}

    def steady(data: bytes) -> str:
        for old, new in drawn.items():
            data = data.replace(old, new)
        return re.sub(_STAMPS, b"", data).decode(errors="surrogateescape")

    def told(each: FileChange) -> list[str]:
        data = files[each.path] if names.is_node_path(each.path) else None
        after = steady(data) if data else each.after
        return [steady(each.path.encode(errors="replace")), each.before or "", after or ""]

    return hashed([attempt.key, sorted(map(told, changes))])


def hashed(shape: object) -> str:
    return hashlib.sha256(json.dumps(shape).encode()).hexdigest()


def says_the_same(offered: Mapping[str, bytes | None], files: Mapping[str, bytes | None]) -> bool:
    """Whether two changes with one binding differ only in the dates and UUIDs that knoten adds.

    If the record keeps only a hash of the offer, the binding is all that there is to go by.
    """
    if any(data is None for path, data in offered.items() if names.is_node_path(path)):
        return True
    try:
        return _written_by_hand(offered) == _written_by_hand(files)
    except InvalidInput:
        return False


def _written_by_hand(files: Mapping[str, bytes | None]) -> list[str]:
    """The fields and the body of each node, as the parser reads them."""
    texts: list[str] = []
    drawn: dict[str, str] = {}
    for path, data in files.items():
        if data is None or not names.is_node_path(path):
            continue
        document = parse(decode(data))
        fields = _without(document.fields, *_DATED, OWN_KEY)
        if isinstance(links := fields.get("links"), list):
            fields["links"] = [_without(k, *_DATED) if isinstance(k, dict) else k for k in links]
        texts.append(json.dumps([fields, document.body], ensure_ascii=False))
        if uuid := as_text(fields.get(UUID_KEY)):
            drawn |= {uuid: "", names.node_id(path): names.node_id(path).removesuffix(uuid[:4])}
    for old, new in drawn.items():
        texts = [text.replace(old, new) for text in texts]
    return sorted(texts)


def _without(fields: Mapping[str, Value], *keys: str) -> dict[str, Value]:
    return {key: value for key, value in fields.items() if key not in keys}
