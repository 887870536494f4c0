"""The record cannot be rewritten in several steps, by a merge, or behind another name."""

import pytest

from knoten import Refused
from tests.lab import Lab

WHY = "Tidy\n\nAmends-Record: a mix-up"
DEATH = "# Dropout helps\n\n## Why it died\nThe gain was noise.\n"
PLAN = "# Dropout helps\n"


def verdict(lab, against):
    """The unexplained offences, and the amended ones."""
    found = lab.graph.validate(against=against)
    assert found.valid == (not found.violations)
    return tuple(
        sorted((each.node, each.rule, each.subject) for each in some)
        for some in (found.violations, found.amended)
    )


def life(lab, node):
    return [event.phrase for event in lab.graph.log(node).events]


def remove(lab, name):
    (lab.root / f"nodes/{name}.md").unlink()


def fork(lab, theirs, ours):
    """Two branches from here, with ours checked out. Gives the common commit and theirs."""
    base = lab.save()
    lab.git("switch", "-qc", "theirs")
    theirs()
    other = lab.save("Theirs")
    lab.git("switch", "-q", "main")
    ours()
    lab.save("Ours")
    return base, other


def merge_as_ours(lab, message="Merge"):
    lab.git("merge", "-q", "-s", "ours", "--no-verify", "-m", message, "theirs")
    return lab.git("rev-parse", "HEAD")


DROPPED = {
    "death": (lambda lab: lab.node("h", status="dead", body=DEATH), "Why it died"),
    "bare death": (lambda lab: lab.node("h", status="dead", body=PLAN), "status"),
    "result": (lambda lab: lab.node("h", status="open", body=PLAN, results="{n: 3}"), "n"),
    "node": (lambda lab: lab.node("new", status="dead"), ""),
}


@pytest.mark.parametrize("what", DROPPED)
def test_a_merge_answers_for_what_it_drops_of_one_side(lab, what):
    write, subject = DROPPED[what]
    lab.node("h", status="open", body=PLAN)
    ends = fork(lab, lambda: write(lab), lambda: lab.node("other"))
    merge = merge_as_ours(lab)
    lab.node("unrelated")
    lab.save(WHY)
    for start in ends:
        assert [each[2] for each in verdict(lab, start)[0]] == [subject]
    assert merge[:12] in lab.graph.validate(against=ends[0]).hint
    lab.save(f"{WHY}\nAmends-Commit: {merge[:7]}")
    assert [len(some) for some in verdict(lab, ends[1])] == [0, 1]


def test_log_tells_what_a_merge_undid(lab):
    lab.node("h", status="open", body=PLAN)
    fork(lab, lambda: lab.node("h", status="dead", body=DEATH, results="{n: 3}"), lambda: None)
    merge = merge_as_ours(lab, WHY)
    undone = [
        "result rewritten: n: 3 → nothing",
        "revived: now open",
        "post-mortem removed: The gain was noise.",
    ]
    for node in ("h", None):
        events = [event for event in lab.graph.log(node).events if event.commit == merge]
        assert [(e.phrase, e.reason) for e in events] == [(text, "a mix-up") for text in undone]


def test_the_hook_stops_a_merge_that_drops_a_death(lab):
    lab.node("h", status="open", body=PLAN)
    fork(lab, lambda: lab.node("h", status="dead", body=DEATH), lambda: None)
    lab.graph.hook()
    assert "deleted-record" in lab.run("git", "merge", "-s", "ours", "--no-edit", "theirs").err
    lab.git("commit", "-m", WHY)


def test_an_older_post_mortem_is_no_trace_of_a_second_death(lab):
    lab.node("h", status="open", body=DEATH)
    _, theirs = fork(lab, lambda: lab.node("h", status="dead", body=DEATH), lambda: None)
    merge_as_ours(lab)
    assert verdict(lab, theirs)[0] == [("h", "deleted-record", "status")]
    for status in ("dead", "open"):
        lab.node("h", status=status, body=DEATH)
        lab.save()
    assert verdict(lab, theirs) == ([], [])


def test_a_merge_may_reopen_a_death_whose_post_mortem_it_keeps(lab):
    lab.node("h", status="open", body=PLAN)
    ends = fork(
        lab, lambda: lab.node("h", status="dead", body=DEATH), lambda: lab.node("h", body=PLAN)
    )
    lab.git("merge", "-s", "ours", "--no-commit", "theirs")
    lab.node("h", body=DEATH)
    lab.save()
    assert [verdict(lab, start) for start in ends] == [([], [])] * 2
    assert life(lab, "h")[-1] == "revived: now alive"


@pytest.mark.parametrize(
    ("theirs", "ours", "passes"),
    [("{n: 1}", "{n: 2}", True), ("{n: {a: 1}}", "{n: {b: 2}}", False)],
)
def test_choosing_between_two_measurements_of_one_thing_needs_no_reason(lab, theirs, ours, passes):
    lab.node("e")
    ends = fork(lab, lambda: lab.node("e", results=theirs), lambda: lab.node("e", results=ours))
    merge_as_ours(lab)
    assert [lab.graph.validate(against=start).valid for start in ends] == [passes] * 2


def test_a_merge_that_drops_a_rule_is_not_excused_by_another_commit(lab):
    rule = "rules: [{id: enough, require_result: n}]\n"
    _, theirs = fork(lab, lambda: lab.config(rule), lambda: lab.node("a"))
    merge = merge_as_ours(lab)
    lab.save(WHY)
    assert verdict(lab, theirs)[0] == [("graph.yaml", "weakened-rule", "enough")]
    assert merge[:12] in lab.graph.validate(against=theirs).hint
    assert life(lab, None)[-1] == "rule changed: enough removed"


def test_sync_does_not_push_such_a_merge(lab, team):
    lab.node("h", status="open", body=PLAN)
    ada, ben = team("Ada"), team("Ben")
    ada.node("h", status="dead", body=DEATH)
    tip = ada.graph.sync().commit
    ben.node("other")
    ben.save()
    ben.git("pull", "-q", "--no-rebase", "--no-edit", "-s", "ours")
    with pytest.raises(Refused, match="deleted-record"):
        ben.graph.sync()
    assert team.tip() == tip
    assert ben.graph.sync(amend="Ada meant another node.").commit == team.tip()


@pytest.mark.parametrize("path", ["nodes/e.md", "graph.yaml"])
@pytest.mark.parametrize("mended", [40, 41])
def test_an_unreadable_version_hides_no_change(lab, path, mended):
    starts = [lab.save()]
    lab.node("e", results="{n: 40}")
    starts.append(lab.save())
    lab.write(path, "---\n[broken")
    starts.append(lab.save())
    lab.config("name: lab\n")
    lab.node("e", results=f"{{n: {mended}}}")
    expected = [("e", "rewritten-result", "n")] if mended == 41 else []
    assert verdict(lab, starts[-1])[0] == expected
    lab.git("add", "-A")
    assert lab.graph.validate(commit_message="Mend").valid == (not expected)
    lab.save()
    lab.save(WHY)
    assert [verdict(lab, start)[0] for start in starts] == [expected] * 3
    assert ("result rewritten: n: 40 → 41" in life(lab, "e")) == bool(expected)


def test_a_node_that_is_broken_moved_and_then_deleted_is_missed(lab):
    lab.node("e", results="{n: 40}")
    lab.save()
    lab.write("nodes/e.md", "broken")
    lab.save()
    remove(lab, "e")
    lab.write("nodes/old/e.md", "broken")
    start = lab.save()
    remove(lab, "old/e")
    assert verdict(lab, start)[0] == [("e", "deleted-record", "")]


def test_an_unreadable_graph_yaml_hides_no_weakened_rule(lab):
    lab.config("rules: [{id: enough, require_result: n}]\n")
    lab.node("a")
    lab.save()
    lab.config("[broken")
    start = lab.save()
    lab.config("")
    lab.git("add", "-A")
    assert not lab.graph.validate(commit_message="Mend").valid
    lab.save()
    assert verdict(lab, start)[0] == [("graph.yaml", "weakened-rule", "enough")]


def test_a_post_mortem_stays_when_its_node_is_reopened(lab):
    lab.node("h", status="dead", body=DEATH)
    start = lab.save()
    lab.graph.update("h", status="open")
    assert verdict(lab, start) == ([], [])
    lab.graph.update("h", sections={"Why it died": "TODO"}, amend="It belonged elsewhere.")
    assert verdict(lab, start) == ([], [])
    lab.node("h", status="open", body=PLAN)
    with pytest.raises(Refused, match="post-mortem is gone"):
        lab.graph.sync()


@pytest.mark.parametrize("body", [DEATH, PLAN])
@pytest.mark.parametrize("message", ["Reopen", WHY])
def test_a_death_is_not_deleted_by_way_of_reopening_it(lab, body, message):
    before = lab.save()
    lab.node("h", status="dead", body=body)
    lab.save()
    lab.node("h", status="open", body=PLAN)
    reopened = lab.save(message)
    remove(lab, "h")
    lab.save()
    assert [lab.graph.validate(against=s).valid for s in (before, reopened)] == [message == WHY] * 2


def test_what_was_recorded_inside_the_range_is_protected_until_it_is_restored(lab):
    start = lab.save()
    for value, passes in ((40, True), (41, False), (40, True)):
        lab.node("e", results=f"{{n: {value}}}")
        lab.save()
        assert lab.graph.validate(against=start).valid == passes
    remove(lab, "e")
    lab.save()
    assert verdict(lab, start)[0] == [("e", "deleted-record", "")]
    lab.node("e", results="{n: 99}")
    lab.save()
    assert verdict(lab, start)[0] == [("e", "rewritten-result", "n")]


def test_a_reason_elsewhere_excuses_no_hiding_and_no_rewritten_history(lab):
    first = lab.save()
    lab.node("h", status="dead")
    start = lab.save()
    lab.node("h", status="dead", knoten="{deleted: 2026-01-01}")
    lab.save()
    lab.save(WHY)
    assert verdict(lab, start)[0] == [("h", "deleted-record", "")]
    lab.git("reset", "-q", "--hard", first)
    lab.save(WHY)
    assert verdict(lab, start)[0] == [("h", "deleted-record", "")]
    lab.save(f"{WHY}\nAmends-Commit: {start}")
    assert verdict(lab, start)[0] == []


IMPOSTORS = {
    "a new node": {"name": "b"},
    "a new death": {"name": "b", "status": "dead", "body": "# B\n\n## Why it died\nToo dear.\n"},
    "an older node": {"name": "older"},
    "an older death of the same cause": {
        "name": "twin",
        "status": "dead",
        "body": DEATH.replace("Dropout", "Mixup"),
    },
}


@pytest.mark.parametrize("body", [DEATH, PLAN])
@pytest.mark.parametrize("impostor", IMPOSTORS)
@pytest.mark.parametrize("claim", ["{aliases: [h]}", "{aliases: [h], merged: [{id: h}]}"])
def test_an_alias_alone_hides_no_deletion(lab, body, impostor, claim):
    lab.node("h", status="dead", body=body)
    lab.node("older")
    lab.node(**IMPOSTORS["an older death of the same cause"])
    start = lab.save()
    remove(lab, "h")
    lab.node(**IMPOSTORS[impostor], knoten=claim)
    assert verdict(lab, start)[0] == [("h", "deleted-record", "")]
    assert [node.id for node in lab.graph.diff(start).removed] == ["h"]
    lab.save()
    assert "deleted: Dropout helps" in life(lab, None)


def test_a_reopened_death_is_not_deleted_behind_an_alias(lab):
    starts = []
    for status in ("dead", "open"):
        lab.node("h", status=status, body=PLAN)
        starts.append(lab.save())
    remove(lab, "h")
    lab.node("b", status="open", knoten="{aliases: [h]}")
    lab.save()
    assert [verdict(lab, start)[0] for start in starts] == [[("h", "deleted-record", "")]] * 2


def test_renames_pass_however_the_node_is_edited_on_the_way(lab):
    starts = [lab.save()]
    lab.node("h", status="dead", body=DEATH)
    steps = [
        lambda: None,
        lambda: lab.graph.rename("h", "i"),
        lambda: lab.graph.update("i", status="open", title="Something new", amend="Misnamed."),
        lambda: lab.git("mv", "nodes/i.md", "nodes/j.md"),
        lambda: lab.node("j", body="# Quite else\n\n## Why it died\nIt was all noise.\n"),
    ]
    for step in steps:
        step()
        starts.append(lab.save())
    assert [verdict(lab, start) for start in starts] == [([], [])] * len(starts)


def test_merging_two_dead_entities_passes(lab):
    lab.config("packs: [kg]\n")
    for name in ("one", "two"):
        body = f"# Dropout {name}\n\n## Why it died\nReason {name}.\n"
        lab.node(name, type="concept", status="dead", body=body)
    start = lab.save()
    lab.graph.kg.merge("one", "two", force=True, content_strategy="prefer_from")
    assert verdict(lab, start) == ([], [])


SOUND = "rules: [{id: sound, when_status: alive, forbid_in_question: true}]\n"
NO_CARRY = "relations: {kn:dependsOn: {carries: []}}\n"


@pytest.mark.parametrize("in_pack", [False, True])
def test_what_a_relation_carries_is_part_of_the_rules_that_rest_on_it(lab, in_pack):
    pack = "relations: {{needs: {{inverse: neededBy, carries: [{}]}}}}\n"
    lab.config(SOUND + "packs: [packs/own.yaml]\n")
    lab.write("packs/own.yaml", pack.format("dead"))
    lab.node("a", status="dead")
    lab.node("b", "needs=a" if in_pack else "kn:dependsOn=a")
    start = lab.save()
    if in_pack:
        lab.write("packs/own.yaml", pack.format("retracted"))
    else:
        lab.config(SOUND + "packs: [packs/own.yaml]\n" + NO_CARRY)
    emptied = lab.save()
    lab.save(WHY)
    offence = [("graph.yaml", "weakened-rule", "sound")]
    assert verdict(lab, start) == (offence, [])
    lab.save(f"{WHY}\nAmends-Commit: {emptied}")
    assert verdict(lab, start) == ([], offence)


def test_a_relation_may_change_while_no_rule_is_the_weaker(lab):
    lab.config(SOUND)
    lab.node("a")
    lab.node("b", "kn:dependsOn=a")
    start = lab.save()
    lab.config(SOUND + NO_CARRY)
    assert verdict(lab, start) == ([], [])


def trial(lab, *links, **fields):
    lab.node("e", *links, type="experiment", **{"results": "{gain: 0}", **fields})


def claim(lab, *links, **fields):
    lab.node("h", *links, type="hypothesis", **{"status": "open", "kill_if": "gain < 1", **fields})


ESCAPES = {
    "unlinked": ([], ["kn:tests=h"], trial),
    "reopened": ([], ["kn:tests=h"], lambda lab: trial(lab, "kn:tests=h", status="open")),
    "no longer derived": (["prov:wasDerivedFrom=e"], [], claim),
}


@pytest.mark.parametrize("how", ESCAPES)
def test_an_experiment_that_meets_a_kill_criterion_stays_attached(lab, how):
    of_claim, of_trial, escape = ESCAPES[how]
    starts = [lab.save()]
    claim(lab, *of_claim)
    trial(lab, *of_trial)
    starts.append(lab.save())
    escape(lab)
    escaped = lab.save()
    lab.save(WHY)
    offence = [("h", "weakened-rule", "e")]
    assert [verdict(lab, start) for start in starts] == [(offence, [])] * 2
    lab.save(f"{WHY}\nAmends-Commit: {escaped}")
    assert [verdict(lab, start) for start in starts] == [([], offence)] * 2


def test_update_unlinks_only_an_experiment_that_holds_nothing_against_its_claim(lab):
    claim(lab)
    trial(lab, "kn:tests=h")
    lab.node("fine", "kn:tests=h", type="experiment", results="{gain: 5}")
    lab.node("gate", type="gate", check="gain > 1")
    lab.node("f", "kn:survivedGate=gate", "prov:wasDerivedFrom=e", "prov:wasDerivedFrom=fine")
    start = lab.save()
    with lab.refused("meet its `kill_if`"):
        lab.graph.update("e", unlink={"kn:tests": "h"})
    with lab.refused("fail its gate"):
        lab.graph.update("f", unlink={"prov:wasDerivedFrom": "e"})
    lab.graph.update("fine", unlink={"kn:tests": "h"})
    lab.graph.rename("h", "renamed")
    lab.save()
    lab.graph.update("e", status="retracted", unlink={"kn:tests": "renamed"})
    assert verdict(lab, start) == ([], [])


@pytest.mark.parametrize(("old", "new"), [("notes", "lab/graph"), ("", "graph"), ("notes", "")])
@pytest.mark.parametrize("edited", [False, True])
def test_history_follows_the_graph_s_folder(tmp_path, old, new, edited):
    top = Lab(tmp_path / "top" / old, "name: lab\n")
    top.node("a", results="{n: 40}")
    top.node("b", status="dead")
    top.root = tmp_path / "top"
    start = top.save()
    (top.root / new).mkdir(parents=True, exist_ok=True)
    top.git("mv", top.root / old / "graph.yaml", top.root / old / "nodes", top.root / new)
    moved = Lab(top.root / new)
    if edited:
        moved.node("a", results="{n: 41}")
        remove(moved, "b")
    offences = [("a", "rewritten-result", "n"), ("b", "deleted-record", "")] if edited else []
    assert verdict(moved, start) == (offences, [])
    top.save(WHY)
    assert verdict(moved, start) == ([], offences)
    rewritten = ["result rewritten: n: 40 → 41"] if edited else []
    assert life(moved, "a") == [
        "opened: About a",
        "result recorded: n=40",
        "marked alive",
        *rewritten,
    ]
    assert moved.graph.show("b", as_of=start).status == "dead"


def test_a_graph_does_not_inherit_the_history_of_its_neighbour(tmp_path):
    top = Lab(tmp_path, "")
    (tmp_path / "graph.yaml").unlink()  # the top holds two graphs, and is none itself
    one = Lab(tmp_path / "one", "name: one\n")
    one.node("gate")
    one.node("a", status="dead")
    start = top.save()
    two = Lab(tmp_path / "two", "name: two\n")
    two.node("gate")
    top.save()
    top.git("rm", "-rq", "one")
    top.save()
    assert verdict(two, start) == ([], [])


def test_what_depends_on_itself_or_shares_a_uuid_is_a_warning(lab):
    uuid = "0b7e1c52-93ad-4f60-8a11-5c2d7e9f3b44"
    lab.node("a", "kn:dependsOn=a", uuid=uuid)
    lab.node("b", "kn:dependsOn=c", uuid=uuid.upper())
    lab.node("c", "kn:assumes=b", "kn:dependsOn=between")
    lab.node("between", "kn:dependsOn=a", "prov:used=b")
    assert lab.graph.validate().valid
    assert lab.warned() == [
        *(("a", "depends-on-itself"), ("b", "depends-on-itself"), ("c", "depends-on-itself")),
        *(("a", "duplicate-uuid"), ("b", "duplicate-uuid")),
    ]
