"""Reading the entries of a BibTeX file, with their macros and cross-references resolved."""

from __future__ import annotations

import logging
import re
from typing import NamedTuple

from bibtexparser import model
from bibtexparser.entrypoint import parse_string

from knoten.errors import InvalidInput
from knoten.text.files import unix_lines, without_controls

# The library logs each broken entry. The import's report names them instead.
logging.getLogger("bibtexparser").addHandler(logging.NullHandler())

# Ordinary forms that the library would misread. No replacement moves a line.
_RESPELLINGS = {
    r'(?m)(?:^|(?<=[}"\d],))[ \t]*%.*$': "",  # a comment, on its own line or after a field
    r"(?m)^([ \t]*@\w+)(\s+)([{(])": r"\1\3\2",  # the brace on the next line
    r"(?im)^([ \t]*@(?!string)\w+\{)(?=\s*\w+\s*=)": r"\1,",  # no key, as EndNote writes
    r"(?i)@comment(?:ary|ed)\b": "@book",  # taken for a comment
    r"\\(?=\n)|\\\\(?=\})": r"\g<0> ",  # taken for an escape
}
_STRAY_ENTRY = re.compile(r'(?im)^[ \t,]*(?:@(?!comment)\w+.*,[ \t]*$|\w+[ \t]*=[ \t]*[{"])')
_BARE_WORD = re.compile(r'[^\s#{}"=]+')
_WARNED_FIELDS = ("title", "author", "editor", "journal", "journaltitle", "booktitle", "publisher")
_NOT_WORKS = ("set", "xdata")
_INHERITED = ("author", "editor", "year", "date", "booktitle", "publisher", "volume")


class Entry(NamedTuple):
    """An entry of the file. Its fields have lower-case names, and still hold LaTeX."""

    line: int
    kind: str
    key: str
    fields: dict[str, str]


class Bibliography:
    """The entries of a file, and what is wrong with the rest of it."""

    def __init__(self, text: str) -> None:
        self.broken: dict[int, str] = {}
        """Why the text at each of these lines could not be read."""
        self.undefined: dict[str, None] = {}
        """The macros that no `@string` defines. Each is read as its own name."""
        self._macros: dict[str, str] = {}
        self._entries: list[Entry] = []
        text = without_controls(unix_lines(text)).replace("\ufeff", "")
        for pattern, replacement in _RESPELLINGS.items():
            text = re.sub(pattern, replacement, text)
        line = 0
        for block in parse_string(text, parse_stack=[]).blocks:
            if line in self.broken and _is_remainder(block):
                continue
            line = (block.start_line or 0) + 1
            try:
                self._read(block, line)
            except InvalidInput as error:
                self.broken[error.line or line] = error.message

    def entries(self) -> list[Entry]:
        """The entries that stand for works, each with the fields that it inherits."""
        by_key = {entry.key.lower(): entry for entry in reversed(self._entries) if entry.key}
        return [
            entry._replace(fields=_inherited(entry, by_key) | entry.fields)
            for entry in self._entries
            if entry.kind not in _NOT_WORKS
        ]

    def _read(self, block: model.Block, line: int) -> None:
        while isinstance(block, model.ParsingFailedBlock) and block.ignore_error_block is not None:
            block = block.ignore_error_block  # only a key or a field is repeated
        raw = block.raw or ""
        if isinstance(block, model.Entry):
            self._entries.append(Entry(line, block.entry_type, block.key, self._fields(block)))
        elif isinstance(block, model.String):
            self._macros[block.key.lower()] = self._value(block.key, block.value)
        elif isinstance(block, model.ImplicitComment):
            self._check_between_entries(raw, line)
        elif isinstance(block, model.ParsingFailedBlock) and not re.match("(?i)@comment", raw):
            opening = re.split("[,\n]", raw, maxsplit=1)[0]
            raise InvalidInput(f"a brace, quote, comma or = is missing in {opening[:60]}")

    def _check_between_entries(self, text: str, line: int) -> None:
        """Raises if the text between two entries looks like part of one."""
        stray = _STRAY_ENTRY.search(text)
        if not stray:
            return
        if self._entries and re.match(r",\s*\w+\s*=", text):
            cut_short = self._entries.pop()
            raise InvalidInput(f"{cut_short.key} has a closing brace too many", line=cut_short.line)
        line += text.count("\n", 0, stray.start())
        raise InvalidInput("these fields are in no entry; check the @ and the braces", line=line)

    def _fields(self, entry: model.Entry) -> dict[str, str]:
        """An entry's fields that say something. Of a repeated one the first counts."""
        fields: dict[str, str] = {}
        for field in entry.fields:
            name = field.key.rpartition("\n")[2].strip().lower()  # after any stray words
            if value := self._value(name, field.value).strip():
                fields.setdefault(name, value)
        return fields

    def _value(self, name: str, written: str) -> str:
        """The text of a value such as `"Proc. of " # acl`."""
        if not re.search('[{"=#]', written):
            return self._expanded(name, written)
        texts, rest = [], written
        while length := _first_part_length(rest):
            part, rest = rest[:length], rest[length:].lstrip()
            texts.append(part[1:-1] if part[0] in '{"' else self._expanded(name, part))
            if not rest:
                return "".join(texts)
            if not rest.startswith("#"):
                break
            rest = rest[1:].lstrip()
        raise InvalidInput(f"a comma or brace is missing after the field {name}")

    def _expanded(self, field: str, word: str) -> str:
        if word.lower() in self._macros:
            return self._macros[word.lower()]
        if field in _WARNED_FIELDS and re.fullmatch(r"[^\W\d]\S*", word):
            self.undefined[word] = None
        return word


def _is_remainder(block: model.Block) -> bool:
    """Whether a block that follows a broken entry is only the rest of that entry."""
    return isinstance(block, model.ImplicitComment) and not re.search(r"(?m)^\s*@", block.comment)


def _first_part_length(value: str) -> int:
    """The length of the braced text, quoted text or word that opens a value. 0 if none does."""
    if word := _BARE_WORD.match(value):
        return word.end()
    closing, depth = '"' if value.startswith('"') else "}", 0
    for mark in re.finditer(r'(?<!\\)[{}"]', value):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if mark[0] == closing and mark.start() and not depth:
            return mark.end()
    return 0


def _inherited(entry: Entry, by_key: dict[str, Entry]) -> dict[str, str]:
    """What an entry takes from its `crossref` and `xdata`. A parent's DOI is not its own."""
    fields: dict[str, str] = {}
    if parent := by_key.get(entry.fields.get("crossref", "").lower()):
        if title := parent.fields.get("title"):
            fields["booktitle"] = title
        fields |= {name: parent.fields[name] for name in _INHERITED if name in parent.fields}
    for key in entry.fields.get("xdata", "").split(","):
        if shared := by_key.get(key.strip().lower()):
            fields |= shared.fields
    return fields
