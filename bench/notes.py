"""Importing a vault of 5,000 notes, against a tenth of it."""

import functools
import random
import tempfile
from pathlib import Path

from bench.graphs import Writer
from bench.measure import Cost, compare, heading, knoten, medians

SIZES = 500, 5_000


def write_vault(folder: Path, size: int) -> None:
    """Notes of 200 words in 50 folders, each with five links and a tag. A tenth have an image."""
    chance, words = random.Random(size), Writer().lexicon
    for number in range(size):
        links = " ".join(f"[[Note {chance.randrange(size)}]]" for _ in range(5))
        text = f"---\ntags: [topic-{number % 40}]\n---\n{' '.join(chance.choices(words, k=200))}\n"
        file = folder / f"part {number % 50}" / f"Note {number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        if number % 10 == 0:
            (folder / f"plot {number}.png").write_bytes(chance.randbytes(2_000))
            text += f"\n![[plot {number}.png]]\n"
        file.write_text(f"{text}\n## See also\n{links}\n", "utf-8")


def run(scratch: Path) -> None:
    graphs: dict[int, Path] = {}

    def first(size: int) -> Cost:
        parent = Path(tempfile.mkdtemp(dir=scratch))
        knoten(parent, "init", "lab")
        graphs[size] = parent / "lab"
        return again(size)

    def again(size: int) -> Cost:
        return knoten(graphs[size], "import", str(scratch / f"vault-{size}"))

    for size in SIZES:
        write_vault(scratch / f"vault-{size}", size)
    heading("Importing a vault")
    for label, job in (("notes", first), ("notes again", again)):
        jobs = {f"{size:,} {label}": functools.partial(job, size) for size in SIZES}
        small, large = jobs
        compare(medians(jobs, 3), large, small, 12)
