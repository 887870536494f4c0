"""`skill --hooks` joins an agent's settings, and `--uninstall` gives back what was there."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knoten.features.agents.hooks.hosts import CLAUDE, CURSOR, GEMINI, HOSTS
from knoten.features.agents.hooks.json_edit import JsonText
from knoten.features.agents.hooks.settings import with_hook, without_hook
from tests.lab import REPOSITORY, Lab, files

THEIRS = {"hooks": [{"type": "command", "command": "echo é // ,]"}]}
EVERY_AGENT = [f"--agent={name}" for name in HOSTS]
STRICT = [
    "",
    "\n",
    "{}",
    "{\n}\n",
    '{"version":1}',
    '{\n  "version": 1\n}\n',
    '{"hooks":{}}',
    '{\n  "hooks": {},\n  "version": 1\n}\n',
    '{\n  "hooks": {\n    "EVENT": []\n  }\n}\n',
    '\ufeff{\r\n\t"z": 1.10,\r\n\t"a": "\\u00e9"\r\n}\r\n',
    json.dumps({"hooks": {"Stop": [THEIRS], "EVENT": [THEIRS, 3]}, "a": 1}, indent=4),
]
LENIENT = [
    '// Ours\n{\n  "a": 1 // why\n}\n',
    '{\n  "hooks": { /* none */ },\n}',
    '{\n  "hooks": {\n    "EVENT": [\n      {"command": "x"}, // first\n    ],\n  },\n}\n',
    "{ // nothing yet\n}",
]


@pytest.fixture
def project(lab):
    lab.save()
    return lab


def hooks(project, *flags):
    return project.cli("skill", "--hooks", *flags)


@pytest.mark.parametrize(
    ("host", "text"),
    [(host, text) for host in (CLAUDE, CURSOR) for text in STRICT]
    + [(host, text) for host in (GEMINI, CURSOR) for text in LENIENT],
)
def test_settings_are_joined_once_and_given_back(lab, host, text):
    text = text.replace("EVENT", host.event)
    path = lab.write(host.settings, text)
    before = files(lab.root)
    assert str(path) in hooks(lab, "--json").json["installed"]
    joined = path.read_bytes().decode()
    assert JsonText(joined.lstrip("\ufeff")).root.value["hooks"][host.event][-1] == host.entry
    remaining = iter(joined)
    assert all(character in remaining for character in text)
    assert "\r" not in text or joined.count("\n") == joined.count("\r\n")
    assert (hooks(lab, "--json").json["installed"], path.read_bytes().decode()) == ([], joined)
    assert hooks(lab, "--uninstall").code == 0
    assert files(lab.root) == before


GAPS = st.sampled_from(["", " ", "\n", "\r\n\t", " // a, ]\n", " //  \n", '/* "b */'])


@st.composite
def settings(draw, keys=("hooks", "sessionStart")):
    def container(brackets, items):
        spaced = [draw(GAPS) + item + draw(GAPS) for item in draw(st.permutations(items))]
        comma = draw(st.sampled_from(["", ","])) if items else ""
        return brackets[0] + ",".join(spaced) + comma + draw(GAPS) + brackets[1]

    if not keys:
        return container("[]", draw(st.lists(st.just('{"command": "x"}'), max_size=2)))
    items = draw(st.lists(st.sampled_from(['"a": [1]', '"version": 1']), unique=True))
    if draw(st.booleans()):
        items.append(f'"{keys[0]}":{draw(GAPS)}{draw(settings(keys[1:]))}')
    return container("{}", items)


@given(settings())
def test_any_layout_comes_back(text):
    joined = with_hook(text, CURSOR)
    assert JsonText(joined).root.value["hooks"]["sessionStart"][-1] == CURSOR.entry
    assert without_hook(joined, CURSOR) == text


def test_the_indentation_is_the_file_s_own():
    theirs = {"model": "x", "hooks": {"Stop": [THEIRS]}}
    joined = with_hook(json.dumps(theirs, indent="\t"), CLAUDE)
    theirs["hooks"]["SessionStart"] = [CLAUDE.entry]
    assert joined == json.dumps(theirs, indent="\t")


def test_new_files_have_the_documented_shapes_and_go_again(project):
    before = sorted(project.root.iterdir())
    said = hooks(project, *EVERY_AGENT).out
    assert ("/hooks there" in said, "Gemini CLI runs no hook after" in said) == (True, True)
    written = {name: (project.root / host.settings).read_text() for name, host in HOSTS.items()}
    assert not any(str(project.root) in text or "/tmp" in text for text in written.values())
    cursor = json.loads(written.pop("cursor"))
    assert (cursor["version"], cursor["hooks"]["sessionStart"][0]["timeout"]) == (1, 30)
    for name, text in written.items():
        (group,) = json.loads(text)["hooks"]["SessionStart"]
        (handler,) = group["hooks"]
        expected = (None, 30_000) if name == "gemini" else ("startup|resume|clear|compact", 30)
        assert (group.get("matcher"), handler["timeout"], handler["type"]) == (*expected, "command")
    assert len(hooks(project, "--uninstall", "--json").json["removed"]) == 5
    assert sorted(project.root.iterdir()) == before
    assert hooks(project, "--uninstall").out == "There is no hook of knoten's to take out.\n"


def test_what_was_added_later_stays():
    edited = json.loads(with_hook(None, CLAUDE))
    edited["hooks"]["SessionStart"][0]["hooks"][0]["timeout"] = 5
    edited["hooks"]["SessionStart"][0]["hooks"] += THEIRS["hooks"]
    edited["hooks"]["SessionStart"] += [CLAUDE.entry, THEIRS]
    text = json.dumps(edited, indent=2)
    assert with_hook(text, CLAUDE) == text
    left = json.loads(without_hook(text, CLAUDE))["hooks"]["SessionStart"]
    assert left == [{"matcher": CLAUDE.matcher, **THEIRS}, THEIRS]


def test_a_comment_swallows_nothing_when_the_hook_behind_it_goes():
    text = f'{{"hooks": {{"sessionStart": [ // why\n{json.dumps(CURSOR.entry)}, 1]}}}}'
    assert JsonText(without_hook(text, CURSOR)).root.value == {"hooks": {"sessionStart": [1]}}


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[]",
        "{,}",
        '{"hooks": []}',
        '{"hooks": {"SessionStart": 1}}',
        "{} // x",
        b"\xff\xfe{\0",
    ],
)
def test_settings_that_cannot_be_joined_are_refused_by_name(project, text):
    project.write(".codex/hooks.json", text)
    before = files(project.root)
    ran = hooks(project, "--project", *EVERY_AGENT)
    assert (ran.code, ".codex/hooks.json" in ran.err, files(project.root)) == (1, True, before)


def test_links_and_modes_stay(project):
    real = project.write("config/claude.json", "{}")
    real.chmod(0o640)
    link = project.root / CLAUDE.settings
    link.parent.mkdir()
    link.symlink_to(real)
    hooks(project)
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert "SessionStart" in real.read_text()


def test_settings_that_other_projects_share_are_refused(project, tmp_path):
    (tmp_path / "dotfiles").mkdir()
    (project.root / ".claude").symlink_to(tmp_path / "dotfiles")
    assert "other projects may share" in hooks(project).err
    assert files(tmp_path / "dotfiles") == {}
    home = Lab(Path.home(), "name: home\n")
    assert "every project" in hooks(home, "--agent=claude").err


def test_only_the_agents_in_use_are_set_up(project):
    ran = hooks(project)
    assert (ran.code, "--agent: claude, codex, gemini, cursor" in ran.err) == (1, True)
    assert "Did you mean 'claude'" in hooks(project, "--agent=claud").err
    assert "Add --hooks" in project.cli("skill", "--uninstall").err
    project.write("GEMINI.md", "")
    assert hooks(project, "--json").json["installed"] == [str(project.root / GEMINI.settings)]


@pytest.mark.parametrize(
    ("text", "pointed"),
    [
        ("", "CLAUDE.md"),
        ("Ours.", "CLAUDE.md"),
        ("Ours.\r\n", "CLAUDE.md"),
        ("Write `@AGENTS.md` to import [it](AGENTS.md).\n", "CLAUDE.md"),
        ("See @AGENTS.md\n", "AGENTS.md"),
    ],
)
def test_claude_code_is_pointed_to_the_memory_once(lab, text, pointed):
    lab.write("CLAUDE.md", text)
    lab.write("AGENTS.md", "For all.\n")
    before = files(lab.root)
    hooks(lab)
    assert [name for name, data in files(lab.root).items() if b"<!-- knoten" in data] == [pointed]
    hooks(lab, "--uninstall")
    assert files(lab.root) == before


def test_the_skill_s_pointer_outlasts_the_hook(project):
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    project.cli("skill", "--project")
    before = files(project.root)
    assert before["CLAUDE.md"].count(b"<!-- knoten -->") == 1
    hooks(project)
    hooks(project, "--uninstall")
    assert (files(project.root), (project.root / "CLAUDE.md").is_symlink()) == (before, True)


def test_the_plugin_has_the_same_hook_and_the_skill():
    assert (REPOSITORY / "hooks/hooks.json").read_text() == with_hook(None, CLAUDE)
    plugin = json.loads((REPOSITORY / ".claude-plugin/plugin.json").read_text())
    (offered,) = json.loads((REPOSITORY / ".claude-plugin/marketplace.json").read_text())["plugins"]
    assert (offered["name"], offered["description"]) == (plugin["name"], plugin["description"])
    assert (REPOSITORY / offered["source"] / "skills/knoten/SKILL.md").is_file()
