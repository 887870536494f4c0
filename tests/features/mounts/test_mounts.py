import shutil

import pytest

from knoten import InvalidInput, MountRefused, NotFound
from tests.features.governance.office import Office, note
from tests.lab import Lab, files


def ids(lab, **scope):
    return [row.id for row in lab.graph.index(**scope).nodes]


def test_reads_are_about_the_graph_s_own_nodes_unless_told(ours):
    assert ids(ours) == ids(ours, within="self") == ["dose", "drug"]
    assert ids(ours, within="north,bio") == ["bio:assay", "bio:binding", "bio:cooling", "dose"]
    assert [hit.id for hit in ours.graph.query("cooling sample", within="all").hits] == [
        "bio:cooling",
        "dose",
    ]
    assert ours.graph.show("bio:binding").links == [{"rel": "needs", "to": "bio:assay"}]
    assert [hop.node for hop in ours.graph.path("dose", "bio:assay").path] == [
        "dose",
        "drug",
        "bio:binding",
        "bio:assay",
    ]
    with pytest.raises(NotFound, match="not in north"):
        ours.graph.show("drug", within="north")
    with pytest.raises(InvalidInput, match="no dataset, partition or mount 'boi'"):
        ids(ours, within="boi")
    assert "Did you mean 'bio:assay'" in ours.cli("show", "assay").err


@pytest.mark.parametrize(
    "command",
    [
        *(
            "frontier",
            "gates",
            "status",
            "metric",
            "build",
            "index --query cooling",
            "viz -o -",
            "diff HEAD",
        ),
        *(
            "show bio:binding",
            "affected bio:assay",
            "effective dose",
            "check dose",
            "path dose bio:assay",
        ),
        *(
            "export --format turtle",
            "export --format dot",
            "match MATCH(a)-->(b)RETURN`a`,b",
            "sparql ASK{}",
        ),
    ],
)
def test_every_read_takes_a_dataset(ours, bio, command):
    bio.node("assay", status="retracted")
    bio.save()
    ours.save()
    ran = ours.cli(*command.split(), "--in", "all")
    assert (ran.code, bool(ran.out)) == (0, True), ran.err


def test_a_retraction_in_a_mount_puts_claims_here_in_question(ours, bio):
    assert [row.id for row in ours.graph.affected("bio:assay").affected] == [
        "bio:binding",
        "drug",
        "dose",
    ]
    assert not ours.graph.frontier().in_question
    bio.graph.update("assay", status="retracted")
    assert [row.id for row in ours.graph.frontier().in_question] == ["dose", "drug"]
    assert [row.id for row in ours.graph.frontier(within="north").in_question] == ["dose"]
    assert ours.graph.show("dose").chains[0].route == ["dose", "drug", "bio:binding", "bio:assay"]
    ours.graph.update("drug", despite={"bio:assay": "We repeated it."})
    assert not ours.graph.frontier().in_question


def test_a_mount_is_read_only_and_keeps_its_own_rules(ours, bio):
    ours.config(
        "mounts: {bio: ../biology}\nrules: [{id: sourced, when_type: idea, require_edge_target: {rel: prov:used, status: alive}}, {id: r, when_status: dead, require_field: x}]"
    )
    before = files(bio.root)
    for write, said in (
        (lambda: ours.graph.update("bio:assay", status="dead"), "read-only"),
        (
            lambda: ours.graph.commit("i", type="idea", links={"prov:used": "bio:nothing"}),
            "does not exist",
        ),
        (
            lambda: ours.graph.commit("i", type="idea", links={"prov:used": "bio:cooling"}),
            "sourced",
        ),
    ):
        with ours.refused(said):
            write()
    ours.graph.commit("i", type="idea", links={"prov:used": "bio:assay"})
    assert (ours.broken(), files(bio.root)) == ([], before)
    bio.graph.rename("assay", "renamed")
    assert ours.broken() == []
    bio.graph.update("renamed", status="dead")
    assert ours.broken() == [("i", "sourced")]
    shutil.rmtree(bio.root)
    assert (ours.broken(), ("i", "sourced") in ours.warned()) == ([], True)


def test_a_missing_mount_is_reported_and_never_read_as_empty(ours, bio):
    shutil.rmtree(bio.root)
    assert (ours.broken(), ours.warned()) == ([], [("drug", "missing-mount")])
    own, wide = ours.cli("query", "cooling"), ours.cli("query", "cooling", "--in", "all")
    assert [(ran.code, ran.err.count("the mount 'bio' is missing")) for ran in (own, wide)] == [
        (0, 1),
        (1, 1),
    ]
    assert "bio" in ours.graph.frontier().to_json()["missing_mounts"]
    assert "is missing" in ours.cli("show", "bio:assay").err


def test_mounts_of_mounts_and_a_cycle(ours, bio, tmp_path):
    chemistry = Lab(tmp_path / "chemistry", "name: chemistry\n")
    chemistry.node("pure", status="retracted")
    bio.config("mounts: {chem: ../chemistry}")
    bio.node("binding", "prov:used=chem:pure")
    assert ours.graph.show("drug").rests_on_fallen == "bio:chem:pure"
    assert ids(ours, within="bio:chem") == ["bio:chem:pure"]
    chemistry.config("mounts: {lab: ../lab}")
    with pytest.raises(MountRefused, match=r"cycle: .*lab → .*biology → .*chemistry → .*lab"):
        ours.graph.index()


def test_the_past_of_a_mount_is_read_with_the_graph_s(ours, bio):
    bio.save_on(1)
    ours.save_on(2)
    bio.graph.update("assay", status="retracted")
    bio.save_on(3)
    assert [
        ours.graph.show("drug", as_of=day).in_question for day in ("2026-01-02", "2026-01-03")
    ] == [False, True]
    assert [node.id for node in ours.graph.diff("2026-01-02").in_question] == ["dose", "drug"]
    assert [node.id for node in ours.graph.diff("2026-01-02", within="bio").died] == ["bio:assay"]
    assert {event.node for event in ours.graph.log(within="north").events} == {"dose"}


def test_the_hook_and_the_gate_know_mounts(ours, bio):
    office = Office(ours.root).found(nora="north")
    note(office.by("nora"), "a", links={"prov:used": "bio:assay"})
    office.save()
    office.node("b", "prov:used=bio:nothing")
    office.git("add", "-A")
    assert "dangling-edge" in [
        found.rule for found in office.graph.validate(staged=True).violations
    ]
    (office.root / "nodes/b.md").unlink()
    shutil.rmtree(bio.root)
    assert office.is_sound()


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("mounts: [../biology]", "`name: value` lines"),
        ("mounts: {root: ../biology}", "name that is taken"),
        ("mounts: {bio: {pth: x}}", "Did you mean 'path'"),
        ("datasets: {all: []}", "needs members"),
        ("datasets: {a: [b], b: [root]}", "holds the dataset"),
        ("datasets: {a: {members: [root], floor: {trust: 2}}}", "CHAIN:RANK"),
        ("labels: {root: {freshness: new}}", "unknown freshness"),
        ("labels: {root: {freshnes: fresh}}", "Did you mean 'freshness'"),
        ("labels: {root: {freshness: fresh, until: soon}}", "not a date"),
    ],
)
def test_slips_in_graph_yaml(lab, setting, said):
    lab.config(setting)
    assert said in lab.cli("validate").err
