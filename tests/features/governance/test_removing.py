from tests.daily.test_remove import follow
from tests.features.governance.office import key, note


def test_removals_are_sealed_and_the_first_release_audits_them(office, release, team, tmp_path):
    team("sam")
    nora = office.by("nora")
    note(nora, "slip", results={"los": 1})
    nora.attach("slip", [office.write(tmp_path / "plot.txt", "x")])
    with office.denied("north"):
        office.by("sam").remove("slip")
    assert nora.remove("slip").verdict_id
    assert not any(b".knoten.removed" in file.read_bytes() for file in office.verdict_files())
    with office.denied("north"):
        office.by("sam").remove(undo=True)
    nora.sync()
    nora.remove(undo=True)
    nora.sync()
    nora.update("slip", unset="los", results={"loss": 1}, amend="Misspelt.")
    nora.sync()
    refusal = office.cli_by("nora", "remove", "slip").err
    follow(office, refusal, "If it never belonged", KNOTEN_KEY=str(key("nora")))
    assert office.git("status", "--porcelain") == ""
    assert (office.audit(), office.graph.govern.replay().differing) == (([], []), [])
    assert release.accepts(office)
