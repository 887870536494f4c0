from knoten.text.diffs import blocks_of, first_lines, is_diff, parts_by_file

FIRST = "--- a/x.sql\n+++ b/x.sql\n@@ -7,4 +7,4 @@\n a\n--- b\n+++ c\n d\n-e\n\\ No newline\n+f\n"
SECOND = "diff --git a/y b/y\n--- a/y\n+++ b/y\n@@\n+g\n"


def test_a_diff_is_cut_into_its_files_and_loses_nothing():
    parts = parts_by_file(f"Hello\n{FIRST}{SECOND}")
    assert parts == [("", "Hello\n"), ("x.sql", FIRST), ("y", SECOND)]


def test_each_block_has_its_line_if_the_diff_has_numbers():
    assert [block.added for block in blocks_of(FIRST + SECOND)] == [["++ c"], ["f"], ["g"]]
    assert first_lines(FIRST + SECOND) == [8, 10, None]


def test_a_list_is_no_diff_but_a_change_of_mode_is():
    assert not is_diff("- one\n+ two\n")
    assert is_diff("diff --git a/y b/y\nold mode 100644\nnew mode 100755\n")
