"""Text as XML can hold it."""

import re


def without_forbidden(text: str) -> str:
    """Text with U+FFFD for each character that XML has no way to write, escaped or not."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)


def well_formed(document: str) -> str:
    """A document from an XML writer that escapes only markup, as a parser can read it back."""
    # A parser would read a bare carriage return as a line feed.
    return without_forbidden(document).replace("\r", "&#13;")
