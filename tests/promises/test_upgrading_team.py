"""A team upgrades one member at a time, so the released version and this one take turns."""

import json
import sys

import pytest

from tests.features.governance.office import key, public
from tests.lab import REPOSITORY, files, git, run
from tests.promises.release import RELEASES, source_of

POST_MORTEM = (
    *("--field", "cause=no_signal"),
    *("--section", "Why it died=No effect."),
    *("--section", "What would reopen this=More data."),
)
POLICY = "policies: [{id: named, targets: idea, claim: 'ASK { $target :name ?name }'}]\n"


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory):
    return source_of(request.param, tmp_path_factory.mktemp("released"))


class Member:
    """Someone with a clone, a key and one version of knoten, which their hooks run too."""

    def __init__(self, name, root, source):
        self.name, self.root = name, root
        self._environment = {"PYTHONPATH": str(source), "KNOTEN_KEY": str(key(name))}
        where = self._python("-c", "import knoten; print(knoten.__file__)", cwd=root.parent)
        assert where.out.startswith(str(source))

    def _python(self, *arguments, cwd):
        return run(sys.executable, *arguments, cwd=cwd, **self._environment)

    def tries(self, *arguments, cwd=None):
        return self._python("-m", "knoten", *arguments, cwd=cwd or self.root)

    def does(self, *arguments, cwd=None):
        ran = self.tries(*arguments, cwd=cwd)
        assert ran.code == 0, f"{self.name}: {arguments}\n{ran.out}{ran.err}"
        return ran.out

    def works(self):
        """A day's work, with an edit to the node that the whole team shares."""
        name = self.name
        self.does("commit", name, "--type", "idea", "--status", "open", "--title", f"By {name}")
        self.does("update", name, "--status", "dead", *POST_MORTEM)
        self.does("rename", name, f"idea-{name}")
        self.does("update", "shared", "--result", f"{name}=1")
        self.does("run", "--series", name, "--metric", "loss:min", "--capture", r"loss=(\S+)",
                  "--title", "A try", "--", "echo", "0.5")  # fmt: skip


@pytest.mark.parametrize("governed", [False, True])
@pytest.mark.parametrize("founder", ["old", "new"])
def test_two_versions_take_turns(released, tmp_path, founder, governed):
    sources = {"old": released, "new": REPOSITORY / "src"}
    names = sorted(sources, key=lambda name: name != founder)
    first, second = team = [Member(name, tmp_path / name, sources[name]) for name in names]
    git(tmp_path, "init", "-q", "--bare", "hub.git")
    first.does("init", first.name, cwd=tmp_path)
    git(first.root, "remote", "add", "origin", tmp_path / "hub.git")
    if governed:
        (first.root / "governance.yaml").write_text(POLICY)
        first.does("govern", "init", "--as", first.name)
        first.does(
            "govern", "grant", second.name, "--public-key", public(second.name), "--partition", "*"
        )
    first.does("commit", "shared", "--type", "experiment", "--status", "open", "--title", "Shared")
    first.does("sync")
    start = git(first.root, "rev-parse", "HEAD")
    git(tmp_path, "clone", "-q", "hub.git", second.name)
    second.does("hook")

    for member in team:
        member.works()
    for member in (second, first, second):  # so the first joins the two lines of work
        member.does("sync")
    first.does("update", "shared", "--tag", "late")
    second.does("update", "shared", "--result", f"{second.name}=2", "--amend", "A slip.")
    for member in (first, second, first):  # and now the second does
        member.does("sync")

    assert files(first.root) == files(second.root)
    for member in team:
        member.does("validate", "--against", start)
        shown = json.loads(member.does("show", "shared", "--json"))
        assert shown["results"] == {first.name: 1, second.name: 2}
        if governed:
            member.does("govern", "audit", "--strict", "--against", start)
            assert json.loads(member.does("govern", "replay", "--json"))["differing"] == []
