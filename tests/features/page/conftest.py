import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=15_000)  # the default of five seconds is too short on a busy machine


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("the page's tests need `chromium` on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a graph's page. Whatever a test does there must log nothing and fetch nothing."""
    file, faults, pages = tmp_path / "page.html", [], []

    def open_page(graph, fragment="", **settings):
        if graph:
            file.write_text(graph.viz().html, "utf-8")
        pages.append(page := browser.new_page(**settings))
        page.set_default_timeout(15_000)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on(
            "request", lambda r: r.url.startswith((file.as_uri(), "data:")) or faults.append(r.url)
        )
        page.goto(f"{file.as_uri()}#{fragment}")
        return page

    open_page.file = file
    yield open_page
    for page in pages:
        page.close()
    assert faults == []
