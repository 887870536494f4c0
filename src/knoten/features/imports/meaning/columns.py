"""Which columns of a log hold its titles, statuses, commits, times and counter."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime

from knoten.errors import InvalidInput, suggest
from knoten.features.imports.meaning.entries import find_ignoring_case
from knoten.features.imports.meaning.names import is_counter, words_of
from knoten.features.imports.meaning.statuses import StatusWords, is_yes_or_no
from knoten.features.imports.segments import Segment
from knoten.model.numbers import is_measure
from knoten.text.values import Value, as_text, is_missing, is_number

_BLANKS = {"-", "--", "–", "—", "n/a", "na", "none", "null"}
_TITLES = (  # the likeliest first
    r"description",
    r"title|desc|descr|(?:.+ )?description|(?:.+ )?summary"
    r"|what(?: changed| was tried| (?:i|we) (?:did|tried|changed))?",
    r"changes?|idea|hypothesis|modification|(?:commit )?(?:message|msg)|subject",
    r"(?:(?:run|exp|experiment|trial|variant|config) )?(?:name|label)|experiment|variant",
    r"notes?|comments?|remarks?|details?|reason|rationale",
)
_STATUS = r"status|decision|verdict"
_MAYBE_STATUS = r"(?:.+ )?(?:status|decision|verdict|state|outcome|result|action|fate)"
_ASKS_IF_KEPT = r"(?:is |was |new )?(?:keep|kept|accept|accepted|improved|adopted|merged|best)"
_COMMIT = r"(?:(?:git|commit|short|full|head|sha|sha1|hash|rev|revision) ?)+(?:id)?"
_TIME = r"(?:.+ )?(?:timestamp|time|date|datetime|utc)|ts|when|(?:created|started|finished)(?: at)?"
_EARLIEST_SECONDS, _MILLISECONDS_FROM = 3e8, 1e11
_FEWEST_TO_COUNT = 3


class Columns:
    """The part that each column of one segment plays. It is None if no column plays it."""

    def __init__(
        self, segment: Segment, words: StatusWords, title: str | None, status: str | None
    ) -> None:
        self.names = segment.columns
        self._has_header = segment.has_header
        self._words = words
        self._cells: dict[str, list[Value]] = {name: [] for name in self.names}
        for row in segment.rows:
            for name, cell in row.cells.items():
                if not is_blank(cell):
                    self._cells[name].append(cell)
        chosen_title = self._required(title, "--title-column NAME") if title else None
        self.commit = self._find_commit()
        self.status = (
            self._required(status, "--status-column NAME")
            if status
            else self._find_status(but_for=chosen_title)
        )
        self.title = chosen_title or self._find_title()
        self.time = next((name for name in self._named(_TIME) if self._mostly(name, day_of)), None)
        self.diff = find_ignoring_case("diff", self.names)
        self.counter = self._find_counter()

    def asks_if_kept(self, name: str | None) -> bool:
        """Whether a column's name is a question, such as `kept`, that 1 or 0 can answer."""
        return bool(re.fullmatch(_ASKS_IF_KEPT, words_of(name or "")))

    def _required(self, name: str, flag: str) -> str:
        column = find_ignoring_case(name, self.names)
        if not column:
            raise no_column(name, flag, self.names)
        return column

    def _named(self, pattern: str) -> list[str]:
        return [name for name in self.names if re.fullmatch(pattern, words_of(name))]

    def _mostly(self, name: str, test: Callable[[Value], object]) -> bool:
        cells = self._cells[name]
        return 2 * sum(1 for cell in cells if test(cell)) > len(cells)

    def _find_commit(self) -> str | None:
        def is_surely_a_hash(cell: Value) -> bool:
            return bool(re.fullmatch(r"(?=.*[a-f])[0-9a-f]{7,40}(-dirty)?", as_text(cell)))

        if self._has_header:
            found = [name for name in self._named(_COMMIT) if self._mostly(name, commit_hash)]
        else:
            found = [name for name in self.names if self._mostly(name, is_surely_a_hash)]
        return next(iter([*self._named("commit"), *found]), None)

    def _find_status(self, but_for: str | None) -> str | None:
        """The column with a keep decision, else one that says whether the runs ended."""
        named = self._named(f"{_MAYBE_STATUS}|{_ASKS_IF_KEPT}")
        ranked = []
        for position, name in enumerate(self.names):
            is_plainly_named = name in self._named(_STATUS)
            decides = self._decides(name, is_named=name in named)
            tells = name in named and self._mostly(name, self._words.meaning)
            is_worded = is_plainly_named and not self._mostly(name, is_number)
            if name != but_for and (decides or tells or is_worded):
                ranked.append((not decides, not is_plainly_named, position, name))
        return min(ranked)[-1] if ranked else None

    def _decides(self, name: str, *, is_named: bool) -> bool:
        """Whether a column holds keeps or discards. Yes and no count only under a fitting name."""
        asks, cells = self.asks_if_kept(name), self._cells[name]
        if not is_named and self._mostly(name, lambda cell: is_yes_or_no(cell) or _is_prose(cell)):
            return False
        meanings = [self._words.meaning(cell, asks_if_kept=asks) for cell in cells]
        is_known = 2 * sum(map(bool, meanings)) > len(cells)
        is_title = any(name in self._named(pattern) for pattern in _TITLES)
        return is_known and not is_title and bool({"kept", "discarded"}.intersection(meanings))

    def _find_title(self) -> str | None:
        """The column with a title's name, else the one with the most words."""
        free = [name for name in self.names if name not in (self.commit, self.status)]
        plain = [name for name in self._named(_TITLES[0]) if self._cells[name]]
        named = [name for pattern in _TITLES for name in self._named(pattern) if name in free]
        worded = [name for name in named if self._mostly(name, _is_text)]
        prose = [name for name in free if self._mostly(name, _is_prose) and name != "diff"]
        prose.sort(key=lambda name: -len({as_text(cell) for cell in self._cells[name]}))
        return next(iter([*plain, *worded, *prose]), None)

    def _find_counter(self) -> str | None:
        """The column that numbers the rows: by its name, or because it opens them with 1, 2, 3."""
        for name in self.names:
            counts = [count_of(cell) for cell in self._cells[name]]
            if not counts or None in counts:
                continue
            is_run_up = counts in (list(range(len(counts))), list(range(1, len(counts) + 1)))
            opens = name == self.names[0] and len(counts) >= _FEWEST_TO_COUNT
            if is_counter(name) or (opens and is_run_up and not self._has_only(name)):
                return name
        return None

    def _has_only(self, column: str) -> bool:
        """Whether no other column holds numbers."""
        others = (name for name in self.names if name not in (column, self.commit))
        return not any(self._mostly(name, is_number) for name in others)


def no_column(name: str, flag: str, columns: Iterable[str]) -> InvalidInput:
    hint = f"Name the right one with {flag}. {suggest(name, columns)}"
    return InvalidInput(f"there is no column '{name}'", hint=hint)


def is_blank(cell: Value) -> bool:
    return is_missing(cell) or (isinstance(cell, str) and cell.casefold() in _BLANKS)


def commit_hash(cell: Value) -> str | None:
    text = as_text(cell).strip().lower()
    return text if re.fullmatch(r"[0-9a-f]{4,64}(-dirty)?", text) else None


def count_of(cell: Value) -> int | None:
    """A counter's cell as a number, also if it is written as 007."""
    return int(as_text(cell)) if re.fullmatch(r"[0-9]{1,9}", as_text(cell)) else None


def day_of(stamp: Value) -> str | None:
    """The date in a timestamp: an ISO date, or seconds or milliseconds since 1970."""
    with contextlib.suppress(ValueError, OverflowError, OSError):
        if is_measure(stamp) and stamp > _EARLIEST_SECONDS:
            seconds = stamp / 1000 if stamp > _MILLISECONDS_FROM else stamp
            return datetime.fromtimestamp(seconds, UTC).date().isoformat()
        if isinstance(stamp, str):
            return date.fromisoformat(stamp[:10].replace("/", "-")).isoformat()
    return None


def _is_text(cell: Value) -> bool:
    """Whether a cell has a letter in it, and so is no number or percentage."""
    return isinstance(cell, str) and bool(re.search(r"[^\W\d_]", cell))


def _is_prose(cell: Value) -> bool:
    return isinstance(cell, str) and bool(
        re.search(r"[^\W\d_]{2}.* \S|\S .*[^\W\d_]{2}", cell[:200])
    )
