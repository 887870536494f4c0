"""Bytes to text, and the checks that every file of a graph must pass."""

import re
from collections.abc import Sequence

from knoten.errors import InvalidInput

SIZE_LIMIT = 4 * 1024 * 1024
BOM = "\ufeff"


def decode(data: bytes) -> str:
    """The text of a node or config file, without its byte-order mark."""
    if len(data) > SIZE_LIMIT:
        raise InvalidInput(
            "the file is larger than the limit of 4 MiB", hint="Move the bulk to an attachment."
        )
    return decode_any_size(data)


def decode_any_size(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise InvalidInput("the text is not UTF-8", line=line, hint="Save it as UTF-8.") from None


def byte_order_mark(data: bytes) -> str:
    """The byte-order mark that `data` opens with, or the empty string."""
    return BOM if data.startswith(BOM.encode()) else ""


def encode(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InvalidInput("the text is not UTF-8") from None


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def without_controls(text: str) -> str:
    """The text without colour codes, or control characters other than tabs and line ends."""
    return re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]", "", text)


def line_ending(text: str) -> str:
    """The line ending that `text` opens with, which is the one that its new lines get."""
    first = re.search(r"\r\n?|\n", text)
    return first[0] if first else "\n"


def refuse_conflict_markers(text: str, first_line: int = 1, code: Sequence[range] = ()) -> None:
    """Raise at the first marker that git left, unless it lies in one of the `code` spans."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return
    for marker in re.finditer(r"^(?:<{7}|>{7})(?: |\r?$)", text, re.MULTILINE):
        if not any(marker.start() in span for span in code):
            raise InvalidInput(
                "unresolved merge conflict",
                line=first_line + text.count("\n", 0, marker.start()),
                hint="Keep the right side and remove git's conflict markers.",
            )
