"""Reading many routes of a page in one call, which is much quicker than a call for each."""

_READ_EACH = """async (fragments) => {
  const [read, found] = [READER, []];
  for (const fragment of fragments) {
    let late;
    await new Promise((done, fail) => {
      // Playwright sets no time limit on a script.
      late = setTimeout(fail, 15_000, new Error(`the page did not go to #${fragment}`));
      // The page may go on to another route, as the map does to centre on a node.
      onhashchange = (event) => event.newURL === location.href && done();
      location.replace(`#${fragment}`);
    });
    clearTimeout(late);
    found.push(read());
  }
  return found;
}"""


def read_each(page, fragments, reader):
    """What the script `reader` finds at each fragment. Each must differ from the one before."""
    return page.evaluate(_READ_EACH.replace("READER", reader), fragments)
