"""The installed command, given each agent's documented input, keeps that agent's contract."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from knoten.engine.workspace import Workspace
from knoten.features.agents import unasked
from knoten.features.agents.hooks.hosts import HOSTS
from knoten.store.lock import locked
from tests.lab import Lab, cli, files, git, run
from tests.promises.release import FIRST, source_of

KNOTEN = Path(sys.executable).with_name("knoten")
every_agent = pytest.mark.parametrize("agent", HOSTS)


def installed(folder, agent):
    """The command, as the agent reads it from its settings."""
    assert cli("-C", folder, "skill", "--hooks", "--agent", agent).code == 0
    hooks = json.loads((folder / HOSTS[agent].settings).read_text())["hooks"]
    if agent == "cursor":
        return hooks["sessionStart"][0]["command"]
    return hooks["SessionStart"][0]["hooks"][0]["command"]


def event(agent, folder):
    if agent == "cursor":
        shape = {"conversation_id": "c", "hook_event_name": "sessionStart"}
        return json.dumps(shape | {"workspace_roots": [str(folder)]})
    shape = {"session_id": "s", "transcript_path": None, "hook_event_name": "SessionStart"}
    source = "startup" if agent == "gemini" else "compact"
    return json.dumps(shape | {"cwd": str(folder), "source": source})


def context_in(output, agent):
    if not output:
        return None
    answer = json.loads(output)
    if agent == "cursor":
        text = answer.pop("additional_context")
        assert answer == {}
    else:
        text = answer["hookSpecificOutput"].pop("additionalContext")
        assert answer == {"hookSpecificOutput": {"hookEventName": "SessionStart"}}
    assert 0 < len(text.encode()) < 10_000
    return text


def started(folder, agent="claude", *, cwd=None, stdin=None, **environment):
    """What the model is told when a session starts. The hook must succeed and complain of nothing."""
    stdin = event(agent, folder) if stdin is None else stdin
    command = installed(folder, agent)
    ran = run("bash", "-c", command, cwd=cwd or folder, stdin=stdin, **environment)
    assert (ran.code, ran.err) == (0, "")
    return context_in(ran.out, agent)


def primer_of(lab):
    with contextlib.chdir(lab.root):
        return lab.graph.prime().text


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def project(tmp_path):
    git(tmp_path, "init", "-q", "project")
    return tmp_path / "project"


@pytest.fixture
def bare_path(tmp_path):
    """A folder for PATH that has no knoten."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("bash", "sh", "git"):
        (folder / name).symlink_to(shutil.which(name))
    return folder


@every_agent
def test_the_agent_gets_the_primer_and_the_graph_stays_as_it_is(example, agent):
    installed(example.root, agent)
    before = files(example.root)
    assert started(example.root, agent, cwd=Path.home()) == primer_of(example)
    assert files(example.root) == before


@every_agent
def test_without_a_graph_nothing_is_printed(project, agent):
    assert started(project, agent) is None
    shutil.rmtree(project / ".git")
    assert started(project, agent) is None


@every_agent
def test_a_broken_graph_is_said_to_be_broken(lab, agent):
    lab.config("name: [\n")
    assert "1 file could not be read" in started(lab.root, agent)


def test_a_node_that_cannot_be_read_is_mentioned(lab):
    lab.write("nodes/torn.md", "---\ntype: [\n---\n")
    assert "knoten validate" in started(lab.root)


def test_a_writer_s_lock_does_not_hold_it_up(example):
    with locked(str(example.root)):
        assert started(example.root) == primer_of(example)


@pytest.mark.parametrize("stdin", ["", "{", "[1]", '{"cwd": "\\u0000", "workspace_roots": 3}'])
def test_without_an_event_it_looks_where_it_was_started(example, stdin):
    assert started(example.root, stdin=stdin) == primer_of(example)


@pytest.mark.parametrize("sent", [b"", b"{}"])
def test_input_that_is_left_open_is_not_waited_for(example, sent):
    command, pipe = installed(example.root, "claude"), subprocess.PIPE
    with subprocess.Popen(command, shell=True, cwd=example.root, stdin=pipe, stdout=pipe) as hook:
        os.write(hook.stdin.fileno(), sent)
        assert hook.wait(60) == 0
        assert context_in(hook.stdout.read(), "claude") == primer_of(example)


@pytest.mark.parametrize("knoten", [None, "echo half; echo oops >&2; exit 2", "kill -KILL $$"])
def test_a_knoten_that_is_missing_or_crashes_is_silent(example, bare_path, knoten):
    if knoten:
        script(bare_path / "knoten", knoten)
    assert started(example.root, PATH=str(bare_path)) is None


def test_an_old_knoten_is_silent_and_gives_way_to_the_project_s_own(example, bare_path, tmp_path):
    old = f'PYTHONPATH={source_of(FIRST, tmp_path)} exec {sys.executable} -m knoten "$@"'
    script(bare_path / "knoten", old)
    assert example.run(bare_path / "knoten", "frontier").code == 0
    assert started(example.root, PATH=str(bare_path)) is None
    example.save()
    script(example.root / ".venv/bin/knoten", f'exec {KNOTEN} "$@"')
    context = started(example.root, cwd=example.root / "nodes", PATH=str(bare_path))
    assert context == primer_of(example)


def test_a_graph_in_a_subfolder_is_found(project, example):
    primer = primer_of(example)
    shutil.copytree(example.root, project / "lab")
    assert "`knoten -C lab query " in started(project)
    Lab(project / "second lab", "name: other\n").node("a")
    assert 'in lab, "second lab". ' in started(project)
    assert started(project, KNOTEN_GRAPH=str(example.root)) == primer
    git(project, "config", "knoten.graph", "lab")
    assert started(project) == primer


def test_cursor_is_told_once_though_it_runs_claude_code_s_hooks_too(example):
    from_cursor = event("cursor", example.root)
    assert started(example.root, "claude", stdin=from_cursor)
    assert started(example.root, "cursor")
    assert started(example.root, "claude", stdin=from_cursor) is None
    assert started(example.root, "claude")


def test_a_slow_graph_is_named_before_the_agent_gives_up(lab, monkeypatch):
    done = threading.Event()
    monkeypatch.setattr(unasked.prime, "run", lambda *_, **__: done.wait())
    assert "took over 0 s to read" in unasked.unasked_primer(Workspace(lab.root), 0)
    done.set()


def test_a_bug_is_told_as_quoted_data(lab, monkeypatch):
    monkeypatch.setattr(unasked.prime, "run", lambda *_, **__: int("a\nb"))
    (line,) = unasked.unasked_primer(Workspace(lab.root), 60).splitlines()
    assert 'it is broken: "ValueError(' in line


def test_a_budget_that_is_too_small_gives_way_to_the_usual_one(example):
    assert unasked.unasked_primer(Workspace(example.root), 60, 1) == example.graph.prime().text


def test_a_long_text_is_cut_between_lines():
    cut = unasked.cut_to('"ééé"\n' * 100, 100)
    assert cut == '"ééé"\n' * 6 + "The rest is left out; `knoten prime` has it.\n"
