"""Screening the diff that a row of a log holds, as the diff of a commit is screened."""

from __future__ import annotations

import re

from knoten.features.runs.repository.patches import SECRET, FileChange, Patch, Tracking, fit_patch
from knoten.features.runs.repository.secrets import Secrets, holds_private_key, is_secret_file
from knoten.text.diffs import is_diff, parts_by_file

_OLD_NAME = re.compile(r'(?m)^(?:---|rename from|copy from) "?([^\t\n"]+)')
_NAMELESS = "the text outside any file"


def screened(diff: str, secrets: Secrets) -> Patch:
    """A diff without the files that may hold a secret or do not fit. It has no base."""
    parts: dict[str, str] = {}
    for path, text in parts_by_file(diff.encode(errors="replace").decode()):
        parts[path] = parts.get(path, "") + text
    changes = [
        FileChange(
            secrets.mask(path) or _NAMELESS,
            Tracking.EDITED,
            text.encode(),
            SECRET if _may_hold_secret(path, text, secrets) else None,
        )
        for path, text in parts.items()
    ]
    patch = fit_patch("", changes)
    if patch.left_out and not is_diff(patch.data.decode()):
        return patch._replace(data=b"")
    return patch


def _may_hold_secret(path: str, text: str, secrets: Secrets) -> bool:
    names = [path, *_OLD_NAME.findall(text)]
    return (
        any(map(is_secret_file, names)) or holds_private_key(text) or bool(secrets.names_in(text))
    )
