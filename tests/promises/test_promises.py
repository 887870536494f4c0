"""Programs keep working, and stored graphs keep opening. Never edit format-1/ to make these pass."""

import shutil

import pytest

from tests.lab import Lab, files
from tests.promises.surface import STORED, offered, promised

ROOT_OF_TRUST = "SHA256:9MLZ8t8Cc8zZ+g9S4czPTMwt14ZSkMN5Rw2dRfekwcc"


def test_the_public_surface_only_grows(tmp_path):
    now = offered(tmp_path)
    assert promised() - now == set(), "programs rely on these"
    assert now - promised() == set(), "run `make docs` to promise these"


@pytest.fixture
def stored(tmp_path):
    lab = Lab(shutil.copytree(STORED, tmp_path / "stored"))
    yield lab.graph
    assert files(lab.root) == files(STORED)


def test_a_graph_of_format_1_opens_whole(stored):
    checked = stored.validate()
    assert (checked.valid, checked.unreadable, checked.missing_mounts) == (True, [], None)
    assert {row.id: row.status for row in stored.index(within="all").nodes} == {
        "dataset-tiny-stories-26f0": "",
        "exp-warmup": "alive",
        "gate-example": "active",
        "hyp-warmup": "dead",
        "observation-it-has-duplicates-e357": "",
        "question-graph": "open",
        "run-night-0001-df17": "kept",
        "run-night-0002-0ef4": "discarded",
        "source-paper": "active",
        "survey:finding-noise": "retracted",
    }
    assert stored.show("hyp-warm").why_it_died == "The gain is within the noise."
    experiment = stored.show("exp-warmup")
    assert experiment.in_question
    assert experiment.attachments == ["attachments/exp-warmup/losses.csv"]
    assert stored.kg.get("Tiny stories")["id"] == "26f06cf9-a558-410f-9c35-adb1783120ce"
    assert len(stored.kg.list(kind="event")["items"]) == 19


def test_its_verdicts_verify_and_derive_again(stored):
    audit, replay = stored.govern.audit(root=ROOT_OF_TRUST), stored.govern.replay()
    assert (audit.verdicts, audit.violations, audit.incomplete) == (14, [], [])
    assert (replay.differing, replay.incomplete) == ([], [])
