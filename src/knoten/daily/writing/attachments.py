"""What the commands that add, remove and move attachments share."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from knoten.console.prose import write_report_lines
from knoten.engine.draft import Written
from knoten.model import names
from knoten.model.node import Node


@dataclass
class Attachments(Written):
    node: str
    attachments: list[str]
    """All that the node lists after the write."""


def image_markdown(node: Node, name: str) -> str:
    """The line that shows an attached image in the node's body."""
    to_root = "../" * (node.path or "").count("/")
    label = re.sub(r"([\[\]`])", r"\\\1", name)
    return f"![{label}]({to_root}{quote(names.attachment_path(node.id, name))})"


def is_executable(file: Path) -> bool:
    return os.name != "nt" and os.access(file, os.X_OK)


def attachments_lines(result: Attachments) -> Iterator[str]:
    if result.diff is None:
        yield f"{result.node} carries {', '.join(result.attachments) or 'no files'}"
    yield from write_report_lines(result)
