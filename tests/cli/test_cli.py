import contextlib
import inspect
import os
import pty
import re
import shlex
import subprocess
import sys

import pytest

import knoten
from knoten import registry
from knoten.cli.group import COMMANDS
from tests.lab import DEATHS, cli

DEAD = "# Voting beats greedy\n## Why it died\nIt was compute.\n## What would reopen this\nA proof task.\n"


@pytest.fixture
def lab(lab):
    lab.config("metrics: {acc: {}}\n" + DEATHS)
    lab.node("gate-fair", type="gate", status="active", body="# Fair\n## The rule\nSame budget.\n")
    lab.node(
        "hyp-vote",
        "kn:killedByGate=gate-fair",
        status="dead",
        cause="weak_baseline",
        results="{acc: 0.790}",
        body=DEAD,
    )
    lab.node(
        "hyp-shots",
        "kn:survivedGate=gate-fair",
        tags="[prompt]",
        body="# Shots\nThey beat voting.\n",
    )
    lab.node("ret-oops", "npx:retracts=hyp-shots", type="retraction", body="# Leaked\n")
    return lab


PROSE = {
    "query voting": """\
[✗ DEAD] hyp-vote  (matched: voting)
    Voting beats greedy
    killed by    : gate-fair
    cause        : weak_baseline
    why it died  : It was compute.
    reopen if    : A proof task.
    results      : acc: 0.790
[⊘ RETRACTED, filed as ALIVE] hyp-shots  (matched: voting)
    Shots
    survived     : gate-fair
    RETRACTED by : ret-oops
Matched by keyword. Work that is worded differently shows up in `knoten index`.
""",
    "index --type finding": """\
hyp-shots  ⊘ RETRACTED, filed as ALIVE  [prompt] Shots
hyp-vote   ✗ DEAD                       Voting beats greedy
""",
    "show ret-oops": """\
[✓ ALIVE] ret-oops  (retraction, nodes/ret-oops.md)
  retracts     : hyp-shots
  links:
    → npx:retracts hyp-shots

# Leaked
""",
    "gates": "gate-fair  (killed 1, survived by 1)\n  Fair\n  the rule     : Same budget.\n",
    "frontier": """\
0 general rules · 1 specific finding · best acc 0.79 (hyp-vote)

REOPENABLE: dead, with a way back
  hyp-vote  Voting beats greedy
    reopen if : A proof task.
""",
    "path hyp-vote hyp-shots": "hyp-vote\n  kn:killedByGate gate-fair\n  ←kn:survivedGate hyp-shots\n",
    "metric acc": "acc (max): best 0.790 by hyp-vote\n  undated  0.790 ★  baseline  hyp-vote\n",
    "": "✓ 4 nodes, all rules pass\n",
}


@pytest.mark.parametrize("command", PROSE)
def test_prose(lab, command):
    assert lab.cli(*command.split()) == (0, PROSE[command], "")


@pytest.mark.parametrize(
    ("command", "keys"),
    [
        ("validate", "nodes valid violations"),
        ("query voting", "query total truncated claims related_gates related note"),
        ("index", "total hidden truncated nodes declared_tags"),
        (
            "show hyp-vote",
            "id type verdict killed_by why_it_died results frontmatter links backlinks body",
        ),
        ("show nope", "error available"),
        ("gates", "gates note"),
        ("path hyp-vote ret-oops", "path hops"),
        ("frontier", "shape compressible open unchecked reopenable untested_gates note"),
        ("metric", "metrics note"),
        ("metric acc", "name goal points best"),
        ("metric nope", "error declared"),
        ("commit x --type t", "status node path graph_size next"),
        ("commit x --type t --status dead", "status node violations hint"),
        ("commit hyp-vote", "status node reason"),
        ("update hyp-vote --tag x", "status node node_status next"),
        ("update nope --tag x", "status node reason hint"),
    ],
)
def test_json_has_every_key_of_the_original(lab, command, keys):
    ran = lab.cli(*command.split(), "--json")
    assert set(keys.split()) <= ran.json.keys()
    assert (ran.code, ran.err) == (int("error" in ran.json or "reason" in ran.json), "")


def test_a_refusal_says_what_to_type_next(lab):
    ran = lab.cli("update", "hyp-shots", "--status", "dead", "--section", "Why it died=A leak.")
    assert (ran.code, ran.out) == (1, "")
    assert ran.err == (
        "knoten: REJECTED, for 2 reasons\n"
        "  ✗ hyp-shots\n"
        "      [deaths] Explain it. (no section '## What would reopen this')\n"
        "      [deaths] Explain it. (no field 'cause'; one of: no_signal, weak_baseline)\n"
        "  Nothing was written. Next, with your own words in place of the dots:\n"
        f"  knoten -C {lab.root} update hyp-shots --status dead --section 'Why it died=A leak.'"
        " --section 'What would reopen this=...' --field cause=...\n"
    )


@pytest.mark.parametrize("reader", [["-"], ["hyp-shots", "--link", "prov:wasDerivedFrom=-"]])
def test_the_next_command_is_given_the_ids_that_were_piped(lab, reader):
    lab.node("hyp-other", type="hypothesis", status="open")
    ran = lab.cli("update", *reader, "--status", "dead", stdin="hyp-other\n")
    line = ran.err.splitlines()[-1].replace("cause=...", "cause=no_signal").replace("...", "Why.")
    again = lab.run("sh", "-c", line.replace("| knoten", f"| {sys.executable} -m knoten"))
    assert (again.code, again.err) == (0, "")
    assert "hyp-other" in again.out + lab.text("hyp-shots")


def test_a_refusal_asks_again_for_text_that_was_piped(lab):
    ran = lab.cli("update", "hyp-shots", "--status", "dead", "--append", "-", stdin="A leak.")
    assert "Next pipe the same input into this, with your own words" in ran.err


def test_results_keep_the_type_that_they_were_typed_with(lab):
    typed = ["n=30", "lr=1e-4", "v=1.10", "commit=6193116", "id=042", "loss=nan", "note=a=b"]
    lab.cli("update", "hyp-shots", *(f"--result={pair}" for pair in typed), "--field", "seeds= 3 ")
    expected = '  n: 30\n  lr: 1e-4\n  v: 1.10\n  commit: "6193116"\n  id: "042"\n  loss: .nan\n  note: a=b\n'
    assert f'results:\n{expected}seeds: "3"\n' in lab.text("hyp-shots")


def test_ids_flow_through_pipes(lab):
    ids = lab.cli("index", "--type", "finding", "--ids").out
    assert ids == "hyp-shots\nhyp-vote\n"
    saved = "\ufeff" + ids.replace("\n", "\r\n")
    assert (
        lab.cli("update", "-", "--tag", "old", "--json", stdin=saved).json["nodes"] == ids.split()
    )
    lab.cli("commit", "pile", "--type", "x", "--link", "prov:used=-", stdin=ids)
    assert [link["to"] for link in lab.graph.show("pile").links] == ids.split()
    assert "no ids" in lab.cli("update", "-", "--tag", "x").err


def test_a_node_comes_from_files_or_stdin(lab, tmp_path):
    (tmp_path / "body.md").write_text("# T\n")
    lab.cli(
        "commit", "a", "--frontmatter", "-", "--body", tmp_path / "body.md", stdin="\ufefftype: x"
    )
    lab.cli("commit", "b", "--file", "-", stdin=lab.text("a"))
    assert lab.text("a") == lab.text("b")
    ran = lab.cli("commit", "c", "--frontmatter", "-", stdin="type: x\nnote: fix: later")
    assert ("frontmatter:2" in ran.err, "put it in quotes" in ran.err) == (True, True)


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("qeury x", 2, "Did you mean 'query'?"),
        ("update hyp-vote --link nonsense", 2, "REL=TO"),
        ("commit a --frontmatter - --body -", 2, "Only one"),
        ("query x --limit 0", 2, "--limit"),
        ("show hyp-vot", 1, "Did you mean 'hyp-vote'?"),
        ("update hyp-vote --append gone.md", 1, "gone.md: No such file"),
        ("update hyp-vote --field links=x", 1, "must be a list"),
        ("validate --staged", 1, "not in a git repository"),
    ],
)
def test_bad_input_names_its_cause(lab, command, code, message):
    ran = lab.cli(*command.split())
    assert (ran.code, message in ran.err) == (code, True), ran


def test_long_lists_are_capped_and_say_so(lab):
    for number in range(1001):
        lab.node(f"n{number:04}", status="open", created=f"{1000 + number}-01-01")
    lines = lab.cli("frontier").out.splitlines()
    assert [line.split()[0] for line in lines[3:14]] == [
        f"n{n:04}" for n in range(1000, 990, -1)
    ] + ["…"]
    assert "991 more; --all" in lines[13]
    assert len(lab.cli("frontier", "--json").json["open"]) == 1001
    assert lab.cli("frontier", "--all").out.count("About n") == 1001
    assert lab.cli("index").out.splitlines()[1000].startswith("5 more")
    assert len(lab.cli("index", "--ids").out.split()) == 1005


def test_control_characters_never_reach_the_terminal(lab):
    lab.node("evil", note='"a\\nb\\e[2J"', status="open", body="# T\x1b]0;x\x07\u202e\n\x9b")
    for command in ("show evil", "index", "query evil", "frontier"):
        out = lab.cli(*command.split()).out
        assert "T\\x1b]0;x\\x07\\u202e" in out
        assert out.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    "environment",
    [
        {"PYTHONIOENCODING": "cp1252"},
        {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    ],
)
def test_any_locale_changes_nothing(lab, environment):
    assert (
        lab.run("knoten", "commit", "a", "--type", "x", "--title", "é → 学", **environment).code
        == 0
    )
    assert lab.run("knoten", "show", "a", **environment).out.endswith("# é → 学\n")
    assert lab.run("knoten", **environment) == (0, "✓ 5 nodes, all rules pass\n", "")


def test_a_closed_pipe_exits_quietly(lab):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        done = subprocess.run(
            ["knoten", "index"], cwd=lab.root, stdout=closed, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_terminal_gets_colour_and_a_progress_bar(lab):
    for number in range(600):
        lab.node(f"n{number}")
    ours, theirs = pty.openpty()
    with open(theirs, "wb") as terminal:
        command = subprocess.Popen(["knoten"], cwd=lab.root, stdout=terminal, stderr=terminal)
    written = b""
    # One read may bring only a part, and the end of a closed terminal comes as an error.
    with command, open(ours, "rb", buffering=0) as screen, contextlib.suppress(OSError):
        while part := screen.read(100_000):
            written += part
    shown = written.decode()
    assert ("Reading nodes" in shown, "\x1b[32m✓" in shown) == (True, True)


def test_violations_become_annotations_under_github_actions(lab, tmp_path, monkeypatch):
    lab.config("rules: [{id: 'a,b', when_type: x, require_edge: kn:tests, message: \"5%\\nmore\"}]")
    lab.node("b")
    lab.node("a", "prov:used=b", type="x")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    annotation = "::error file=lab/nodes/a.md,line=4,title=a%2Cb::5%25%0Amore\n"
    assert lab.cli("validate").out.endswith(annotation)
    assert "lab/nodes/a.md:4" in (tmp_path / "summary").read_text()
    ran = lab.cli("validate", "--json")
    assert (ran.json["valid"], ran.err) == (False, annotation)


def test_help_stays_short_and_names_every_command():
    text = cli("--help").out
    assert len(text) < 2500
    assert set(COMMANDS) <= set(text.split())
    assert cli("--version").out == f"knoten {knoten.__version__}\n"
    every_day = text.partition("Every day:\n")[2].partition("\n\n")[0].splitlines()
    assert 0 < len(every_day) <= 12


def test_the_examples_in_the_help_work(example):
    helps = "".join(cli(name, "--help").out for name in COMMANDS)
    lines = "".join(re.findall(r"Examples:\n((?:  .*\n)+)", helps)).splitlines()
    assert lines
    for line in lines:
        assert example.cli(*shlex.split(line)[1:]).code == 0, line


def test_the_shell_completes_commands_and_ids(lab):
    script = 'eval "$(knoten completion bash)"; COMP_WORDS=($0); COMP_CWORD=$1;'
    script += ' _knoten_completion knoten; echo "${COMPREPLY[@]}"'
    assert lab.run("bash", "-c", script, "knoten fro", 1).out == "frontier\n"
    assert lab.run("bash", "-c", script, "knoten show hyp", 2).out == "hyp-shots hyp-vote\n"


def test_every_command_has_its_documented_method(lab):
    own = [(lab.graph, name) for name in set(COMMANDS) - {"completion", "govern", "lean", "serve"}]
    grouped = [
        (getattr(lab.graph, group), name)
        for group in ("govern", "lean")
        for name, listed in registry.commands(group).items()
        if listed.entry.has_method
    ]
    for holder, name in [*own, *grouped]:
        method = getattr(holder, name.replace("-", "_").replace("import", "import_file"))
        assert method.__doc__
        assert "call" not in inspect.signature(method).parameters
    assert all(getattr(knoten, name) for name in knoten.__all__)


@pytest.mark.parametrize(
    "command", ["show hyp-vote", "query voting", "index", "frontier", "gates", "prime"]
)
def test_a_warm_read_imports_no_parser(lab, command):
    lab.cli(*command.split())
    ran = lab.run(sys.executable, "-X", "importtime", "-m", "knoten", *command.split())
    imported = {line.split("|")[-1].strip() for line in ran.err.splitlines()}
    assert "sqlite3" in imported
    assert not imported & {"yaml", "markdown_it", "subprocess", "knoten.rules"}


def test_the_next_command_replaces_a_bad_value_and_repeats_no_flag(lab):
    lab.config(DEATHS)
    lab.node("a")
    ran = lab.cli(
        "update", "a", "--status=dead", "--field", "cause=x", "--section", "Why it died=..."
    )
    again = ran.err.splitlines()[-1]
    assert (again.count("cause="), again.count("Why it died"), "cause=x" in again) == (1, 1, False)


def test_a_misplaced_folder_option_is_told_where_it_goes():
    assert "knoten -C DIR COMMAND" in cli("index", "-C", ".").err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("index --where loss", "'loss' is not a condition"),
        ("update a --result gain", "not of the form KEY=VALUE"),
        ("update a --field cause", "not of the form KEY=VALUE"),
        ("commit a --link b", "not of the form REL=TO"),
        ("index --limit many", "--limit"),
        ("index --nope", "No such option"),
        ("show", "Missing argument"),
        ("govern nope", "No such command"),
    ],
)
def test_bad_usage_under_json_is_a_json_error(lab, command, cause):
    ran = lab.cli(*command.split(), "--json")
    assert (ran.code, ran.err, ran.json.keys()) == (2, "", {"error", "hint"})
    assert cause in ran.json["error"]


def test_json_among_the_words_of_a_run_s_command_is_not_knoten_s(lab):
    ran = lab.cli("run", "--nope", "--", "train", "--json")
    assert (ran.code, ran.out, "No such option" in ran.err) == (2, "", True)


def test_viz_refuses_a_graph_with_no_nodes_folder(tmp_path):
    (tmp_path / "graph.yaml").write_text("name: bare\n")
    page = tmp_path / "page.html"
    ran = cli("viz", tmp_path, "-o", page)
    assert (ran.code, "no nodes/ folder" in ran.err, page.exists()) == (1, True, False)
    (tmp_path / "nodes").mkdir()
    assert (cli("viz", tmp_path, "-o", page).code, page.exists()) == (0, True)


@pytest.mark.parametrize(
    "words", [("metric", "loss"), ("match", "MATCH (n:entity) RETURN n.id"), ("commit", "b")]
)
def test_a_failure_names_an_unreadable_config_once(lab, words):
    lab.config("packs: [kg]\nmetrics: {loss: {goal: min}}\nrelations: {odd: 3}\n")
    ran = lab.cli(*words)
    assert (ran.code, ran.err.count("the relation 'odd' is malformed")) == (1, 1)
