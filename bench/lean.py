"""The frontier of generated Lean blueprints, against leanblueprint's own time.

leanblueprint is timed if `plastex` is on the PATH, or if BENCH_PLASTEX names it. It needs
`kpsewhich`, without which it skips the inputs and seems quicker than it is.
"""

import os
import random
import shutil
from pathlib import Path

from bench.measure import Cost, compare, cost, git, heading, knoten, medians, row

SMALL, LARGE = 600, 6000
PER_CHAPTER = 30
WORDS = ("compact", "measure", "bounded", "linear", "open", "dense", "finite", "smooth", "map")
PREAMBLE = r"""\documentclass{report}
\usepackage{amsmath, amsthm}
\usepackage[dep_graph]{blueprint}
\newtheorem{theorem}{Theorem}[chapter]
\newtheorem{lemma}[theorem]{Lemma}
\newtheorem{definition}[theorem]{Definition}
\newcommand{\norm}[1]{\lVert #1\rVert}
"""


def write_blueprint(root: Path, statements: int) -> Path:
    """A project whose early chapters are mostly ticked. Gives the folder of its TeX."""
    pick, folder = random.Random(7), root / "blueprint/src"
    folder.mkdir(parents=True)
    inputs = []
    for first in range(0, statements, PER_CHAPTER):
        numbers = range(first, min(first + PER_CHAPTER, statements))
        text = "".join(_statement(number, 1 - number / statements, pick) for number in numbers)
        (folder / f"from{first}.tex").write_text(f"\\chapter{{From {first}}}\n{text}", "utf-8")
        inputs.append(f"\\input{{from{first}}}\n")
    body = f"\\begin{{document}}\n{''.join(inputs)}\\end{{document}}\n"
    (folder / "web.tex").write_text(PREAMBLE + body, "utf-8")
    (folder / "plastex.cfg").write_text(
        "[general]\nrenderer=HTML5\nplugins=plastexdepgraph leanblueprint\n"
        "[files]\ndirectory=../web/\nsplit-level=0\n[images]\nimager=none\nvector-imager=none\n",
        "utf-8",
    )
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-q", "-m", "Write the blueprint")
    return folder


def _statement(number: int, done: float, pick: random.Random) -> str:
    def annotations(most_uses: int) -> str:
        earlier = range(max(0, number - 100), number)
        used = pick.sample(earlier, min(len(earlier), pick.randint(0, most_uses)))
        uses = f"\\uses{{{', '.join(f's:{one}' for one in used)}}}" if used else ""
        return uses + ("\\leanok" if pick.random() < done**0.3 else "")

    def prose(sentences: int) -> str:
        formula = r"$\norm{f(x)} \le C_{n}$"
        return "\n".join(
            f"  The {' '.join(pick.choices(WORDS, k=8))} has {formula}." for _ in range(sentences)
        )

    kind = pick.choice(["definition", "lemma", "lemma", "lemma", "theorem"])
    head = f"\\label{{s:{number}}}\\lean{{Bench.s{number}}}{annotations(2)}"
    text = f"\n\\begin{{{kind}}}{head}\n{prose(2)}\n\\end{{{kind}}}\n"
    if kind == "definition":
        return text
    return f"{text}\\begin{{proof}}{annotations(3)}\n{prose(4)}\n\\end{{proof}}\n"


def run(scratch: Path) -> None:
    small, large = (write_blueprint(scratch / f"lean{size}", size) for size in (SMALL, LARGE))

    def cold(folder: Path) -> Cost:
        shutil.rmtree(os.environ["KNOTEN_CACHE_DIR"], ignore_errors=True)
        return knoten(folder, "frontier")

    first, second = f"frontier of {SMALL}, cold", f"frontier of {LARGE:,}, cold"
    jobs = {
        first: lambda: cold(small),
        second: lambda: cold(large),
        f"frontier of {LARGE:,}, warm": lambda: knoten(large, "frontier"),
        f"lean next of {LARGE:,}": lambda: knoten(large, "lean", "next"),
    }
    costs = medians(jobs, 3)
    heading("Lean blueprints, by their number of statements")
    if plastex := os.environ.get("BENCH_PLASTEX") or shutil.which("plastex"):
        os.environ.setdefault("TEXINPUTS", ".")  # or a `kpsewhich` with no TeX set up finds nothing
        costs["leanblueprint"] = cost(small, plastex, "-c", "plastex.cfg", "web.tex")
        compare(costs, first, "leanblueprint", 0.1)
    else:
        row(first, costs[first], "not compared: leanblueprint is not installed", "0.1 x")
    compare(costs, second, first, 12)
    for name in list(jobs)[2:]:
        row(name, costs[name], "")
