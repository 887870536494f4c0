"""One walk through the page in Firefox, which lays out mathematics with an engine of its own."""

import shutil

import pytest

from tests.features.page.firefox import ESCAPE, firefox_tab
from tests.features.page.live import Follower
from tests.lab import REPOSITORY

VIEWS = {"cards": ".card", "runs": ".digest-head", "metric": ".chart", "timeline": ".story"}
BOUND = r"""# A **tour** is at most $\sqrt{2n}$ long

For $\|x\|_2^2 \leq 1$:[^few]
$$
\begin{aligned} L &= \frac{a}{b} \\ L_{\text{best}} &\leq c \end{aligned}
$$

| quantity | value |
|---|---|
| $P(a|b)$ | 0.3 |

[^few]: Or $\nosuchmacro$.
"""


@pytest.fixture
def tab(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("this walk needs `firefox-esr` or `firefox` on the path")
    with firefox_tab(program, tmp_path / "profile") as opened:
        yield opened


def test_a_reader_searches_reads_mathematics_and_sees_each_view(example, tab, tmp_path):
    example.node("bound", "kn:dependsOn=finding-repair-first", body=BOUND)
    example.graph.import_file(REPOSITORY / "examples/night.tsv")
    example.save()
    (file := tmp_path / "page.html").write_text(example.graph.viz().html, "utf-8")
    tab.open(file.as_uri())

    tab.type("/quantity")
    tab.wait_for(".clear-filters")
    tab.click("main [data-node=bound]")
    assert tab.each("aside h2 strong", "each.textContent") == ["tour"]
    assert tab.each("aside math", "each.getBoundingClientRect().width > 10") == [True] * 4
    assert tab.each("aside td", "each.textContent") == ["P(a|b)", "0.3"]
    assert tab.each("aside code.formula", "each.textContent") == [r"\nosuchmacro"]
    over, under = tab.each("aside mfrac > *", "each.getBoundingClientRect()")
    assert over["bottom"] <= under["top"]
    equals, at_most = tab.each("aside mtable mo", "each.getBoundingClientRect()")
    assert equals["left"] == pytest.approx(at_most["left"], abs=1)
    assert equals["bottom"] < at_most["top"]

    tab.click(".clear-filters")
    tab.click("aside .tools a[href^='#map']")
    tab.wait_for(".box.chosen[data-node=bound]")
    tab.wait_for(".box.beneath[data-node=finding-repair-first]")
    tab.type(ESCAPE)
    tab.wait_for("aside", present=False)
    for view, mark in VIEWS.items():
        tab.click(f"nav a[href^='#{view}']")
        tab.wait_for(f"main {mark}")

    assert tab.logged == []
    assert [url for url in tab.requested if not url.startswith((file.as_uri(), "data:"))] == []


@pytest.mark.parametrize("kind", ["serve", "watch"])
def test_a_live_page_keeps_the_zoom_and_says_when_its_command_stops(example, tab, tmp_path, kind):
    with Follower(example, kind, tmp_path).running() as follower:
        tab.open(f"{follower.url}#map")
        tab.click("main [data-focus='+']")
        zoom = tab.each(".sheet", "each.style.transform")
        example.node("later", "kn:dependsOn=finding-repair-first")
        tab.wait_for(".box[data-node=later]")
        assert tab.each(".sheet", "each.style.transform") == zoom
        assert tab.each("main [data-focus='+']", "each === document.activeElement") == [True]
        assert tab.logged == []
    assert "has stopped" in tab.each("#alerts p", "each.textContent")[0]
