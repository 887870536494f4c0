"""The page's files and a graph's data, joined into one HTML document."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import posixpath
import re
from collections.abc import Mapping
from string import Template
from typing import Literal, NamedTuple

from knoten.features.page.prose.formulas import FORMULA_START
from knoten.resources import resource

_ENTRY = "main.js"
_STYLES = ("base", "views", "matches", "drawing", "panel", "prose", "runs", "live")
# In page.html a placeholder is a comment or a string, so that the file can be linted.
_PLACEHOLDER = re.compile(r'/\* (\$\w+) \*/|"(\$data)"')
_DATA_START = '<script id="data" type="application/json">'
_IMPORT = re.compile(r'(?m)^import \{[^}]*\} from "(\.[\w./-]+\.js)";\n')
_FONT_FACE = re.compile(r"@font-face \{[^}]*\}")
_FORMULA_IN_JSON = json.dumps(FORMULA_START).strip('"')


class Live(NamedTuple):
    """What a page follows, and the stamp of the state that it was written from."""

    source: Literal["server", "watch"]
    stamp: str


def document(title: str, data: Mapping[str, object], live: Live | None = None) -> str:
    """The whole page, with its scripts, styles and data inside it."""
    library = _library("dagre")
    script = _with_imports(_ENTRY, set())
    style = "".join(_asset(f"styles/{name}.css") for name in _STYLES)
    if live:
        data = {**data, "live": {**live._asdict(), "program": _digest(script + style)}}
    embedded = _embedded_json(data)
    # A page that follows its graph may be given its first formula at any time.
    if live or _FORMULA_IN_JSON in embedded:
        library += _library("temml")
        style = _FONT_FACE.sub("", _asset("vendor/Temml-Local.css")) + style
    template = Template(_PLACEHOLDER.sub(r"\1\2", _asset("page.html")))
    return template.substitute(
        title=html.escape(title),
        policy=_security_policy(library, script, style, live),
        style=style,
        data=embedded,
        library=library,
        script=script,
    )


def data_in(page: str) -> str:
    """The JSON that a page holds, which an open page can take in place of its own."""
    return page.partition(_DATA_START)[2].partition("</script>")[0]


def _asset(path: str) -> str:
    return resource(f"features/page/assets/{path}")


def _library(name: str) -> str:
    """A vendored script, after its licence."""
    return _asset(f"vendor/{name}.min.js.LEGAL.txt") + _asset(f"vendor/{name}.min.js") + "\n;"


def _with_imports(name: str, seen: set[str]) -> str:
    """A script after those that it imports. They share one scope, so their names must differ."""
    seen.add(name)
    source = _asset(f"scripts/{name}")
    imported = ""
    for relative in _IMPORT.findall(source):
        other = posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))
        if other not in seen:
            imported += _with_imports(other, seen)
    return imported + re.sub(r"(?m)^export ", "", _IMPORT.sub("", source))


def _security_policy(library: str, script: str, style: str, live: Live | None) -> str:
    """A policy that lets only these scripts and styles run, and no request but for news."""
    scripts = f"{_digest(library)} {_digest(script)}"
    if live and live.source == "watch":
        scripts += " 'strict-dynamic'"  # they may add a script, which markup still may not
    policy = (
        f"default-src 'none'; script-src {scripts}; "
        f"style-src {_digest(style)}; img-src data:; base-uri 'none'; form-action 'none'"
    )
    if live and live.source == "server":
        policy += "; connect-src 'self'"
    return policy


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _embedded_json(data: object) -> str:
    """JSON that is safe inside a script element, and that UTF-8 can encode."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    # These two are all that can end a script element, or keep it from ending.
    text = re.sub(r"(?i)<(?=/script|!--)", r"\\u003c", text)
    return re.sub("[\ud800-\udfff]", "\ufffd", text)
