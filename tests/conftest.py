import os
import shutil
import sys
from pathlib import Path

import hypothesis
import pytest

pytest.register_assert_rewrite("tests.lab", "tests.features.governance.office")

from tests.lab import DATA, REPOSITORY, Lab, team_of  # noqa: E402

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", "200")),
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_machine(tmp_path_factory, monkeypatch):
    """A home, a cache and a git configuration that no other test and no user shares."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(
        "[user]\nname = Tester\nemail = tester@example.org\n[init]\ndefaultBranch = main\n"
    )
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "KNOTEN_", "XDG_", "CKC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("KNOTEN_CACHE_DIR", str(home / "cache"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.chdir(home)


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "lab", "name: lab\n")


@pytest.fixture
def team(lab, tmp_path):
    return team_of(lab, tmp_path)


@pytest.fixture
def settled(monkeypatch):
    """Trust stat data at once, as the cache does for files that are a few seconds old."""
    monkeypatch.setattr("knoten.store.folder.SETTLING_NS", 0)


@pytest.fixture
def example(tmp_path):
    return Lab(shutil.copytree(REPOSITORY / "examples/tours", tmp_path / "tours"))


@pytest.fixture
def rl_reward(tmp_path):
    if not DATA.is_dir():
        pytest.skip("other people's data is not here")
    root = tmp_path / "rl-reward"
    shutil.copytree(DATA / "graphs/rl-reward", root, copy_function=shutil.copyfile)
    for folder in (root, root / "nodes"):
        folder.chmod(0o755)
    return Lab(root)
