import pytest

from knoten import Graph, Unrecorded
from tests.features.governance.office import Office, key, note, public
from tests.lab import Lab, clock

LABELLED = "policies: [{id: labelled, targets: tally, claim: 'ASK { $target :name ?x }', %s}]"
REVIEWED = LABELLED % "effect: require-approval, window: 600, approvers: [sam]"
SHAPE = (
    "[] a sh:NodeShape ; sh:targetClass kn:tally ; sh:property [ sh:path kn:by ; sh:minCount 1 ] ."
)


def tally(graph, name="t", **more):
    return note(graph, name, type="tally", **more)


def place(graph, name, household, **links):
    links = {"places": household, "prov:wasDerivedFrom": "survey"} | links
    return note(graph, name, type="placement", links={k: v for k, v in links.items() if v})


def test_the_teaching_model(households):
    nora = households.by("nora")
    with households.denied("h3-north: .* placed already.* h3-south"):
        place(nora, "h3-north", "h3")
    with households.denied("has-source"):
        place(nora, "h2-north", "h2", **{"prov:wasDerivedFrom": None})
    with households.denied("no relation 'livesNear'"):
        place(nora, "h2-north", "h2", livesNear="h1")
    place(nora, "h2-north", "h2")
    registry = households.root / "registry-policy.yaml"
    tried = households.graph.govern.replay(rules=registry).differing
    assert ["registry-h2" in row.reason for row in tried if row.derived == "deny"] == [True]
    households.enact(registry.read_text())
    with households.denied("registry has the household in another"):
        place(nora, "h4-north", "h4")
    place(nora, "h3-north", "h3")
    assert households.graph.govern.verdicts().verdicts[-1].evaluations[-1].outcome == "unknown"
    assert households.is_sound()


def test_a_change_of_type_is_no_escape(office):
    office.enact("policies: [{id: counted, targets: tally, require_field: count}]")
    tally(office.by("nora"), fields={"count": 3})
    office.node("north/t", type="memo")
    with office.denied("counted"):
        office.by("nora").govern.seal()


def test_neighbours_are_judged_but_not_for_their_past(office):
    tally(office.by("sam"), "old", partition="south")
    office.enact(
        "policies: [{id: one-user, targets: tally, claim: 'ASK { $target :name ?x FILTER NOT EXISTS { ?a prov:used $target . ?b prov:used $target FILTER(?a != ?b) } }'}]"
    )
    tally(office.by("sam"), "new", partition="south", title="Labelled")
    nora = office.by("nora")
    note(nora, "a", links={"prov:used": ["old", "new"]})
    responses = {
        e.target: e.response for e in office.graph.govern.verdicts().verdicts[-1].evaluations
    }
    assert (responses["old"], responses["new"]) == ("older", "passed")
    with office.denied(r"new: \[one-user\]"):
        note(nora, "b", links={"prov:used": "new"})
    nora.rename("a", "renamed")
    assert office.is_sound()


def test_no_claim_runs_for_other_types_and_a_warning_passes(office, monkeypatch):
    office.enact(LABELLED % "effect: warn")
    assert "[labelled]" in tally(office.by("nora")).notes[0]
    monkeypatch.setattr("knoten.features.governance.deciding.facts.Facts.run", pytest.fail)
    assert note(office.by("nora"), "a").verdict_id


def test_a_claim_that_never_ends_lets_nothing_pass(office, monkeypatch):
    crossed = " . ".join(f"?a{n} ?b{n} ?c{n}" for n in range(12))
    office.enact(
        f"policies: [{{id: slow, targets: tally, claim: 'ASK {{ $target ?p ?o . {crossed} FILTER(CONCAT(STR(?c0), STR(?c11), STR(?c5)) = \"x\") }}'}}]"
    )
    nora = office.by("nora")
    monkeypatch.setattr("knoten.features.governance.deciding.facts.POLICY_SECONDS", 1)
    with office.denied("no answer"):
        tally(nora)


@pytest.mark.parametrize(
    ("policy", "said"),
    [
        ("targets: tally", "demands nothing"),
        ("target: tally, require_field: x", "Did you mean 'targets'"),
        ("targets: placment, require_field: x", "Did you mean 'placement'"),
        ("targets: source, require_edge: nothing", "relation 'nothing'"),
        ("targets: source, require_field: x, effect: block", "effect 'block'"),
        ("targets: source, require_field: x, effect: require-approval", "needs a `window`"),
        ("targets: source, claim: 'ASK { $traget :name ?x }'", "about .target"),
        ("targets: source, claim: 'ASK { $target :name '", "not SPARQL"),
        ("targets: source, claim: 'SELECT * { $target :name ?x }'", "must be an ASK"),
        (
            "targets: source, claim: 'ASK { $target :created ?x FILTER(?x < now()) }'",
            "NOW is refused",
        ),
        ("targets: source, claim: 'ASK { $target :inQuestion false }'", "forbid_in_question"),
        (
            "targets: source, require_field: x, probe: 'ASK { FILTER(RAND() < 1) }'",
            "RAND is refused",
        ),
    ],
)
def test_a_malformed_policy_is_refused_when_it_is_written(households, policy, said):
    text = (households.root / "governance.yaml").read_text()
    households.write(
        "governance.yaml", text.replace("policies:", f"policies:\n  - {{id: p, {policy}}}")
    )
    with households.denied(f"governance.yaml:3: .*{said}"):
        households.by("keeper").govern.seal()


@pytest.mark.parametrize(
    ("shapes", "said"),
    [
        (SHAPE.replace("minCount", "minCont"), "Did you mean 'minCount'"),
        (SHAPE.replace("sh:targetClass kn:tally ;", ""), "no shape has a target"),
        (f"@prefix sh: <https://www.w3.org/ns/shacl#> . {SHAPE}", "The prefix sh: is"),
        (SHAPE[:-4], "shapes.ttl"),
        (
            '[] sh:targetClass kn:a ; sh:sparql [ sh:select "SELECT $this { FILTER(RAND() < 1) }" ] .',
            "RAND",
        ),
    ],
)
def test_a_misspelt_shape_is_refused(office, shapes, said):
    office.write("shapes.ttl", shapes)
    with pytest.raises(Exception, match=said):
        office.enact("shapes: shapes.ttl")


def test_shapes(office):
    nora = office.by("nora")
    tally(nora, "old")
    office.write("rules/shapes.ttl", SHAPE)
    assert "rules/shapes.ttl" in office.enact("shapes: rules/shapes.ttl").sealed
    with office.denied("sh:minCount on kn:by"):
        tally(nora)
    tally(nora, fields={"by": "me"}, links={"prov:used": "old"})
    office.node("north/t", type="memo")
    with office.denied("sh:minCount"):
        nora.govern.seal()
    office.node("north/t", type="memo", by="me")
    nora.govern.seal()
    assert office.is_sound()


def asks(office, write):
    with office.denied("approval") as caught:
        write()
    return caught.value.to_json()["approval_request"]


def test_an_approval_admits_one_change_by_one_writer_once(office):
    office.enact(REVIEWED)
    office.by("nora").govern.delegate("bot", public("bot"), "north")
    nora = office.by("nora")
    request = asks(office, lambda: tally(nora))
    assert asks(office, lambda: tally(nora)) == request == nora.govern.status().requests[0].id
    office.by("sam").govern.approve(request[:8])
    assert asks(office, lambda: tally(nora, fields={"other": "content"})) != request
    assert asks(office, lambda: tally(office.by("bot"))) != request
    assert "sam approved it" in tally(nora).notes[0]
    (office.root / "nodes/north/t.md").unlink()
    nora.govern.seal()
    assert asks(office, lambda: tally(nora)) != request
    assert office.is_sound()


def test_an_approval_is_no_good_late(office):
    office.enact(REVIEWED)
    request = asks(office, lambda: tally(office.by("nora")))
    office.by("keeper", later=599).govern.approve(request)
    again = asks(office, lambda: tally(office.by("nora", later=600)))
    with office.denied("window closed"):
        office.by("keeper", later=1200).govern.approve(again)
    assert (again != request, office.is_sound()) == (True, True)


def test_a_rejection_outranks_an_approval_for_good(office):
    office.enact(REVIEWED)
    request = asks(office, lambda: tally(office.by("nora")))
    office.by("sam").govern.approve(request)
    office.by("keeper").govern.reject(request, reason="No.")
    for later in (0, 9999):
        with office.denied("keeper has rejected") as caught:
            tally(office.by("nora", later))
        assert caught.value.approval_request is None


def test_nobody_approves_their_own_request(office):
    office.enact(REVIEWED)
    keeper = office.by("keeper")
    keeper.govern.delegate("bot", public("bot"), "*")
    own, of_bot = (asks(office, lambda: tally(office.by(name))) for name in ("keeper", "bot"))  # noqa: B023
    for name, request, said in (
        ("keeper", own, "their own request"),
        ("bot", own, "grant of one's own"),
        ("keeper", of_bot, "their delegate's"),
        ("nora", own, "grant of one's own"),
    ):
        with office.denied(said):
            office.by(name).govern.approve(request)
    assert office.is_sound()


def test_a_window_of_zero_refuses(office):
    office.enact(REVIEWED.replace("600", "0"))
    with office.denied("window is zero"):
        tally(office.by("nora"))


def test_a_retry_with_a_new_uuid_is_the_same_change(tmp_path):
    office = Office(tmp_path / "lab", "name: lab\npacks: [kg]\n").found(nora="root")
    office.enact(
        "policies: [{id: p, targets: entity, require_field: x, effect: require-approval, window: 60}]"
    )
    nora = Graph(office.root, key=key("nora"))
    request = asks(office, lambda: nora.kg.create("concept", "Dropout"))
    office.by("keeper").govern.approve(request)
    assert (nora.kg.create("concept", "Dropout")["name"], office.is_sound()) == ("Dropout", True)


def test_old_verdicts_derive_again_after_a_rule_is_tightened(office):
    office.enact(LABELLED % "")
    written = [
        tally(office.by("nora"), f"t{n}", title="T", fields={"by": "me"} if n else {}).verdict_id
        for n in range(3)
    ]
    with office.denied("labelled"):
        tally(office.by("nora"))
    office.enact(tighter := LABELLED % "require_field: by")
    assert office.is_sound()
    for text in (tighter, "rules: [{id: r, when_type: tally, require_field: by}]"):
        tried = office.graph.govern.replay(rules=office.write("../tried.yaml", text))
        assert [(row.id, row.derived) for row in tried.differing] == [(written[0], "deny")]
    warned = office.graph.govern.replay(
        rules=office.write("../tried.yaml", LABELLED % "require_field: by, effect: warn")
    )
    assert [row.id for row in warned.warned] == written[:1]


def test_a_run_is_not_run_again_for_its_approval(office, tmp_path):
    office.enact(
        "policies: [{id: p, targets: experiment, require_result: x, effect: require-approval, window: 600}]"
    )
    code = Lab(tmp_path / "code", "")
    code.save()
    code.write("graph.yaml", "changed")
    with pytest.raises(Unrecorded, match="approval by keeper") as caught:
        Graph(office.root, key=key("nora"), partition="north", clock=clock).run(
            "true", "e", folder=code.root
        )
    office.by("keeper").govern.approve(caught.value.verdict_id[:12])
    office.by("nora").govern.retry(caught.value.approval_request)
    assert (
        "+changed" in (office.root / "attachments/e/code.diff").read_text(),
        office.is_sound(),
    ) == (True, True)
