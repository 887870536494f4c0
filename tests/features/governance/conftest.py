import shutil

import pytest

from tests.features.governance.first_release import Release
from tests.features.governance.office import Office
from tests.lab import REPOSITORY, team_of


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path / "lab", "name: lab\n").found(nora="north", sam="south")


@pytest.fixture
def households(tmp_path):
    root = shutil.copytree(REPOSITORY / "examples/households", tmp_path / "households")
    return Office(root).found(nora="north")


@pytest.fixture
def team(office, tmp_path):
    return team_of(office, tmp_path)


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release"))
