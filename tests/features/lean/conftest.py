import shutil

import pytest

from tests.features.lean.sums import EXAMPLE, LAKE, program


@pytest.fixture
def sums(tmp_path, monkeypatch):
    """Goes into a copy of the project. A file `build.code` or `env.code` makes that call fail."""
    folder = shutil.copytree(EXAMPLE, tmp_path / "sums")
    monkeypatch.setenv("CKC_LAKE", str(program(tmp_path / "lake", LAKE)))
    monkeypatch.chdir(folder)
    return folder
