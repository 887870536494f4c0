"""Links, embeds, citations and tags in a note's text."""

import unicodedata

import pytest

OTHERS = {
    "b.md": "---\naliases: [Bee]\npermalink: notes/the-b\n---\n# The second\n",
    "sub/My page.md": "",
    unicodedata.normalize("NFD", "sub/Café.md"): "",
    "img/p q.png": b"PNG",
}
IMAGE = "../attachments/note-a/p%20q.png"


@pytest.fixture
def sources(lab):
    lab.node("paper-a", type="source", citekeys="[ada:2020]")
    lab.node("paper-b", type="source", citekeys="[ben]")


@pytest.mark.parametrize(
    ("written", "converted"),
    [
        ("[[b]]", "[b](note-b.md)"),
        ("[[B.md]]", "[B.md](note-b.md)"),
        ("[[my page]]", "[my page](note-my-page.md)"),
        ("[[sub/My page|x]]", "[x](note-my-page.md)"),
        ("[[café]]", "[café](note-cafe.md)"),
        ("[[b#Two words]]", "[b > Two words](note-b.md#two-words)"),
        ("[[b#^c1|x]]", "[x](note-b.md#%5Ec1)"),
        ("[[#Own]]", "[Own](#own)"),
        ("| [[b\\|x]] |", "| [x](note-b.md) |"),
        ("![[b]]", "[b](note-b.md)"),
        ("[[Bee]] [[the second]]", "[Bee](note-b.md) [the second](note-b.md)"),
        ("[[notes/the-b]]", "[notes/the-b](note-b.md)"),
        ("[[paper-a]]", "[paper-a](paper-a.md)"),
        ("[x](sub/My%20page.md#top)", "[x](note-my-page.md#top)"),
        ('[x](<./sub/My page.md> "T")', '[x](note-my-page.md "T")'),
        ("[`x`](sub/My page.md)", "[`x`](note-my-page.md)"),
        ("\\[see [x](b.md)\\]", "\\[see [x](note-b.md)\\]"),
        ("[x]: b.md", "[x]: note-b.md"),
        ("$5 for [[b]] and $6", "$5 for [b](note-b.md) and $6"),
        ("- a\n\t- [[b]]", "- a\n\t- [b](note-b.md)"),
        ("![[p q.png|300]]", f"![p q.png]({IMAGE})"),
        ("![x](img/p%20q.png)", f"![x]({IMAGE})"),
        ('<img alt="x" src="img/p q.png">', f"![x]({IMAGE})"),
        ("[![x](/img/p%20q.png)](https://a.org)", f"[![x]({IMAGE})](https://a.org)"),
        ("[@ada:2020]", "[@ada:2020](paper-a.md)"),
        ("[see @ben, p. 3; @nobody]", "[see [@ben](paper-b.md), p. 3; @nobody]"),
        ("As @ben says.", "As [@ben](paper-b.md) says."),
        ("[[@ben]]", "[@ben](paper-b.md)"),
        ("\\citep[p. 3]{ben, nobody}", "\\citep[p. 3]{[ben](paper-b.md), nobody}"),
    ],
)
def test_what_becomes_a_link(vault, sources, written, converted):
    vault.bring({**OTHERS, "a.md": written})
    assert vault.text("a") == converted
    assert vault.bring().unchanged == 4


@pytest.mark.parametrize(
    "text",
    [
        "`[[b]] #x` and ``a ` [[b]]``",
        "```\n[[b]] #x [@ben]\n```",
        "> ~~~\n> [[b]]\n> ~~~",
        "[up]: #top",
        "Code:\n\n    x[[b]]",
        "$[[b]]$ and \\([[b]]\\)",
        "$$\n[[b]] #x\n$$",
        "\\[[b]] <!-- [[b]] #x -->",
        "[[1]](https://a.org/#x) ada@ben [me](mailto:a@ben) https://a.org/@ben",
        'Issue #12, #ff00aa, C#, <b style="color: #fff">',
    ],
)
def test_what_stays_as_it_is(vault, sources, text):
    report = vault.bring({**OTHERS, "a.md": text})
    assert (vault.text("a"), vault.targets("a"), report.broken_links) == (text, [], {})
    assert "tags" not in vault.node("a").frontmatter


def test_links_to_nothing_stay_text_and_are_counted(vault, lab):
    text = "[[x]] [[x|y]] [z](z.md) ![[no.png]] [@k] \\cite{k} @ada"
    report = vault.bring({"a.md": text})
    assert (vault.text("a"), report.unknown_keys) == (text, {"k": 2})
    assert report.broken_links == {"x": 2, "z.md": 1, "no.png": 1}
    assert "4 links (x, z.md, no.png)" in lab.cli("import", vault.root).out


def test_inline_tags(vault):
    vault.bring({"a.md": "---\ntags: [ml]\n---\n#ML #a/b-c, #実験 (see #v2)."})
    assert vault.node("a").frontmatter["tags"] == ["ml", "a/b-c", "実験", "v2"]


def test_a_name_in_two_folders_means_the_nearer_note(vault):
    vault.bring({"p/x.md": "", "q/x.md": "", "q/a.md": "[[x]]", "p/b.md": "[[x]] [[q/x]]"})
    assert (vault.targets("a"), vault.targets("b")) == (["note-q-x"], ["note-x", "note-q-x"])


def test_properties_and_basic_memory_s_relations_label_their_links(vault):
    note = '---\nup: [[b]]\nsee: ["[[c|C]]"]\n---\n- [fact] Hot #tea\n- relates_to [[Big Idea]]\n'
    vault.bring({"a.md": note, "b.md": "", "c.md": "", "big-idea.md": ""})
    labels = {link["to"]: link["label"] for link in vault.node("a").links}
    assert labels == {"note-b": "up", "note-c": "see", "note-big-idea": "relates_to"}


def test_nothing_is_followed_out_of_the_folder(vault, tmp_path):
    (tmp_path / "out.png").write_bytes(b"SECRET")
    (tmp_path / "out.md").write_text("Secret")
    text = f"![](../out.png) ![[in.png]] ![](up/out.png) ![]({tmp_path}/out.png) [[../out]] ![[env.png]]"
    vault.write({"a.md": text, ".env": "SECRET"})
    (vault.root / "in.png").symlink_to(tmp_path / "out.png")
    (vault.root / "env.png").symlink_to(vault.root / ".env")
    (vault.root / "up").symlink_to(tmp_path)
    assert (vault.bring().images, vault.text("a")) == (0, text)


def test_two_images_of_one_name(vault, lab):
    vault.bring({"a.md": "![](x/p.png) ![](y/p.png)", "x/p.png": b"1", "y/p.png": b"2"})
    assert sorted(file.read_bytes() for file in lab.root.glob("attachments/*/*")) == [b"1", b"2"]


def test_links_carry_no_doubt(vault, lab, sources):
    vault.bring({"a.md": "[[b]] [@ben]", "b.md": ""})
    for fallen in ("note-b", "paper-b"):
        assert lab.graph.update(fallen, status="retracted").shaken == []


def test_links_and_images_work_on_the_page(vault, lab, tmp_path):
    vault.write({**OTHERS, "a.md": "[[b#Part]] ![[p q.png]]"})
    assert lab.cli("import", vault.root, "--partition", "mine").code == 0
    assert lab.cli("viz", "-o", tmp_path / "page.html").code == 0
    page = (tmp_path / "page.html").read_text("utf-8").replace("\\", "")
    assert 'data-node="note-b"' in page
    assert 'data-file="attachments/note-a/p q.png"' in page
