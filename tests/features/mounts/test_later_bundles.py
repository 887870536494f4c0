"""A later bundle reaches the nodes that an earlier one brought."""

from datetime import timedelta

import pytest

from knoten import Graph
from tests.features.governance.office import Office, key
from tests.lab import Lab, clock, files, run
from tests.promises.release import FIRST, source_of

POST_MORTEM = {"Why it died": "The plates were mixed up.", "What would reopen this": "New plates."}


@pytest.fixture
def send(bio, tmp_path):
    bio.node("binding", "prov:used=assay")
    bio.graph.attach("assay", [bio.write("../plot.txt", "first")])

    def send(day, signer="maker", **scope):
        maker = Graph(bio.root, key=signer and key(signer), clock=lambda: clock() + timedelta(day))
        return maker.bundle(tmp_path / f"{day}.knoten", **scope).path

    return send


@pytest.fixture
def reader(lab, send):
    lab.graph.import_file(send(1))
    lab.node("plan", "kn:dependsOn=assay")
    return lab


def retract(bio, name="assay"):
    bio.graph.update(name, status="retracted", fields={"cause": "bug"}, sections=POST_MORTEM)


def test_a_retraction_arrives_and_shakes_what_rests_on_it(reader, bio, send):
    retract(bio)
    bio.write("attachments/assay/plot.txt", "second")
    bio.node("fresh")
    later = send(2)
    said = reader.cli("import", later).out
    assert "biology: 1 new node in biology, 1 updated, 2 there already" in said
    assert "as in the bundle: assay\nNow in question: plan, binding" in said
    assert reader.graph.show("assay").why_it_died == POST_MORTEM["Why it died"]
    assert files(reader.root)["attachments/assay/plot.txt"] == b"second"
    assert (reader.graph.import_file(later).changed, reader.broken()) == ([], [])


def test_an_older_bundle_undoes_nothing(reader, bio, send, tmp_path):
    retract(bio)
    reader.graph.import_file(send(2))
    again = reader.graph.import_file(tmp_path / "1.knoten")
    assert (again.changed, again.bundle.kept) == ([], {"assay": "yours is from a later bundle"})


def test_our_edits_stay_and_a_fall_reaches_them_once(reader, bio, send):
    reader.graph.update(["assay", "binding", "cooling"], tags="ours")
    retract(bio)
    bio.graph.update("binding", tags="theirs")
    report = reader.graph.import_file(send(2)).bundle
    assert (report.fallen, [*report.kept], report.known) == (
        ["assay"],
        ["assay", "binding"],
        ["cooling"],
    )
    assay = reader.graph.show("assay")
    assert (assay.status, assay.cause, "New plates." in assay.body) == ("retracted", "bug", True)
    assert reader.graph.index(tags="ours").total == 3
    reader.graph.update("assay", status="open")
    assert reader.graph.import_file(send(3)).changed == []


def test_a_node_that_was_renamed_and_retracted(reader, bio, send):
    bio.graph.rename("assay", "screen")
    retract(bio, "screen")
    assert reader.graph.import_file(send(2)).bundle.fallen == ["screen"]
    assert (reader.graph.show("plan").rests_on_fallen, reader.broken()) == ("screen", [])
    assert [path for path in files(reader.root) if "assay" in path] == []


def test_a_result_on_record_is_not_rewritten(reader, bio, send):
    bio.node("binding", results="{kd: 1}")
    reader.graph.import_file(send(2))
    bio.node("binding", results="{kd: 2}", status="retracted")
    assert "rewrites its results" in reader.graph.import_file(send(3)).bundle.kept["binding"]
    binding = reader.graph.show("binding")
    assert (binding.results, binding.status) == ({"kd": 1}, "retracted")


@pytest.mark.parametrize("signer", ["stranger", None])
def test_another_signer_must_be_expected(reader, bio, send, signer):
    retract(bio)
    later = send(2, signer)
    with reader.refused("not signed by that key") as caught:
        reader.graph.import_file(later)
    identity = caught.value.violations[0].message.split()[-1]
    assert reader.graph.import_file(later, expect=identity).bundle.fallen == ["assay"]


def test_a_bundle_of_another_name_changes_nothing(reader, bio, send):
    retract(bio)
    bio.config("name: chemistry")
    with reader.refused("another node of that id"):
        reader.graph.import_file(send(2))


def test_later_nodes_join_the_partition_of_the_earlier(lab, bio, send):
    Graph(lab.root, partition="theirs").import_file(send(1))
    bio.node("fresh")
    assert lab.graph.import_file(send(2)).changed == ["nodes/theirs/fresh.md"]


def test_a_node_that_comes_back_is_known(reader, bio, tmp_path):
    back = reader.graph.bundle(tmp_path / "back.knoten", within="biology")
    assert bio.graph.import_file(back.path).changed == []


def test_a_retraction_reaches_what_the_first_release_imported(bio, send, tmp_path):
    old = Lab(tmp_path / "old", "name: old\n")
    source = str(source_of(FIRST, tmp_path))
    assert (
        run("python", "-m", "knoten", "import", send(1), cwd=old.root, PYTHONPATH=source).code == 0
    )
    assert old.graph.import_file(send(2)).changed == []
    retract(bio)
    later = old.graph.import_file(send(3))
    assert (later.bundle.fallen, later.bundle.kept, later.shaken) == (["assay"], {}, ["binding"])


def test_under_governance_it_is_one_signed_write(lab, bio, send):
    office = Office(lab.root).found(nora="biology")
    office.by("nora").import_file(send(1))
    retract(bio)
    assert office.by("nora").import_file(send(2)).verdict_id
    assert (office.graph.show("assay").status, office.is_sound()) == ("retracted", True)
