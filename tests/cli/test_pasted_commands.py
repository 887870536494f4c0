"""A command that knoten prints can be pasted into a shell, whatever a node is called."""

import ast
import re

import pytest

from tests.lab import DEATHS, REPOSITORY

ODD_IDS = ["a$(touch MARK)", "a`touch MARK`", "a b;touch MARK", "it's"]
OPENS_AN_ARGUMENT = r"(knoten (govern )?[a-z-]+|(?<![\w-])--[a-z-]+|HEAD --) (\S+=)?$"
NEEDS_NO_QUOTES = (
    r"(shlex\.\w+|typed|len|next)\(.*|[A-Z_]+|.*words\..*|.*\[:\d+\]|request\.id|again|quoted"
)


@pytest.mark.parametrize("name", ODD_IDS)
def test_the_mend_reaches_the_node_and_runs_nothing_else(lab, name):
    lab.config(DEATHS)
    lab.node(name, status="dead")
    (line,) = re.findall(r"mend: (.*)", lab.cli("validate").out)
    ran = lab.run("bash", "-c", line.replace("cause=...", "cause=no_signal").replace("...", "x"))
    assert (ran.code, lab.broken(), (lab.root / "MARK").exists()) == (0, [], False)


def test_no_message_puts_a_bare_value_into_a_command():
    bare = []
    for file in (REPOSITORY / "src").rglob("*.py"):
        texts = (n for n in ast.walk(ast.parse(file.read_bytes())) if isinstance(n, ast.JoinedStr))
        for text in texts:
            for before, field in zip(text.values, text.values[1:], strict=False):
                if isinstance(before, ast.Constant) and re.search(OPENS_AN_ARGUMENT, before.value):
                    bare.append((file.name, ast.unparse(field.value)))
    assert len(bare) > 20
    assert [each for each in bare if not re.fullmatch(NEEDS_NO_QUOTES, each[1])] == []
