import hashlib
import json
import zipfile

import pytest

from knoten import Graph, InvalidInput, MountRefused
from knoten.features.mounts.archive import identity_of
from tests.features.governance.office import key
from tests.lab import Lab, files


@pytest.fixture
def made(bio, tmp_path):
    bio.graph.attach("assay", [bio.write("../plot.txt", "data")])
    bio.node("binding", "prov:used=assay")
    return Graph(bio.root, key=key("maker")).bundle(tmp_path / "bio.knoten")


def repack(path, change, *, honestly=False):
    """With `honestly` the manifest is made to fit, and the signature dropped."""
    with zipfile.ZipFile(path) as archive:
        held = {name: archive.read(name) for name in archive.namelist()}
    change(held)
    if honestly:
        manifest = json.loads(held.pop("manifest.json"))
        del held["manifest.sig"]
        manifest |= {
            "files": {k: hashlib.sha256(v).hexdigest() for k, v in held.items()},
            "identity": identity_of(held),
        }
        held["manifest.json"] = json.dumps(manifest)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in held.items():
            archive.writestr(name, data)


def test_identity_is_that_of_the_content(tmp_path):
    one, other = (
        Lab(tmp_path / "one", "name: one\ntags: [a, b]\n"),
        Lab(tmp_path / "other", "tags:\n  - a  # x\n  - 'b'\n"),
    )
    one.write("nodes/x.md", "---\ntype: idea\n---\n")
    one.write(
        "nodes/y.md",
        "---\ntype: idea\nresults: {n: 0.5, m: 1}\nlinks: [{rel: prov:used, to: x}, {rel: kn:tests, to: x}]\n---\n# Y\n",
    )
    other.write(
        "nodes/y.md",
        "\ufeff---\r\nlinks:\r\n- to: x\r\n  rel: kn:tests\r\n- {rel: 'prov:used', to: x}\r\nresults:\r\n  m: 1\r\n  n: 5e-1\r\ntype: \"idea\"\r\n---\r\n\r\n# Y\r\n\r\n",
    )
    other.write("nodes/x.md", "---\nid: x\ntype: idea\n---\n")
    identities = [each.graph.bundle(tmp_path / "out").identity for each in (one, other)]
    other.graph.update("x", tags="a")
    assert identities[0] == identities[1] != other.graph.bundle(tmp_path / "out").identity


def test_an_import_goes_through_the_gate_once_and_overwrites_nothing(lab, made):
    lab.config("rules: [{id: explained, when_status: dead, require_field: cause}]")
    with lab.refused("cooling: .explained"):
        lab.graph.import_file(made.path)
    lab.config("name: lab")
    lab.node("assay", body="# Ours\n")
    with lab.refused("another node of that id"):
        lab.graph.import_file(made.path)
    (lab.root / "nodes/assay.md").unlink()
    imported = lab.graph.import_file(made.path, expect=made.signer)
    assert (imported.nodes, imported.bundle.identity) == (
        ["assay", "binding", "cooling"],
        made.identity,
    )
    assert (lab.graph.show("assay").path, files(lab.root)["attachments/assay/plot.txt"]) == (
        "nodes/biology/assay.md",
        b"data",
    )
    assert lab.graph.import_file(made.path).changed == []


def test_imported_nodes_borrow_no_trust_and_keep_their_obligations(lab, bio, tmp_path):
    bio.config("name: biology\nlabels: {self: {trust: 'lab:9', obligations: [pii]}}")
    bio.node("binding")
    lab.config("labels: {self: {trust: 'lab:5'}, biology: {freshness: fresh}}\n")
    partition = lab.graph.import_file(bio.graph.bundle(tmp_path / "b.knoten").path).bundle.partition
    label = lab.graph.index(within=partition).label
    assert (partition, label.trust.value, label.freshness.value, label.obligations.value) == (
        "biology-imported",
        None,
        None,
        ["pii"],
    )


@pytest.mark.parametrize(
    ("change", "honestly", "said"),
    [
        (
            lambda held: held.update({"nodes/assay.md": b"---\ntype: x\n---\n"}),
            False,
            "assay.md differs",
        ),
        (lambda held: held.update({"nodes/new.md": b""}), False, "new.md was added"),
        (lambda held: held.pop("nodes/cooling.md"), False, "cooling.md was removed"),
        (
            lambda held: held.update(
                {"manifest.json": held["manifest.json"].replace(b"biology", b"other")}
            ),
            False,
            "signature does not hold",
        ),
        (lambda held: held.update({"manifest.json": b"[]"}), False, "damaged"),
        (lambda held: held.pop("nodes/cooling.md"), True, "not the bundle that was expected"),
        (
            lambda held: held.update({"attachments/assay/../../../x": b""}),
            True,
            "may not hold the path",
        ),
        (lambda held: held.update({".git/hooks/pre-commit": b""}), True, "may not hold the path"),
        (lambda held: held.update({"governance.yaml": b""}), True, "may not hold the path"),
        (lambda held: held.update({"attachments/a/big": bytes(200_000)}), True, "may unpack to"),
    ],
)
def test_a_changed_bundle_is_refused_by_import_and_by_a_mount(
    lab, made, change, honestly, said, monkeypatch, settled
):
    monkeypatch.setattr("knoten.features.mounts.archive.MAX_BYTES", 100_000)
    lab.config(f"mounts: {{bio: {{path: ../bio.knoten, expect: '{made.identity}'}}}}")
    assert lab.graph.index(within="bio").total == 3
    repack(made.path, change, honestly=honestly)
    with pytest.raises(MountRefused, match=said):
        lab.graph.index()
    lab.config("name: lab")
    with pytest.raises(InvalidInput, match=said):
        lab.graph.import_file(made.path, expect=made.identity)
    assert set(files(lab.root)) == {"graph.yaml"}


def test_a_bundle_that_was_cut_short(lab, made):
    cut = lab.write("../cut.knoten", (lab.root.parent / "bio.knoten").read_bytes()[:-30])
    assert "damaged" in lab.cli("import", cut).err


def test_doubt_crosses_a_bundle_that_leaves_its_cause_out(ours, bio, tmp_path):
    bio.graph.update("assay", status="retracted")
    reader = Lab(tmp_path / "reader", "mounts: {them: ../lab.knoten}")
    reader.node("plan", "kn:dependsOn=them:dose")
    for scope, outside in (("north", ["drug"]), ("self", ["bio:binding"]), ("all", [])):
        assert ours.graph.bundle(tmp_path / "lab.knoten", within=scope).outside == outside
        assert reader.graph.show("plan").rests_on_fallen == "them:bio:assay"
        assert (
            "The assay works"
            in str(
                reader.graph.match(
                    "MATCH (n) RETURN n.title", within="them:bio" if scope == "all" else "them"
                ).rows
            )
        ) == (scope == "all")


def test_doubt_crosses_by_a_link_to_a_former_id(ours, bio, tmp_path):
    bio.graph.rename("binding", "affinity")
    bio.graph.update("affinity", status="retracted")
    ours.graph.bundle(tmp_path / "lab.knoten")
    reader = Lab(tmp_path / "reader", "mounts: {them: ../lab.knoten}")
    assert reader.graph.show("them:dose").rests_on_fallen == "them:bio:affinity"


def test_an_import_gains_no_label_unnoticed(lab, made, ours):
    Graph(lab.root, partition="theirs").import_file(made.path)
    with (lab.root / "graph.yaml").open("a") as settings:
        settings.write("  self: {trust: 'lab:5'}\n")
    assert lab.graph.index(within="theirs").label.trust.value is None
    other = Lab(lab.root.parent / "other", "labels: {self: {trust: 'lab:5'}}\n")
    other.node("north/own")
    said = other.cli("import", made.path, "--partition", "north").out
    assert "now have the trust of north" in said
    assert other.graph.index(within="north").label.trust.value["rank"] == 5


def test_a_bundle_from_later_is_missing_as_of_then(lab, made):
    lab.config("mounts: {bio: ../bio.knoten}")
    lab.save_on(5)
    assert "made later" in lab.graph.index(as_of="HEAD").missing_mounts["bio"]
    lab.save()
    assert lab.graph.index(as_of="HEAD", within="bio").total == 3


@pytest.mark.parametrize(
    ("rel", "effective"), [("prov:used", "alive"), ("kn:dependsOn", "retracted")]
)
def test_a_stand_in_keeps_the_effective_status(lab, tmp_path, rel, effective):
    lab.node("paper", status="retracted")
    lab.node("finding", f"{rel}=paper")
    lab.node("pub/claim", "kn:dependsOn=finding")
    lab.graph.bundle(tmp_path / "pub.knoten", within="pub")
    reader = Lab(tmp_path / "reader", "mounts: {them: ../pub.knoten}")
    for told in (lab.graph.effective("claim"), reader.graph.effective("them:claim")):
        assert (told.effective_status, told.in_question) == (effective, True)
