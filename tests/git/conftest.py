import pytest

from tests.lab import Lab, git


@pytest.fixture
def team(lab, tmp_path):
    """Makes clones of one bare repository, to which `lab` is pushed at the first call."""
    hub = tmp_path / "hub.git"

    def clone(name):
        if not hub.exists():
            git(tmp_path, "init", "-q", "--bare", hub)
            lab.save()
            lab.git("remote", "add", "origin", hub)
            lab.graph.sync()
        git(tmp_path, "clone", "-q", "-c", f"user.name={name}", hub, name)
        return Lab(tmp_path / name)

    clone.tip = lambda: git(hub, "rev-parse", "main")
    return clone
