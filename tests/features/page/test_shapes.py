"""`claimgraph export --shape`, and the page on standard output."""

import pytest
from playwright.sync_api import expect

from tests.lab import run

TITLE = '"><script>console.log(1)</script> &amp; {frame}'


def exported(lab, *flags):
    return run("claimgraph", "export", lab.root, "-o", "-", *flags, cwd=lab.root)


@pytest.mark.parametrize("shape", ["fragment", "branded"])
def test_a_framed_page_works_and_leaves_its_host_alone(lab, visit, shape):
    lab.node("a", body='# Quotes " and &lt; stay\n')
    ran = exported(lab, "--shape", shape, "--title", TITLE)
    assert ran.out.startswith("<iframe ") == (shape == "fragment")
    host = (
        '<!doctype html><meta charset="utf-8"><header>Mine</header>' if shape == "fragment" else ""
    )
    visit.file.write_text(host + ran.out, "utf-8")
    page = visit(None)
    inner, address = page.frame_locator("iframe"), page.url
    inner.locator("nav >> text=cards").click()
    expect(inner.locator("nav [aria-current]")).to_have_text("cards")
    expect(inner.locator("h1").first).to_contain_text(TITLE)
    expect(page.locator("header")).to_contain_text("Mine" if host else TITLE)
    assert page.url == address


def test_standard_output_gets_the_page_alone_and_the_exit_code_of_a_read(lab):
    lab.node("a")
    assert exported(lab) == exported(lab, "--shape", "page") == (0, lab.graph.viz().html, "")
    assert exported(lab, "--shape", "round").code == 2
    assert lab.cli("viz", "--watch", "--shape", "fragment").code == 2
    lab.write("nodes/broken.md", "no frontmatter")
    ran = exported(lab)
    assert (ran.code, ran.out[:9], "broken.md" in ran.err) == (1, "<!doctype", True)
