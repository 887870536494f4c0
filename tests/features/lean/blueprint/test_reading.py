"""Reading a blueprint's TeX and JSON."""

import json
import random

import pytest

from knoten import InvalidInput, NotFound
from knoten.features.lean.blueprint.files import find_blueprint
from knoten.features.lean.blueprint.read import read_blueprint, read_from
from tests.features.lean.sums import EXAMPLE
from tests.lab import DATA, needs_data


def read(text, **others):
    files = {"web.tex": text} | {name.replace("_", "."): body for name, body in others.items()}
    return read_from(lambda path: files[path].encode() if path in files else None, "web.tex")


def lemma(label, inside="", proof=None):
    text = rf"\begin{{lemma}}\label{{{label}}}{inside} Text.\end{{lemma}}"
    return text + ("" if proof is None else rf"\begin{{proof}}{proof} Text.\end{{proof}}") + "\n"


def problems(blueprint):
    return [(each.kind, each.file, each.line) for each in blueprint.problems]


@needs_data
@pytest.mark.parametrize(
    "root", ["Toric/src", "sphere-eversion/src", "flt-regular/src", "edge-cases"]
)
def test_it_agrees_with_leanblueprint(root):
    expected = json.loads((DATA / "lean" / root.split("/")[0] / "expected.json").read_text("utf-8"))
    blueprint = read_blueprint(DATA / "lean" / root / "web.tex")
    assert sorted(blueprint.statements) == sorted(node["id"] for node in expected["nodes"])
    assert len(blueprint.unlabelled) == expected["counts"]["unlabelled_statements"]
    for node in expected["nodes"]:
        for key, value in node.items():
            found = getattr(blueprint.statements[node["id"]], key)
            if isinstance(value, list):
                found, value = sorted(found), sorted(value)
            assert (found or None) == (value or None), (node["id"], key)


def test_a_statement_has_its_words_and_its_place():
    six = read_blueprint(find_blueprint(EXAMPLE / "blueprint")).named("Sums.six_dvd")[0]
    assert (six.id, six.title, six.line) == ("cor:six", "A multiple of six", 32)
    assert (six.file, six.text) == ("blueprint/src/content.tex", "Six divides $n(n+1)(2n+1)$.")
    assert (six.stated, six.proved, six.fully_proved) == (True, True, False)


def test_a_tick_in_a_statement_proves_it_only_where_there_is_no_proof_at_all():
    ticked = lemma("a", r"\leanok")
    assert read(ticked).statements["a"].proved
    assert not read(ticked + lemma("b", proof="")).statements["a"].proved


@pytest.mark.parametrize(
    "preamble",
    [
        r"\newcommand{\dep}[1]{\leanok\uses{#1}}",
        r"\newcommand*\dep[2][x]{\uses{#2}\leanok}",
        r"\def\ok{\leanok}\def\dep#1{\ok\uses{#1}}",
        r"\newcommand{\uses}[1]{}\let\need\uses\def\dep{\leanok\need}",
        r"\usepackage{amsmath, own}",
    ],
)
def test_macros_are_expanded(preamble):
    text = preamble + lemma("a") + lemma("b", r"\dep{a}")
    found = read(text, own_sty=r"\def\dep#1{\uses{#1}\leanok}").statements["b"]
    assert (found.stated, found.uses) == (True, ("a",))


def test_conditions_hide_one_side():
    text = (
        rf"\newif\ifdraft\ifdraft{lemma('a')}\else {lemma('b')}\fi\drafttrue"
        rf"\ifdraft{lemma('c')}\else {lemma('d')}\fi"
        rf"\iffalse $\iff$ \ifx ab\fi {lemma('e')}\fi {lemma('f')}"
    )
    assert list(read(text).statements) == ["b", "c", "f"]


def test_an_unknown_environment_does_not_rename_the_statement_before_it():
    blueprint = read(lemma("a") + r"\begin{claim}\label{b}\end{claim}" + lemma("c", r"\uses{b}"))
    assert (list(blueprint.statements), list(blueprint.others)) == (["a", "c"], ["b"])


@pytest.mark.parametrize("name", ["equation", "subequations", "align", "flalign", "multline"])
def test_an_equation_s_label_does_not_rename_its_statement(name):
    blueprint = read(lemma("a", rf"\begin{{{name}}}\label{{eq}}\end{{{name}}}"))
    assert blueprint.statements["a"].labels == ("a",)


def test_an_escaped_underscore_in_a_lean_name_is_an_underscore():
    assert read(lemma("a", r"\lean{add\_comm}")).statements["a"].lean == ("add_comm",)


def test_each_chapter_s_graph_looks_one_step_outside():
    text = (
        rf"\chapter{{A}}{lemma('hole', proof='')}"
        + lemma("near", proof=r"\leanok\uses{hole}")
        + r"\chapter{B}"
        + lemma("far", proof=r"\leanok\uses{near}")
    )
    assert not read(text).statements["far"].fully_proved
    assert read(r"\usepackage[dep_by=chapter]{blueprint}" + text).statements["far"].fully_proved


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (lemma("b", r"\uses{nowhere}"), "unknown-label"),
        (lemma("b", proof=r"\proves{nowhere}"), "unknown-label"),
        (lemma("a"), "duplicate-label"),
        (lemma("b", r"\uses{b}"), "cycle"),
        (lemma("b", r"\uses{a}\uses{}"), "replaced-list"),
        (lemma("b", r"\emph{\leanok}"), "lost-tick"),
        (r"\section{S}\begin{proof}\leanok\end{proof}", "lost-tick"),
        (r"\begin{lemma}\begin{equation}\end{equation}\label{b}\end{lemma}", "lost-label"),
        (r"\input{nowhere}", "missing-input"),
        (r"\input{web}", "cycle"),
        (r"\def\x{\x\x\leanok}\x", "malformed-tex"),
        (r"\begin{lemma}\label{b}", "malformed-tex"),
        (r"\iffalse", "malformed-tex"),
    ],
)
def test_a_problem_has_its_file_and_line(text, kind):
    blueprint = read(r"\input{part}", part_tex=lemma("a") + "% a comment\n" + text)
    assert problems(blueprint) == [(kind, "part.tex", 3)]


def test_a_long_cycle_is_named_in_short():
    text = "".join(lemma(f"s{n}", rf"\uses{{s{(n + 1) % 3000}}}") for n in range(3000))
    (cycle,) = read(text).problems
    assert cycle.message.endswith("s2999 -> s0 -> s1 -> s2 -> s3 -> s4 -> s5 -> 2993 more -> s2999")


def test_inputs_stay_in_the_project(tmp_path):
    (tmp_path / "outside.tex").write_text(lemma("outside"))
    folder = tmp_path / "project/blueprint/src"
    folder.mkdir(parents=True)
    (folder / "link.tex").symlink_to(tmp_path / "outside.tex")
    (folder / "latin.tex").write_bytes(b"caf\xe9")
    (folder / "../../near.tex").write_text(lemma("near"))
    names = ["../../../outside", tmp_path / "outside", "link", "latin", "../../near"]
    (folder / "web.tex").write_text("".join(f"\\input{{{name}}}\n" for name in names))
    blueprint = read_blueprint(folder / "web.tex")
    assert list(blueprint.statements) == ["near"]
    assert [each.kind for each in blueprint.problems] == [
        *["outside-input"] * 3,
        "unreadable-input",
    ]


def test_no_jumble_of_tex_raises():
    pieces = r"""
        \begin{lemma} \end{lemma} \begin{proof} \end{proof} \label{a} \label \uses{a} \uses { } [ ]
        $ % \def \let \x #1 \newcommand \newenvironment \iffalse \iftrue \else \fi \input \leanok
        \proves{a} \begin \end \newif \usepackage \newtheorem \verb \import \end{document} \\
    """.split()  # noqa: SIM905
    pick = random.Random(1)
    for _ in range(1500):
        text = "".join(pick.choices([*pieces, "\n", " "], k=30))
        assert all(each.id for each in read(text).statements.values())


def test_leanarchitect_s_json(tmp_path):
    def node(name, label, uses, proof):
        statement = {"leanOk": True, "uses": [], "text": "Text.", "latexEnv": "theorem"}
        proof = {"leanOk": proof, "uses": uses, "text": "", "latexEnv": "proof"}
        data = {"name": name, "latexLabel": label, "statement": statement, "proof": proof}
        return {"type": "node", "data": data}

    entries = [
        {"type": "moduleDoc", "data": "Words."},
        node("A.left", "lem:a", [], True),
        node("A.right", "lem:a", ["A.left"], False),
        node("A.main", "thm:b", ["A.right"], True),
    ]
    (tmp_path / "a.json").write_text(json.dumps(entries))
    first, second = read_blueprint(tmp_path / "a.json").statements.values()
    assert (first.lean, first.proved, first.uses) == (("A.left", "A.right"), False, ())
    assert (second.proof_uses, second.proved, second.fully_proved) == (("lem:a",), True, False)


@pytest.mark.parametrize("text", ["{", "3", "[3]", '[{"type": "node", "data": {}}]'])
def test_other_json_is_refused(tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InvalidInput, match=r"a\.json"):
        read_blueprint(tmp_path / "a.json")


def test_a_missing_root_is_an_error(tmp_path):
    with pytest.raises(NotFound, match="no blueprint at"):
        read_blueprint(tmp_path / "web.tex")
