"""An overlay meets the policies of its governed parent at each write."""

import json

import pytest

from knoten import Graph
from tests.features.governance.office import key
from tests.features.governance.test_policies import LABELLED, REVIEWED, SHAPE, place, tally
from tests.lab import Lab, clock, files


def overlay_of(office):
    made = Graph.init("scratch", parent=office.root.parent, overlay=office.root)
    return Lab(office.root.parent / made.path)


def test_a_write_is_tried_against_what_the_parent_has_sealed(households):
    scratch, charter = overlay_of(households), (households.root / "governance.yaml").read_text()
    households.write("governance.yaml", charter[charter.index("principals:") :])
    before = files(households.root)
    with scratch.refused(r"placed already\. \(see h3, h3-south\)"):
        place(scratch.graph, "h3-north", "h3")
    place(scratch.graph, "h2-north", "h2")
    with scratch.refused(r"see h2, h2-north"):
        place(scratch.graph, "h2-again", "h2")
    with scratch.refused("has-source"):
        scratch.graph.hide("survey", dry_run=True)
    assert files(households.root) == before
    households.write("governance.yaml", charter)
    scratch.graph.update("h3-south", links={"places": "h3"}, valid_to="2026-01")
    place(scratch.graph, "h3-north", "h3")
    assert Graph(scratch.root, key=key("keeper"), clock=clock).promote().verdict_id


@pytest.mark.parametrize(
    ("policies", "said"), [(LABELLED % "effect: warn", "[labelled]"), (REVIEWED, "need approval")]
)
def test_warnings_and_approvals_are_announced(office, policies, said):
    office.enact(policies)
    assert said in tally(overlay_of(office).graph).notes[0]


@pytest.mark.parametrize("atomic", [False, True])
def test_shapes_meet_a_request_too(office, atomic):
    office.write("shapes.ttl", SHAPE)
    office.enact("shapes: shapes.ttl")
    scratch = overlay_of(office)
    answer = scratch.graph.request(
        '[knoten.commit(id="a", type="memo"), knoten.commit(id="t", type="tally")]', atomic=atomic
    )
    assert "sh:minCount" in json.dumps(answer)
    assert [row.id for row in scratch.graph.index().nodes] == ([] if atomic else ["a"])
