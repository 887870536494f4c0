import json
import shutil

import pytest

from knoten import Graph, InvalidInput, NoKey, NotFound, Refused
from tests.features.governance.office import Office, key, note, public
from tests.lab import files, run


def test_a_graph_that_is_not_governed_is_untouched(lab):
    lab.write("verdicts/2024/notes.md", "our own folder")
    assert note(lab.graph, "a").verdict_id is None
    assert set(files(lab.root)) == {"graph.yaml", "nodes/north/a.md", "verdicts/2024/notes.md"}
    with pytest.raises(NotFound, match="not governed") as raised:
        lab.graph.govern.audit()
    assert raised.value.hint == "Start with `knoten govern init --as NAME --key PATH`."


def test_without_a_key_nothing_is_written(office):
    before = files(office.root)
    with pytest.raises(NoKey):
        note(office.graph, "a")
    with pytest.raises(InvalidInput, match="needs your private SSH key"):
        Office(office.root / "other", "name: x\n").graph.govern.init("me")
    shutil.rmtree(office.root / "other")
    assert files(office.root) == before


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_ssh_keygen_verifies_a_verdict(office, kind):
    key("eve", kind)
    office.by("keeper").govern.grant("eve", public("eve"), "north")
    note(office.by("eve"), "a")
    whole = json.loads(office.verdict_files()[-1].read_text())
    message = json.dumps(whole["verdict"], sort_keys=True, separators=(",", ":"))
    office.write("../signature", whole["signature"])
    office.write("../signers", f"eve {whole['verdict']['key']}\n")
    command = "ssh-keygen -Y verify -f signers -I eve -n knoten-verdict -s signature"
    codes = [
        run(*command.split(), cwd=office.root.parent, stdin=m).code
        for m in (message, message + " ")
    ]
    assert (codes, office.is_sound()) == ([0, 255], True)


def test_writing_outside_a_grant(office):
    note(office.by("sam"), "theirs", "south")
    nora = office.by("nora")
    for write in (
        lambda: note(nora, "a", "south"),
        lambda: note(nora, "a", "root"),
        lambda: nora.update("theirs", status="dead"),
        lambda: nora.rename("theirs", "mine"),
        lambda: nora.attach("theirs", [office.root / "graph.yaml"]),
    ):
        with office.denied("nora holds north"):
            write()
    with office.denied("No grant or delegation"):
        note(office.by("stranger"), "a")
    assert office.is_sound()


def test_the_reserved_folders_hold_no_nodes(office):
    with office.denied("holds no nodes"):
        note(office.by("keeper"), "a", "meta")
    office.node("root/a")
    with office.denied("may be called root or meta"):
        office.by("keeper").govern.seal()


def test_a_chain_holds_what_all_its_links_hold(office):
    made = office.by("nora").govern.delegate("bot", public("bot"), ["north", "south"])
    office.by("bot").govern.delegate("sub", public("sub"), "*")
    assert (made.partitions, "do not hold south" in made.notes[0]) == (["north"], True)
    with office.denied("nora → bot → sub holds north"):
        note(office.by("sub"), "a", "south")
    note(office.by("sub"), "a")
    assert office.graph.govern.verdicts().verdicts[-1].chain == ["nora", "bot", "sub"]
    with office.denied("other would get nothing"):
        office.by("nora").govern.delegate("other", public("other"), "south")
    with office.denied("bound to another key"):
        office.by("nora").govern.delegate("keeper", public("other"), "north")
    office.by("keeper").govern.revoke("bot")
    with office.denied("has ended"):
        note(office.by("sub"), "b")
    assert office.is_sound()


def test_two_chains_do_not_add_up_in_one_write(office):
    note(office.by("sam"), "s", "south", status="open")
    note(office.by("nora"), "n", status="open")
    office.by("sam").govern.delegate("nora", public("nora"), "south")
    office.by("nora").update("s", title="Through the delegation")
    with office.denied("needs north, south"):
        office.by("nora").update(["n", "s"], status="alive")


def test_a_delegation_ends_and_no_clock_turns_the_record_back(office):
    office.by("nora").govern.delegate("bot", public("bot"), "north", until="1h")
    note(office.by("bot", later=3599), "a")
    for later in (3600, 0):
        with office.denied("has ended"):
            note(office.by("bot", later), "b")
    assert office.is_sound()


def test_nobody_grants_themselves_more(office):
    with office.denied("This needs meta"):
        office.by("nora").govern.grant("nora", public("nora"), "south")
    charter = (office.root / "governance.yaml").read_text()
    office.write("governance.yaml", charter.replace("[north]", '["*"]'))
    with office.denied("This needs meta"):
        office.by("nora").govern.seal()
    with office.denied("nora holds north"):
        note(office.by("nora"), "a", "south")
    with office.denied("nobody has sealed"):
        office.by("keeper").govern.grant("eve", public("eve"), "east")
    office.write("governance.yaml", charter)
    office.by("keeper").govern.grant("admin", public("admin"), "meta")
    with office.denied("widens their own"):
        office.by("admin").govern.grant("admin", public("admin"), "north")
    office.by("admin").govern.revoke("keeper")
    with office.denied("Nobody would be left"):
        office.by("admin").govern.revoke("admin")
    assert office.is_sound()


def test_revocation_and_a_new_key(office):
    office.by("keeper").govern.revoke("nora")
    with office.denied("is revoked"):
        note(office.by("nora"), "a")
    office.by("keeper").govern.grant("nora", public("nora2"), "north")
    assert office.graph.show(note(office.by("nora2"), "a").node).sealed_by == "nora"
    with office.denied("bound to another key"):
        office.by("keeper").govern.grant("nora", public("nora"), "north")


def test_a_private_key_is_never_copied_into_the_graph(office):
    with pytest.raises(InvalidInput, match="this is a private key"):
        office.by("keeper").govern.grant("eve", key("eve"), "north")


def test_hand_edits_wait_for_a_seal(office):
    note(office.by("nora"), "a")
    office.node("north/a", body="# By hand\n")
    office.node("south/b")
    assert office.graph.show("a").unsealed
    with office.denied("nobody has sealed"):
        office.by("nora").update("a", tags="on-top")
    with office.denied("dangling-edge"):
        note(office.by("nora"), "c", links={"prov:used": "b"})
    with office.denied("needs north, south"):
        office.by("nora").govern.seal()
    assert office.by("nora").govern.seal("a").sealed == ["nodes/north/a.md"]
    assert office.graph.govern.status().unsealed == ["nodes/south/b.md"]
    office.by("sam").govern.seal()
    assert [office.graph.show(name).sealed_by for name in "ab"] == ["nora", "sam"]
    assert (office.by("sam").govern.seal().verdict_id, office.is_sound()) == (None, True)


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        ("nodes/north/taken.md", "---\ntype: x\n---\n", "duplicate id"),
        ("nodes/north/bad.md", "---\ntype: [\n---\n", "invalid YAML"),
        ("nodes/north/bad.md", b"---\ntype: \xff\n---\n", "not UTF-8"),
        ("attachments/taken/x.txt", "x", "needs south"),
        ("attachments/nobody/x.txt", "x", "needs meta"),
        ("packs/own.yaml", "entities: {}", "needs meta"),
    ],
)
def test_what_a_seal_refuses(office, path, text, said):
    note(office.by("sam"), "taken", "south")
    office.write(path, text)
    with office.denied(said):
        office.by("nora").govern.seal()
    (office.root / path).unlink()
    assert office.is_sound()


def test_deleting_the_charter_or_the_record_frees_nobody(office):
    charter = (office.root / "governance.yaml").rename(office.root / "away")
    with office.denied("nora holds north"):
        note(office.by("nora"), "a", "south")
    charter.rename(office.root / "governance.yaml")
    shutil.rmtree(office.root / "verdicts")
    with pytest.raises(NotFound, match="verdicts/ is gone"):
        note(office.by("nora"), "a", "south")
    assert office.audit() == (["chain"], [])


def test_each_call_of_a_request_is_a_write_unless_it_is_atomic(tmp_path):
    office = Office(tmp_path / "lab", "name: lab\npacks: [kg]\n").found(nora="north")
    nora = Graph(office.root, key=key("nora"), partition="north")
    calls = (
        'create(kind="concept", name="{}"), knoten.commit(id="x", type="source", partition="root")'
    )

    def outcomes(name, **options):
        known = len(office.verdict_files())
        results = nora.request(f"[{calls.format(name)}]", **options)["results"]
        new = nora.govern.verdicts().verdicts[known:]
        return [each["ok"] for each in results], [each.outcome for each in new]

    assert outcomes("One") == ([True, False], ["allow", "deny"])
    assert outcomes("Two", atomic=True) == ([False, False], ["deny"])
    made = nora.request(
        'create(kind="concept", name="Three") | update(id=$prev.id, name="Four")', atomic=True
    )
    assert (made["status"], nora.kg.stats()["entities"], office.is_sound()) == ("success", 2, True)
    failed = nora.request('create(kind="concept", name="Five") | get(id="nothing")', atomic=True)
    assert (failed["summary"]["succeeded"], nora.govern.verdicts().verdicts[-1].outcome) == (
        0,
        "deny",
    )


def test_a_dry_run_is_judged_and_leaves_nothing(office):
    with office.refused("nora holds north"):
        note(office.by("nora"), "a", "south", dry_run=True)
    with office.refused("nora holds north"):
        office.by("nora").run("touch ran", "exp", folder=office.root)


def test_a_refused_change_is_kept_unless_secrets_are_feared(office):
    def last_refusal():
        with pytest.raises(Refused):
            note(office.by("nora"), "a", "south", title="hunter2")
        return office.verdict_files()[-1].read_text()

    office.enact("keep_refused: hash")
    assert "hunter2" not in last_refusal()
    assert (office.audit(), len(office.graph.govern.replay().incomplete)) == (([], []), 1)
    office.enact("")
    assert "hunter2" in last_refusal()
    refused = office.graph.govern.verdicts(node="a", refused=True).verdicts
    assert "+# hunter2" in office.graph.govern.verdicts(refused[1].id[:8]).verdicts[0].diff


def test_the_record_can_be_asked_in_sparql(households):
    note(households.by("nora"), "a")
    rows = households.graph.sparql(
        "SELECT ?who ?where { ?v gov:node node:a ; gov:outcome 'allow' ; gov:actor ?who . [] a gov:Grant ; gov:name ?who ; gov:partition ?where }"
    ).rows
    assert rows == [{"who": "nora", "where": "north"}]
    assert households.graph.sparql("ASK { [] a gov:Policy ; gov:id 'has-source' }").answer[
        "boolean"
    ]


def test_restore_gives_back_what_git_never_saw(office):
    note(office.by("nora"), "a")
    office.save()
    office.by("nora").update("a", results={"f1": 0.77})
    office.git("restore", "nodes")
    office.write("attachments/a/Thumbs.db", "x")
    with office.denied("rewritten-result"):
        office.by("nora").govern.seal()
    kept = office.root / office.graph.govern.restore().kept_in
    assert (office.graph.show("a").results, office.is_sound()) == ({"f1": 0.77}, True)
    assert set(files(kept)) == {"nodes/north/a.md", "attachments/a/Thumbs.db"}
    office.node("north/a", results="{f1: 0.9}")
    assert office.by("nora").govern.seal(amend="A slip of the pen.").verdict_id


def test_slips_get_advice(office):
    assert "--partition NAME" in office.cli_by("nora", "commit", "a", "--type", "idea").err
    assert (
        "holder of meta"
        in office.cli_by(
            "nora", "run", "--partition", "north", "--metric", "x:min", "--", "true"
        ).err
    )
    assert office.by("keeper").govern.grant("eve", public("eve"), "east, west").partitions == [
        "east",
        "west",
    ]
    notes = office.enact(
        "policies: [{id: p, targets: a, claim: 'ASK { $target kn:test ?x }', effect: require-approval, window: 1, approvers: [nroa]}]"
    ).notes
    assert ("nroa" in notes[0], "Did you mean kn:tests" in notes[1]) == (True, True)
