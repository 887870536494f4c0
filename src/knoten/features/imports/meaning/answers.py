"""What the user has said about a log's columns and words. Its series remembers that."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from knoten.model.node import OWN_KEY, Node
from knoten.text.values import Value, as_text

ANSWERS = "import"
"""The key under `knoten:` at which a run keeps them."""


class Answers(NamedTuple):
    title_column: str | None
    status_column: str | None
    statuses: Mapping[str, str]

    def over(self, earlier: Answers) -> Answers:
        """These, and the earlier ones wherever these are silent."""
        return Answers(
            self.title_column or earlier.title_column,
            self.status_column or earlier.status_column,
            {**earlier.statuses, **self.statuses},
        )

    def fields(self) -> dict[str, Value]:
        return {key: value for key, value in self._asdict().items() if value}


def remembered(runs: Iterable[Node]) -> Answers:
    """The answers in these runs. Those of a later run count for more."""
    answers = Answers(None, None, {})
    for run in runs:
        stored = run.mapping(OWN_KEY).get(ANSWERS)
        if isinstance(stored, dict):
            words = stored.get("statuses")
            statuses = words if isinstance(words, dict) else {}
            answers = Answers(
                as_text(stored.get("title_column")),
                as_text(stored.get("status_column")),
                {word: as_text(meaning) for word, meaning in statuses.items()},
            ).over(answers)
    return answers
