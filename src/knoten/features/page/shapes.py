"""The page as a fragment for another site, or under a banner."""

from __future__ import annotations

from html import escape
from typing import Literal

from knoten.errors import InvalidInput
from knoten.features.runs.repository.pages import PAGE_END

Shape = Literal["page", "fragment", "branded"]

_BRANDED = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<body style="margin:0;height:100vh;display:flex;flex-direction:column">
<header style="padding:.6em 1em;background:#1f2937;color:#fff;font:1rem system-ui,sans-serif">
<strong>{title}</strong> · a graph of claims, drawn by knoten
</header>
{frame}</body>
</html>
"""


def shaped(page: str, title: str, shape: Shape) -> str:
    """The page itself, an `iframe` that holds it, or a document with a banner above that."""
    if shape == "page":
        return page + PAGE_END
    if shape == "fragment":
        return _frame(page, title, "height:80vh") + PAGE_END
    if shape == "branded":
        frame = _frame(page, title, "flex:1")
        return _BRANDED.format(title=escape(title), frame=frame) + PAGE_END
    raise InvalidInput(f"there is no shape '{shape}'", hint="Choose from: page, fragment, branded.")


def _frame(page: str, title: str, size: str) -> str:
    # Without a base of its own, a link to `#map` would load the site around it into the frame.
    inner = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    style = f"width:100%;border:0;{size}"
    return f'<iframe title="{escape(title)}" style="{style}" srcdoc="{escape(inner)}"></iframe>\n'
