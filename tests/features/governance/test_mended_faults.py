"""Verdicts that the first release decided under a fault, and its audit of those of today."""

import pytest

from knoten import Graph, Refused
from tests.features.governance.first_release import stored_from_fault
from tests.features.governance.office import Office, key, note, public
from tests.features.governance.test_parsed_claims import COMMENTED, claiming
from tests.features.governance.test_policies import REVIEWED, asks, tally

TALLY = ("commit", "t", "--type", "tally", "--partition", "north")


def test_a_verdict_stored_under_the_from_fault_is_uncovered_until_it_is_acknowledged(tmp_path):
    office = stored_from_fault(tmp_path)
    admitted = office.graph.govern.verdicts().verdicts[-1]
    assert (admitted.outcome, office.graph.show("h1-north").sealed_by) == ("allow", "keeper")
    (finding,) = office.graph.govern.audit().incomplete
    assert (finding.subject, "placed already" in finding.message) == (admitted.id, True)
    assert office.audit() == ([], ["decisions"])
    assert [office.cli("govern", "audit", *flag).code for flag in ([], ["--strict"])] == [0, 1]
    replayed, printed = office.graph.govern.replay(), office.cli("govern", "replay")
    assert [(row.id, row.derived, row.uncovered) for row in replayed.incomplete] == [
        (admitted.id, "deny", True)
    ]
    assert (replayed.differing, printed.code, "uncovered" in printed.out) == ([], 0, True)

    assert office.by("keeper").govern.acknowledge("Counted twice.").sealed == [admitted.id]
    assert (office.is_sound(), office.cli("govern", "audit", "--strict").code) == (True, 0)
    assert [row.id for row in office.graph.govern.replay().acknowledged] == [admitted.id]
    assert "uncovered" not in office.cli("govern", "replay").out
    with office.denied("placed already"):
        office.by("keeper").commit("third", type="placement", links={"places": "h1"})


def test_the_fault_excuses_no_forgery(tmp_path):
    office = stored_from_fault(tmp_path)
    office.forge("keeper", lambda verdict: verdict.evaluations.pop())
    assert office.audit() == (["decisions"], [])
    assert len(office.graph.govern.replay().differing) == 1


@pytest.mark.parametrize(
    ("policies", "code"),
    [
        (claiming("ASK { $target :id ?id . ?from :id ?id }"), 1),
        (claiming("ASK { $target :name ?n }") + "\n    probe: ASK { ?from :id ?id }", 0),
        (claiming("ASK { $target :id ?id FILTER(STRLEN('$target') > 7) }"), 0),
        (claiming("ASK { FILTER NOT EXISTS { $target <urn:knoten:ns#retracted> true } }"), 0),
        (f"policies:\n  - id: p\n    targets: tally\n    {COMMENTED}", 0),
    ],
)
def test_every_kind_of_misread_policy_leaves_uncovered_verdicts(office, release, policies, code):
    text = (office.root / "governance.yaml").read_text()
    office.write("governance.yaml", f"{policies}\n{text[text.index('principals:') :]}")
    assert release.cli(office, "keeper", "govern", "seal").code == 0
    assert release.cli(office, "nora", *TALLY, "--result", "n=2").code == code
    last, found = office.graph.govern.verdicts().verdicts[-1].id, office.graph.govern.audit()
    assert (found.violations, last in [f.subject for f in found.incomplete if f.uncovered]) == (
        [],
        True,
    )
    Graph(office.root, key=key("keeper")).govern.acknowledge("Known.")
    assert office.is_sound()


def test_stored_shapes_that_never_looked_stop_writes_until_they_are_replaced(office, release):
    shape = "[] sh:targetClass kn:tally ; sh:sparql [ sh:select 'SELECT $this { %s }' ] ."
    office.write("shapes.ttl", shape % "GRAPH ?g { $this ?p ?o }")
    text = (office.root / "governance.yaml").read_text()
    office.write("governance.yaml", f"shapes: shapes.ttl\n{text}")
    assert release.cli(office, "keeper", "govern", "seal").code == 0
    with office.denied("as one graph"):
        tally(office.by("nora"))
    office.write("shapes.ttl", shape % "$this :by ?by")
    office.by("keeper").govern.seal()
    tally(office.by("nora"))
    assert office.audit() == ([], ["decisions"])


def test_the_first_release_accepts_what_is_written_today(tmp_path, release):
    office = Office(tmp_path / "lab", "name: lab\npacks: [kg]\n").found(nora="north", sam="south")
    office.write("shapes.ttl", "[] sh:targetClass kn:memo ; sh:class kn:tally .")
    office.enact(f"shapes: shapes.ttl\n{REVIEWED}")
    office.by("nora").govern.delegate("bot", public("bot"), "north", until="1h")
    office.by("sam").govern.approve(asks(office, lambda: tally(office.by("bot"))))
    tally(office.by("bot"))
    with office.denied("sh:class"):
        note(office.by("nora"), "m", type="memo")
    with pytest.raises(Refused, match="only in a string"):
        office.enact(claiming("ASK {} # $target"))
    office.enact(claiming("ASK { $target :id ?id FILTER NOT EXISTS { ?from :by ?by } }"))
    with office.denied("not met"):
        tally(office.by("nora"), "u", fields={"by": "me"})
    assert release.cli(office, "sam", "commit", "s", "--type=idea", "--partition=south").code == 0
    note(office.by("nora"), "after")
    assert (release.accepts(office), office.is_sound()) == (True, True)
