"""The warning about placeholders."""

import shlex

import pytest


def test_a_scaffolded_gate_is_named_as_unfinished_until_it_is_filled_in(lab):
    lab.cli("new", "gate", "g")
    ran = lab.cli("validate")
    assert ran.code == 0
    assert "Still to fill in: the title, '## The rule', '## Why it exists'." in ran.out
    assert ran.out.endswith("all rules pass, but 1 unfinished\n")
    (mend,) = (line for line in ran.out.splitlines() if "mend:" in line)
    assert lab.cli(*shlex.split(mend.replace("...", "Words"))[2:]).code == 0
    assert lab.cli("validate").out == "✓ 1 node, all rules pass\n"


def test_fields_are_named_and_a_result_is_to_be_measured(lab):
    lab.node("e", type="experiment", data="{split: TODO}", results="{gain: TODO}", by="[a, TODO]")
    (warning,) = lab.graph.validate().warnings
    assert warning.message == "Still to fill in: data.split, results.gain, by.1."
    assert warning.mend == "--field data.split=..."
    assert "knoten run e -- COMMAND" in warning.advice


def test_what_a_rule_names_is_not_named_again(lab):
    lab.config("rules: [{id: r, require_sections: Setup, require_result: gain}]\n")
    lab.cli("new", "experiment", "e", "--title", "E")
    assert lab.warned() == [("e", "r"), ("e", "r")]
    assert lab.graph.validate().unfinished == ["e"]


@pytest.mark.parametrize(
    "node",
    [
        {"body": "# A\n## Code\n```\nTODO\n```\n"},
        {"body": "# A\n## Code\n\n    TODO\n"},
        {"body": "# A\n```\n## Setup\nTODO\n```\n"},
        {"body": "# The TODO list\n## TODO\nThe script has a TODO in it.\n"},
        {"tags": "[TODO]", "repro": "{cmd: grep TODO}"},
        {"body": "# A\n## Plan\nTODO\n", "knoten": "{imported: {path: a.md}}"},
    ],
)
def test_other_todos_are_left_alone(lab, node):
    lab.node("a", **node)
    assert lab.warned() == []


def test_a_git_commit_is_not_reminded(lab):
    lab.cli("new", "gate", "g")
    lab.save()
    assert lab.graph.validate(staged=True).warnings == []
