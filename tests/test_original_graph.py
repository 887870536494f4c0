"""A graph made with the original knoten gives the values that the original gives."""

from tests.lab import files


def test_rl_reward(rl_reward):
    before = sorted(rl_reward.root.rglob("*")), files(rl_reward.root)

    def ask(*command):
        ran = rl_reward.cli(*command, "--json")
        assert ran.code == 0
        return ran.json

    checked = ask("validate")
    assert [checked[key] for key in ("nodes", "valid", "violations", "warnings")] == [
        23,
        True,
        [],
        [],
    ]

    frontier = ask("frontier")
    assert [frontier["shape"][key] for key in ("rules", "specifics", "clusters")] == [1, 1, 0]
    assert [
        [row["id"] for row in frontier[band]] for band in ("open", "unchecked", "reopenable")
    ] == [
        ["question-hopper-return"],
        [],
        ["finding-entropy-hurts", "hyp-entropy-bonus"],
    ]

    (gate,) = ask("gates")["gates"]
    assert (len(gate["killed"]), len(gate["survived"])) == (2, 7)

    index = ask("index")
    assert (len(index["nodes"]), index["total"], index["hidden"]) == (21, 21, 2)
    assert index["nodes"][0]["id"] == "finding-variance-is-the-lever"

    points = ask("metric", "return")["points"]
    assert [(point["value"], point["delta"], point["best"]) for point in points] == [
        (2.1, None, True),
        (5.1, 3, True),
        (10.3, 5.2, True),
        (9.8, -0.5, False),
        (15.4, 5.1, True),
    ]
    built = {point["id"]: point["builds_on"] for point in points if point["builds_on"]}
    assert built == {"exp-batch-4096": ["exp-reward-scale"]}
    assert (sorted(rl_reward.root.rglob("*")), files(rl_reward.root)) == before
