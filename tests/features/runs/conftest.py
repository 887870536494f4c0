import pytest

from knoten import Graph
from tests.lab import Lab

TRAIN = """\
import sys
LOSS = 1.0
print("warmup: 0")
print("loss:", LOSS)
"""


@pytest.fixture
def code(tmp_path, monkeypatch):
    """A repository with a script, and a graph inside it. It is the working folder."""
    folder = tmp_path / "code"
    folder.mkdir()
    (folder / "train.py").write_text(TRAIN)
    (folder / "graph.yaml").touch()
    code = Lab(folder)
    (folder / "graph.yaml").unlink()
    code.save("Start")
    Graph.init("memory", parent=folder)
    code.graph = Graph(folder / "memory")
    code.set_loss = lambda loss: code.write("train.py", TRAIN.replace("1.0", str(loss)))
    monkeypatch.chdir(folder)
    return code


@pytest.fixture
def filed(code):
    """Runs a command, and gives the node that it filed and that node's diff."""

    def file(command="true", *arguments, **options):
        node = code.graph.show(code.graph.run(command, *arguments, **options).node)
        diffs = [(code.graph.root / path).read_text() for path in node.attachments or ()]
        return node, "".join(diffs)

    return file
