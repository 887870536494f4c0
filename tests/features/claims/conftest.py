import pytest

from knoten import Graph
from tests.features.claims.proofs import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "proofs")


@pytest.fixture
def fixture(tmp_path):
    def graph(*messages, registry=None):
        (tmp_path / "h.commits").write_text("\n---\n".join(messages))
        (tmp_path / "claims.toml").write_text(registry or "")
        return Graph(fixture=tmp_path / "h.commits")

    return graph
