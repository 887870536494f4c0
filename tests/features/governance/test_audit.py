import json
import shutil

import pytest

from knoten import Refused
from tests.features.governance.office import key, note, public
from tests.lab import run


@pytest.fixture
def witnessed(office):
    """What an auditor knows from outside the tree."""
    note(office.by("nora"), "a", title="True")
    note(office.by("sam"), "b", "south")
    root = run("ssh-keygen", "-lf", public("keeper"), cwd=office.root).out.split()[1]
    known = {"root": root, "against": office.save()}
    assert office.audit(**known) == ([], [])
    return known


def replace_in(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_an_edited_node_is_uncovered_until_it_is_acknowledged(office, witnessed):
    replace_in(office.root / "nodes/north/a.md", "True", "False")
    assert office.audit(**witnessed) == ([], ["files"])
    assert [office.cli("govern", "audit", *flag).code for flag in ([], ["--strict"])] == [0, 1]
    with office.denied("needs meta"):
        office.by("nora").govern.acknowledge("It was me.")
    office.by("keeper").govern.acknowledge("The disk was restored.")
    assert office.audit(**witnessed) == ([], [])
    assert office.graph.govern.audit().acknowledged[0].message == "keeper: The disk was restored."


@pytest.mark.parametrize(("old", "new"), [("True", "False"), ('"actor": "nora"', '"actor": "sam"')])
def test_an_edited_verdict(office, witnessed, old, new):
    replace_in(office.verdict_files()[-2], old, new)
    assert office.audit(**witnessed)[0] == ["signatures"]


def test_a_verdict_that_is_saved_again_is_the_same(office, witnessed):
    file = office.verdict_files()[-1]
    file.write_bytes(
        b"\xef\xbb\xbf"
        + json.dumps(json.loads(file.read_text()), indent=4).replace("\n", "\r\n").encode()
    )
    assert office.audit(**witnessed) == ([], [])


@pytest.mark.parametrize(
    ("signer", "field", "value", "check"),
    [
        ("sam", "actor", "keeper", "decisions"),
        ("nora", "time", "2027-01-01T00:00:00Z", "signatures"),
        ("sam", "time", "2020-01-01T00:00:00Z", "chain"),
        ("sam", "graph", "0" * 64, "chain"),
        ("sam", "key", "no key", "signatures"),
        ("sam", "evaluations", [], "decisions"),
    ],
)
def test_a_verdict_that_is_signed_anew(office, witnessed, signer, field, value, check):
    office.forge(signer, lambda verdict: setattr(verdict, field, value))
    assert office.audit(**witnessed)[0] == sorted(
        [check, "history"], key=["signatures", "chain", "history", "decisions"].index
    )


def test_a_removed_verdict(office, witnessed):
    office.verdict_files()[-1].unlink()
    (office.root / "nodes/south/b.md").unlink()
    assert (office.audit(), office.audit(**witnessed)) == (([], []), (["history"], []))
    office.verdict_files()[1].unlink()
    assert office.audit()[0] == ["chain"]
    assert "is missing" in office.cli_by("nora", "commit", "c").err


def test_a_forged_grant_cannot_acknowledge_itself(office, witnessed):
    replace_in(office.root / "governance.yaml", "[north]", '["*"]')
    with pytest.raises(Refused):
        office.by("nora").govern.seal()
    forged = office.forge("nora", lambda verdict: setattr(verdict, "outcome", "allow"))
    office.by("nora").govern.acknowledge("All is well.", forged.stem[-64:])
    assert office.audit(**witnessed) == (["decisions"], [])
    assert office.cli("govern", "audit").code == office.cli("govern", "replay").code == 1


def test_a_replaced_root(office, witnessed):
    shutil.rmtree(office.root / "verdicts")
    (office.root / "governance.yaml").unlink()
    office.graph.govern.init("keeper", key("nora"))
    assert (office.audit(), office.audit(root=witnessed["root"])) == (([], []), (["root"], []))


def test_the_hook_refuses_what_is_not_sealed(office, witnessed):
    office.graph.hook()
    office.node("north/c")
    office.git("add", "-A")
    assert "No staged verdict seals" in office.run("git", "commit", "-m", "x").err
    office.git("commit", "-q", "--no-verify", "-m", "Bypass")
    assert office.audit(**witnessed) == ([], ["files"])
    office.by("nora").govern.seal()
    office.git("add", "-A")
    office.git("commit", "-q", "-m", "Seal")
    office.git("rm", "-rq", "verdicts", "governance.yaml")
    assert "never removed" in office.run("git", "commit", "-m", "x").err


def test_a_policy_that_never_ran_is_no_violation(office):
    office.enact("policies: [{id: idle, targets: tally, require_field: x}]")
    found = office.graph.govern.audit()
    assert ([f.subject for f in found.incomplete], found.conforms, found.covered) == (
        ["idle"],
        True,
        True,
    )
    assert [each.name for each in found.passes if not each.exhaustive] == [
        "root",
        "history",
        "exercise",
    ]


TRACED = """\
policies:
  - {id: hard, targets: a, require_field: x, point: PAG, layer: tool}
  - {id: soft, targets: a, require_field: x, effect: warn}
"""
HELD = {
    "id": "hard",
    "class": "hard",
    "point": "PAG",
    "layer": "tool",
    "outcome": "satisfied",
    "response": "no-action",
}
SOFT = HELD | {"id": "soft", "class": "soft", "point": "PAA"}
RECORD = {
    "result": "allow",
    "mode": "enforce",
    "chain": ["p"],
    "planner": "p",
    "executor": "p",
    "tool": "t",
    "target": "n",
}


@pytest.mark.parametrize(
    ("record", "evaluation", "violations", "incomplete"),
    [
        ({}, {}, [], []),
        ({}, {"id": "other"}, ["coverage"], []),
        ({"result": "deny"}, {}, ["coverage"], []),
        ({}, {"class": "firm"}, ["placement"], []),
        ({}, {"point": "PAA"}, ["placement"], []),
        ({}, {"point": "ATM"}, ["placement"], []),
        ({}, {"layer": "orchestration"}, ["placement"], []),
        ({}, {"point": None, "layer": "prompt"}, [], ["placement"] * 2),
        ({}, {"response": "blocked"}, ["outcome"], []),
        ({}, {"outcome": "unsatisfied", "response": "warned"}, ["outcome"], []),
        ({"mode": "advise"}, {"outcome": "unsatisfied", "response": "blocked"}, ["outcome"], []),
        ({"mode": "advise"}, {"outcome": "unsatisfied"}, [], ["outcome"]),
        ({}, {"response": None}, [], ["outcome"]),
        ({"executor": "q"}, {}, ["attribution"], []),
        ({"chain": None, "tool": None}, {}, [], ["attribution"]),
        ({"chain": ["p", "q"], "executor": "q"}, {}, ["inheritance"], []),
        ({"chain": ["p", "q"], "executor": "q", "target": "m"}, {}, [], ["inheritance"]),
    ],
)
def test_another_tool_s_trace(lab, record, evaluation, violations, incomplete):
    lab.write("governance.yaml", TRACED)
    lines = [
        RECORD | {"evaluations": [HELD, SOFT]},
        RECORD | record | {"evaluations": [HELD | evaluation]},
    ]
    found = lab.graph.govern.audit(
        trace=lab.write("trace.jsonl", "\r\n".join(map(json.dumps, lines)))
    )
    assert ([f.check for f in found.violations], [f.check for f in found.incomplete]) == (
        violations,
        incomplete,
    )


def test_a_trace_s_gaps_and_the_inventory(lab):
    lab.write(
        "governance.yaml",
        TRACED
        + "tools: [{name: shell}, {name: cron, reason: Read-only.}, {name: edit, enforced: true}]",
    )
    found = lab.graph.govern.audit(trace=lab.write("trace.jsonl", "{\n[1]\n"))
    assert [f.subject for f in found.violations] == ["shell"]
    assert [f.subject for f in found.incomplete] == ["line 1", "line 2", "hard", "soft", "cron"]


def test_a_finding_names_the_write_and_what_to_do(office):
    office.enact("keep_refused: hash")
    with pytest.raises(Refused):
        note(office.by("nora"), "a", "south")
    office.forge("nora", lambda verdict: setattr(verdict, "graph", "0" * 64))
    out = office.cli("govern", "audit").out
    assert "The `commit` of nodes/south/a.md by nora was signed for another graph." in out
    assert "by nora cannot be checked: the record keeps only a hash of nodes/south/a.md." in out
    assert "Restore the file, or revert the commit" in out
    assert out.endswith("✗ 5 verdicts: 1 violation, 0 uncovered changes, 1 note\n")
