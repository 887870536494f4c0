"""A loop that adds runs, the two commands that follow it, and what a reader has before their eyes."""

import contextlib
import os
import signal
import subprocess
from urllib.parse import urlsplit

from tests.lab import stop

_EYES = """() => {
  const name = (each) => `${each.tagName} ${each.dataset.node ?? each.dataset.focus ?? each.id}`;
  const scrolled = [...document.querySelectorAll("*")].filter((e) => e.scrollTop || e.scrollLeft);
  return {
    address: location.hash,
    scrolls: scrolled.map((each) => [name(each), each.scrollLeft, each.scrollTop]),
    focus: name(document.activeElement),
    open: document.querySelectorAll("details[open]").length,
    nodes: document.querySelectorAll("main [data-node]").length,
    zoom: document.querySelector(".sheet")?.style.transform,
    selected: String(getSelection()),
  };
}"""


def settled(page):
    """Waits until the page has handled the events that are on their way."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def eyes_on(page):
    settled(page)
    return page.evaluate(_EYES)


def scroll(page, selector, top, left=0):
    page.locator(selector).evaluate("(each, to) => each.scrollTo(...to)", [left, top])
    settled(page)
    assert page.locator(selector).evaluate("each => each.scrollTop") == top


class Night:
    """A series of runs, which grows as its log does."""

    def __init__(self, lab, runs=140):
        self.lab = lab
        self._log = lab.root.parent / "night.csv"
        self._rows = ["loss,lr,status,description"]
        self.add(runs)

    def add(self, runs=1):
        for step in range(len(self._rows), len(self._rows) + runs):
            loss, status = (9 - step / 100, "keep") if step % 10 == 1 else (9 + step % 7, "discard")
            self._rows.append(f"{loss},{step % 5 + 1}e-3,{status},trial number {step}")
        self._log.write_text("\n".join(self._rows) + "\n")
        self.lab.graph.import_file(self._log, metric="loss:min")


class Follower:
    """A real `knoten serve` or `knoten viz --watch`, which can be stopped and started again."""

    def __init__(self, lab, kind, folder):
        self.kind = kind
        self.file = folder / "my page #1.html"
        self.url = self.file.as_uri()
        self._root = lab.root
        self.process = None

    def start(self, **environment):
        words = ["viz", "-o", self.file, "--watch", "0.2"]
        if self.kind == "serve":
            words = ["serve", "--port", str(urlsplit(self.url).port or 0)]
        self.process = subprocess.Popen(
            ["knoten", "-C", self._root, *words],
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | environment,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        first_line = self.process.stdout.readline().strip()
        assert first_line
        if self.kind == "serve":
            self.url = first_line

    def stop(self, how=signal.SIGTERM):
        stop(self.process, how)

    @contextlib.contextmanager
    def running(self):
        self.start()
        try:
            yield self
        finally:
            if self.process.poll() is None:
                self.stop()
