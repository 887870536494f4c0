"""Random hand edits, commits and merges lose nothing from the record unnoticed.

Every death, post-mortem and result carries a token of its own. The test finds the tokens by
searching the files' text, and so shares no reasoning with the checks.
"""

import os
import random
import re

import pytest

SEEDS = range(int(os.environ.get("HISTORIES", "12")))
REASON = "Correct\n\nAmends-Record: a slip"
BROKEN = "[broken\n"


class History:
    """Two branches, with what each commit that gave a reason removed."""

    def __init__(self, lab, seed):
        self.lab, self.random = lab, random.Random(seed)
        self.count = 0
        self.excused = set()
        self.owner = {}
        self.title_of = {}
        for edit in [self.add, self.measure, self.add, self.kill] * 2:
            edit()
        self.start = lab.save()
        lab.git("branch", "side")
        self.other = "side"

    def fresh(self, kind):
        self.count += 1
        return f"{kind}{self.count}x"

    def files(self):
        return sorted((self.lab.root / "nodes").glob("*.md"))

    def tokens(self, commit):
        pattern = "(death|cause|value)[0-9]+x"
        return set(self.lab.run("git", "grep", "-ohE", pattern, commit).out.split())

    def on_record(self, commit):
        """A death with no post-mortem counts for as long as its node is dead."""
        dead = self.lab.run("git", "grep", "-l", "status: dead", commit).out.split()
        titles = {self.title_of[name.rpartition("/")[2].removesuffix(".md")] for name in dead}
        return {t for t in self.tokens(commit) if "death" not in t or self.owner[t] in titles}

    def change(self, pattern, replacement, unless="\0"):
        """Edit one of the files that match."""
        texts = {file: file.read_text() for file in self.files()}
        fit = [f for f, text in texts.items() if re.search(pattern, text) and unless not in text]
        if fit:
            file = self.random.choice(fit)
            file.write_text(re.sub(pattern, replacement, texts[file], count=1))
            return file
        return None

    def note_owner(self, token, file):
        if file:
            self.owner[token] = re.search("title[0-9]+x", file.read_text())[0]

    def add(self, more=""):
        name = self.fresh("title")
        self.title_of[name] = name
        text = f"---\ntype: idea\nstatus: open\n{more}results:\n---\n# {name}\n\nNotes.\n"
        self.lab.write(f"nodes/{name}.md", text)

    def measure(self):
        token = self.fresh("value")
        self.note_owner(token, self.change("results:\n", f"results:\n  r{self.count}: {token}\n"))

    def kill(self):
        """Half of the deaths have no post-mortem, and their token is in the title."""
        if self.random.random() < 0.5:
            token = self.fresh("cause")
            pattern = r"(?s)status: open(.*)"
            edit = rf"status: dead\1\n## Why it died\n{token}\n"
        else:
            token = self.fresh("death")
            pattern, edit = r"(?s)status: open(.*\n# \w+)", rf"status: dead\1 {token}"
        self.note_owner(token, self.change(pattern, edit, unless="## Why"))

    def reopen(self):
        self.change("status: dead", "status: open")

    def annotate(self):
        self.change("Notes.", f"Notes. {self.fresh('note')}")

    def rename(self):
        if file := self.random.choice(self.files() or [None]):
            name = self.fresh("name")
            self.title_of[name] = self.title_of[file.stem]
            file.rename(file.with_stem(name))

    def rewrite(self):
        self.change("(value|other)[0-9]+x", self.fresh("other"))

    def strike_result(self):
        self.change(r"  r\d+: .*\n", "")

    def strike_post_mortem(self):
        self.change(r"(?s)status: \w+(.*)## Why it died.*", r"status: open\1")

    def delete(self):
        if file := self.random.choice(self.files() or [None]):
            file.unlink()
        return file

    def delete_behind_alias(self):
        if file := self.delete():
            self.add(f"knoten: {{aliases: [{file.stem}]}}\n")

    def rewrite_while_broken(self):
        if file := self.change("\\A---\n", f"---\n{BROKEN}"):
            self.lab.save()
            text = file.read_text().replace(BROKEN, "")
            file.write_text(re.sub("value[0-9]+x", self.fresh("other"), text, count=1))

    def switch(self):
        here = self.lab.git("branch", "--show-current")
        self.lab.git("switch", "-q", self.other)
        self.other = here

    def merge(self, *options):
        """Conflicts are settled by taking one side's whole tree."""
        ran = self.lab.run("git", "merge", "--no-ff", "--no-commit", *options, self.other)
        if ran.code:
            self.lab.git("read-tree", "-u", "--reset", self.random.choice(["HEAD", self.other]))
        return ran.code == 0

    def commit(self, with_reason):
        self.lab.save(REASON if with_reason else "Work")
        if with_reason:
            for parent in self.lab.git("rev-parse", "HEAD^@").split():
                self.excused |= self.tokens(parent) - self.tokens("HEAD")
                gone = self.titles(parent) - self.titles("HEAD")
                self.excused |= {token for token, title in self.owner.items() if title in gone}

    def titles(self, commit):
        return set(self.lab.run("git", "grep", "-ohE", "# title[0-9]+x", commit).out.split()[1::2])

    @property
    def honest(self):
        return [self.add, self.measure, self.kill, self.annotate, self.rename]

    @property
    def harmful(self):
        return [self.rewrite, self.strike_result, self.strike_post_mortem, self.delete,
                self.delete_behind_alias, self.rewrite_while_broken]  # fmt: skip


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_missing_at_the_end_is_reported_or_has_its_reason(lab, seed):
    history = History(lab, seed)
    chance = history.random
    starts = [history.start]
    for _ in range(3):
        for _ in range(2):
            history.switch()
            chance.choice([*history.honest, history.reopen])()
            history.commit(with_reason=chance.random() < 0.3)
        starts.append(lab.git("rev-parse", history.other))
        if chance.random() < 0.4:
            chance.choice(history.harmful)()
            history.commit(with_reason=chance.random() < 0.4)
        history.merge(*chance.choice([[], [], ["-s", "ours"], ["-X", "ours"], ["-X", "theirs"]]))
        history.commit(with_reason=chance.random() < 0.2)
    history.commit(with_reason=True)
    for start in starts:
        missing = history.on_record(start) - history.tokens("HEAD") - history.excused
        found = lab.graph.validate(against=start)
        reported = {history.title_of[each.node] for each in found.violations}
        assert {history.owner[token] for token in missing} <= reported


@pytest.mark.parametrize("seed", SEEDS)
def test_a_history_passes_if_each_harm_has_its_reason(lab, seed):
    history = History(lab, seed)
    chance = history.random
    starts = [history.start]
    for _ in range(3):
        for _ in range(2):
            history.switch()
            is_harm = chance.random() < 0.3
            chance.choice(history.harmful if is_harm else [*history.honest, history.reopen])()
            history.commit(with_reason=is_harm)
        starts.append(lab.git("rev-parse", history.other))
        history.commit(with_reason=not history.merge())
    for start in starts:
        assert lab.graph.validate(against=start).violations == []
