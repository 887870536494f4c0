"""Fields that must be more than text, and tags that look like several."""

import pytest

COMMIT = ("commit", "x", "--type", "finding")
HOW = "'x,y' is one tag. For 2, repeat the flag: --tag x --tag y"


@pytest.mark.parametrize(
    ("kind", "text", "written"),
    [
        ("list", "a, 2", "[a, 2]"),
        ("list", "a", "[a]"),
        ("list", '[a, "b, c"]', '[a, "b, c"]'),
        ("integer", "3", "3"),
        ("boolean", "false", "false"),
        ("text", "3", '"3"'),
    ],
)
def test_a_field_takes_the_type_that_a_rule_demands(lab, kind, text, written):
    lab.config(f"rules: [{{id: r, require_field_type: {{key: {kind}}}}}]\n")
    assert lab.cli(*COMMIT, "--field", f"key={text}", "--field", "other=1,2").code == 0
    lab.node("by-hand", key=written, other='"1,2"')
    filed, by_hand = (lab.graph.show(name).to_json() for name in ("x", "by-hand"))
    assert repr(filed["frontmatter"]["key"]) == repr(by_hand["frontmatter"]["key"])
    assert filed["frontmatter"]["other"] == "1,2"


@pytest.mark.parametrize(
    ("field", "hint"),
    [("tags=[a", "Write a,b"), ("links=a", "--link"), ("attachments=a", "knoten attach")],
)
def test_what_a_field_cannot_hold_is_refused_with_the_way_to_give_it(lab, field, hint):
    ran = lab.cli(*COMMIT, "--field", field)
    assert (ran.code, hint in ran.err) == (1, True)


def test_a_tag_with_a_comma_stays_one_tag_and_gets_a_warning(lab):
    assert HOW in lab.cli(*COMMIT, "--tag", "x,y").out
    lab.node("other")
    assert lab.cli("update", "x", "other", "--tag", "x,y").out.count(HOW) == 1
    ran = lab.cli("index", "--tag", "x,y")
    assert (ran.code, HOW in ran.out, lab.graph.index(tags="x,y").total) == (0, True, 2)
    lab.cli("update", "x", "--field", "tags=x,y")
    assert [row.tags for row in lab.graph.index(tags="y").nodes] == [["x", "y"]]


def test_a_refused_tag_with_a_comma_shows_how_to_give_two(lab):
    lab.config("tags: [x, y]\n")
    assert HOW in lab.cli(*COMMIT, "--tag", "x,y").err
