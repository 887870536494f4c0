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


def test_one_that_the_first_release_sealed_is_uncovered_until_acknowledged(office, release):
    office.node("north/h", status="dead", body="# Dropout helps\n")
    office.by("nora").govern.seal()
    (office.root / "nodes/north/h.md").unlink()
    office.node("north/other", knoten="{aliases: [h]}")
    assert release.cli(office, "nora", "govern", "seal").code == 0
    assert office.audit() == ([], ["decisions"])
    office.by("keeper").govern.acknowledge("It was filed twice.")
    assert office.audit() == ([], [])
