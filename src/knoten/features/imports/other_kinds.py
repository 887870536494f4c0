"""Files that are no experiment log: what each is, and what to do with it."""

from __future__ import annotations

import re

from knoten.errors import InvalidInput

_A_LOG = "A log is a table (TSV, CSV or markdown) or JSON Lines, with one run to a row."
_AS_CSV = "Save its runs as CSV, and import that."
_UNPACK = "Unpack it, and import what it holds."

# How each kind of file opens.
_BINARY = [
    (rb"PK\x03\x04.*(xl/|opendocument\.spreadsheet)", "a workbook", "Save the sheet as CSV."),
    (rb"PK\x03\x04.*\.npy", "a NumPy archive", _AS_CSV),
    (rb"PK\x03\x04.*data\.pkl", "a PyTorch checkpoint", _A_LOG),
    (rb"PK\x03\x04", "a workbook or an archive", "Save the sheet as CSV, or unpack the archive."),
    (rb"\xd0\xcf\x11\xe0", "a workbook or another Office file", "Save the sheet as CSV."),
    (rb"%PDF-", "a PDF", "Import the table that it was made from, as CSV."),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*", "an image", _A_LOG),
    (rb"PAR1\x15", "a Parquet file", _AS_CSV),
    (rb"ARROW1\0", "an Arrow file", _AS_CSV),
    (rb"\x80[\x02-\x05]", "a pickle, which knoten never opens", _AS_CSV),
    (rb"\x1f\x8b", "a gzip file", _UNPACK),
    (rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|.{257}ustar[\0 ]", "an archive", _UNPACK),
    (rb"\x89HDF", "an HDF5 file", _AS_CSV),
    (rb"\x93NUMPY", "a NumPy array", _AS_CSV),
    (rb":W&B", "W&B's record of one run", "Download the table of runs as CSV, and import that."),
    (rb"SQLite format 3\0", "an SQLite database of no known tracker", _AS_CSV),
]
_UTF_16 = re.compile(rb"\xff\xfe|\xfe\xff|\0?([^\0]\0){4}")
_CONTROLS = re.compile(rb"[\x01-\x06\x0e-\x19]")
_OPENING = 4096

_CODE = r"#!/|#include\b|import [\w.]+(;|$| as )|from [\w.]+ import |\s*(def|fn|function) \w+\("
# A line that gives a kind of text away, and the share of the lines that must be like it.
_TEXT = [
    (r"\s*<(!DOCTYPE|\?xml|html|svg|table)\b", 0, "HTML or XML", _AS_CSV),
    (_CODE, 0, "source code", "To record a run of it, use knoten run."),
    (
        r"(?i).*\b(epoch|step|iter\w*|loss)\b\W{1,3}\d+\b.*\d|\[?(\d{4}-\d\d-\d\d.\d|INFO\b)",
        0.3,
        "the printed output of a program, such as a training log",
        _A_LOG,
    ),
    (r"\s*(- )?[\w.-]+:( \S+| [\"'\[{].*)?\s*$", 0.5, "YAML", _A_LOG),
    (r"\s*[\w.-]+ ?= ?\S|\[[\w.]+\]$", 0.5, "settings or source code", _A_LOG),
]


def refuse_binary(data: bytes) -> None:
    """Raises if the bytes are no text, and names their kind if it is a known one."""
    opening = data[:_OPENING]
    known = [(kind, hint) for start, kind, hint in _BINARY if re.match(start, opening, re.DOTALL)]
    if known:
        kind, hint = known[0]
        raise InvalidInput(f"this is {kind}", hint=hint)
    if _UTF_16.match(opening):
        raise InvalidInput("the text is not UTF-8", hint="Save it as UTF-8.")
    if len(_CONTROLS.findall(opening)) > len(opening) / 50 + 1:
        raise InvalidInput("this is a binary file", hint=_A_LOG)


def is_source_code(text: str) -> bool:
    return any(re.match(_CODE, line) for line in text[:_OPENING].splitlines())


def no_log(text: str) -> InvalidInput:
    """The error for a text that holds no table, which says what it seems to be."""
    lines = [line[:200] for line in text[: 4 * _OPENING].splitlines() if line.strip()]
    if not lines:
        return InvalidInput("the file is empty", hint=_A_LOG)
    for pattern, share, kind, hint in _TEXT:
        if sum(1 for line in lines if re.match(pattern, line)) > share * len(lines):
            return InvalidInput(f"this looks like {kind}, not a table of runs", hint=hint)
    hint = f"{_A_LOG} To import it as a note, give it the ending .md."
    return InvalidInput("this looks like prose, with no header and no table of runs", hint=hint)
