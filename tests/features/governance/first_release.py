"""The first release, and a graph that it wrote under one of its faults."""

import shutil
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.features.governance.office import Office, key
from tests.lab import run
from tests.promises.release import FIRST, source_of


class Release:
    """Its command line, run from its source in this repository's history."""

    def __init__(self, folder):
        self._source = source_of(FIRST, folder)

    def cli(self, office, name, *arguments):
        settings = {"PYTHONPATH": str(self._source), "KNOTEN_KEY": str(key(name))}
        return run("python", "-m", "knoten", *arguments, cwd=office.root, **settings)

    def accepts(self, office):
        checks = (["audit", "--strict"], ["replay"])
        return [self.cli(office, "keeper", "govern", *check).code for check in checks] == [0, 0]


def write_stored_key(path):
    """The key that keeps the stored graph. It follows from a fixed seed, and guards nothing."""
    private = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
    form = serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH
    Path(path).write_bytes(private.private_bytes(*form, serialization.NoEncryption()))


def stored_from_fault(folder):
    """A second placement that `single-placement` admitted, since it has a variable `?from`."""
    write_stored_key(Path.home() / "keeper")
    return Office(shutil.copytree(Path(__file__).parent / "stored/from-fault", folder / "stored"))
