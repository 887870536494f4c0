"""A dry run names a large attachment, and does not print it."""

import tracemalloc

SIZE = 2_000_000


def test_a_large_text_is_named_by_every_write_that_touches_it(lab, tmp_path):
    lab.node("a")
    (log := tmp_path / "train.log").write_text("1\n" * (SIZE // 2))
    lab.graph.index()
    tracemalloc.start()
    diffs = [lab.graph.attach("a", log, dry_run=True).diff]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * SIZE
    assert "+attachments:" in diffs[0]
    lab.graph.attach("a", log)
    log.write_text("2\n" * (SIZE // 2))
    diffs += [
        lab.graph.attach("a", log, dry_run=True).diff,
        lab.graph.detach("a", "train.log", dry_run=True).diff,
        lab.graph.rename("a", "b", dry_run=True).diff,
    ]
    for diff in diffs:
        assert "attachments/a/train.log" in diff and "(2,000,000 bytes, not shown)" in diff
        assert len(diff) < 1000


def test_small_files_are_shown_until_they_add_up(lab, tmp_path):
    lab.node("a")
    logs = [tmp_path / f"{number}.log" for number in range(10)]
    for log in logs:
        log.write_text(f"{'x' * 39_999}\n")
    diff = lab.graph.attach("a", logs, dry_run=True).diff
    assert (diff.count("\n+xxx"), diff.count("not shown")) == (2, 8)
