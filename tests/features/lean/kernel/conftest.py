import pytest

from tests.features.lean.sums import enter_sums


@pytest.fixture
def sums(tmp_path, monkeypatch):
    return enter_sums(tmp_path, monkeypatch)
