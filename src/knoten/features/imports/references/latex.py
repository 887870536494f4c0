"""The LaTeX of a bibliography's titles and names, as plain text. Maths stays as it is."""

from __future__ import annotations

import functools
import re
import unicodedata

from bibtexparser.middlewares.names import (
    parse_single_name_into_parts,
    split_multiple_persons_names,
)
from pylatexenc import latex2text

from knoten.text.markdown import one_line

OTHERS = "et al."

_MACROS = latex2text.get_default_latex_context_db()
_CONVERTER = latex2text.LatexNodes2Text(math_mode="verbatim")
_NEEDS_CONVERTER = re.compile(r"[\\$~`]|--|''")  # most text does not, and it is slow
_TOKEN = re.compile(
    r"""\$[^$]+\$
    | \\\{(?P<escaped_group>[\w ]+)\\\}
    | \\(?P<macro>[A-Za-z]+)\s*(?P<argument>(?=\{[^}]))?
    | \\.
    | (?P<bare>[%&\#$])""",
    re.VERBOSE,
)
# The HTML of publishers' exports, and macros whose first argument is not shown.
_HIDDEN = re.compile(
    r"</?(?:i|b|em|sub|sup|scp)>|(?<=&)amp;|\\(?:href|noopsort|noop|sortas|textcolor)\{[^{}]*\}"
)
_SWITCHES = re.compile(r"em|it|bf|rm|sc|sf|sl|tt|relax|protect|\w+(?:shape|series|family|size)")
_SPELLED = {
    "hyphen": "-",
    "slash": "/",
    "textbar": "|",
    "textdollar": r"\$",
    "textgreater": ">",
    "textless": "<",
    "textquotedbl": '"',
    "textquotesingle": "'",
    "textunderscore": "_",
    "url": "",
}


@functools.lru_cache(maxsize=4096)
def plain_text(latex: str) -> str:
    """The text that LaTeX would print, on one line."""
    text = _HIDDEN.sub("", latex)
    text = _converted(text) if _NEEDS_CONVERTER.search(text) else re.sub("[{}]", "", text)
    return one_line(unicodedata.normalize("NFC", text).replace("\xad", ""))


def _converted(latex: str) -> str:
    try:
        return str(_CONVERTER.latex_to_text(_TOKEN.sub(_respelled, latex)))
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return latex  # a macro lacks its arguments


def _respelled(token: re.Match[str]) -> str:
    r"""A token in a form that the converter keeps. It would drop `\TeX`, and all after a `%`."""
    name = token["macro"]
    if token["bare"]:
        return f"\\{token[0]}"
    if word := token["escaped_group"]:  # `{BERT}`, after one export too many
        return word
    if name in _SPELLED:
        return f"{{{_SPELLED[name]}}}"
    if not name or _MACROS.get_macro_spec(name) or _SWITCHES.fullmatch(name):
        return token[0]
    return f"{{{name}}}" if token["argument"] is None else "{}"


def people(latex: str) -> list[str]:
    """The names in an `author` or `editor` field, given names first."""
    # The library would cut the accent off a name that opens with one.
    guarded = re.sub(r"(?<=\sand )(?=\\)", "{}", one_line(latex))
    return [name for name in map(_name, split_multiple_persons_names(guarded)) if name]


def _name(latex: str) -> str:
    if latex.lower() == "others":
        return OTHERS
    if "family=" in latex:  # biblatex's extended form
        named = dict(re.findall(r"([\w-]+)=([^,]*)", latex))
        return plain_text(" ".join(named.get(part, "") for part in ("given", "prefix", "family")))
    if not 0 < latex.count(",") <= 2:
        return plain_text(latex)
    guarded = re.sub(r"\\~(\w|\{\w\})", r"{\g<0>}", latex)  # or the library takes ~ for a space
    parts = parse_single_name_into_parts(guarded, strict=False)
    name = " ".join([*parts.first, *parts.von, *parts.last])
    return plain_text(f"{name}, {' '.join(parts.jr)}" if parts.jr else name)
