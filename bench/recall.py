"""How often a query in other people's words finds its node among the first ten.

KNOTEN_CORPUS names a folder with corpus.jsonl ({id, title, text}) and queries.jsonl
({query, relevant}).
"""

import json
import os
from pathlib import Path

from knoten import Graph

MARKS = {"with bodies": 0.945, "with titles alone": 0.82}


def read_corpus(folder: Path) -> tuple[list[dict], list[dict]]:
    """The rows of the corpus, and the queries."""
    corpus, queries = (
        [json.loads(line) for line in (folder / name).read_text("utf-8").split("\n") if line]
        for name in ("corpus.jsonl", "queries.jsonl")
    )
    return corpus, queries


def write_corpus(root: Path, corpus: list[dict], *, bodies: bool) -> None:
    """Writes a graph with a node for each row."""
    (root / "nodes").mkdir(parents=True)
    (root / "graph.yaml").write_text("")
    for row in corpus:
        text = f"---\ntype: finding\n---\n# {row['title']}\n\n{row['text'] if bodies else ''}\n"
        (root / f"nodes/{row['id']}.md").write_text(text, "utf-8")


def run(scratch: Path) -> None:
    if not (folder := os.environ.get("KNOTEN_CORPUS")):
        print("\nRecall was not measured: KNOTEN_CORPUS is not set.")
        return
    corpus, queries = read_corpus(Path(folder))
    print(f"\nRecall@10 of {len(queries)} queries on {len(corpus):,} nodes\n")
    print("| nodes | by word | with `--semantic` | target | met |\n|---|---|---|---|---|")
    for number, (name, mark) in enumerate(MARKS.items()):
        write_corpus(root := scratch / f"recall-{number}", corpus, bodies=number == 0)
        worded, both = (recall(Graph(root, semantic=on), queries) for on in (False, True))
        print(
            f"| {name} | {worded:.3f} | {both:.3f} | {mark} | {'yes' if both >= mark else 'NO'} |"
        )


def recall(graph: Graph, queries: list[dict]) -> float:
    found = (
        any(hit.id in row["relevant"] for hit in graph.query(row["query"], limit=10).hits)
        for row in queries
    )
    return sum(found) / len(queries)
