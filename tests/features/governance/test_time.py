"""Links that have ended, and clocks that are wrong."""

from datetime import timedelta

import pytest

from knoten import Graph, Refused
from tests.features.governance.office import key, note, public
from tests.features.governance.test_policies import REVIEWED, asks, place, tally
from tests.lab import clock

DAY = 24 * 3600
YEARS = 50 * 365 * DAY


@pytest.mark.parametrize(
    "ending",
    [
        {"links": {"places": "h3"}, "valid_to": "2026-03-01"},
        {"fields": {"valid_to": "2026-03"}},
    ],
)
def test_a_household_moves_once_its_placement_has_ended(households, ending):
    households.by("keeper").update("h3-south", **ending)
    place(households.by("nora"), "h3-north", "h3")
    with households.denied(r"placed already\. \(see h3, h3-north\)"):
        place(households.by("nora"), "h3-again", "h3")
    households.node("south/h3-south", "places=h3", "prov:wasDerivedFrom=survey", type="placement")
    with households.denied("placed already"):
        households.by("keeper").govern.seal()
    households.by("keeper").govern.restore()
    assert households.is_sound()


def test_a_link_counts_until_its_end_and_before_its_start(households):
    households.by("keeper").update("h3-south", links={"places": "h3"}, valid_to="2026-03-16")
    with households.denied("placed already"):
        place(households.by("nora"), "h3-north", "h3")
    with households.denied("placed already"):
        links = {"places": "h1", "prov:wasDerivedFrom": "survey"}
        note(households.by("nora"), "h1-later", type="placement", links=links, valid_from="2030")
    place(households.by("nora", later=2 * DAY), "h3-north", "h3")
    assert households.is_sound()


def test_other_policies_go_on_seeing_ended_links(office):
    sourced = "targets: tally, require_edge: prov:used, claim: 'ASK { $target prov:used ?x }'"
    office.enact(
        f"policies: [{{id: now, skip_ended: true, effect: warn, {sourced}}}, {{id: ever, {sourced}}}]"
    )
    note(office.by("nora"), "a")
    (warning,) = tally(office.by("nora"), links={"prov:used": "a"}, valid_to="2020").notes
    assert "[now]" in warning
    with pytest.raises(Refused, match="true or false"):
        office.enact(f"policies: [{{id: now, skip_ended: always, {sourced}}}]")


@pytest.mark.parametrize("kept", ["content", "hash"])
@pytest.mark.parametrize("ahead", ["sam", "nora", "bot", "stranger"])
def test_one_clock_far_ahead_ends_no_delegation(office, ahead, kept):
    office.enact(f"keep_refused: {kept}")
    office.by("nora").govern.delegate("bot", public("bot"), "north", until="1h")
    with office.denied(None):
        note(office.by(ahead, later=YEARS), "x", "east")
    assert "far ahead of this clock" in note(office.by("bot", later=60), "a").notes[0]
    assert "bot" in [holder.name for holder in office.graph.govern.status().holders]
    assert office.graph.sparql("ASK { [] a gov:Grant ; gov:name 'bot' }").answer["boolean"]
    for later in (3600, 0):
        with office.denied("has ended"):
            note(office.by("bot", later), "b")
    assert office.by("nora").govern.delegate("bot", public("bot"), "north", until="2h").partitions
    note(office.by("bot", later=3700), "b")
    assert (office.audit(), office.graph.govern.replay().differing) == (([], []), [])


def test_one_clock_far_ahead_neither_closes_a_window_nor_holds_one_open(office):
    office.enact(REVIEWED)
    request = asks(office, lambda: tally(office.by("nora")))
    note(office.by("sam", later=YEARS), "s", "south")
    office.by("sam", later=10).govern.approve(request)
    tally(office.by("nora", later=20))
    late = asks(office, lambda: tally(office.by("nora", later=30), "u"))
    with office.denied("window closed"):
        office.by("sam", later=700).govern.approve(late)
    assert office.is_sound()


def test_a_clone_that_is_far_ahead_ends_no_delegation_in_another(office, team):
    office.by("nora").govern.delegate("bot", public("bot"), "north", until="1h")
    clone = team("clone")
    note(office.by("sam", later=YEARS), "s", "south")
    office.graph.sync()
    note(clone.by("bot"), "a")
    clone.by("bot").sync()
    note(clone.by("bot"), "b")
    assert clone.is_sound()


def test_the_first_release_accepts_a_principal_s_write_after_a_clock_far_ahead(office, release):
    note(office.by("sam", later=YEARS), "s", "south")
    note(office.by("nora"), "a")
    assert release.accepts(office)


def test_a_clock_that_is_set_far_back_is_uncovered(office):
    office.by("nora").govern.delegate("bot", public("bot"), "north", until="1h")
    note(office.by("sam", later=30 * DAY), "s", "south")
    backdated = note(office.by("bot"), "a").verdict_id
    auditor = Graph(office.root, key=key("keeper"), clock=lambda: clock() + timedelta(days=31))
    assert [(f.subject, f.uncovered) for f in auditor.govern.audit().incomplete] == [
        (backdated, True)
    ]
    note(office.by("nora"), "b")  # a holder of a grant agrees that sam's clock was the wrong one
    assert auditor.govern.audit().incomplete == []
