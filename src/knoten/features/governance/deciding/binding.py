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
    """A hash of the writer and the change, less what differs in a retry: time stamps and new UUIDs.

    Verdicts store it, so it cannot change. It drops what looks like either, wherever that stands,
    and so `says_the_same` must hold too.
    """
    changes = [file for file in attempt.change if not file.path.startswith(f"{names.EVENTS}/")]
    replacements = _new_uuids(changes, files)

    def stable_text(data: bytes) -> str:
        for old, new in replacements.items():
            data = data.replace(old, new)
        return re.sub(_STAMPS, b"", data).decode(errors="surrogateescape")

    def stable_entry(file: FileChange) -> list[str]:
        data = files[file.path] if names.is_node_path(file.path) else None
        after = stable_text(data) if data else file.after
        return [stable_text(file.path.encode(errors="replace")), file.before or "", after or ""]

    return hashed([attempt.key, sorted(map(stable_entry, changes))])


def _new_uuids(changes: list[FileChange], files: Mapping[str, bytes | None]) -> dict[bytes, bytes]:
    """The UUID and the id of each new node, with what is left of them without the random part."""
    replacements: dict[bytes, bytes] = {}
    new_paths = [file.path for file in changes if file.before is None]
    for path in new_paths:
        found = re.search(_UUID, files[path] or b"")
        if found:
            node_id = names.node_id(path).encode(errors="replace")
            replacements |= {found[1]: b"", node_id: node_id.removesuffix(found[1][:4])}
    return replacements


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
    replacements: dict[str, str] = {}
    for path, data in files.items():
        if data is None or not names.is_node_path(path):
            continue
        document = parse(decode(data))
        fields = _without(document.fields, *_DATED, OWN_KEY)
        links = fields.get("links")
        if isinstance(links, list):
            fields["links"] = [
                _without(link, *_DATED) if isinstance(link, dict) else link for link in links
            ]
        texts.append(json.dumps([fields, document.body], ensure_ascii=False))
        uuid = as_text(fields.get(UUID_KEY))
        if uuid:
            replacements |= {
                uuid: "",
                names.node_id(path): names.node_id(path).removesuffix(uuid[:4]),
            }
    for old, new in replacements.items():
        texts = [text.replace(old, new) for text in texts]
    return sorted(texts)


def _without(fields: Mapping[str, Value], *keys: str) -> dict[str, Value]:
    return {key: value for key, value in fields.items() if key not in keys}
