"""An alias hides no deletion in a governed graph."""


def test_a_seal_refuses_a_deletion_behind_an_alias(office):
    office.node("north/h", status="dead", body="# Dropout helps\n")
    office.by("nora").govern.seal()
    (office.root / "nodes/north/h.md").unlink()
    office.node("north/other", knoten="{aliases: [h]}")
    with office.denied("deleted-record"):
        office.by("nora").govern.seal()
    assert office.cli("govern", "audit", "--strict").code == 1
    office.by("nora").govern.seal(amend="Filed in the wrong graph.")
    assert office.is_sound()
