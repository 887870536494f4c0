"""The merge driver."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knoten.features.team.merge_nodes import merge_nodes
from knoten.store.git.driver import merge_by_lines
from knoten.text.editor import NodeEditor
from knoten.text.values import lookup

BASE = """\
---
type: finding  # a comment
status: open
tags: [a, b]
links:
  - {rel: prov:used, to: x}
results: {n: TODO}
updated: 2026-01-01
---

# Title

## Setup
One.
Two.
Three.
Four.

## Notes
TODO
"""


def merged(ours, theirs, base=BASE):
    result = merge_nodes(base.encode(), ours.encode(), theirs.encode(), merge_by_lines)
    return result.data.decode(), result.clean


def edited(*swaps):
    text = BASE
    for old, new in swaps:
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    ("ours", "theirs", "both"),
    [
        (("[a, b]", "[a, b, c]"), ("[a, b]", "[b, d]"), [("[a, b]", "[b, c, d]")]),
        (("01-01", "01-02"), ("01-01", "01-03"), [("01-01", '01-03"'), ("2026", '"2026')]),
        (("n: TODO", "n: 3"), ("n: TODO", "n: TODO, m: 1.10"), [("n: TODO", "n: 3, m: 1.10")]),
        (("open", "dead"), ("to: x}", "to: x, valid_to: 2027}"), None),
        (("One.", "Uno."), ("Four.", "Cuatro."), None),
        (("open", "dead"), ("[a, b]", "[a, b]  # theirs"), None),
        (
            ("Four.", "Four.\n\nMine."),
            ("Four.", "Four.\n\nYours."),
            [("Four.", "Four.\n\nMine.\n\nYours.")],
        ),
        (("s\nTODO", "s\nMine."), ("s\nTODO", "s\nYours."), [("s\nTODO", "s\nMine.\n\nYours.")]),
        (
            ("s\nTODO\n", "s\nTODO\n\n## A\nMine.\n"),
            ("s\nTODO\n", "s\nTODO\n\n## B\nYours.\n\n## A\nToo.\n"),
            [("s\nTODO\n", "s\nTODO\n\n## B\nYours.\n\n## A\nMine.\n\nToo.\n")],
        ),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_independent_edits_are_joined(ours, theirs, both, ending):
    sides = (text.replace("\n", ending) for text in (edited(ours), edited(theirs), BASE))
    assert merged(*sides) == (edited(*both or [ours, theirs]).replace("\n", ending), True)


@pytest.mark.parametrize(
    ("old", "ours", "theirs"),
    [
        ("status: open", "status: dead", "status: alive"),
        ("results: {n: TODO}", "results: {n: 1}", "results: {n: 2}"),
        ("# Title", "# Mine", "# Yours"),
        ("Two.", "Dos.", "Zwei."),
    ],
)
def test_two_different_values_are_a_conflict_and_the_rest_is_joined(old, ours, theirs):
    marked = f"<<<<<<< ours\n{ours}\n=======\n{theirs}\n>>>>>>> theirs"
    tagged = ("[a, b]", "[a, b, c]")
    assert merged(edited((old, ours)), edited((old, theirs), tagged)) == (
        edited((old, marked), tagged),
        False,
    )


KINDS = ["tag", "link", "result", "nested", "section", "append"]
additions = st.lists(st.tuples(st.sampled_from(KINDS), st.sampled_from("ABC")), max_size=4)


@given(
    st.sampled_from([BASE, "---\ntype: x\n---", "---\n{type: x}\n---\nProse"]), additions, additions
)
def test_nothing_that_either_side_added_is_lost(base, ours, theirs):
    sides, marks = [], []
    for side, steps in enumerate([ours, theirs]):
        editor = NodeEditor(base.encode())
        for number, (kind, place) in enumerate(steps):
            marks.append(mark := f"mark{side}{number}")
            if kind in ("tag", "link"):
                item = {"rel": "r", "to": mark} if kind == "link" else mark
                editor.frontmatter.extend((f"{kind}s",), [item])
            elif kind in ("result", "nested"):
                editor.frontmatter.set(("results", *[place] * (kind == "nested"), mark), 1)
            elif kind == "section":
                editor.add_to_section(f"Part {place}", mark)
            else:
                editor.append(mark)
        sides.append(editor.to_bytes().decode())
    text, clean = merged(*sides, base)
    assert (clean, [text.count(mark) for mark in marks]) == (True, [1] * len(marks))
    assert lookup(NodeEditor(text.encode()).fields(), ("type",))


@pytest.mark.parametrize("driver", ["configured", "absent", "broken"])
def test_git_loses_nothing_whatever_became_of_the_driver(lab, driver):
    lab.node("a", status="open")
    lab.save()
    if driver != "absent":
        lab.graph.hook()
    if driver == "broken":
        command = lab.git("config", "merge.knoten.driver")
        lab.git("config", "merge.knoten.driver", command.replace("knoten merge", "gone merge"))
    lab.git("branch", "side")
    for branch in ("side", "main"):
        lab.git("switch", "-q", branch)
        lab.graph.update("a", results={branch: 1})
        lab.save()
    clean = lab.run("git", "merge", "--no-edit", "side").code == 0
    text = lab.text("a")
    assert ("side: 1" in text, "main: 1" in text) == (True, True)
    assert clean == ("<<<<<<<" not in text) == (driver == "configured")
