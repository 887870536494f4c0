"""A node's markdown as HTML in which nothing runs, and nothing is fetched."""

from __future__ import annotations

import html
import posixpath
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it.token import Token

from knoten.features.page.prose.parser import body_parser
from knoten.model import names
from knoten.model.node import Node

_HEADING_SHIFT = 1  # the panel's title is its h2


class Targets(NamedTuple):
    """What a relative link or image may lead to."""

    node: Callable[[str], str | None]
    """Given a name, the id of its node."""
    image: Callable[[str], bool]
    """Given a path in the graph, whether the page holds it."""


def prose_html(node: Node, targets: Targets) -> str:
    """A node's body as HTML, without its title. Raw HTML comes out as text."""
    parser = body_parser(node.body)
    tokens = parser.parse(node.body)
    _remove_title(tokens, node.title)
    _adapt_to_page(tokens, posixpath.dirname(node.path or ""), targets)
    rendered: str = parser.renderer.render(tokens, parser.options, {})
    return rendered.strip()


def _remove_title(tokens: list[Token], title: str) -> None:
    for place, token in enumerate(tokens):
        if token.tag == "h1" and token.level == 0 and tokens[place + 1].content.strip() == title:
            del tokens[place : place + 3]  # the opening tag, the text and the closing tag
            return


def _adapt_to_page(tokens: Sequence[Token], folder: str, targets: Targets) -> None:
    """Rewrites images, links, headings and styles into the forms that the page allows."""
    for token in tokens:
        if token.type == "image":
            _adapt_image(token, folder, targets)
        elif token.type == "link_open":
            _adapt_link(token, folder, targets)
        elif token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(max(int(token.tag[1]), 2) + _HEADING_SHIFT, 6)}"
        elif style := token.attrs.pop("style", None):  # the page allows no inline style
            token.attrs["class"] = str(style).removeprefix("text-align:")
        if token.children:
            _adapt_to_page(token.children, folder, targets)


def _path_in_graph(folder: str, target: object) -> str:
    return posixpath.normpath(posixpath.join(folder, unquote(str(target).partition("#")[0])))


def _adapt_link(token: Token, folder: str, targets: Targets) -> None:
    """A link may lead to the web or to a node. Any other loses its target."""
    target = str(token.attrs.pop("href"))
    if re.match(r"(?i)https?://|mailto:", target):
        token.attrs |= {"href": target, "target": "_blank", "rel": "noopener noreferrer"}
        return
    path = _path_in_graph(folder, target)
    if names.is_node_path(path) and (node_id := targets.node(names.node_id(path))):
        token.attrs["data-node"] = node_id


def _adapt_image(token: Token, folder: str, targets: Targets) -> None:
    """An image is shown if the page holds it, and else only named."""
    path, label = _path_in_graph(folder, token.attrs["src"]), html.escape(token.content)
    token.type, token.children = "html_inline", None
    if targets.image(path):
        token.content = f'<img data-file="{html.escape(path)}" alt="{label}">'
    else:
        named = html.escape(unquote(str(token.attrs["src"]))[:200])
        token.content = f'<span class="absent">Image not in this page: {label or named}</span>'
