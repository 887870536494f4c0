"""Mathematics: markdown leaves it alone, and the page typesets it offline."""

import json
import re

import pytest
from playwright.sync_api import expect

from knoten.features.page.prose.formulas import formula_text
from knoten.features.page.prose.parser import body_parser
from tests.lab import DATA, REPOSITORY, needs_data, serving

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


def test_the_manual_s_example_shows_what_it_says(lab, visit):
    manual = (REPOSITORY / "docs/markdown.md").read_text("utf-8")
    lab.node("n", body=re.search(r"(?s)```markdown\n(.*?)```", manual)[1])
    page = visit(lab.graph, "cards/n")
    assert typeset(page, "aside") == ["λ", "×", "ℒtotal=ℒce+λ‖w‖22", "P(a|b)"]
    expect(page.locator(".prose")).to_contain_text("cost $5, and")


def parsed(text):
    """The source of each formula, and the tags of all else that markdown made of the text."""
    blocks = body_parser(text).parse(text)
    tokens = [token for block in blocks for token in block.children or [block]]
    sources = [token.content.strip() for token in tokens if token.type.endswith("formula")]
    return sources, {token.tag for token in tokens if "formula" not in token.type} - {"", "p", "br"}


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        ("$a_1*b_2*c$ and $n$-gram", ["a_1*b_2*c", "n"]),
        (r"2$\times$ as fast, $\sim$10%", [r"\times", r"\sim"]),
        (r"$ \alpha + 1 $ and $ x $", [r"\alpha + 1", "x"]),
        (r"$\text{if $x$}$", [r"\text{if $x$}"]),
        (r"$5 for $\alpha$", [r"\alpha"]),
        (r"$5 for 2$\times$, and $6 for 1 m$^2$", [r"\times", "^2"]),
        (r"\(a_b\), \[a_b\] and $`a_b`$", ["a_b"] * 3),
        ("```math\na_b\n```", ["a_b"]),
        (r"so \begin{cases}a*b*c\end{cases}", [r"\begin{cases}a*b*c\end{cases}"]),
        ("\\begin{align}\na\n=\nb\n\\end{align}", ["\\begin{align}\na\n=\nb\n\\end{align}"]),
        ("Thus\n$$\n- a\n+ b\n> c\n$$\nholds", ["- a\n+ b\n> c"]),
        ("where $$ a\n=\nb $$ and $$ c\n-\nd $$ (1)", ["a\n=\nb", "c\n-\nd"]),
        ("$$\na_1\n\n= b_1\n$$\n\n$$\nc\n$$", ["a_1\n\n= b_1", "c"]),
        ("\\[\na\n=\nb\n\\]", ["a\n=\nb"]),
    ],
)
def test_each_way_to_write_a_formula_keeps_its_source(text, sources):
    assert parsed(text) == (sources, set())


@pytest.mark.parametrize(
    ("text", "tags"),
    [("- so\n  $$\n  a\n  =\n  b\n  $$\n- next", {"ul", "li"}), ("> so $$\n> a\n> =\n> b\n> $$", {"blockquote"})],
)  # fmt: skip
def test_a_formula_may_stand_in_a_list_or_a_quotation(text, tags):
    assert parsed(text) == (["a\n=\nb"], tags)


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 and $10, or $5k-$10k",
        "from 5$ to 10$",
        "$5 for 10^6 tokens and $10 for more",
        "cost ($) and price ($)",
        "$HOME/$USER, $PATH:$X, $LR=$X, $RUN_$SEED and ${a} or ${b}",
        "$ git show HEAD^\n$ ls",
        "$5 for `$x`",
        r"\$a\$ as in \[1\]",
        "`$a$` and ``$$`b`$$``",
        "```\n$$\na\n$$\n```",
        "    $$\n    a\n    $$",
        "- costs $$\n- costs $$",
        "$$\n\n# A heading\n\n$$",
    ],
)
def test_prices_shell_words_and_code_are_no_formulas(text):
    assert parsed(text)[0] == []


def test_a_formula_has_a_plain_form_for_labels():
    assert formula_text(r"\mathcal{L}_{\text{ce}} \leq \|w\|^{2} \own") == r"L_ce ≤ ‖w‖^2 \own"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (r"\frac{a_1}{", "Unexpected end"),
        (r"\own{a*b*c}", r"\\own"),
        (r"\def\a#1{#1#1}\a{\a{x}}", "defines a macro"),
        ("x+" * 5001 + "x", "too long"),
    ],
    ids=["broken", "unknown", "macro", "long"],
)
def test_a_formula_that_fails_shows_its_source_and_says_why(lab, visit, source, reason):
    lab.node("n", body=f"# T\n\n${source}$ and $y$")
    page = visit(lab.graph, "cards/n")
    expect(page.locator("code.formula")).to_have_text(source)
    expect(page.locator("code.formula")).to_have_attribute("title", re.compile(reason))
    assert typeset(page) == ["y"]


def test_a_formula_makes_no_script_link_id_or_request(lab, visit):
    sources = [
        r"\text{<script>console.log(1)</script><img src=x onerror=console.log(2)>}",
        r"\href{javascript:console.log(3)}{x}",
        r"\url{javascript:console.log(4)}",
        r"\includegraphics[height=1em]{x.png}",
        r"\style{background:url(x.png)}{x}",
        r"\id{data}{x}",
        r"\begin{equation}x\label{data}\end{equation} \eqref{data}",
        r"\own</code><img src=x>",
    ]
    lab.node("n", body=f"# ${sources[0]}$\n\n" + "\n\n".join(f"$${each}$$" for each in sources))
    page = visit(lab.graph, "cards/n")
    expect(page.locator(".prose .formula")).to_have_count(len(sources))
    assert typeset(page)[0].startswith("<script>")
    expect(page.locator(".formula :is(script, img, a, [href], [id], [src])")).to_have_count(0)


def test_a_wide_formula_scrolls_from_its_start_on_a_phone(lab, visit):
    terms = "+".join(f"a_{{{number}}}" for number in range(30))
    lab.node("n", body=f"# T\n\n$${terms}$$\n\n$${terms} \\tag{{1}}$$")
    page = visit(lab.graph, "cards/n", viewport={"width": 390, "height": 700})
    expect(page.locator(".scroller")).to_have_count(2)
    for box in page.locator(".scroller").all():
        expect(box.locator("mi").first).to_be_in_viewport(ratio=1)
        expect(box.locator("mi").last).not_to_be_in_viewport()
        box.evaluate("box => box.scrollTo(box.scrollWidth, 0)")
        expect(box.locator("mi").last).to_be_in_viewport(ratio=1)


def test_only_a_page_with_a_formula_holds_the_typesetter(lab):
    lab.node("n", body='# It costs $5\n\nAnd `$x$` or <code class="formula"> $10.')
    assert "@license Temml" not in lab.graph.viz().html
    lab.node("m", body="# About $x$")
    assert "@license Temml" in lab.graph.viz().html


def test_a_live_page_typesets_its_first_formula(lab, browser):
    lab.node("a")
    with serving(lab) as url, browser.new_page() as page:
        page.goto(f"{url}#cards")
        lab.node("later", body="# About $x^2$")
        expect(page.locator(".card msup")).to_be_visible(timeout=30_000)


@needs_data
def test_the_formulas_of_real_abstracts_fail_only_for_their_authors_macros(lab, visit):
    lines = (DATA / "search/corpus.jsonl").read_text("utf-8").split("\n")
    texts = [json.loads(line)["text"] for line in lines if "$" in line]
    lab.node("n", body="# T\n\n" + "\n\n".join(texts))
    page = visit(lab.graph, "cards/n")
    assert page.locator(".prose math").count() > 150
    failed = page.locator("code.formula").all()
    assert len(failed) < 10
    assert all("Unsupported function" in each.get_attribute("title") for each in failed)
    page.locator(".prose code").evaluate_all("all => all.forEach(each => each.remove())")
    assert "$" not in page.text_content(".prose")


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"\beta\sqrt{nA}", "β√(nA)"),
        (r"\frac{\alpha}{\sqrt{n+1}}", "\N{GREEK SMALL LETTER ALPHA}/(√(n+1))"),
        (r"\sum_{k<n} \binom{n}{k}", "∑_(k<n) C(n, k)"),
        (r"\hat{\theta} = n \log n", "θ\u0302 = n log n"),
    ],
)
def test_roots_fractions_and_accents_read_as_text(source, text):
    assert formula_text(source) == text
