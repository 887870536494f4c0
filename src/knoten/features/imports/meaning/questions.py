"""What a log leaves open. It is asked all at once, with a guess for each question."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from knoten.errors import InvalidInput


class Question(NamedTuple):
    """A question about a status `word`, or else about the metric and its goal."""

    text: str
    guess: str
    word: str | None = None

    def flag(self) -> list[str]:
        """The words of a command line that answer it with the guess."""
        if self.word is None:
            return ["--metric", self.guess]
        return ["--map", f"{self.word}={self.guess}"]


class OpenQuestions(InvalidInput):
    """The refusal of a log that is ambiguous. `command` is what was asked, as words."""

    def __init__(self, questions: Sequence[Question], command: Sequence[str]) -> None:
        self.questions = list({tuple(each.flag()): each for each in questions}.values())
        count = len(self.questions)
        super().__init__(f"{count} {'question is' if count == 1 else 'questions are'} open")
        self.answer_in(command)

    def answer_in(self, command: Sequence[str]) -> None:
        """Words the hint as this command with the guesses added."""
        end = command.index("--") if "--" in command else len(command)
        flags = [word for question in self.questions for word in question.flag()]
        self.command = shlex.join([*command[:end], *flags, *command[end:]])
        lines = [f"- {question.text} The guess is {question.guess}." for question in self.questions]
        advice = "Nothing was written. Mend any guess that is wrong, and run:"
        self.hint = "\n".join([*lines, advice, f"  {self.command}"])

    def to_json(self) -> dict[str, object]:
        questions = [{"question": each.text, "guess": each.guess} for each in self.questions]
        return {**super().to_json(), "questions": questions, "command": self.command}
