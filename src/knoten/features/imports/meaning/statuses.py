"""The everyday words by which a log says what became of a run."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Literal, get_args

from knoten.errors import InvalidInput, suggest
from knoten.text.values import Value, as_text

Meaning = Literal["kept", "discarded", "crashed", "finished", "running"]
"""`finished` says only that a run ended. A row that is `running` waits for a later import."""

MEANINGS: tuple[Meaning, ...] = get_args(Meaning)

_WORDS: dict[Meaning, str] = {
    "kept": "keep kept keeper keeping baseline base initial accept accepted adopt adopted improved "
    "improvement improve better best win winner won merge merged commit committed promote "
    "promoted advance advanced retain retained champion applied 保留 采纳 ✅ ✓ ✔ 👍",
    "discarded": "discard discarded revert reverted reject rejected rollback rolledback reset "
    "worse regress regressed regression drop dropped lose loss lost abandon abandoned skip skipped "
    "neutral tie tied same equal unchanged noop flat pruned undo undone 丢弃 放弃 回滚 ❌ ✗ ✘ 👎",
    "crashed": "crash crashed fail failed failure error errored err exception timeout timedout oom "
    "killed abort aborted diverged nan broken hang hung cancelled canceled interrupted invalid "
    "崩溃 失败 💥",
    "finished": "ok okay done finished complete completed success successful succeeded pass passed "
    "ran measured evaluated valid",
    "running": "running pending queued waiting planned todo scheduled started wip",
}
_PHRASES: dict[Meaning, str] = {
    "kept": "new best,new record,new baseline",
    "discarded": "checks failed,check failed,guard failed,rolled back,roll back,no change,no gain,"
    "no op,no effect,no improvement",
    "crashed": "timed out,time out,out of memory",
    "running": "in progress",
}
_KNOWN: dict[str, Meaning] = {
    **{word: meaning for meaning, words in _WORDS.items() for word in words.split()},
    **{phrase: meaning for meaning, phrases in _PHRASES.items() for phrase in phrases.split(",")},
}
_ANSWERS: dict[str, Meaning] = {
    **dict.fromkeys(("yes", "y", "true"), "kept"),
    **dict.fromkeys(("no", "n", "false"), "discarded"),
}
_DIGITS: dict[str, Meaning] = {"1": "kept", "1.0": "kept", "0": "discarded", "0.0": "discarded"}
_COMMENT = r"\s*[(\[:;,=—–].*|\s+-+\s.*"
_ITS_OWN_NAME = {"keep", "discard", "crash", *MEANINGS}


class StatusWords:
    """Reads the cells of a status column. `given` is what the user has said of some words."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._given = {word.strip().casefold(): _meaning(word, given[word]) for word in given}

    def meaning(self, cell: Value, *, asks_if_kept: bool = False) -> Meaning | None:
        """None if the word is unknown. 1 and 0 are known only in a column that `asks_if_kept`."""
        whole, word = as_text(cell).strip().casefold(), word_of(cell)
        given = self._given.get(whole) or self._given.get(word)
        if given or (asks_if_kept and word in _DIGITS):
            return given or _DIGITS[word]
        return _ANSWERS.get(word) or _everyday_meaning(word)

    def is_obvious(self, cell: Value) -> bool:
        """Whether the user needs no word on how this cell was read."""
        return word_of(cell) in _ITS_OWN_NAME or word_of(cell) in self._given


def word_of(cell: Value) -> str:
    """A status without its comment: `KEEP (smaller)` gives `keep`."""
    text = as_text(cell).strip().casefold()
    return re.sub(_COMMENT, "", text, flags=re.DOTALL) or text


def is_yes_or_no(cell: Value) -> bool:
    return word_of(cell) in _ANSWERS or word_of(cell) in _DIGITS


def _everyday_meaning(word: str) -> Meaning | None:
    """The first word decides, unless a later one contradicts it, as in `baseline_failed`."""
    parts = re.findall(r"[^\W_]+", word) or [word.rstrip("\ufe0f")]
    whole = _KNOWN.get(" ".join(parts)) or _KNOWN.get(" ".join(parts[:2]))
    first, *later = (_KNOWN.get(part) for part in parts)
    if whole:
        return whole
    if parts[0] in ("not", "no") and later[0:1] == ["kept"]:
        return "discarded"
    said = {meaning for meaning in (first, *later) if meaning}
    if "crashed" in said and said <= {"crashed", "discarded"}:
        return "crashed"
    return first if len(said) == 1 else None


def _meaning(word: str, typed: str) -> Meaning:
    meaning = _KNOWN[typed] if typed in _ITS_OWN_NAME else None
    if meaning is None:
        raise InvalidInput(f"'{word}' cannot be mapped to '{typed}'", hint=suggest(typed, MEANINGS))
    return meaning
