"""Writing the page of a large graph, and clicking in it."""

import shutil
import statistics
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from bench.measure import BASELINE, Cost, compare, heading, knoten, medians, python, row
from bench.past import NODES, write_history
from knoten.store.folder import SETTLING_NS


def first_click(page: Path, chromium: str) -> float:
    """Seconds from asking for the page until a clicked node's record shows."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        times = []
        for _ in range(5):
            tab, start = browser.new_page(), time.perf_counter()
            tab.goto(page.as_uri())
            tab.click("main .row a")
            tab.wait_for_selector("aside h2")
            times.append(time.perf_counter() - start)
            tab.close()
    return statistics.median(times)


def run(scratch: Path) -> None:
    root = scratch / "page"
    node = write_history(root)
    time.sleep(SETTLING_NS / 1e9)

    def after_an_edit() -> Cost:
        with (root / f"nodes/{node}.md").open("a") as file:
            file.write("More.\n")
        return knoten(root, "viz")

    knoten(root, "viz")
    jobs = {"baseline": lambda: python(root, BASELINE), "viz after an edit": after_an_edit}
    costs = medians(jobs | {"viz": lambda: knoten(root, "viz")}, 3)
    heading(f"The page of {NODES:,} nodes in as many commits")
    compare(costs, "viz", "baseline", 1)
    compare(costs, "viz after an edit", "baseline", 1)
    size = (page := root / "knoten.html").stat().st_size / 1e6
    if chromium := shutil.which("chromium"):
        seconds = first_click(page, chromium)
        met = seconds <= 2 and size < 10
        row("load it and click", Cost(seconds, size), "MB is the file's size", "2 s, 10 MB", met)
    else:
        print(f"\nThe file has {size:.1f} MB. The click needs `chromium` on the path.")
