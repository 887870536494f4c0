"""The links, embeds, citations and tags in a note's text, and their form in a node."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator
from typing import Protocol
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt

from knoten.text.markdown import outline

_IN_PARAGRAPH = r"(?:[^\n]|\n(?![ \t]*\n))"
_KEY = r"(?<![\w/.@])@(?:\{(?P<braced>[^{}\s]+)\}|(?P<key>\w(?:\w|[:.+/&-](?=\w))*))"
# Any character but white space, and punctuation other than `-`, `_` and `/`.
_TAG_CHARACTER = r"[^\s\x00-,.:-@\[-^`{-~\u2010-\u206f\u3000-\u3003\uff01-\uff0f\uff1a-\uff1f]"
_MARKS = {
    "latex": r"(?P<command>\\[A-Za-z]*[Cc]ite[a-z]*\*?(?:\[[^\[\]\n]*\]){0,2})"
    r"\{(?P<keys>[^{}]+)\}",
    "html_image": r"<img\s[^<>]*?\bsrc=[\"'](?P<src>[^\"'<>]+)[\"'][^<>]*>",
    "literal": "|".join(
        [
            rf"(?<!`)(?P<ticks>`+)(?!`){_IN_PARAGRAPH}+?(?<!`)(?P=ticks)(?!`)",
            r"\$\$[^$]+\$\$",
            r"\$(?![\s$])[^$\n]+(?<![\s\\])\$(?!\d)",
            rf"\\\((?:(?!\\\(){_IN_PARAGRAPH})*?\\\)",
            rf"\\\[(?:(?!\\\[|\]\(){_IN_PARAGRAPH})*?\\\]",
            r"\\.",
            r"<!--(?:(?!<!--)[\s\S])*?-->",
            r"</?[A-Za-z][\w-]*(?:\s+[\w-]+=[^<>\n]*)?>",
            r"\bhttps?://[^\s<>\[\]]+",
        ]
    ),
    # `[[1]](https://...)` is an ordinary link whose text is `[1]`.
    "wikilink": r"(?P<embeds>!?)\[\[(?P<inside>[^\[\]\n]+)\]\](?!\((?:\w+:|#|[^()\s]*\.md\)))",
    "link": r"(?P<shows>!?)\[(?P<label>(?:[^\[\]]|\[[^\[\]]*\])*)\]\([ \t]*"
    r"(?P<target><[^<>\n]*>|(?:[^()\s]|\([^()\n]*\)| (?![ \"']))*)"
    r"(?P<title> +(?:\"[^\"\n]*\"|'[^'\n]*'))? *\)",
    "definition": r"(?P<defined>^ {0,3}\[(?![\^@])[^\[\]\n]+\]:[ \t]*)"
    r"(?P<meaning><[^<>\n]+>|\S+\.\w+(?:#\S*)?|#\S+)(?=[ \t]*$|[ \t]+[\"'(])",
    "citations": r"\[(?=[^\[\]`]*?(?<![\w/.@])@)[^\[\]`]*\]",
    "citation": _KEY,
    "tag": rf"(?<!\S)#{_TAG_CHARACTER}+",
}
_MARK = re.compile("|".join(f"(?P<{name}>{mark})" for name, mark in _MARKS.items()), re.MULTILINE)
_ELSEWHERE = r"(?i)[a-z][a-z0-9+.-]+:|//|#|$"  # on the web, or in the note itself
_NO_TAG = r"[\d/_-]+|(?=.*\d)[0-9a-fA-F]{6}"  # an issue's number, or a colour
# Basic Memory writes a relation as `- implements [[Target]]`.
_RELATION = re.compile(r"(?m)^[ \t]*[-*] ([a-z]+(?:_[a-z]+)*) (?=\[\[[^\[\]\n]+\]\] *(?:\(|$))")


class Linker(Protocol):
    """Looks up what a note refers to. Each answer is an address from its node, or None."""

    def link(self, target: str, *, is_wikilink: bool, label: str = "") -> str | None:
        """The address of a note, a node or an image."""

    def cite(self, key: str, *, is_certain: bool) -> str | None:
        """The address of a source. An `@name` outside brackets is not certain to be a citation."""

    def tag(self, name: str) -> None:
        """Takes note of a tag."""


def convert(body: str, linker: Linker) -> str:
    """A note's body with ordinary markdown links. Code, maths and links to nothing stay as is."""
    title = outline(body).title
    assert title
    parts = []
    for start, end, is_code in _stretches(body, range(title.start, title.content)):
        text = body[start:end]
        if not is_code:
            text = _Converter(text, linker, is_title=start == title.start).converted()
        parts.append(text)
    return _without_conflict_markers("".join(parts))


def wikilinks_in(text: str) -> list[str]:
    """The targets of the wikilinks in a value of the frontmatter."""
    targets = (_parts(inside)[0] for inside in re.findall(r"\[\[([^\[\]\n]+)\]\]", text))
    return [target for target in targets if target]


def _stretches(body: str, title: range) -> Iterator[tuple[int, int, bool]]:
    """Cuts a body at its title and its code blocks. Gives each start and end, and if it is code."""
    offsets = [0, *(ending.end() for ending in re.finditer("\n", body)), len(body)]
    tokens = _parser().parse(body) if re.search(r"```|~~~|    |\t", body) else []
    code = {
        offsets[token.map[0]]: offsets[token.map[1]]
        for token in tokens
        if token.map and token.type in ("fence", "code_block")
    }
    cuts = sorted({0, title.start, title.stop, len(body), *code, *code.values()})
    for start, end in itertools.pairwise(cuts):
        yield start, end, start in code


@functools.cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "text_join"])


def _without_conflict_markers(body: str) -> str:
    """Indents what looks like git's conflict markers, with which a node would be unreadable."""
    return re.sub(r"(?m)^(?=(?:<{7}|>{7})(?: |$))", " ", body)


def _parts(inside: str) -> tuple[str, str, str]:
    """The target, heading and label in `[[target#heading|label]]`. A table writes `\\|`."""
    address, _, label = inside.replace("\\|", "|").partition("|")
    target, _, heading = address.partition("#")
    return target.strip(), heading.strip(), label.strip()


def _anchor(heading: str) -> str:
    return f"#{quote('-'.join(heading.rpartition('#')[2].lower().split()))}" if heading else ""


def _is_node(address: str) -> bool:
    return address.endswith(".md")


class _Converter:
    """Converts one stretch of prose. A title keeps only the words of its links."""

    def __init__(self, text: str, linker: Linker, *, is_title: bool = False) -> None:
        self._text, self._linker, self._is_title = text, linker, is_title
        self._relations = {found.end(): found[1] for found in _RELATION.finditer(text)}

    def converted(self) -> str:
        return _MARK.sub(self._convert, self._text)

    def _convert(self, mark: re.Match[str]) -> str:
        convert_mark = {
            "latex": self._latex,
            "html_image": self._html_image,
            "wikilink": self._wikilink,
            "link": self._link,
            "definition": self._definition,
            "citations": self._citations,
            "citation": self._cited,
            "tag": self._tag,
        }.get(mark.lastgroup or "")
        return (convert_mark and convert_mark(mark)) or mark[0]

    def _markdown(self, label: str, address: str, *, shows: bool = False) -> str:
        if self._is_title:
            return label
        return f"{'!' if shows else ''}[{label}]({address})"

    def _wikilink(self, mark: re.Match[str]) -> str | None:
        target, heading, label = _parts(mark["inside"])
        label = label.replace("|", "\\|")
        if not target:
            return self._markdown(label or heading, _anchor(heading)) if heading else None
        relation = self._relations.get(mark.start(), "")
        address = self._linker.link(target, is_wikilink=True, label=relation)
        if not address:
            return None
        if _is_node(address):
            name = f"{target} > {heading}" if heading else target
            return self._markdown(label or name, address + _anchor(heading))
        caption = re.sub(r"(?:^|\\\|)\d+(?:x\d+)?$", "", label)  # without the width
        return self._markdown(caption or target, address, shows=bool(mark["embeds"]))

    def _link(self, mark: re.Match[str]) -> str | None:
        label, address = mark["label"], self._address(mark["target"])
        if label.startswith("!["):  # an image that is a link
            label = _Converter(label, self._linker).converted()
        if not address:
            return mark[0].replace(mark["label"], label, 1)
        shows = bool(mark["shows"]) and not _is_node(address.partition("#")[0])
        return self._markdown(label, address + (mark["title"] or ""), shows=shows)

    def _definition(self, mark: re.Match[str]) -> str | None:
        address = self._address(mark["meaning"])
        return address and mark["defined"] + address

    def _html_image(self, mark: re.Match[str]) -> str | None:
        address, alt = self._address(mark["src"]), re.search(r'\balt="([^"\[\]]*)"', mark[0])
        return address and self._markdown(alt[1] if alt else "", address, shows=True)

    def _address(self, written: str) -> str | None:
        """The address for the target of an ordinary markdown link."""
        target = written.strip("<> ")
        if re.match(_ELSEWHERE, target):
            return None
        path, _, heading = target.partition("#")
        path = re.sub(r"\\(?=[ ()_])|\?\w+=.*", "", path).replace("\\", "/")
        address = self._linker.link(unquote(path), is_wikilink=False)
        if address and _is_node(address):
            return address + _anchor(unquote(heading))
        return address

    def _citations(self, mark: re.Match[str]) -> str:
        """Pandoc's `[see @a, p. 3; @b]`. A key that stands alone needs no second brackets."""
        cited = re.sub(_KEY, lambda key: self._cited(key, is_certain=True), mark[0])
        is_alone = re.fullmatch(_KEY, mark[0][1:-1])
        return cited[1:-1] if is_alone and cited != mark[0] else cited

    def _cited(self, mark: re.Match[str], *, is_certain: bool = False) -> str:
        address = self._linker.cite(mark["braced"] or mark["key"], is_certain=is_certain)
        return self._markdown(mark[0], address) if address else mark[0]

    def _latex(self, mark: re.Match[str]) -> str:
        def cited(key: re.Match[str]) -> str:
            address = self._linker.cite(key[0], is_certain=True)
            return self._markdown(key[0], address) if address else key[0]

        keys = re.sub(r"[^\s,*]+", cited, mark["keys"])
        return f"{mark['command']}{{{keys}}}"

    def _tag(self, mark: re.Match[str]) -> None:
        name = mark[0][1:].rstrip("/")
        if name and not re.fullmatch(_NO_TAG, name):
            self._linker.tag(name)
