"""The parameters that a title tells of, as in "matrix LR 0.04 to 0.045".

A wrong parameter is worse than a missed one, so whatever could mean something else is passed over:
results, schedules, remarks in brackets, and all that follows the first sentence.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from knoten.text.code import AMOUNT

Spoken = tuple[str | None, str]
"""An old value, if the title gives one, and the new one."""

_LONGEST = 300  # characters
_MOST_WORDS = 4
_VALUE = rf"(?:{AMOUNT}(?:[/^]\d+|[kKMBGx%])?(?![\w*^]|-(?!-*>)|[.,/]\d)|(?:[Tt]rue|[Ff]alse)\b)"
_TO = r"(?:to\b|→|-+>|=>)"
_CHANGE = re.compile(
    rf"(?<![\w.])(?P<name>[^\W\d][\w ./-]*?)"
    rf"(?:[\s:=]+(?:from\s+)?(?P<old>{_VALUE})\s*{_TO}|\s+{_TO}|\s*(?P<equals>=))"
    rf"\s*(?P<new>{_VALUE})"
)
_NAME_AND_VALUE = re.compile(rf"\s*(?P<name>[^\W\d][\w -]*?) (?P<new>{_VALUE})")
_NAME_REPEATED = re.compile(rf"\b(\w+)(=\S+\s*{_TO}\s*)\1=")
_LEADING_WORDS = re.compile(
    r"(?i)^(?:(?:set|change|increase|decrease|reduce|raise|lower|halve|double|bump|try|use|add|"
    r"extend|expand|shorten|widen|deepen|tighten|drop|tune|restore|revert|switch|higher|shorter|"
    r"longer|wider|deeper|larger|smaller|bigger|tiny|small|same|the|an?|and|with)(?:\s+|$))+"
)
_NO_NAME = re.compile(
    r"(?i)(?<!\S)(?:to|from|by|at|on|in|for|then|than|vs|is|was|which|but|after|until|instead|replacing)(?!\S)"
    r"|(?:ramps?|anneal|annealing|schedule)$"
)
_RESULT = re.compile(
    r"(?i)(?:(?:val|valid|validation|test|train|eval|final|best)[ _/])?"
    r"(?:loss|bpb|acc|accuracy|error|f1|auc|ppl|perplexity|score|coverage|mfu|throughput|latency)"
)
_KNOB = re.compile(
    r"(?i)\w_\w|(?<!\S)(?:lr|wd|rate|decay|scale|init|std|weight|momentum|dropout|alpha|beta\d?|"
    r"gamma|eps|temperature|noise|clip|warmup|warmdown|depth|width|dim|aspect|layers|heads|size|"
    r"batch|seed|ratio|rank|epochs|steps|workers|threads)$"
)
"""The end of a name that is surely a parameter's, even with nothing but a number after it."""
_GOES_ON = re.compile(rf"\s*(?:(?:changed\s+)?{_TO}\s*[-+]?\.?\d|(?:\w+\s+)?over\b)")
"""What follows a value that is one stage of several, or the end of a schedule."""
_MAY_FOLLOW = re.compile(r"\s*+(?:$|\W|(?:epochs|steps|tokens|for|in|on|to|and|with|after)\b)")
_SEED_WORDS = re.compile(
    r"(?i)random|seeds?|state|baseline|re-?run|run|repeat|again|new|another|different|only|"
    r"set|change|try|use|the|with|from|to"
)


def spoken_changes(title: str) -> dict[str, Spoken]:
    """Each name that a title gives a value, with its values as they are written."""
    found: list[tuple[str, Spoken]] = []
    for statement in re.split(rf":\s+(?!{_VALUE}\s*{_TO})", _subject(title)):
        found += [each for clause in re.split(r"[,;+]\s", statement) for each in _read(clause)]
        if found and _CHANGE.search(statement):  # what follows its colon is the outcome
            break
    changes = dict(found)
    ambiguous = {name for name, values in found if values != changes[name]}
    return {name: values for name, values in changes.items() if name not in ambiguous}


def is_about_a_seed_alone(title: str) -> bool:
    """Whether a title's first statement says no more than "rerun with seed 7"."""
    statements = _subject(title).split(": ")
    last = next((at for at, text in enumerate(statements) if re.search(r"\d", text)), 0)
    words = re.findall(r"[^\W\d_]+(?:-[^\W\d_]+)*", " ".join(statements[: last + 1]))
    return all(map(_SEED_WORDS.fullmatch, words))


def without_remarks(title: str) -> str:
    """A title without what it says in brackets, and without the outcome that follows those."""
    text, count = title[:_LONGEST], 1
    while count:
        text, count = re.subn(r"(\s?)\([^()]*(?:\)|$)", lambda remark: f"{remark[1]}\0", text)
    return text.partition(" \0:")[0].replace("\0", " ")


def _subject(title: str) -> str:
    """The part of a title that says what was done."""
    first_sentence = re.split(r"\.\s|\.$| [—–] | --? (?!\d)", without_remarks(title))[0]
    return _NAME_REPEATED.sub(r"\1\2", " ".join(first_sentence.split()))


def _read(clause: str) -> Iterator[tuple[str, Spoken]]:
    matches = list(_CHANGE.finditer(clause))
    if not matches:
        yield from _bare_pairs(clause)
    for found in matches:
        name, rest = _name(found), clause[found.end() :]
        has_its_own_noun = not (found["old"] or found["equals"] or _MAY_FOLLOW.match(rest))
        if name and not has_its_own_noun and not _GOES_ON.match(rest):
            yield name, (found["old"], found["new"])


def _bare_pairs(clause: str) -> list[tuple[str, Spoken]]:
    """The pairs of a clause that holds nothing else, such as "depth 9 aspect_ratio 57"."""
    pairs: list[tuple[str, Spoken]] = []
    end = 0
    while found := _NAME_AND_VALUE.match(clause, end):
        name = _name(found)
        if not name or not _KNOB.search(name):
            return []
        pairs.append((name, (None, found["new"])))
        end = found.end()
    return [] if clause[end:].strip() else pairs


def _name(found: re.Match[str]) -> str | None:
    """The name in a match, without the words that lead up to it. None if it is no parameter's."""
    if found.string.startswith("=", found.end("name")) or found.groupdict().get("equals"):
        name = re.split(r"[ /]", found["name"])[-1]
    else:
        name = _LEADING_WORDS.sub("", re.split(r" (?:and|with) ", found["name"])[-1]).strip()
    is_name = name[:1].isalpha() and len(name.split()) <= _MOST_WORDS and not _NO_NAME.search(name)
    return name if is_name and not _RESULT.fullmatch(name) else None
