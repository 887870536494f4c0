"""Recognising a page that `knoten viz` wrote, which is no part of the code."""

from __future__ import annotations

import os
from pathlib import Path

PAGE_END = "<!-- Written by knoten viz. -->\n"
"""The last line of every page, whatever its shape."""
_DEFAULT_NAME = "knoten.html"  # pages of the first release lack that line
_STARTS = (b"<!doctype html>", b"<iframe ")


def is_page(path: Path) -> bool:
    """Whether a file is a whole page. A file that a page was pasted into is not."""
    if path.name == _DEFAULT_NAME:
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            if not file.read(max(map(len, _STARTS))).startswith(_STARTS):
                return False
            file.seek(-2 * len(PAGE_END), os.SEEK_END)
            return file.read().rstrip().endswith(PAGE_END.rstrip().encode())
    except OSError:
        return False
