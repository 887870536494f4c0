"""A pointer comes from a stranger, and the error for a missing graph says where to look."""

import re

import pytest

from knoten import Graph, InvalidInput
from knoten.store.git.addresses import beside, check_address, without_credentials
from tests.lab import Lab, cli, git, run


@pytest.fixture
def code(tmp_path):
    git(tmp_path, "init", "-q", "code")
    return tmp_path / "code"


BAD_POINTERS = [
    ('folder = "../lab"', "inside the project"),
    ('folder = "/lab"', "inside the project"),
    ('folder = "."', "inside the project"),
    ('folder = ".git/hooks"', "outside .git"),
    ('folder = "a/.GIT./b"', "outside .git"),
    ('folder = "link"', "symbolic link"),
    ('folder = "link/deeper"', "symbolic link"),
    ('folder = "bare/hooks"', "git's own files"),
    ('folder = "a\\nb"', "control characters"),
    ('folder = "m"\nremote = "/a\\u001b[2J"', "control characters"),
    ('folder = "m"\nremote = 3', "must be text"),
    ('folder = "m"\nremote = "--version"', "the remote must be"),
    ('folder = "m"\nremote = "ext::true"', "the remote must be"),
    ('folder = "m"\nbranch = "--bare"', "name of a branch"),
    ('remote = "/a"', "needs a line"),
    ("folder = ", "invalid TOML"),
    ("folder = " + "[" * 3000, "invalid TOML"),
    ("#" * 5000, "4 KiB"),
    ("\udcff", "not UTF-8"),
]


@pytest.mark.parametrize(("text", "cause"), BAD_POINTERS, ids=range(len(BAD_POINTERS)))
def test_a_bad_pointer_is_named_and_not_followed(code, lab, text, cause):
    (code / "link").symlink_to(lab.root)
    git(code, "init", "-q", "--bare", "bare")
    (code / "knoten.toml").write_bytes(text.encode(errors="surrogateescape"))
    before = sorted(code.iterdir())
    for command in ("frontier", "clone"):
        ran = cli("-C", code, command)
        assert (ran.code, cause in ran.err, "knoten.toml" in ran.err) == (1, True, True), ran.err
    assert sorted(code.iterdir()) == before


def test_a_pointer_that_is_a_link_is_not_read(code, lab):
    (code / "knoten.toml").symlink_to(lab.root / "graph.yaml")
    assert "plain file" in cli("-C", code, "frontier").err


@pytest.mark.parametrize(
    ("address", "public"),
    [
        ("https://ada:p@ss@git.invalid:8443/m.git", "https://git.invalid:8443/m.git"),
        ("https://token@git.invalid/m.git?token=x#y", "https://git.invalid/m.git"),
        ("ssh://git:pass@git.invalid/m.git", "ssh://git@git.invalid/m.git"),
        ("git:pass@git.invalid:m.git", "git@git.invalid:m.git"),
        ("git@git.invalid:lab/m.git", "git@git.invalid:lab/m.git"),
        ("/srv/a@b?.git", "/srv/a@b?.git"),
    ],
)
def test_credentials_are_taken_out(address, public):
    assert without_credentials(address) == public
    check_address(public)


@pytest.mark.parametrize(
    "address",
    ["fd::3", "x://h/m", "ssh://-x/m", "ssh://-x@h/m", "-x:m", "h:-x", "m.git", "https://t@h/m"],
)
def test_an_address_that_a_pointer_may_not_hold(address):
    with pytest.raises(InvalidInput):
        check_address(address)


@pytest.mark.parametrize("host", ["https://git.invalid/", "git@git.invalid:"])
def test_a_relative_address_stays_on_its_host(host):
    assert beside(f"{host}lab/code.git", "../m.git") == f"{host}lab/m.git"
    with pytest.raises(InvalidInput, match="leads out"):
        beside(f"{host}lab/code.git", "../../../other/m.git")


@pytest.mark.parametrize("text", ['folder = "memory"\nremote = "/nowhere.git"', "broken"])
def test_a_pointer_that_leads_nowhere_does_not_hide_the_commits(code, text):
    git(code, "commit", "--allow-empty", "-m", "conjecture: it holds\n\nClaim-ID: it-holds")
    before = cli("-C", code, "index")
    (code / "knoten.toml").write_text(text)
    assert (before.code, cli("-C", code, "index")) == (0, before)


def test_the_git_setting_comes_before_the_pointer(code):
    for name in ("pointed", "mine"):
        Lab(code / name, f"name: {name}\n")
    (code / "knoten.toml").write_text('folder = "./pointed/"\nlater = true')
    assert Graph(code).root == code / "pointed"
    git(code, "config", "knoten.graph", "mine")
    assert Graph(code).root == code / "mine"


@pytest.mark.parametrize("name", ["memory", "-it's $here"])
@pytest.mark.parametrize("place", ["code", "no-git"])
def test_a_graph_one_folder_down_is_named_with_commands_that_work(code, name, place):
    top = code.parent / place
    Lab(top / name, "name: lab\n")
    lost = run("knoten", "frontier", cwd=top).err
    once, for_good = re.findall(r"(?:For one command|From now on): (.*)", lost)
    assert run("sh", "-ec", f"{once}\n{for_good}\nknoten frontier", cwd=top).code == 0


def test_only_a_few_graphs_are_named(code, monkeypatch):
    for name in "abcdefg":
        Lab(code / name, "name: lab\n")
    monkeypatch.chdir(code)
    assert "There are graphs in a, b, c, d, e and 2 more." in cli("frontier").err
