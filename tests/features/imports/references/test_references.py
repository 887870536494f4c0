"""A bibliography becomes sources, one for each work."""

import pytest

from knoten import Graph
from knoten.features.imports.references.keys import CITEKEYS
from knoten.text.editor import NodeEditor
from tests.lab import Lab, files

PREPRINT = "@article{pre, title={Short tours by uncrossing}, author={Ode, Ana and Li, Bo}, journal={arXiv preprint arXiv:2101.00010}, year=2021}\n"
PUBLISHED = "@inproceedings{pub, title={Short Tours by {U}ncrossing.}, author={A. Ode and B. Li}, booktitle={Routes}, doi={10.1000/R.1}, year=2022}\n"
OTHER = "@book{other, title={Maps}, author={Roy, Eve}, year=1999}\n"


def take(lab, text, name="refs.bib"):
    return lab.graph.import_file(lab.write(f"../{name}", text))


def node(lab, node_id):
    return NodeEditor(lab.text(node_id).encode()).document()


def read(lab, fields, before=""):
    (node_id,) = take(lab, f"{before}\n@article{{k,\n{fields}\n}}\n").nodes
    document = node(lab, node_id)
    return document.fields | {"title": document.title}


@pytest.mark.parametrize(
    ("written", "title"),
    [
        (r"{{\"U}ber {BERT} \& Erd\H{o}s}", "Über BERT & Erdős"),
        (r'"M{\"u}ller, {A} = b"', "Müller, A = b"),
        (r"{An $O(n^{2})$ bound on $\alpha$}", r"An $O(n^{2})$ bound on $\alpha$"),
        (r"{50% of R&D in C# for $5}", "50% of R&D in C# for $5"),
        (r"{\emph{In vivo} {\LaTeX} and \texttt{grep}}", "In vivo LaTeX and grep"),
        (r"{\${\textbackslash}mu\$-law \{BERT\}}", r"$\mu$-law BERT"),
        ("{Two\n   lines --- <i>one</i> title}", "Two lines — one title"),
        ('"On " # Topic # { again}', "On tours again"),
        ("{巡回路}, title = {Second}", "巡回路"),
        ("{A}, % a remark, with a comma\n% note = {b},\n subtitle = {B}", "A: B"),
    ],
)
def test_titles(lab, written, title):
    assert read(lab, f"TITLE = {written}", '@String{topic = "tours"}')["title"] == title


def test_names(lab):
    written = r"Pe\~na, Jos\'e and \'Eric Roy AND {Barnes and Noble, Inc.} and King, Jr., M. and van Dam, J.~P. and others"
    assert read(lab, f"title={{T}}, author={{{written}}}")["authors"] == [
        *("José Peña", "Éric Roy", "Barnes and Noble, Inc.", "M. King, Jr.", "J. P. van Dam"),
        "et al.",
    ]


@pytest.mark.parametrize(
    ("fields", "name", "value"),
    [
        (r"doi={https://doi.org/10.1000/A\_b}", "doi", "10.1000/a_b"),
        (r"doi={10.1000/a{\_}b(2)}", "doi", "10.1000/a_b(2)"),
        ("url={http://dx.doi.org/10.1000%2Fab}", "doi", "10.1000/ab"),
        ("note={Erratum at doi:10.1000/ab}", "doi", None),
        ("doi={10.48550/ARXIV.2101.00010}", "doi", None),
        ("doi={10.48550/ARXIV.2101.00010}", "arxiv", "2101.00010"),
        ("eprint={2101.00010v3}, archivePrefix={arXiv}", "arxiv", "2101.00010"),
        ("eprint={arXiv:hep-th/9901001v2}", "arxiv", "hep-th/9901001"),
        ("eprint={math.GT/0309136}, eprinttype={arxiv}", "arxiv", "math/0309136"),
        ("eprint={2101.00010}, eprinttype={hdl}", "arxiv", None),
        ("journal={CoRR}, volume={abs/2101.00010}", "arxiv", "2101.00010"),
        ("journal={arXiv:2101.00010 [cs]}", "arxiv", "2101.00010"),
        ("url={https://arxiv.org/pdf/2101.00010v2.pdf}", "arxiv", "2101.00010"),
        ("date={2020-05-01}, month=may", "year", 2020),
        ("check this\n year=2020", "year", 2020),
        ("editor={Roy, Eve}", "editors", ["Eve Roy"]),
        (r"howpublished={\url{https://example.org/a\_b}}", "origin", "https://example.org/a_b"),
        ("url={file:///home/eve/a.pdf}", "origin", "refs.bib"),
        ("ids={old, older}", CITEKEYS, ["k", "old", "older"]),
    ],
)
def test_fields(lab, fields, name, value):
    assert read(lab, f"title={{T}}, {fields}").get(name) == value


def test_a_file_as_programs_save_it(lab):
    text = """\ufeff% Encoding: UTF-8
@preamble{"\\newcommand{\\x}{y}"}
@InProceedings{part, title = {A part}, crossref = {Whole}, month = jun # "~1",
  file = {:C\\:/Users/eve/a.pdf:PDF}}
@proceedings{whole, title = {The whole}, year = 2001, doi = {10.1000/whole}}
@article
  (round, author = "Eve Roy", journal = prl, volume = 7, year = 1990)
@commentary{law, title = {On law}}
@book{
  title = {No key}}
% @book{gone, title = {Commented out}}
@Comment{jabref-meta: databaseType:bibtex;}
"""
    result = take(lab, text.replace("\n", "\r\n"))
    titles = [node(lab, node_id).title for node_id in result.nodes]
    assert titles == ["A part", "The whole", "Eve Roy, prl, 7, 1990", "On law", "No key"]
    part = node(lab, "source-part").fields
    assert (part["year"], part["venue"], part.get("doi")) == (2001, "The whole", None)
    assert "Users" not in lab.text("source-part")
    assert (result.references.skipped, result.references.undefined_macros) == ([], ["prl"])


@pytest.mark.parametrize(
    ("broken", "line"),
    [
        ("@book{bad,\n title={Open,\n year=1999\n}", 2),
        ("@book{bad,\n title={No comma}\n year=1999\n}", 2),
        ("@book{bad,\n year=1999\n title={No comma}\n}", 2),
        ("@book{bad,\n title={Closed}},\n year={1999}\n}", 2),
        ('@book{bad,\n title="Open,\n year=1999\n}', 2),
        ("@book bad,\n title={No brace}\n}", 2),
        ("book{bad,\n title={No at}\n}", 3),
    ],
)
def test_a_broken_entry_is_named_and_the_rest_kept(lab, broken, line):
    ran = lab.cli("import", lab.write("../refs.bib", f"{OTHER}{broken}\n{PREPRINT}"))
    assert (ran.code, ran.err, ran.out.count("skipped")) == (0, "", 1)
    assert "added 2 sources" in ran.out
    assert f"line {line} was skipped" in ran.out


@pytest.mark.parametrize("text", ["", "just words", "@book{bad, title={Open"])
def test_a_file_without_entries_is_refused(lab, text):
    ran = lab.cli("import", lab.write("../refs.bib", text))
    assert ran.code == 1
    assert "entr" in ran.err


def test_bibtex_is_known_by_its_opening(lab):
    assert take(lab, OTHER, "citations.txt").nodes == ["source-other"]


def test_a_preprint_and_its_published_version_are_one_source(lab):
    result = take(lab, PREPRINT + PUBLISHED)
    assert (result.nodes, result.references.repeated) == (["source-pub"], 1)
    fields = node(lab, "source-pub").fields
    assert (fields[CITEKEYS], fields["doi"]) == (["pub", "pre"], "10.1000/r.1")
    assert (fields["arxiv"], fields["year"]) == ("2101.00010", 2022)


def test_a_later_file_completes_a_source(lab):
    take(lab, PREPRINT)
    result = take(lab, PUBLISHED)
    assert (result.nodes, result.references.completed) == ([], ["source-pre"])
    fields = node(lab, "source-pre").fields
    assert (fields[CITEKEYS], fields["doi"], fields["year"]) == (
        ["pre", "pub"],
        "10.1000/r.1",
        2021,
    )


@pytest.mark.parametrize(
    ("one", "two"),
    [
        ("doi={10.1000/a}", "doi={10.1000/b}"),
        ("journal={J}, year=2001", "journal={J}, year=2002"),
        ("edition=1", "edition=2"),
        ("eprint={hep-th/9901001}", "eprint={hep-th/9901002}"),
    ],
)
def test_works_that_only_share_title_and_author_stay_apart(lab, one, two):
    entry = "@article{{{}, title={{From the editor}}, author={{Eve Roy}}, {}}}\n"
    assert len(take(lab, entry.format("a", one) + entry.format("b", two)).nodes) == 2


def test_one_key_for_two_works(lab):
    take(lab, OTHER)
    second = OTHER.replace("Maps", "Roads")
    result = take(lab, second, "more.bib")
    assert result.references.shared_keys == {"other": ["source-other", *result.nodes]}
    lab.write("nodes/source-other.md", lab.text("source-other").replace("[other]", "[maps]"))
    again = take(lab, OTHER + second)
    assert (again.changed, again.references.shared_keys) == ([], {})


@pytest.mark.parametrize(
    "by_hand",
    [
        {"origin": "https://arxiv.org/abs/2101.00010v2"},
        {"arxiv": "2101.00010"},
        {"origin": "doi:10.1000/R.1", "title": "Mine"},
        {"body": "# Mine\nSee [the paper](https://doi.org/10.1000/r.1).\n"},
        {"body": "# Short tours by uncrossing\n", "author": "Ode et al."},
        {"body": "# Short tours by uncrossing\n"},
    ],
)
def test_a_source_filed_by_hand_gains_the_key(lab, by_hand):
    lab.node("mine", type="source", **by_hand)
    before = lab.text("mine").splitlines()
    lab.save()
    assert take(lab, PUBLISHED.replace("year", "eprint={2101.00010}, year")).nodes == []
    assert node(lab, "mine").fields[CITEKEYS] == ["pub"]
    assert set(before) <= set(lab.text("mine").splitlines())
    assert lab.broken() == []


def test_importing_again_keeps_what_the_user_changed(lab):
    take(lab, OTHER + PREPRINT + PUBLISHED)
    mine = lab.text("source-other").replace("Maps", "An atlas").replace("year: 1999\n", "")
    lab.write("nodes/source-other.md", mine + "\nWorth reading.\n")
    before = files(lab.root)
    assert take(lab, PUBLISHED + OTHER + PREPRINT).references.known == 2
    assert files(lab.root) == before


@pytest.mark.parametrize(
    "config", ["node_types: [idea]\nstatuses: [open]\n", "node_types:\n  idea: a thought\n"]
)
def test_the_graph_s_lists_gain_the_words(lab, config):
    lab.config(config)
    take(lab, OTHER)
    assert lab.broken() == []


def test_sources_are_found_and_stay_off_the_frontier(tmp_path, example):
    Graph.init("strict", parent=tmp_path, strict=True)
    for lab in Lab(tmp_path / "strict"), example:
        take(lab, OTHER + PREPRINT)
        assert lab.broken() == []
        assert "source-other" not in lab.cli("frontier").out
        for word in "maps", "Roy", "other":
            assert "source-other" in lab.cli("query", word).out
