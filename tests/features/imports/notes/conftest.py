import pytest


class Notes:
    """A folder of notes beside a graph."""

    def __init__(self, lab, root):
        self.lab, self.root = lab, root

    def write(self, files):
        for path, content in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def bring(self, files=None, path=""):
        """Writes these files, imports the folder, and gives the report."""
        self.write(files or {})
        return self.lab.graph.import_file(self.root / path).notes_imported

    def beside(self, path):
        return Notes(self.lab, self.root.parent / path)

    def node(self, name):
        return self.lab.graph.show(f"note-{name}")

    def text(self, name):
        """A note's body below its title."""
        return self.node(name).body.partition("\n\n")[2]

    def targets(self, name):
        return [link["to"] for link in self.node(name).links]


@pytest.fixture
def vault(lab, tmp_path):
    return Notes(lab, tmp_path / "vault")
