"""An intact graph's records are sufficient, and a damaged one is told what it lacks."""

import contextlib
import json
import shutil

import pytest

from knoten import KnotenError
from tests.features.governance.office import Office, note, public
from tests.features.governance.test_policies import REVIEWED, asks, tally
from tests.lab import cli
from tests.promises.surface import STORED


def lacking(office):
    return [judged.lacking for judged in office.graph.govern.evidence().judged if judged.lacking]


def test_every_kind_of_verdict_is_sufficient(team):
    one, other = team("one"), team("other")
    keeper, nora = one.by("keeper"), one.by("nora")
    one.enact(REVIEWED)
    nora.govern.delegate("bot", public("bot"), "north")
    keeper.govern.approve(asks(one, lambda: tally(nora)))
    tally(nora)
    keeper.govern.reject(asks(one, lambda: tally(nora, "u")))
    keeper.govern.revoke("bot")
    for refused in (
        lambda: note(nora, "x", "south"),
        lambda: note(one.by("stranger"), "x"),
        lambda: note(one.by("bot"), "x"),
        lambda: nora.update("absent", tags="a"),
    ):
        with pytest.raises(KnotenError):
            refused()
    one.node("north/by-hand")
    keeper.govern.acknowledge("Restored.")
    note(other.by("sam"), "s", "south")
    other.by("sam").sync()
    nora.sync()
    assert lacking(one) == []
    count = len(one.verdict_files())
    assert one.cli("govern", "evidence").out == (
        f"✓ Enough to reconstruct the decision: {count} of {count} records\n"
        f"✓ Signature verified: {count} of {count} records\n"
    )


def test_the_first_release_s_records_are_sufficient(tmp_path):
    assert lacking(Office(shutil.copytree(STORED, tmp_path / "stored"))) == []


def test_a_refusal_that_kept_no_arguments_lacks_them(office):
    office.enact("keep_refused: hash")
    with contextlib.suppress(KnotenError):
        office.by("nora").update("absent", tags="a")
    assert lacking(office) == [["what the command was asked to do"]]


@pytest.mark.parametrize(
    ("part", "key", "value", "said"),
    [
        ("trace", "target", [], "It lacks the files that it touches."),
        ("trace", "graph", [], "It lacks the partitions that it touches."),
        ("trace", "instant", None, "It lacks the time of the write."),
        ("trace", "evaluations", 5, "It lacks what each rule found."),
        ("trace", "executor", "sam", "It lacks one writer (it names nora and sam)."),
        ("policy", "grants", ["south"], "It lacks a grant that covers the write."),
        ("policy", "grants", [], "It lacks the writer's grants."),
        ("policy", "rules", [], "It lacks the text of its rules."),
        ("trace", "target", ["nodes/north/b.md"], "it was changed after it was signed."),
        ("verdict", "outcome", "deny", "it was changed after it was signed."),
        ("verdict", "signed", None, "It has no signature, or no signed text, to verify."),
    ],
)
def test_damage_is_told_in_words(office, part, key, value, said):
    verdict_id = note(office.by("nora"), "a").verdict_id
    exported = office.cli("govern", "evidence", verdict_id, "--json").json
    exported["decisions"][0][part][key] = value
    out = cli("govern", "evidence", "--read", office.write("../e.json", json.dumps(exported))).out
    assert f"Record 1: verdict {verdict_id[:12]} commit by " in out
    assert said in out
