"""What the README, the manual and the skill show is what happens."""

import re
import shutil

import pytest

from knoten import Graph
from knoten.rules.checks import RESERVED_IDS
from knoten.rules.rule import KEYS
from tests import reference
from tests.lab import REPOSITORY, Lab, run

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
EXAMPLE = REPOSITORY / "examples/tours"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text("utf-8"))


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))


def anchors(page):
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    return tmp_path


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name
)
def test_transcripts(page, checkout):
    """A line of three dots stands for any lines, and a command with none below it must succeed."""
    folder = checkout
    for step in re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]:
        command, shown = re.match(r"(?s)(.*?(?<!\\)\n)(.*)", step).groups()
        if command.startswith("cd "):
            folder /= command[3:].strip()
            continue
        ran = run("bash", "-c", f"exec 2>&1\n{command}", cwd=folder)
        pattern = re.escape(shown).replace(re.escape("...\n"), r"(?:.*\n)*")
        assert re.fullmatch(pattern, ran.out) if shown else ran.code == 0, f"$ {command}{ran.out}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples(page, checkout):
    ran = run("python", "-c", "\n".join(blocks(page, "python")), cwd=checkout)
    assert (ran.code, ran.err) == (0, "")


def test_the_skill_s_commands_pass_the_default_rules(tmp_path):
    Graph.init("g", parent=tmp_path)
    lab = Lab(tmp_path / "g")
    lab.write("train.py", "print('loss: 1')")
    script = "".join(blocks(REPOSITORY / "skills/knoten/SKILL.md", "sh"))
    assert lab.run("bash", "-ec", script).code == 0
    assert lab.graph.show("hyp-warmup").verdict == "DEAD"


def test_the_reference_is_current():
    assert (REPOSITORY / "docs/commands.md").read_text("utf-8") == reference.page()


def test_every_rule_key_and_check_is_documented():
    manual = (REPOSITORY / "docs/rules.md").read_text("utf-8")
    assert [name for name in [*KEYS, *RESERVED_IDS] if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in links(page):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_leads_to_every_page():
    linked = {REPOSITORY / name for name, _ in links(PAGES[0])}
    assert [page.name for page in PAGES[1:] if page not in linked] == []


def test_the_demo_runs(tmp_path):
    ran = run("sh", REPOSITORY / "examples/demo.sh", cwd=tmp_path)
    assert (ran.code, "REJECTED" in ran.err, ran.out.endswith("all rules pass\n")) == (
        0,
        True,
        True,
    )
