"""A governed graph, and people with real keys."""

import contextlib
import json
import os
from datetime import timedelta
from pathlib import Path
from unittest import mock

import pytest

from knoten import Graph, Refused
from knoten.features.governance.verdict import Signed
from knoten.features.signing.keys import VERDICT, Signer
from tests.lab import Lab, clock, files, run


def key(name, kind="ed25519"):
    path = Path.home() / name
    if not path.exists():
        assert run("ssh-keygen", "-q", "-t", kind, "-N", "", "-f", path, cwd=path.parent).code == 0
    return path


def public(name):
    return f"{key(name)}.pub"


def note(graph, name, partition="north", **more):
    return graph.commit(name, **{"type": "source", "partition": partition} | more)


class Office(Lab):
    def by(self, name, later=0):
        return Graph(self.root, key=key(name), clock=lambda: clock() + timedelta(seconds=later))

    def cli_by(self, name, *arguments):
        with mock.patch.dict(os.environ, KNOTEN_KEY=str(key(name))):
            return self.cli(*arguments)

    def found(self, **grants):
        self.by("keeper").govern.init("keeper")
        for name, partitions in grants.items():
            self.by("keeper").govern.grant(name, public(name), partitions)
        return self

    def enact(self, policies):
        """Replace the policies, which are YAML text."""
        text = (self.root / "governance.yaml").read_text()
        self.write("governance.yaml", f"{policies}\n{text[text.index('principals:') :]}")
        return self.by("keeper").govern.seal()

    def verdict_files(self):
        return sorted(self.root.glob("verdicts/*/*.json"))

    def audit(self, **options):
        found = self.graph.govern.audit(**options)
        return (
            [each.check for each in found.violations],
            [each.check for each in found.incomplete if each.uncovered],
        )

    def is_sound(self):
        replayed = self.graph.govern.replay()
        assert (self.audit(), replayed.differing) == (([], []), [])
        return not replayed.incomplete

    def forge(self, signer, change, file=None):
        """Sign a verdict that the gate would not have: the last one, after `change`."""
        file = file or self.verdict_files()[-1]
        signed = Signed.read(file.read_bytes())
        change(signed.verdict)
        signed = Signed.of(signed.verdict, signed.contents)
        signed = signed._replace(signature=Signer(key(signer)).sign(signed.message, VERDICT))
        file.unlink()
        return self.write(signed.path, signed.to_bytes())

    @contextlib.contextmanager
    def denied(self, match):
        """The write is turned down, and its verdict is all that is left of it."""
        before = files(self.root)
        with pytest.raises(Refused, match=match) as caught:
            yield caught
        after = files(self.root)
        (new,) = after.keys() - before.keys()
        assert json.loads(after.pop(new))["verdict"]["outcome"] == "deny"
        assert (after, caught.value.verdict_id in new) == (before, True)
