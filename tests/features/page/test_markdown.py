"""Markdown in titles, excerpts and bodies."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from knoten.features.page.prose.lines import title_fields
from knoten.features.page.prose.parser import body_parser

HEBREW = "זוהי פסקה בעברית."
SIGNS = [*"$|`*_>=-\\ \n", "$$", "\n$$\n", "\n\n", "\n|-|-|\n", "\n- ", "    ", r"\[", r"\]", r"\(", r"\)",
         r"\begin{align}", r"\end{align}", "[^n]", "\n[^n]: ", "<q>", "Z", "Z"]  # fmt: skip


def body_of(lab, visit, text):
    lab.node("n", body=f"# T\n\n{text}")
    return visit(lab.graph, "cards/n").locator(".prose")


def test_no_view_shows_the_source_of_a_title_or_an_excerpt(lab, visit):
    title = r"# A **bold** `step` of $\eta$"
    body = f"{title}\n\n## Why it died\nToo *small* a `gain`.\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n"
    body += "## What would reopen this\n| **data** | size |\n|-|-|\n| more | 2 |\n"
    lab.config("metrics: {loss: {goal: min}}")
    lab.node("gone", body=title)
    lab.node("n", body=body, status="dead", results="{loss: 1}")
    lab.node("above", "kn:dependsOn=n", body=title, results="{loss: 2}")
    lab.save()
    (lab.root / "nodes/gone.md").unlink()
    page = visit(lab.graph)
    expect(page.locator("main .name[data-node=n] strong").first).to_have_text("bold")
    expect(page.locator("p.excerpt")).to_have_text("Too small a gain.")
    expect(page.locator("p.excerpt code")).to_have_text("gain")
    expect(page.locator("main")).to_contain_text("data · size; more · 2")
    for view in ("cards", "map", "metric", "timeline", "overview"):
        page.click(f"nav >> text={view}")
        expect(page.locator("nav [aria-current]")).to_have_text(view)
        if view == "metric":
            page.locator(".chart .point").first.hover()
        expect(page.locator("main")).to_contain_text("A bold step of η")
        assert not re.search(r"[*`|$\\]", page.inner_text("main")), view
    page.click("main [data-node=n]")
    expect(page).to_have_title(re.compile("^A bold step of η"))


@pytest.mark.parametrize(
    "title",
    ["2**18 to 2**19", "a*b*c", "Move __init__ up", "lr_max and lr_min", "a * b", "<b>x</b>"],
)
def test_a_title_from_a_log_keeps_its_signs(title):
    assert title_fields(title) == {"title": title}


def test_a_link_in_a_title_leaves_its_words():
    assert title_fields("See [*this*](https://example.org) ![plot](x.png)") == {
        "title": "See this plot",
        "titleHtml": "See <em>this</em> plot",
    }


def test_an_excerpt_is_cut_after_its_markup_is_read(lab, visit):
    words = "word " * 30
    lab.node("bold", status="dead", body=f"# T\n\n## Why it died\n**{words * 2}end**")
    lab.node("math", status="dead", body=f"# T\n\n## Why it died\n{words}$a+b+c+d+e+f+g+h$")
    page = visit(lab.graph)
    expect(page.locator(".excerpt strong")).to_have_text(f"{words}word word…")
    expect(page.locator(".row:has([data-node=math]) .excerpt")).to_have_text(f"{words}…")


def test_each_value_of_a_table_stays_under_its_header(lab, visit):
    rows = {
        r"| $|x|$ | $\|w\|$ |": ["|x|", "‖w‖"],
        r"| `a|b` | `c\|d` |": ["a|b", "c|d"],
        "|$5|6$|": ["$5", "6$"],
        "| one | two | over |": ["one", "two | over"],
    }
    body = body_of(lab, visit, "| $P(a|b)$ | b |\n|-|-|\n" + "\n".join(rows))
    shown = [row.locator("th, td").all_text_contents() for row in body.locator("tr").all()]
    assert shown == [["P(a|b)", "b"], *rows.values()]


@given(st.lists(st.sampled_from(SIGNS), max_size=25).map("".join))
def test_no_mix_of_signs_loses_a_word_or_lets_html_through(text):
    blocks = body_parser(text).parse(text)
    html = body_parser(text).render(text)
    in_fence_labels = sum(block.info.count("Z") for block in blocks)
    assert re.sub("<[^>]*>", "", html).count("Z") + in_fence_labels == text.count("Z")
    assert not re.search("<q|\0", html + title_fields(text).get("titleHtml", ""))


def test_web_addresses_are_links_and_file_names_are_not(lab, visit):
    text = "See https://example.org/a_b_c, (www.example.org) pkg/__init__.py and me@0.5."
    lab.node("n", body=f"# T\n\n{text}", url="https://example.org/p", other="javascript:x")
    page = visit(lab.graph, "cards/n")
    expect(page.locator(".prose")).to_have_text(text)
    links = page.locator("aside :is(.prose, dl) a").all()
    assert [(link.get_attribute("href"), link.get_attribute("rel")) for link in links] == [
        (href, "noopener noreferrer")
        for href in ("https://example.org/a_b_c", "http://www.example.org", "https://example.org/p")
    ]


def test_a_task_list_has_boxes_that_cannot_be_changed(lab, visit):
    body = body_of(lab, visit, "- [x] done\n- [ ] to do")
    expect(body.locator("li")).to_have_text(["done", "to do"])
    boxes = body.get_by_role("checkbox", disabled=True).all()
    assert [box.is_checked() for box in boxes] == [True, False]


def test_a_footnote_leads_there_and_back_inside_the_record(lab, visit):
    filler = "More.\n\n" * 60
    body = body_of(lab, visit, f'So[^a"b].\n\n{filler}[^a"b]: The note.\n\n[^spare]: Not cited.')
    citation, note = body.locator("sup a"), body.locator(".note", has_text="The note.")
    expect(note).not_to_be_in_viewport()
    citation.click()
    expect(note).to_be_in_viewport()
    body.page.keyboard.press("Enter")
    expect(citation).to_be_in_viewport()
    expect(body).to_contain_text("Not cited.")
    assert body.page.url.endswith("#cards/n")


def test_each_block_runs_in_the_direction_of_its_own_text(lab, visit):
    body = f"# {HEBREW}\n\nIn English.\n\n## Why it died\n{HEBREW} $a-b$\n\n- {HEBREW}"
    lab.node("n", body=body, status="dead")
    page = visit(lab.graph, "overview/n")
    for selector in ("main .name", ".excerpt", "aside h2", ".prose p:has(math)", ".prose ul"):
        expect(page.locator(selector).first).to_have_css("direction", "rtl")
    for selector in (".prose p", ".prose math"):
        expect(page.locator(selector).first).to_have_css("direction", "ltr")
