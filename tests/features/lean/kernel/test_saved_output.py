"""Reading what Lean printed, and judging it."""

import json

import pytest

from knoten.errors import InvalidInput
from knoten.features.lean.kernel.judging import AXIOMATISED, CHECKED, OPEN
from knoten.features.lean.kernel.reports import read_report
from knoten.features.lean.kernel.sources import kernel_of
from tests.lab import DATA, needs_data

MESSAGES = [
    "'A.f'' does not depend on any axioms",
    "'A.«b, c»' depends on axioms: [propext,\n sorryAx,\n A.«x y»]",
    "'β₂' depends on axioms: [Quot.sound]",
]
AXIOMS = {"A.f'": set(), "A.«b, c»": {"propext", "sorryAx", "A.«x y»"}, "β₂": {"Quot.sound"}}
PLAIN = "\n".join(MESSAGES)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace("\n", "\r\n"),
        "\n".join(json.dumps({"data": message, "severity": "information"}) for message in MESSAGES),
        "Built A\n" + "".join(f"\x1b[1minfo:\x1b[0m A.lean:3:0: {each}\n" for each in MESSAGES),
        "".join(f"2031-01-31T10:00:00Z {line}\n" for line in PLAIN.split("\n")),
        "NAME  STATUS\n---- ---\nA.f'  clean  \nA.«b, c»  sorryAx  propext A.«x y»\nβ₂ axiom Quot.sound",
    ],
    ids=["plain", "crlf", "json", "build log", "ci log", "table"],
)
def test_each_format_gives_the_same_axioms(text):
    assert read_report(text).axioms == AXIOMS


def test_what_is_cut_off_or_malformed_is_unknown():
    text = '\'a\' depends on axioms: [propext,\n\'b\' depends on axioms: [sorryAx]\n{"name": "c", "axioms": 1}\n{'
    assert read_report(text).axioms == {"b": {"sorryAx"}}


@pytest.mark.parametrize(
    ("names", "status"),
    [
        ("clean", CHECKED),
        ("_root_.«clean»", CHECKED),
        ("clean native", AXIOMATISED),
        ("nameless", AXIOMATISED),
        ("native twice", OPEN),
        ("clean absent", None),
        ("twice absent", OPEN),
        ("", None),
    ],
)
def test_the_worst_declaration_decides(names, status):
    text = "clean clean propext\nnative axiom Lean.ofReduceBool\nnameless axiom\ntwice sorryAx\ntwice clean"
    assert kernel_of(read_report(text)).status(names.split()) == status


def test_any_axiom_but_sorry_can_be_allowed():
    report = read_report("a axiom Cited")
    assert kernel_of(report, "Cited").status(["a"]) == CHECKED
    with pytest.raises(InvalidInput, match="cannot be allowed"):
        kernel_of(report, "«sorryAx»")


def test_a_route_ends_at_the_last_declaration_that_is_known_to_have_the_axiom():
    text = "a sorryAx\nb sorryAx\nd sorryAx\na :: fine b\nb :: c a2\nc :: d\nd ::\na2 :: a2"
    kernel = kernel_of(read_report(text))
    assert kernel.route(["a"], "sorryAx") == ["a", "b", "c", "d"]
    assert kernel.route(["a"], "sorryAx", avoiding={"c"}) == []


@needs_data
def test_real_output():
    def read(*names):
        return read_report(
            "".join((DATA / "lean/lean-output" / n).read_text("utf-8") for n in names)
        )

    plain = read("print-axioms.txt").axioms
    assert (len(plain), len(plain["Demo.wrapped"])) == (14, 6)
    assert read("print-axioms.jsonl").axioms == plain
    assert read("lake-build.txt").axioms == {n: plain[n] for n in ("Demo.wrapped", "Demo.double")}
    assert read("failed-proof.txt").axioms == {"broken": {"propext", "sorryAx"}, "ok": set()}
    kernel = kernel_of(read("print-axioms.txt", "deps-complete.txt"))
    assert kernel.route(["Demo.via_private"], "sorryAx")[1:] == [
        "_private.Demo.Basic.0.Demo.hidden",
        "Demo.hole",
    ]
