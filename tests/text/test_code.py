import pytest

from knoten.text.code import Line, code_lines, statements


@pytest.mark.parametrize(
    ("path", "line", "tokens"),
    [
        ("a.py", "x = '# kept'  # it's gone", "x|=|'# kept'"),
        ("a.py", "x //= 5e-3", "x|/|/=|0.005"),
        ("a.c", "int x = /* why */ 1; // gone", "int|x|=|1|;"),
        ("a.sh", "echo $# a#b # gone", "echo|$|#|a|#|b"),
        ("dir.v2/Makefile", "all: # gone", "all|:"),
        ("a.SQL", "select 1 -- gone", "select|1"),
        ("a.md", "# Kept", "#|Kept"),
    ],
)
def test_comments_go_by_the_language(path, line, tokens):
    assert [each.tokens for each in code_lines(path, [line, "", "  "])] == [
        tuple(tokens.split("|"))
    ]


def test_a_comment_of_several_lines_goes():
    assert code_lines("a.js", ["/* one", " * two */", "  f()"]) == [Line(0, ("f", "(", ")"))]


def test_indentation_counts_only_where_it_means_something():
    assert [code_lines(path, ["\tx"])[0].indentation for path in ("a.py", "a.c")] == [8, 0]


def test_a_call_over_several_lines_is_one_statement():
    spread = code_lines("a.py", ["f(", "    a,", "    b,", ")", "g()"])
    assert statements(spread) == code_lines("a.py", ["f(a, b)", "g()"])
