"""`viz --watch`: writing the page again after each change, and telling the pages that are open."""

from __future__ import annotations

import contextlib
import gc
import json
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from knoten.console.signals import interruptions_handled_by
from knoten.console.terminal import warn
from knoten.errors import KnotenError, storage_errors
from knoten.features.page.document import data_in
from knoten.store.output import replace_file

_BEAT = 2  # seconds. sources.js takes four missed beats for the end.
_FILES = ("state.js", "data.js", ".gitignore")


class Feed:
    """The folder beside a watched page, from which the open page takes its news.

    A page on the disk may run a file but not read one, so each file is a script of one assignment.
    """

    def __init__(self, page_path: str) -> None:
        self._folder = Path(f"{page_path}.live")
        self._state: dict[str, object] = {}
        self._writing = threading.Lock()

    def publish(self, html: str, stamp: str) -> None:
        with self._writing:
            self._write_news("data.js", data_in(html))
        self.announce(stamp=stamp)

    def announce(self, **changes: object) -> None:
        """Writes the state, with a new beat to show that the watch still runs."""
        with self._writing:
            self._state |= {**changes, "beat": time.time()}
            self._write_news("state.js", json.dumps(self._state))

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Beats in a thread, since a large page takes long to write. At the end the folder goes."""
        ended = threading.Event()

        def beat() -> None:
            while not ended.wait(_BEAT):
                with contextlib.suppress(
                    KnotenError
                ):  # the watch meets the same fault, and says so
                    self.announce()

        heart = threading.Thread(target=beat, daemon=True)
        heart.start()
        try:
            yield
        finally:
            ended.set()
            heart.join()
            self._remove()

    @property
    def is_whole(self) -> bool:
        return all((self._folder / name).exists() for name in _FILES)

    def _write_news(self, name: str, json_text: str) -> None:
        ignore = self._folder / ".gitignore"
        if not ignore.exists():  # first, so that no commit or run's edit ever has these files
            with storage_errors():
                self._folder.mkdir(exist_ok=True)
                ignore.write_bytes(b"*\n")
        # As an object literal, the text would give a key `__proto__` another meaning.
        script = f"document.currentScript.news = JSON.parse({json.dumps(json_text)});\n"
        replace_file(str(self._folder / name), script.encode())

    def _remove(self) -> None:
        with contextlib.suppress(OSError):
            for name in _FILES:
                (self._folder / name).unlink(missing_ok=True)
            self._folder.rmdir()


def keep_up_to_date(
    path: str,
    pause: float,
    stamp_now: Callable[[], str],
    write: Callable[[str | None], str],
    started: Callable[[], None],
) -> None:
    """Keeps a page up to date until it is told to stop, and leaves one that stays still.

    `write` saves the page for a stamp, or the still page for None, and returns its HTML.
    """
    gc.enable()
    feed = Feed(path)
    with contextlib.suppress(KeyboardInterrupt), _ending_as_on_ctrl_c() as received, feed.running():
        stamp = stamp_now()
        feed.publish(write(stamp), stamp)
        started()
        last_error = None
        while not received:
            time.sleep(pause)
            try:
                if (now := stamp_now()) != stamp or not feed.is_whole:
                    feed.publish(write(now), now)
                    stamp = now
                if last_error:
                    feed.announce(fault=None)
                last_error = None
            except KnotenError as error:
                if str(error) != last_error:
                    warn(str(error), error.hint)
                    with contextlib.suppress(KnotenError):
                        feed.announce(fault=error.to_json())
                last_error = str(error)
    write(None)


@contextlib.contextmanager
def _ending_as_on_ctrl_c() -> Iterator[list[int]]:
    """Lets `kill` and a closed terminal end the watch in good order too, unless under `nohup`.

    It gives the signals that came, since Python drops an interrupt that is raised in a finalizer.
    """
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    with interruptions_handled_by(interrupt):
        yield received
