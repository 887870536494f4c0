"""Reading a command's output: the results that patterns find in it, and its last lines."""

from __future__ import annotations

import codecs
import os
import re
import threading
import time
from collections import deque
from collections.abc import Mapping
from typing import IO

from knoten.errors import InvalidInput
from knoten.features.runs.command.relay import Relay
from knoten.features.runs.repository.secrets import Secrets, without_private_keys
from knoten.text.files import without_controls
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, measurement, same

TAIL_LINES, TAIL_CHARACTERS = 30, 4000

_LONGEST_LINE = 65536
_WHOLE_PIPE = 1024 * 1024  # no pipe holds more, so one read empties it
_QUIET_SECONDS = 0.25


def compile_patterns(captures: Mapping[str, str]) -> dict[str, re.Pattern[str]]:
    patterns = {}
    for name, source in captures.items():
        try:
            patterns[name] = re.compile(source)
        except re.error as error:
            raise InvalidInput(f"the pattern for '{name}' is malformed: {error}") from None
    return patterns


class Output:
    """What is kept of a command's two streams: the last lines, and what the patterns find."""

    def __init__(self, captures: Mapping[str, str], secrets: Secrets) -> None:
        self._secrets = secrets
        self._lines: deque[str] = deque(maxlen=TAIL_LINES)
        self.stdout = StreamOutput(captures, secrets, self._lines)
        self.stderr = StreamOutput(captures, secrets, self._lines)

    @property
    def tail(self) -> str:
        plain = (_plain(line, self._secrets).rstrip() for line in self._lines)
        # A progress bar draws over itself, and only its last state is worth keeping.
        lines = (line.rpartition("\r")[2] for line in plain)
        return without_private_keys("\n".join(lines))[-TAIL_CHARACTERS:].strip("\n")

    @property
    def captured(self) -> dict[str, Value]:
        """Each pattern's last match on standard output, or failing that on standard error.

        Two pipes do not tell which was written to last, so the order of arrival must not decide.
        """
        found = self.stderr.captured | self.stdout.captured
        return {name: found[name] for name in self.stdout.patterns if name in found}

    def disagreements(self) -> list[str]:
        """A note for each pattern whose last matches on the two streams differ."""
        notes = []
        for name, value in self.captured.items():
            other = self.stderr.captured.get(name, value)
            if not same(value, other):
                notes.append(
                    f"{name} is {one_line(as_text(value), 80)} on standard output and "
                    f"{one_line(as_text(other), 80)} on standard error. Standard output counts."
                )
        return notes


class StreamOutput:
    """Searches one stream for the patterns, and adds its lines to the tail that both share.

    It takes many lines at a time, to keep up with any command.
    """

    def __init__(self, captures: Mapping[str, str], secrets: Secrets, tail: deque[str]) -> None:
        self.patterns = compile_patterns(captures)
        self._secrets = secrets
        self._tail = tail
        self.captured: dict[str, Value] = {}

    def add_lines(self, text: str) -> None:
        self.capture(text)
        self._tail.extend(text.rsplit("\n", TAIL_LINES)[-TAIL_LINES:])

    def capture(self, text: str) -> None:
        """Notes each pattern's last match within a line."""
        if not self.patterns:
            return
        lines = _plain(text, self._secrets).replace("\r", "\n").split("\n")
        for name, pattern in self.patterns.items():
            line = next(filter(pattern.search, reversed(lines)), None)
            if line is not None:
                *_, last_match = pattern.finditer(line)
                group = 1 if pattern.groups else 0
                self.captured[name] = measurement(last_match[group] or "")


def _plain(text: str, secrets: Secrets) -> str:
    """Text without colours. It is masked again, since a colour code may have split a secret."""
    plain = without_controls(text)
    return plain if len(plain) == len(text) else secrets.mask(plain)


class Pump:
    """A thread that reads one pipe, masks what comes, and passes it to `output` and `relay`."""

    def __init__(
        self, pipe: IO[bytes], output: StreamOutput, relay: Relay, secrets: Secrets
    ) -> None:
        self._pipe, self._output, self._relay, self._secrets = pipe, output, relay, secrets
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unmasked = ""
        """The end of what was read, if a secret may begin there."""
        self._line = ""
        """The line that has not ended yet."""
        self._chunks = 0
        self._stopped = False
        self._working = threading.Lock()
        self._thread = threading.Thread(target=self._read_all, daemon=True)
        self._thread.start()

    def finish(self, deadline: float) -> bool:
        """Takes in all that the command wrote before it ended. Says whether the pipe was closed.

        A process that the command left behind may hold the pipe open for ever, so what comes
        after `deadline` is ignored.
        """
        enough = self._chunks + 2  # the chunk in hand, and then all that was in the pipe
        self._thread.join(max(0, deadline - time.monotonic()))
        while self._thread.is_alive() and self._chunks < enough:
            seen = self._chunks
            self._thread.join(_QUIET_SECONDS)
            if not self._working.locked() and self._chunks == seen:
                break
        with self._working:
            self._stopped = True
            self._pass_on(self._secrets.mask(self._unmasked + self._decoder.decode(b"", True)))
            if self._line:
                self._pass_on("\n")
        return not self._thread.is_alive()

    def _read_all(self) -> None:
        with self._pipe:
            while chunk := os.read(self._pipe.fileno(), _WHOLE_PIPE):
                with self._working:
                    if not self._stopped:
                        text = self._unmasked + self._decoder.decode(chunk)
                        masked, self._unmasked = self._secrets.mask_start(text)
                        self._pass_on(masked)
                    self._chunks += 1

    def _pass_on(self, text: str) -> None:
        self._relay.write(text)
        lines, ended, self._line = (self._line + text).rpartition("\n")
        if ended:
            self._output.add_lines(lines)
        if len(self._line) > _LONGEST_LINE:
            self._output.capture(self._line)
            self._line = _end_of(self._line)


def _end_of(line: str) -> str:
    """The end of an endless line. It starts between words, so that no number is cut in two."""
    end = line[-_LONGEST_LINE // 2 :]
    before_tail = end[:-TAIL_CHARACTERS]
    gap = re.search(r"\r", before_tail) or re.search(r"[\s,;]", before_tail)
    return end[gap.start() :] if gap else end
