"""claimgraph's own examples give its verdicts, but for what docs/migrating.md lists."""

import json
import re

import pytest

from tests.lab import DATA, REPOSITORY, cli, needs_data, run

pytestmark = needs_data
EXAMPLES = DATA / "lean/claimgraph"

# By the end of the command: the verdicts that we lack, those that we add, and our exit code.
DIFFERENCES = {
    ("blueprint-gap", "audit content.tex"): (set(), set(), 1),
    ("blueprint-igl", "axioms.txt --strict"): (set(), {("kernel-refutes-claim", "prop:expsum")}, 1),
    ("blueprint-igl", "claims.toml --axioms axioms.txt"): (
        {
            ("consistent", "prop:expsum"),
            ("ungrounded", "master-formula"),
            ("paper-only", "refute:naive-separable"),
        },
        {("kernel-refutes-claim", "prop:expsum")},
        0,
    ),
}


def verdicts(output):
    """Each verdict and its subject, with the whole line that gives it."""
    found, group = {}, ""
    for line in re.split(r"(?m)^\d+ note", output)[0].splitlines():
        if gap := re.match(r"    ([a-z-]+): (\S+)", line):
            found[gap[1], gap[2]] = line
        elif row := re.match(r"    (\S+(?: -> \S+)?)  ", line):
            found[group, row[1]] = line
        elif line.startswith("Depends-On"):
            found["trailer", line] = line
        elif line[:1].strip():
            group = line.split()[0]
    return found


@pytest.mark.parametrize(("example", "added_uses"), [("blueprint-gap", 0), ("blueprint-igl", 10)])
def test_transcripts(example, added_uses):
    transcript = (EXAMPLES / example / "transcript.txt").read_text("utf-8")
    steps = re.findall(r"(?ms)^\$ (.*?)\n(.*?)^\[exit (\d)\]", transcript)
    manual = (REPOSITORY / "docs/migrating.md").read_text("utf-8")
    of_uses = []
    for command, output, code in steps:
        listed = (
            each
            for (name, end), each in DIFFERENCES.items()
            if name == example and command.endswith(end)
        )
        lacking, added, our_code = next(listed, (set(), set(), int(code)))
        ran = run(*command.split(), cwd=EXAMPLES / example)
        theirs, ours = verdicts(output), verdicts(ran.out)
        of_uses += [ours.pop(key) for key in list(ours) if key[0].startswith("uses-")]
        assert (theirs.keys() - ours, ours.keys() - theirs, ran.code) == (lacking, added, our_code)
        assert [key for key in theirs.keys() & ours if theirs[key] != ours[key]] == []
        assert [id for _, id in lacking | added if f"`{id}`" not in manual] == []
    assert (len(steps), len(of_uses)) == (3, added_uses)


def test_the_graph_is_claimgraph_s():
    folder = EXAMPLES / "blueprint-gap"
    ours = cli("lean", "blueprint", folder / "content.tex", "--axioms", folder / "axioms.txt").json
    del ours["meta"]["written_by"]
    assert ours == json.loads((folder / "claimgraph.json").read_text("utf-8"))
