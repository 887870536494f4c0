"""A real graph in a scratch folder, and the ways in which a user gets at it."""

import contextlib
import io
import json
import os
import signal
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

from knoten import Graph, Refused
from knoten.cli.main import main

REPOSITORY = Path(__file__).parents[1]
DATA = REPOSITORY.parent / "shared/data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="other people's data is not here")

TODAY = "2026-03-14"
POST_MORTEM = {"Why it died": "No effect.", "What would reopen this": "More data."}
DEATHS = """\
rules:
  - id: deaths
    when_status: dead, retracted
    require_sections: Why it died, What would reopen this
    require_field_one_of: {cause: [no_signal, weak_baseline]}
    message: Explain it.
"""


def clock():
    return datetime(2026, 3, 14, 9, 30, tzinfo=UTC)


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


def cli(*arguments, stdin="", **settings):
    """The command line, in this process."""
    out, err = io.StringIO(), io.StringIO()
    given = io.TextIOWrapper(io.BytesIO(stdin if isinstance(stdin, bytes) else stdin.encode()))
    with (
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        mock.patch.object(sys, "stdin", given),
    ):
        code = main([str(argument) for argument in arguments], **settings)
    return Ran(code, out.getvalue(), err.getvalue())


def run(*command, cwd, stdin="", **environment):
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        input=stdin,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
    )
    return Ran(done.returncode, done.stdout, done.stderr)


@contextlib.contextmanager
def serving(lab, *flags):
    """The address of a real server, on a port that it chose."""
    command = ["knoten", "-C", lab.root, "serve", "--port", "0", *flags]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"KNOTEN_TOKEN": "secret"}
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            stop(server)


def stop(process, how=signal.SIGTERM):
    """Tells a command to end. One that does not is killed, and fails the test."""
    process.send_signal(how)
    try:
        process.communicate(timeout=60)
    finally:
        process.kill()


def git(folder, *arguments, **settings):
    ran = run("git", *arguments, cwd=folder, **settings)
    assert ran.code == 0, ran.err
    return ran.out.strip()


def files(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and ".git" not in path.parts and path.name != ".knoten.lock"
    }


class Lab:
    def __init__(self, root, config=None):
        self.root = root
        if config is not None:
            self.write("graph.yaml", config)
        self.graph = Graph(root, clock=clock)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def config(self, text):
        self.write("graph.yaml", text)

    def node(self, name, *links, body=None, type="finding", status="alive", **fields):
        """Write a node by hand. Links are `rel=to`, and fields are YAML text."""
        lines = [
            f"{key}: {text}"
            for key, text in {"type": type, "status": status, **fields}.items()
            if text is not None
        ]
        lines += ["links:"] * bool(links)
        lines += ["  - {{rel: {}, to: {}}}".format(*link.split("=")) for link in links]
        body = f"# About {name}\n" if body is None else body
        return self.write(f"nodes/{name}.md", "\n".join(["---", *lines, "---", "", body]))

    def text(self, name):
        return (self.root / f"nodes/{name}.md").read_bytes().decode()

    def cli(self, *arguments, **settings):
        return cli("-C", self.root, *arguments, **settings)

    def run(self, *command, **settings):
        return run(*command, cwd=self.root, **settings)

    def git(self, *arguments, **settings):
        return git(self.root, *arguments, **settings)

    def save(self, message="Save", **settings):
        if not (self.root / ".git").exists():
            self.git("init", "-q")
            self.write(".gitignore", ".knoten.*\n")
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message, **settings)
        return self.git("rev-parse", "HEAD")

    def save_on(self, day, message="Save"):
        date = f"2026-01-{day:02}T12:00:00"
        return self.save(message, GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)

    def broken(self):
        return [(found.node, found.rule) for found in self.graph.validate().violations]

    def warned(self):
        return [(found.node, found.rule) for found in self.graph.validate().warnings]

    @contextlib.contextmanager
    def refused(self, match=None):
        """The write is turned down, and every file stays as it was."""
        before = files(self.root)
        with pytest.raises(Refused, match=match) as caught:
            yield caught
        assert files(self.root) == before


def team_of(lab, folder):
    """Makes clones of one bare repository, to which `lab` is pushed at the first call."""
    hub = folder / "hub.git"

    def clone(name, *settings):
        if not hub.exists():
            git(folder, "init", "-q", "--bare", hub)
            lab.save()
            lab.git("remote", "add", "origin", hub)
            lab.graph.sync()
        options = [word for setting in (f"user.name={name}", *settings) for word in ("-c", setting)]
        git(folder, "clone", "-q", *options, hub, name)
        return type(lab)(folder / name)

    clone.tip = lambda: git(hub, "rev-parse", "main")
    return clone
