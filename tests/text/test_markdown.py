from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knoten import InvalidInput
from knoten.model.node import Node
from knoten.text.document import parse
from knoten.text.editor import NodeEditor
from knoten.text.files import decode, unix_lines
from knoten.text.markdown import outline, trim

PIECES = ["#", "##", "#######", " ", "  ", "\t", "\n", "\n", "\n\n", "a", "b c", "- ", "> ", "1. "]
PIECES += ["\\", "[a]: b", '"', "***", "\x0b", "\xa0", "\x0c", "\u2028", "\n## ", "\n# "]
markdown = st.lists(st.sampled_from([*PIECES, "```", "---", "=", "<div>"])).map("".join)


def node(body):
    return Node("a", None, parse(f"---\n---\n{body}"))


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | markdown)
def test_the_shortcut_for_plain_bodies_agrees_with_the_parser(body):
    quick = outline(body)
    with mock.patch("knoten.text.markdown._NEEDS_PARSER", ""):
        assert quick == outline(body)


def test_a_section_runs_past_its_subheadings_to_the_next_of_its_level():
    found = node("## Why it died\nTwo reasons.\n### Cost\nFive times.\n## Next\nOther.")
    assert found.says("Why it died") == "Two reasons. ### Cost Five times."
    assert found.says("cost") == "Five times."


def test_an_empty_section_does_not_swallow_the_next():
    assert node("## One\n## Two\ntext").section("One") == ""


@pytest.mark.parametrize(
    "body", ["```sh\n# T\n## A\nx\n```", "    # T\n    ## A\n    x", "> # T\n> ## A\n> x"]
)
def test_a_heading_in_code_or_a_quote_is_none(body):
    assert (node(body).title, node(body).section("A")) == ("", None)


def test_an_exact_heading_wins_over_one_that_contains_it():
    found = node("# Covers all\n## What it discovers\nx\n## COVERS\ny")
    assert (found.section("Covers"), found.section("what it")) == ("y", "x")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("---\n<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> b\n---\n", 2),
        ("---\na: 1\n---\ntext\n<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> b\n", 5),
        ("<<<<<<< HEAD\n---\na: 1\n---\n", 1),
    ],
)
def test_conflict_markers_are_named(text, line):
    with pytest.raises(InvalidInput, match="unresolved merge conflict") as caught:
        parse(text)
    assert caught.value.line == line


def test_conflict_markers_in_a_fence_are_prose():
    assert "HEAD" in node("## A\n```\n<<<<<<< HEAD\n>>>>>>> b\n```").section("A")


@given(
    st.text(st.characters(exclude_characters="\r\n\0", codec="utf-8")).filter(str.strip)
    | st.sampled_from(["C #", "#", "a ##", "\\#"])
)
def test_any_title_reads_back_equal(title):
    editor = NodeEditor()
    editor.set_title(title)
    assert editor.document().title == title.strip()


@given(st.text() | markdown, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "TODO\n"]))
def test_any_section_reads_back_equal_or_is_refused_for_its_structure(text, newline, held):
    original = f"---\n---\n# T\n## A\n{held}## B\nkept\n".replace("\n", newline)
    editor = NodeEditor(original.encode())
    try:
        editor.add_to_section("A", text)
        written = Node("a", None, parse(decode(editor.to_bytes())))
    except InvalidInput:
        assert any(mark in text for mark in ("#", "```", "~~~", "<", "-", "=", ">>>>>>>"))
    else:
        assert written.section("A") == (trim(unix_lines(text)) or held.strip())
        assert written.section("B") == "kept"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# T", "# T\n\n## Test\nnew\n"),
        ("## Test", "## Test\nnew\n"),
        ("## test\n\nTODO\n\n## B\n", "## test\n\nnew\n\n## B\n"),
        ("## Test\n## B\n", "## Test\nnew\n\n## B\n"),
        ("## Tests\nold  \n\n## B\n", "## Tests\nold  \n\nnew\n\n## B\n"),
        ("## What this does not test\nx\n\n", "## What this does not test\nx\n\n## Test\nnew\n"),
    ],
)
def test_a_section_is_filled_or_added_to(before, after):
    editor = NodeEditor(f"---\n---\n{before}".encode())
    editor.add_to_section("Test", "new")
    assert editor.to_bytes().decode() == f"---\n---\n{after}"


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("$$", "$$"),
        ("So $$", "$$ holds."),
        ("$$\n", "\n$$"),
        (r"\[", r"\]"),
        (r"\begin{align*}", r"\end{align*}"),
    ],
)
def test_an_equals_sign_alone_in_a_formula_underlines_no_heading(start, end):
    body = f"# T\n\n## Why it died\n\n{start}\na\n=\nb\n=\nc\n{end}\n\nSo.\n\nNext\n----\n"
    title, sections, _ = outline(body)
    assert (title.heading, [each.heading for each in sections]) == ("T", ["Why it died", "Next"])
