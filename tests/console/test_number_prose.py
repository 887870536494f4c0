import pytest

from knoten.console.number_prose import results_text, rounded, with_error


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.0312874, 0.0041209, "0.031 ± 0.004"),
        (0.0312874, 0.0014209, "0.0313 ± 0.0014"),
        (11.55, 0.84, "11.55 ± 0.84"),
        (-0.0001, 0.04, "0.00 ± 0.04"),
        (81870.4, 412.7, "81,870 ± 413"),
        (1.23456, 0, "1.235 ± 0"),
    ],
)
def test_a_value_is_rounded_to_the_digits_of_its_error(value, error, text):
    assert with_error(value, error) == text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (3.24001, "3.240"),
        (0.5, "0.5"),
        (2017, "2017"),
        (1234567, "1,234,567"),
        (123456.78, "123,457"),
        (1.23456e-9, "1.235e-09"),
        (float("inf"), "inf"),
        (True, "true"),
        ([1.23456, "a"], "[1.235, a]"),
    ],
)
def test_other_values_have_four_digits_and_whole_numbers_stay_whole(value, text):
    assert rounded(value) == text


def test_results_join_their_errors_and_stay_distinct():
    results = {"a": 3.15312, "b": 3.15348, "acc": {"mean": 0.91234, "std": 0.05}, "lone_se": 1}
    assert results_text(results) == "a: 3.1531, b: 3.1535, acc.mean: 0.91 ± 0.05 (SD), lone_se: 1"
