import pytest

from tests.lab import team_of


@pytest.fixture
def team(lab, tmp_path):
    return team_of(lab, tmp_path)
