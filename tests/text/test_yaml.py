import math

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from knoten import InvalidInput
from knoten.text.document import parse
from knoten.text.values import as_text, same, scalar
from knoten.text.yaml_edit import YamlEditor
from knoten.text.yaml_read import read_yaml
from knoten.text.yaml_write import inline

AWKWARD = ["no", "~", "null", "1e3", "0640555", "187e419", "12:30", "2026-01-02", "1_000", "a: b"]
AWKWARD += ["*Warmup*: 5% # of steps", "[[a]] again", "- x", "<<", "=", "---", "a,b", " a", "é\x85"]
texts = st.one_of(st.text(), st.sampled_from(AWKWARD), st.text(":#-?,[]{}'\" \n\\a1.e"))
keys = texts.filter(lambda key: len(key) < 50)
values = st.recursive(
    st.one_of(texts, st.booleans(), st.none(), st.integers(), st.floats()),
    lambda inner: st.one_of(st.lists(inner, max_size=3), st.dictionaries(keys, inner, max_size=3)),
    max_leaves=6,
)


@pytest.mark.parametrize(
    "text", ["no", "off", "042", "1_000", "12:30", "2026-01-02", "187e419", "9" * 5000]
)
def test_what_only_yaml_1_1_would_retype_or_what_overflows_is_text(text):
    assert read_yaml(f"a: {text}").value == {"a": text}


@pytest.mark.parametrize(
    ("text", "value"),
    [("6e-4", 0.0006), ("-3", -3), ("0x1F", 31), ("0o17", 15), ("TRUE", True), (".inf", math.inf)],
)
def test_core_schema_scalars(text, value):
    assert (scalar(text), isinstance(scalar(text), type(value))) == (value, True)


def test_a_decimal_keeps_its_spelling():
    assert (scalar("1.10"), as_text(scalar("1.10"))) == (1.1, "1.10")


def test_names_are_text_whatever_they_look_like():
    fields = parse(
        "---\nid: 12\ntags: [1.10, null, true]\ncommit: 6193116\nrepro: {commit: 12e45}\n"
        "links: [{rel: r, to: 1e3}]\nresults: {id: 3, to: 4}\n---\n"
    ).fields
    assert fields == {
        "id": "12",
        "tags": ["1.10", "null", "true"],
        "commit": "6193116",
        "repro": {"commit": "12e45"},
        "links": [{"rel": "r", "to": "1e3"}],
        "results": {"id": 3, "to": 4},
    }


def test_anchors_and_merge_keys_work_as_in_pyyaml():
    text = "a: &a {x: 1, y: 2}\nb: &b {x: 3, z: 4}\nc: {y: 5, <<: [*a, *b]}\nd: *a\n"
    assert read_yaml(text).value == yaml.safe_load(text)


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        ("a: 1\nb: 2\na: 3", "repeated key 'a'", 3),
        ("a: 1\nr: {n: 1, n: 2}", "repeated key 'n'", 2),
        ("a: 1\nnote: fix: later\nb: 2", "invalid YAML", 2),
        ("a: 1\nb: 'open\nc: 2\nd: 3\n", "invalid YAML", 2),
        ("a: 1\nb: *Warmup\n", "names no anchor", 2),
        ("a: 1\nb: \x01", "invalid YAML", 2),
        ("a: !!python/name:os.getcwd x", "unknown YAML tag", 1),
        ("a: {{x}}", "a key must be plain text", 1),
        ("a: 1\n---\nb: 2", "second YAML document", 2),
        ("a: " + "[" * 100_000, "limit of 64", 1),
        ("a: &a " + "[" * 40 + "]" * 40 + "\nb: " + "[" * 40 + "*a" + "]" * 40, "limit of 64", 2),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_name_their_cause_and_line(text, message, line):
    with pytest.raises(InvalidInput, match=message) as caught:
        read_yaml(text)
    assert caught.value.line == line


def test_an_alias_bomb_is_refused():
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]
    with pytest.raises(InvalidInput, match="aliases expand"):
        read_yaml("\n".join(["a0: &a0 [x]", *levels]))


@given(texts)
def test_any_text_reads_back_equal_under_yaml_1_1_too(text):
    written = f"a: {inline(text)}\nb: {inline([text])}\n"
    assert read_yaml(written).value == yaml.safe_load(written) == {"a": text, "b": [text]}


@given(keys, values, st.sampled_from(["\n", "\r\n"]))
def test_any_value_set_reads_back_equal_and_other_bytes_stay(key, value, newline):
    head, tail = f"é😀: 'x'  # kept{newline}results:{newline}", f"# note{newline}z: [1,2]{newline}"
    editor = YamlEditor(f"{head}    old: 1{newline}{tail}", newline)
    editor.set(("results", key), value)
    assert same(read_yaml(editor.text).value["results"][key], value)
    assert editor.text.startswith(head)
    assert editor.text.endswith(tail)


@pytest.mark.parametrize(
    ("before", "path", "after"),
    [
        ("s: open  # why\n# more\nt: 1\n", ("s",), "s: new  # why\n# more\nt: 1\n"),
        ("s:    'open'\n", ("s",), "s:    'new'\n"),
        ('s: "open"\n', ("s",), 's: "new"\n'),
        ("s:\nt: 1\n", ("s",), "s: new\nt: 1\n"),
        ("s:  # why\nt: 1\n", ("s",), "s: new  # why\nt: 1\n"),
        ("s: |\n  one\n  two\n\nt: 1\n", ("s",), "s: new\n\nt: 1\n"),
        ("s:\n  - a\n  - b\n# kept\nt: 1\n", ("s",), "s: new\n# kept\nt: 1\n"),
        ("r: {a: 1}  # c\n", ("r", "b"), "r: {a: 1, b: new}  # c\n"),
        ("r: {}\n", ("r", "b"), "r: {b: new}\n"),
        ("r:  # c\nt: 1\n", ("r", "b"), "r:  # c\n  b: new\nt: 1\n"),
        ("r:\n  a:\n\nt: 1\n", ("r", "b"), "r:\n  a:\n  b: new\n\nt: 1\n"),
        ("r:\n  a: 1 # c\n  # d\nt: 1\n", ("r", "b"), "r:\n  a: 1 # c\n  b: new\n  # d\nt: 1\n"),
        ("{a: 1}\n", ("r", "b"), "{a: 1, r: {b: new}}\n"),
        ("  a: 1\n", ("b",), "  a: 1\n  b: new\n"),
        ("# only\n", ("b",), "# only\nb: new\n"),
        ("x: &x 1\nr:\n  a: *x\nt: 1\n", ("r", "b"), "x: &x 1\nr:\n  a: *x\n  b: new\nt: 1\n"),
    ],
)
def test_setting_changes_only_its_own_bytes(before, path, after):
    editor = YamlEditor(before)
    editor.set(path, "new")
    assert editor.text == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("l: [{a: 1}]\n", "l: [{a: 1}, {a: 2, b: 3}]\n"),
        ("l:\n- {a: 1}  # c\nt: 1\n", "l:\n- {a: 1}  # c\n- {a: 2, b: 3}\nt: 1\n"),
        (
            "l:\n    - a: 1\n      b: x-y\n",
            "l:\n    - a: 1\n      b: x-y\n    - a: 2\n      b: 3\n",
        ),
        ("t: 1\n", "t: 1\nl:\n  - {a: 2, b: 3}\n"),
    ],
)
def test_a_list_grows_in_its_own_style_and_shrinks_back(before, after):
    editor = YamlEditor(before)
    editor.extend(("l",), [{"a": 2, "b": 3}])
    assert editor.text == after
    editor.delete(("l", len(read_yaml(after).value["l"]) - 1))
    assert editor.text == before


def test_an_edit_that_would_reach_an_alias_is_refused():
    editor = YamlEditor("a: &same {x: 1}\nb: *same\n")
    for key in "ab":
        with pytest.raises(InvalidInput, match="cannot edit"):
            editor.set((key, "y"), 2)
