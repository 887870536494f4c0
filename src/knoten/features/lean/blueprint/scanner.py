"""Finds the statements, proofs and labels in a blueprint's TeX."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from knoten.features.lean.blueprint.files import ReadFile
from knoten.features.lean.blueprint.model import Problem
from knoten.features.lean.blueprint.outline import Block, Mention, Outline
from knoten.features.lean.blueprint.stream import Stream
from knoten.features.lean.blueprint.tex import Cursor, items, joined, words

_USUAL_NODES = ("definition", "lemma", "proposition", "theorem", "corollary")
_SECTIONS = (
    *("part", "chapter", "section", "subsection", "subsubsection"),
    *("paragraph", "subparagraph"),
)
# A label goes to the last thing that got a number, even if that has ended.
_NUMBERED = (
    *("equation", "subequations", "eqnarray"),
    *("align", "alignat", "flalign", "gather", "multline"),
)
# What stands in one of these is not directly in the statement. Unknown environments hide nothing.
_ENCLOSING = frozenset(
    (
        *_NUMBERED,
        *("itemize", "enumerate", "description", "list", "center", "flushleft", "flushright"),
        *("quote", "quotation", "figure", "table", "tabular", "minipage", "displaymath"),
    )
)
_ANNOTATION = re.compile(
    r"\\(?:label|lean|uses|proves|discussion)\s*\{[^{}]*\}|\\(?:leanok|mathlibok|notready)\b"
)


@dataclass
class _Environment:
    """An environment that has begun and not yet ended."""

    name: str
    block: Block | None = None
    cursor: Cursor | None = None
    start: int = 0
    braces: int = 0
    last_statement: Block | None = None
    """The statement that a proof which began here would belong to."""


def scan(root: str, text: str, read: ReadFile) -> Outline:
    """The outline of the blueprint whose first file has this path and text."""
    return _Scanner(root, text, read).outline()


class _Scanner:
    def __init__(self, root: str, text: str, read: ReadFile) -> None:
        self._actions: dict[str, Callable[[str], None]] = {
            "begin": self._begin,
            "end": self._end,
            "label": self._label,
            "usepackage": self._package,
            "graphcolor": self._colour,
            "uses": self._uses,
            "lean": self._lean,
            "proves": self._proves,
            "discussion": self._discussion,
            **dict.fromkeys(("leanok", "mathlibok", "notready"), self._tick),
            **dict.fromkeys(("newtheorem", "declaretheorem"), self._new_theorem),
            **dict.fromkeys(("item", "caption"), self._numbered),
            **dict.fromkeys(_SECTIONS, self._section),
        }
        self._stream = Stream(root, text, read, [f"\\{name}" for name in self._actions])
        self._outline = Outline(problems=self._stream.problems)
        # A chapter read without its preamble has conjectures too, as it has for claimgraph.
        self._nodes = {*_USUAL_NODES, "conjecture"}
        self._theorem_like = {"remark", "example"}
        self._open = [_Environment("")]
        self._last_numbered: Block | None = None
        self._divided_by = ""
        self._part = 0

    def outline(self) -> Outline:
        for token in self._stream:
            if token == "{":
                self._open[-1].braces += 1
            elif token == "}":
                self._open[-1].braces = max(0, self._open[-1].braces - 1)
            elif action := self._actions.get(token[1:]):
                action(token[1:])
        self._abandon_after(0)
        return self._outline

    def _package(self, _: str) -> None:
        given = items(self._stream.cursor.option() or "")
        packages = items(self._stream.argument())
        if {"blueprint", "depgraph"}.isdisjoint(packages):
            for package in reversed(packages):
                self._stream.load_package(package)
            return
        pairs = (option.partition("=") for option in given)
        options = {key.strip(): value.strip(" {}") for key, _, value in pairs}
        chosen = options.get("thms")
        self._nodes = set(map(str.strip, chosen.split("+")) if chosen else _USUAL_NODES)
        self._divided_by = options.get("dep_by", "")

    def _new_theorem(self, _: str) -> None:
        self._stream.cursor.take(r"\*")
        self._stream.cursor.option()
        self._theorem_like.add(self._word())

    def _colour(self, _: str) -> None:
        state = self._word()
        self._outline.colours[state] = self._word()

    def _section(self, name: str) -> None:
        self._open[-1].last_statement = None
        if name == self._divided_by:
            self._part += 1
        self._numbered(name)

    def _numbered(self, kind: str) -> None:
        self._last_numbered = self._block(kind)
        self._outline.blocks.append(self._last_numbered)

    def _block(self, kind: str) -> Block:
        cursor = self._stream.cursor
        around = [each.block.within for each in self._open if each.block]
        within = around[-1] if around else ""
        return Block(kind, cursor.file, cursor.line, within=within, part=self._part)

    def _begin(self, _: str) -> None:
        name = self._word()
        if name == "proof":
            proof = self._block(name)
            proof.follows = self._open[-1].last_statement
            self._outline.proofs.append(proof)
            self._enter(proof)
        elif self._stream.expand(rf"\begin{{{name}}}"):
            return
        elif name in self._nodes or name in self._theorem_like:
            self._begin_statement(name)
        elif name.removesuffix("*") in _ENCLOSING:
            if name in _NUMBERED:
                self._numbered(name)
            self._open.append(_Environment(name))
        elif not any(each.block and each.block.is_node for each in self._open):
            self._numbered(name)  # it may have a number, and its label is no earlier statement's

    def _begin_statement(self, kind: str) -> None:
        self._numbered(kind)
        statement = self._outline.blocks[-1]
        statement.is_node, statement.within = kind in self._nodes, kind
        self._open[-1].last_statement = statement
        self._enter(statement)

    def _enter(self, block: Block) -> None:
        cursor = self._stream.cursor
        title = cursor.option() or ""
        for label in re.findall(r"\\label\s*\{([^{}]*)\}", title):
            block.labels.append(self._mention(words(label)))
        block.title = words(_ANNOTATION.sub("", title))
        self._open.append(_Environment(block.kind, block, cursor, cursor.position))

    def _end(self, _: str) -> None:
        name = self._word()
        if name == "document":
            self._stream.stop()
            return
        depths = [depth for depth, each in enumerate(self._open) if depth and each.name == name]
        if not depths:
            self._stream.expand(rf"\end{{{name}}}")
            return
        self._abandon_after(depths[-1])
        ended, cursor = self._open.pop(), self._stream.cursor
        if ended.block and ended.cursor is cursor:
            ended.block.text = _prose(cursor.text[ended.start : cursor.token_start])

    def _abandon_after(self, depth: int) -> None:
        """Closes the environments inside the one at this depth, which lack their ends."""
        for block in filter(None, (each.block for each in self._open[depth + 1 :])):
            message = rf"this {block.kind} has no \end{{{block.kind}}}"
            self._outline.problems.append(Problem("malformed-tex", message, block.file, block.line))
        del self._open[depth + 1 :]

    def _label(self, _: str) -> None:
        label, owner, here = self._word(), self._last_numbered, self._annotated()
        if not label or not owner:
            return
        owner.labels.append(self._mention(label))
        if here and here.is_node and not here.labels:
            message = f"the label {label} goes to the {owner.kind} before it, not the {here.kind}"
            self._stream.report("lost-label", message)

    def _annotated(self) -> Block | None:
        """The statement or proof that the cursor is directly in."""
        innermost = self._open[-1]
        return None if innermost.braces else innermost.block

    def _tick(self, name: str) -> None:
        if block := self._annotated():
            block.notready |= name == "notready"
            block.mathlibok |= name == "mathlibok"
            block.leanok |= name != "notready"
        elif name != "notready" and (around := [each.block for each in self._open if each.block]):
            around[-1].nested_tick = self._stream.cursor.line

    def _uses(self, _: str) -> None:
        labels = items(self._stream.argument())
        if block := self._annotated():
            self._report_dropped("uses", [used.label for used in block.uses], labels)
            block.uses = [self._mention(label) for label in labels]

    def _lean(self, _: str) -> None:
        names = items(self._stream.argument().replace(r"\_", "_"))
        if block := self._annotated():
            self._report_dropped("lean", list(block.lean), names)
            block.lean = names

    def _report_dropped(self, command: str, before: list[str], after: tuple[str, ...]) -> None:
        if dropped := [name for name in before if name not in after]:
            message = f"a second \\{command} replaces the first, which drops {', '.join(dropped)}"
            self._stream.report("replaced-list", message)

    def _proves(self, _: str) -> None:
        label = self._word()
        if block := self._annotated():
            block.proves = self._mention(label)

    def _discussion(self, _: str) -> None:
        issue = self._word().lstrip("#")
        if block := self._annotated():
            block.discussion = issue

    def _word(self) -> str:
        return words(self._stream.argument())

    def _mention(self, label: str) -> Mention:
        return Mention(label, self._stream.cursor.file, self._stream.cursor.line)


def _prose(source: str) -> str:
    """A statement's TeX without the blueprint's own commands, and without indentation."""
    lines = (line.strip() for line in _ANNOTATION.sub("", joined(source)).splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
