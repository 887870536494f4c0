"""How often the page's search finds a query's node among the first ten, beside `query`.

It reads KNOTEN_CORPUS, as `bench.recall` does.
"""

import os
import shutil
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from bench.recall import MARKS, read_corpus, recall, write_corpus
from knoten import Graph

LARGEST_GAP = 0.02
_FIRST_TEN = """async (queries) => {
  const found = [];
  for (const [at, q] of queries.entries()) {
    await new Promise((done) => {
      addEventListener("hashchange", done, { once: true });
      location.replace(`#cards?${new URLSearchParams({ q, at })}`);
    });
    found.push([...document.querySelectorAll("a.card")].slice(0, 10).map((a) => a.dataset.node));
  }
  return found;
}"""
_AT_ONCE = 100


def first_ten(tab: Page, queries: list[str]) -> list[list[str]]:
    """The ids that an open page lists first for each query."""
    found = []
    for start in range(0, len(queries), _AT_ONCE):
        tab.reload()  # Chromium ignores a page that changes its address 200 times in a row
        found += tab.evaluate(_FIRST_TEN, queries[start : start + _AT_ONCE])
    return found


def page_recall(tab: Page, queries: list[dict]) -> float:
    found = first_ten(tab, [row["query"] for row in queries])
    hits = [set(ids) & set(row["relevant"]) for ids, row in zip(found, queries, strict=True)]
    return sum(map(bool, hits)) / len(queries)


def run(scratch: Path) -> None:
    folder, chromium = os.environ.get("KNOTEN_CORPUS"), shutil.which("chromium")
    if not (folder and chromium):
        print("\nThe page's recall was not measured: it needs KNOTEN_CORPUS and `chromium`.")
        return
    corpus, queries = read_corpus(Path(folder))
    print(
        f"\nRecall@10 of the page's search, for {len(queries)} queries on {len(corpus):,} nodes\n"
    )
    print("| nodes | `query` | the page | target | met |\n|---|---|---|---|---|")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        for number, name in enumerate(MARKS):
            root = scratch / f"page-search-{number}"
            write_corpus(root, corpus, bodies=number == 0)
            graph = Graph(root, semantic=False)
            (file := root / "knoten.html").write_text(graph.viz().html, "utf-8")
            tab.goto(file.as_uri())
            ours, theirs = page_recall(tab, queries), recall(graph, queries)
            met = "yes" if abs(ours - theirs) <= LARGEST_GAP else "NO"
            print(f"| {name} | {theirs:.3f} | {ours:.3f} | within {LARGEST_GAP} | {met} |")
