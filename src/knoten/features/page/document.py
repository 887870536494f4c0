"""The page's files and a graph's data, joined into one HTML document."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import re
from string import Template

from knoten.resources import resource

_ENTRY = "main.js"
_STYLES = ("base", "views", "drawing", "panel")
_PLACE = re.compile(r'/\* (\$\w+) \*/|"(\$data)"')  # so written that the file can be linted
_IMPORT = re.compile(r'(?m)^import \{[^}]*\} from "\./([\w-]+\.js)";\n')


def document(title: str, data: object, *, served: bool = False) -> str:
    """Its policy lets only these scripts and styles run, and no request but to its server."""
    licence = resource("features/page/assets/vendor/dagre.min.js.LEGAL.txt")
    library = licence + resource("features/page/assets/vendor/dagre.min.js")
    script = _bundled(_ENTRY, set())
    style = "".join(resource(f"features/page/assets/styles/{name}.css") for name in _STYLES)
    policy = (
        f"default-src 'none'; script-src {_digest(library)} {_digest(script)}; "
        f"style-src {_digest(style)}; img-src data:; base-uri 'none'; form-action 'none'"
    )
    policy += "; connect-src 'self'" * served
    packed = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    # These two are all that can end a script element, or keep it from ending.
    packed = re.sub(r"(?i)<(?=/script|!--)", r"\\u003c", packed)
    packed = re.sub("[\ud800-\udfff]", "\ufffd", packed)
    template = Template(_PLACE.sub(r"\1\2", resource("features/page/assets/page.html")))
    return template.substitute(
        title=html.escape(title),
        policy=policy,
        style=style,
        data=packed,
        library=library,
        script=script,
    )


def _bundled(name: str, seen: set[str]) -> str:
    """A module after those that it imports. They share one scope, so their names must differ."""
    seen.add(name)
    source = resource(f"features/page/assets/scripts/{name}")
    earlier = [_bundled(other, seen) for other in _IMPORT.findall(source) if other not in seen]
    return "".join([*earlier, re.sub(r"(?m)^export ", "", _IMPORT.sub("", source))])


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
