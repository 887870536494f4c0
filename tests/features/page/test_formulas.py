"""Mathematics: markdown leaves it alone, and the page typesets it offline."""

import re

from playwright.sync_api import expect

LOSS = r"\mathcal{L}_{\text{total}} = \mathcal{L}_{\text{ce}}"
PAPER = rf"""# The bound $\alpha \leq 1$ holds

We have ${LOSS}$, $\|w\|_2^2$ and $a*b*c$:
$$
x^2
=
\frac{{1}}{{2}}
$$

| quantity | value |
|---|---|
| $P(a|b)$ | 0.3 |
"""


def typeset(page, selector="aside .prose"):
    """The characters of each typeset formula, less those that take no room."""
    texts = page.locator(f"{selector} math").all_text_contents()
    return ["".join(filter(str.isprintable, text)).replace("\ufe00", "") for text in texts]


def test_formulas_are_typeset_with_every_character(lab, visit):
    lab.node("n", body=PAPER)
    page = visit(lab.graph, "cards/n")
    assert typeset(page) == ["ℒtotal=ℒce", "‖w‖22", "a∗b∗c", "x2=12", "P(a|b)"]
    assert typeset(page, "aside h2") == ["α≤1"]
    expect(page.locator(".prose :is(em, h3, h4, code)")).to_have_count(0)
    expect(page.locator(".prose td")).to_have_text([re.compile("P"), "0.3"])
    over, under = (part.bounding_box() for part in page.locator("mfrac > *").all())
    assert over["y"] + over["height"] <= under["y"]
