import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knoten import InvalidInput
from knoten.text.expression import expression

RESULTS = {"a": 0.8, "b": 0.79, "n": 30, "total_µs": 5, "val/loss": 2, "ok": True, "word": "pass"}
RESULTS |= {"nan": float("nan"), "todo": "TODO", "inner": {"x": 1}}


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("a > b + 0.01", False),
        ("a >= b + 0.01 and n >= 30", True),
        ("0 < b < a < 1", True),
        ("total_µs == 5", True),
        ("`val/loss` ** 2 % 3 == `inner.x`", True),
        ("ok and not (word != 'pass') and ok == true", True),
        ("word == '`a`'", False),
        ("abs(-a) > sqrt(max(0.25, min(a, 0)))", True),
        ("gone > 1 or n > 1", True),
        ("gone > 1 and n < 1", False),
        ("gone > 1 and n > 1", None),
        ("not nan > 1", None),
        ("todo != 1", None),
        ("n / (n - 30) > 1", None),
        ("word > 1", None),
        ("n", None),
        ("((((n ** 99) ** 99) ** 99) ** 99) ** 99 > 1", None),
    ],
)
def test_what_an_expression_says_of_results(text, holds):
    assert expression(text).evaluate(RESULTS).holds is holds


@pytest.mark.parametrize(
    "text",
    [
        *("9**9**9", "9**9**9 > 1", "n ** n > 1", "a.real > 1", "().__class__", "a[0] > 1"),
        *("__import__('os').system('x')", "(lambda: 1)()", "[x for x in a]", "f'{a}' == 'x'"),
        *("'a' * 999 == b", "1 << n > 1", "a + 1", "a = 1", "a if b else n", "abs(a, b) > 1"),
        *("(" * 240 + "a" + ")" * 240, "-" * 400 + "a > 1", "a > 1 and " * 60 + "ok", "a is b"),
        *("(a := 1) > 0", "a > 1j", "\0", True, ["a"]),
    ],
)
def test_anything_else_is_refused_when_it_is_read(text):
    with pytest.raises(InvalidInput):
        expression(text)


def test_the_outcome_shows_the_numbers():
    outcome = expression("a > gone or word > 1").evaluate(RESULTS)
    assert str(outcome) == "a = 0.8, word = pass, gone is missing, but word is not a number"


PIECES = [
    *RESULTS,
    *[
        "+",
        "-",
        "*",
        "/",
        "%",
        "**",
        "(",
        ")",
        ",",
        "<",
        "==",
        "and",
        "or",
        "not",
        "0",
        "2",
        "1e999",
        "abs",
        "sqrt",
        "max",
        "`",
        "'",
        ".",
    ],
]


@given(st.lists(st.sampled_from(PIECES), max_size=7))
def test_no_text_gives_anything_but_an_outcome_or_a_clear_error(pieces):
    with contextlib.suppress(InvalidInput):
        assert expression(" ".join(pieces)).evaluate(RESULTS).holds in (True, False, None)
