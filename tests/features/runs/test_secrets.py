"""No secret reaches the graph by way of a run."""

import base64
import json
import random
import shlex
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knoten import NotRerun
from knoten.features.runs.repository.secrets import Secrets, is_secret_file, without_private_keys
from tests.lab import cli, files

VALUE = "zq-4f9Xw27LmPa81"
BODY = base64.encodebytes(random.Random(1).randbytes(900)).decode()
KEY = f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}-----END RSA PRIVATE KEY-----\n"
SECRET_FILES = [".env", "a/.env.local", ".env-ci", "stage.env", ".netrc", "keys/id_ed25519",
                "credentials.json", "gcp-credentials.json", ".aws/credentials", "secrets.yaml"]  # fmt: skip


@pytest.fixture(autouse=True)
def secret(monkeypatch):
    monkeypatch.setenv("HUB_TOKEN", VALUE)


def holders(code, text=VALUE):
    return [name for name, data in files(code.graph.root).items() if text.encode() in data]


@pytest.mark.parametrize("state", ["untracked", "staged", "edited", "deleted", "unstaged"])
def test_secret_files_are_left_out_and_named(code, filed, state):
    for name in SECRET_FILES:
        code.write(name, "pin 4711\n")
    if state == "staged":
        code.git("add", "-A")
    elif state != "untracked":
        code.save()
        for name in SECRET_FILES:
            code.write(name, "pin 4712\n")
    if state in ("deleted", "unstaged"):
        code.git("rm", "-qf", *["--cached"] * (state == "unstaged"), *SECRET_FILES)
    code.set_loss(3)
    node, diff = filed()
    assert (len(node.repro["left_out"]), set(node.repro["left_out"])) == (10, {*SECRET_FILES})
    assert (holders(code, "pin 471"), "+LOSS = 3" in diff) == ([], True)


@pytest.mark.parametrize(
    "name", ["env.py", "gym.env.py", "envs/a.yaml", "id_rsa.pub", "tokenizer.json", "secrets.py"]
)
def test_code_with_a_similar_name_is_no_secret_file(name):
    assert not is_secret_file(name)


def test_a_secret_file_stays_one_under_a_new_name(code, filed):
    settings = "".join(f"pin{n} 4711\n" for n in range(9))
    code.write(".env", settings)
    code.save()
    (code.root / ".env").unlink()
    code.write("settings.txt", settings + "more\n")
    assert (filed()[0].repro["left_out"], holders(code, "4711")) == ([".env", "settings.txt"], [])


def test_private_keys_are_known_by_their_content(code, filed):
    code.write("old", KEY)
    code.save()
    code.write("old", KEY.replace(BODY.split()[8], BODY.split()[8][::-1]))
    code.write("new.pem", KEY)
    code.write("robot.json", json.dumps({"private": KEY}))
    code.write("parse.py", f"HEADER = {KEY.splitlines()[0]!r}\n")
    node, diff = filed("cat new.pem; echo after")
    assert (set(node.repro["left_out"]), "HEADER" in diff) == (
        {"old", "new.pem", "robot.json"},
        True,
    )
    assert (holders(code, BODY.split()[7]), "[a private key]\nafter" in node.body) == ([], True)


@pytest.mark.parametrize(
    ("output", "filed"),
    [
        (f"before\n{KEY}after", "before\n[a private key]\nafter"),
        (f"{KEY[99:]}between\n{KEY}", "[a private key]\nbetween\n[a private key]\n"),
        (f"before\n{KEY[:99]}", "before\n[a private key]"),
    ],
    ids=["whole", "start cut off", "end cut off"],
)
def test_only_the_key_is_cut_from_the_output(output, filed):
    assert without_private_keys(output) == filed


def test_a_file_whose_diff_holds_a_value_is_left_out_and_the_rest_applies(code):
    code.write("client.py", f"login('{VALUE}')\n")
    code.write(f"{VALUE}.txt", "x\n")
    code.set_loss(3)
    ran = cli("run", "--json", "--", "true").json
    node = code.graph.show(ran["node"])
    assert (node.repro["left_out"], holders(code)) == (["client.py", "$HUB_TOKEN.txt"], [])
    assert "may hold a secret: client.py" in str(ran["notes"])
    code.git("checkout", "train.py")
    code.git("apply", code.graph.root / node.attachments[0])


@pytest.mark.parametrize("ending", ["", "; exit 1"])
@pytest.mark.parametrize("name", [[], ["exp"]])
def test_a_value_is_masked_wherever_it_would_be_filed(code, name, ending):
    script = f"""echo using {VALUE}; echo {VALUE} >&2; echo '{{"{VALUE}": ["{VALUE}"]}}' > $KNOTEN_RESULTS{ending}"""
    flags = ["--title", f"With {VALUE}", "--section", f"Notes={VALUE}", "--result", f"k={VALUE}",
             "--capture", r"who=using (\S+)", "--capture", f"same=({VALUE})"]  # fmt: skip
    ran = cli("run", *name, *flags, "--", "sh", "-c", script)
    assert (holders(code), VALUE in ran.out + ran.err) == ([], False)
    node = code.graph.show(ran.out.splitlines()[-1].split()[0])
    assert (node.title, "using $HUB_TOKEN" in node.body) == ("With $HUB_TOKEN", True)
    assert ending or node.results["who"] == node.results["same"] == "$HUB_TOKEN"


def test_a_commit_s_subject_broken_results_and_colours_give_nothing_away(code, filed):
    filed()
    code.save(f"Use {VALUE}")
    coloured = r'printf "%.5s\033[1m%s\n" $HUB_TOKEN ${HUB_TOKEN#?????}'
    node, _ = filed(f"{coloured}; printf '%490s%s' x $HUB_TOKEN > $KNOTEN_RESULTS")
    assert (node.title, holders(code, VALUE[:8])) == ("Use $HUB_TOKEN", [])


def test_the_draft_of_a_killed_run_holds_no_secret(code):
    code.write("client.py", VALUE)
    code.run("knoten", "run", "--", "sh", "-c", f"kill -9 $PPID # {VALUE}")
    assert (len(code.graph.frontier().drafts), holders(code)) == (1, [])


def test_a_value_that_arrives_byte_by_byte_is_masked(code):
    script = "import os, time\nfor c in os.environb[b'HUB_TOKEN'] + b' zq': os.write(1, bytes([c])); time.sleep(.01)"
    assert cli("run", "--", sys.executable, "-c", script).out.startswith("$HUB_TOKEN zq\n")


@given(st.lists(st.sampled_from(["ab", "a", "b", "\n", "ab" * 6, "ab" * 6 + "c", "c"])), st.data())
def test_a_stream_is_masked_alike_however_it_is_cut(pieces, data):
    secrets, text = Secrets([("A_KEY", "ab" * 6), ("B_KEY", "ab" * 6 + "cab")]), "".join(pieces)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)))))
    shown = held = ""
    for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True):
        masked, held = secrets.mask_start(held + text[start:end])
        shown += masked
    assert shown + secrets.mask(held) == secrets.mask(text)


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("OPENAI_API_KEY", "x" * 12, True),
        ("PGPASSWORD", "correct horse battery", True),
        ("db_pass", VALUE, True),
        ("AWS_SECRET_ACCESS_KEY", "/Kq7MDfNG/bPxRfiCYzT9aLKEYwJalrXUtnFEMI0", True),
        ("GH_PAT", VALUE, True),
        ("PAT_FOR_CI", VALUE, True),
        ("SEARCH_PATH", VALUE, False),
        ("PATTERN", VALUE, False),
        ("COMPAT", VALUE, False),
        ("API_KEY", "x" * 11, False),
        ("MAX_TOKENS", "1000000000000", False),
        ("TOKEN_RATE", "0.000000000125", False),
        ("SSH_KEY", "/home/Ada/keys/deploy", False),
        ("KEY_FILE", "config/deploy.pem", False),
        ("TOKENIZER", "bert-base-uncased", False),
        ("KEYBOARD", "international", False),
    ],
)
def test_what_counts_as_a_secret(name, value, is_secret):
    assert Secrets([(name, value)]).mask(value) == (f"${name}" if is_secret else value)


@pytest.mark.parametrize("value", [VALUE, 'it\'s a $ecret "*" word'])
def test_the_stored_command_gives_the_same_words(value):
    words = ["printf", "%s|", value, f"--key={value}x", f"a b {value}"]
    lines = [shlex.join(words), *[f'printf "%s|" "a {value}x" \\\'{value}'] * (value == VALUE)]
    for line in lines:
        stored = Secrets([("K_KEY", value)]).mask_command(line)
        said = [
            subprocess.check_output(["/bin/sh", "-c", each], env={"K_KEY": value})
            for each in (line, stored)
        ]
        assert (value[-6:] in stored, said[0]) == (False, said[1])


def test_a_rerun_takes_the_value_from_the_environment(code, filed, monkeypatch):
    command = ["sh", "-c", 'echo "n=${#1} $1"', "-", VALUE]
    node, _ = filed(command, "exp", capture={"n": r"n=(\d+)"})
    assert (node.repro["variables"], "$HUB_TOKEN" in node.repro["cmd"]) == (["HUB_TOKEN"], True)
    assert (code.graph.rerun("exp", yes=True).supports, holders(code)) == (True, [])
    monkeypatch.delenv("HUB_TOKEN")
    with pytest.raises(NotRerun, match="needs a value for HUB_TOKEN"):
        code.graph.rerun("exp", yes=True)


def test_variables_from_dot_env_and_from_the_command_itself_count(code, filed):
    code.write(".env", 'export DB_PASSWORD="from-the-file-77"\n')
    node, _ = filed(["env", "MY_KEY=from-the-line-77", "sh", "-c", "cat .env; echo $MY_KEY"])
    assert (holders(code, "from-the-"), 'MY_KEY="$MY_KEY"' in node.repro["cmd"]) == ([], True)


SETTINGS = {
    ".env.local": "DB_PASSWORD=from-a-file-01\n",
    "prod.env": "db_password=from-a-file-02;(&x # why\n",
    ".envrc": "export A=1 GH_PAT='from-a-file-03'\n",
    "deploy/eu/stage.env": 'API_KEY="from-a-file-04$"\r\n',
    "config/secrets.yaml": "hub:\n  api-key: from-a-file-05\n",
    "credentials.json": '{"user": "ada", "token": "from-a-file-06", "n": 1}',
    ".aws/credentials": "[default]\naws_secret_access_key = from-a-file-07\n",
}


@pytest.mark.parametrize("state", ["untracked", "ignored", "tracked"])
def test_variables_count_from_every_file_that_is_secret_by_name(code, filed, state):
    for name, text in SETTINGS.items():
        code.write(name, text)
    if state == "ignored":
        code.write(".gitignore", "\n".join(SETTINGS))
    elif state == "tracked":
        code.save()
    code.write("show.sh", f"cat {' '.join(SETTINGS)}")
    node, _ = filed("sh show.sh")
    assert holders(code, "from-a-file") == []
    assert "db_password=$db_password # why\n" in node.body
    assert '"user": "ada", "token": "$token"' in node.body


def test_variables_count_from_a_secret_file_that_the_command_names(code, filed):
    code.write("../elsewhere/prod.env", "DB_PASSWORD=from-a-file-01\n")
    filed(["sh", "-c", ". ../elsewhere/prod.env; echo $DB_PASSWORD"])
    assert holders(code, "from-a-file") == []


def test_secret_files_count_outside_a_repository(code, filed, tmp_path):
    code.write("../plain/.env.local", "DB_PASSWORD=from-a-file-01\n")
    node, _ = filed("cat .e*", folder=tmp_path / "plain")
    assert "DB_PASSWORD=$DB_PASSWORD" in node.body


def test_an_imported_commit_is_screened_too(code):
    code.write(".env", "pin 4711\n")
    code.write("client.py", VALUE)
    commit = code.save()
    log = code.write("log.csv", f"commit,loss,status,description\n{commit},1,keep,Log in\n")
    (node_id,) = code.graph.import_file(log, metric="loss:min").nodes
    assert code.graph.show(node_id).repro["left_out"] == ["client.py", ".env"]
    assert holders(code) + holders(code, "pin 4711") == []


def test_a_metric_s_name_is_no_secret(code, monkeypatch):
    monkeypatch.setenv("METRIC_KEY", "val_accuracy")
    command = """echo '{"val_accuracy": 0.5}' > $KNOTEN_RESULTS"""
    ran = code.graph.run(command, metric="val_accuracy:max")
    assert (ran.results, code.graph.rerun(ran.node, yes=True).supports) == (
        {"val_accuracy": 0.5},
        True,
    )


@pytest.mark.parametrize("committed", [False, True])
def test_no_secret_reaches_the_edit_as_it_comes_or_goes(code, filed, committed):
    filed()
    for loss, text in enumerate([f"TOKEN = '{VALUE}'\n", "TOKEN = None\n"], 2):
        code.write("hub.py", text)
        code.write(".env", f"pin 471{loss}\n")
        code.write("deploy", KEY if loss == 2 else "")
        code.set_loss(loss)
        if committed:
            code.save()
        node, _ = filed()
        assert f"+LOSS = {loss}" in (code.graph.root / f"nodes/{node.id}.md").read_text()
    assert holders(code) + holders(code, "pin 471") + holders(code, BODY[:40]) == []


def test_no_secret_reaches_the_parameters(code):
    typed = VALUE[::-1]
    flags = ["--param", f"auth=Bearer {VALUE}", "--param", f"WANDB_API_KEY={typed}"]
    ran = cli("run", "--json", *flags, "--param", "sort_key=validation_loss", "--", "true")
    assert ran.json["run"]["params"] == {
        "auth": "Bearer $HUB_TOKEN",
        "WANDB_API_KEY": "$WANDB_API_KEY",
        "sort_key": "validation_loss",
    }
    code.graph.run("true", params={"hub": {"tokens": [VALUE]}, VALUE: 1})
    assert holders(code) + holders(code, typed) == []


def test_no_secret_reaches_the_results_of_a_seed(code):
    ran = code.graph.run("""echo "{\\"who\\": \\"$HUB_TOKEN-{seed}\\"}" >$KNOTEN_RESULTS""", seeds=2)  # fmt: skip
    assert (holders(code), holders(code, "$HUB_TOKEN-1")) == ([], [f"nodes/{ran.node}.md"])
