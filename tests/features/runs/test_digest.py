"""What `digest` says of a series, what the frontier takes from it, and the line for `run`."""

import json
import math
import os
import random
import sys
from pathlib import Path

import pytest

from knoten import Graph, NotFound
from knoten.engine.operation import operation
from knoten.features.runs.lessons.reminder import reminder
from tests.lab import DATA, needs_data

NIGHT = [
    (1.0, "keep", "baseline"),
    (0.8, "keep", "lr 0.1 to 0.2"),
    (0.81, "discard", "seed 1 to 2"),
    (0.805, "discard", "dropout 0.1 to 0.3"),
    (0.7, "keep", "lr 0.2 to 0.4"),
    (0.695, "keep", "momentum 0.9 to 0.95"),
    (0.75, "discard", "Width 128 to 64"),
    (0.76, "discard", "width 128 to 256"),
    (0.69, "keep", "rename things"),
    (0.74, "discard", "width 128 to 64"),
    (0.9, "discard", "WIDTH 128 to 1K"),
    (0, "crash", "batch of 4096 is too large"),
    (0, "crash", "batch of 8192 is too large"),
]


def imported(lab, rows, name="night"):
    text = "loss,status,description\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows)
    return lab.graph.import_file(lab.write(f"{name}.csv", text), metric="loss:min").nodes


def screen(lab, *flags):
    ran = lab.cli("digest", *flags)
    lines = ran.out.splitlines()
    assert (ran.code, ran.err) == (0, "")
    assert len(lines) <= 45
    assert max(map(len, lines)) <= 120
    return ran.out


def write_trials(lab, trials):
    imported(lab, NIGHT[:1])
    best = math.inf
    for step, (params, loss) in enumerate(trials, 1):
        own = json.dumps({"sweep": True, "params": params})
        lab.node(f"trial-{step}", type="run", status="kept" if loss < best else "discarded", series="study",
                 step=step, metric="loss", results=f"{{loss: {loss}}}", knoten=own)  # fmt: skip
        best = min(best, loss)


def drawn_trials(count):
    chance = random.Random(0)
    for _ in range(count):
        lr, act = 10 ** chance.uniform(-5, -1), chance.choice(["relu", "gelu", "tanh"])
        params = {"decay": chance.random(), "act": act, "lr": lr, "epochs": 3, "seed": chance.randrange(99)}  # fmt: skip
        yield params, (math.log10(lr) + 3) ** 2 + (0 if act == "gelu" else 1) + chance.gauss(0, 0.1)


def reminded(lab, run_id):
    @operation("reminded")
    def ask(call) -> list[str | None]:
        return [reminder(call.read(), run_id)]

    return ask.run(lab.graph._workspace)[0]


def test_gains_are_told_from_luck(lab):
    imported(lab, NIGHT)
    digest = lab.graph.digest()
    assert (digest.start.value, digest.best.value, digest.difference) == (1.0, 0.69, -0.31)
    assert (digest.flat_for, digest.no_gain_for) == (4, 8)
    assert [run.step for run in digest.gains] == [2, 5]
    assert [run.step for run in digest.keeps_within_noise] == [6, 9]
    noise = digest.noise
    assert (noise.runs, noise.low / noise.sd, noise.high / noise.sd) == pytest.approx((2, 0.446, 31.9), rel=0.01)  # fmt: skip
    assert "One pair tells little" in screen(lab)


def test_parameters_are_one_by_any_spelling_and_ordered_by_what_they_gave(lab):
    imported(lab, NIGHT)
    lr, width, *others = lab.cli("digest", "--json").json["parameters"]
    assert (lr["name"], lr["values"], lr["best"], lr["edge"]) == ("lr", [0.1, 0.2, 0.4], 0.4, "highest")  # fmt: skip
    assert (width["values"], width["best"], "edge" in width) == ([64, 128, 256, "1K"], 128, False)
    assert [each["effect"] for each in width["tries"]] == [0.055, 0.065, 0.05, 0.21]
    assert {each["name"]: each["matters"] for each in others} == {"momentum": False, "dropout": False}  # fmt: skip


def test_repeats_crashes_and_suggestions(lab):
    imported(lab, NIGHT)
    digest = lab.graph.digest()
    assert [[run.step for run in group.runs] for group in digest.repeats] == [[7, 10]]
    assert [[run.step for run in group.runs] for group in digest.crashes] == [[12, 13]]
    assert [each.what for each in digest.suggestions] == [
        "Measure the noise, by running step 9 with 5 seeds",
        "Try lr above 0.4",
        "Confirm the 2 small keeps of steps 6 to 9 together",
        'Retry step 4, "dropout 0.1 to 0.3"',
    ]


@pytest.mark.parametrize("later", [["lr 0.4 to 0.8", "dropout 0.1 to 0.3"], ["lr 0.8 diverges", "dropout 0.1 to 0.2"]])  # fmt: skip
def test_what_was_just_tried_is_not_suggested(lab, later):
    imported(lab, [*NIGHT, *((0.695, "discard", title) for title in later)])
    suggested = " ".join(each.what for each in lab.graph.digest().suggestions)
    assert "lr" not in suggested
    assert "dropout" not in suggested


def test_a_result_in_a_title_is_no_parameter(lab):
    imported(lab, [NIGHT[0], (0.8, "keep", "lr 0.1 to 0.2; loss 1.0 to 0.8")])
    (lr,) = lab.graph.digest().parameters
    assert (lr.name, lr.tries[0].effect) == ("lr", -0.2)


def test_the_command_of_a_pile_files_its_lesson_under_the_default_rules(code):
    code.write("memory/nodes/hyp-width.md", "---\ntype: idea\nstatus: open\n---\n# Taken\n")
    log = "loss,status,description\n" + "".join(f"{a},{b},{c}\n" for a, b, c in NIGHT)
    code.graph.import_file(code.write("log.csv", log), metric="loss:min", series="it's a night")
    (pile,) = code.graph.digest().piles
    printed = code.cli("-C", "memory", "digest").out.partition("no claim cites\n")[2]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    ran = code.run("sh", "-c", printed.replace("...", "Some words."), PATH=path, KNOTEN_GRAPH="memory")  # fmt: skip
    assert ran.code == 0, ran.err
    lesson = code.graph.show("hyp-width-2")
    assert [link["to"] for link in lesson.links] == pile.runs
    assert (len(pile.runs), code.graph.digest().piles) == (4, [])


def test_a_real_loop(code):
    def run(title, old="", new=""):
        before = (code.root / "train.py").read_text()
        code.write("train.py", before.replace(old, new))
        ran = code.graph.run([sys.executable, "-S", "train.py"], title=title, metric="loss:min", capture={"loss": r"loss: (\S+)"})  # fmt: skip
        if code.graph.show(ran.node).frontmatter["status"] != "kept":
            code.write("train.py", before)

    code.write("train.py", 'RATE = 4\n# abc\nprint("loss:", 8 / RATE + len(open(__file__).read()) / 1000)\n')  # fmt: skip
    code.save()
    run("Baseline")
    run("Faster", "= 4", "= 8")
    run("Tidy", "# abc", "# a")
    run("Stop", "= 8", "= 0")
    run("Halt", "= 8", "= 0  # again")
    digest = code.graph.digest()
    assert [run.title for run in digest.keeps_that_changed_nothing] == ["Tidy"]
    assert [(each.name, each.values, each.best) for each in digest.parameters] == [("RATE", [0, 4, 8], 8)]  # fmt: skip
    out = code.cli("-C", "memory", "digest").out
    for text in ("RATE 4 → 8: Faster", "changed nothing: Tidy", "RATE 8 → 0: tried twice", "2 × ZeroDivisionError"):  # fmt: skip
        assert text in out


def test_a_sweep_finds_an_optimum_in_mid_range_and_a_category(lab):
    write_trials(lab, drawn_trials(60))
    lr, act, decay = lab.graph.digest(series="study").parameters
    assert [(each.name, each.matters) for each in (lr, act, decay)] == [("lr", True), ("act", True), ("decay", False)]  # fmt: skip
    assert (act.best, lr.edge) == ("gelu", None)
    assert 3e-4 < lr.best < 3e-3
    assert "no clear effect | tried 60 values" in screen(lab, "--series", "study")


def test_a_sweep_says_when_its_best_lies_at_the_edge(lab):
    write_trials(lab, (({"depth": n % 4 + 2, "heads": n % 3}, 10 - n % 4) for n in range(24)))
    digest = lab.graph.digest(series="study")
    assert [(each.name, each.importance) for each in digest.parameters] == [("depth", 1), ("heads", 0)]  # fmt: skip
    assert "Try depth above 5" in [each.what for each in digest.suggestions]


def test_a_short_sweep_is_not_ranked(lab):
    write_trials(lab, drawn_trials(6))
    assert "too few runs" in screen(lab, "--series", "study")
    assert {each.importance for each in lab.graph.digest(series="study").parameters} == {None}


def test_a_long_series_fits_one_screen_and_all_has_the_rest(lab):
    chance, rows, best = random.Random(0), [NIGHT[0], (1.01, "discard", "seed 1 to 2")], 1.0
    for _ in range(300):
        loss = round(best + chance.uniform(-0.03, 0.1), 4)
        status = chance.choice(["crash"] + 9 * ["keep" if loss < best else "discard"])
        best = loss if status == "keep" else best
        rows.append((loss, status, f"{'long' * 9}{chance.randrange(8)} 1 to {chance.randrange(40)} {'word ' * 40}"))  # fmt: skip
    imported(lab, rows, "n" * 150)
    lines = lab.cli("digest").out.splitlines()
    assert len(lines) <= 45
    assert [line for line in lines if len(line) > 120 and "n" * 150 not in line] == []
    assert "--all lists" not in lab.cli("digest", "--all").out


def test_one_run(lab):
    imported(lab, NIGHT[:1])
    assert "noise" not in lab.cli("digest", "--json").json
    assert "NOISE: unknown. Learn it with `run --seeds 5`" in screen(lab)


def test_only_crashes_and_no_metric(code):
    for _ in range(2):
        code.graph.run("echo broken; false")
    digest = code.graph.digest()
    assert (digest.best, digest.flat_for, digest.suggestions) == (None, 2, [])
    out = code.cli("-C", "memory", "digest").out
    assert "It has no metric. Nothing was kept." in out
    assert "2 × broken" in out


def test_spoiled_runs_teach_nothing(lab):
    ids = imported(lab, NIGHT[:5])
    assert lab.graph.digest().best.value == 0.7
    lab.graph.update(ids[1], status="retracted")
    digest = lab.graph.digest()
    assert (digest.left_out, digest.gains) == (1, [])
    assert {each.effect for parameter in digest.parameters for each in parameter.tries} == {None}
    for run in (ids[0], *ids[2:]):
        lab.graph.update(run, status="retracted")
    assert "No usable run measured loss" in screen(lab)


def test_the_series_that_was_extended_last_is_the_default(lab):
    with pytest.raises(NotFound, match="there are no runs"):
        lab.graph.digest()
    for number, name in enumerate(["b", "c", "a"]):
        (run,) = imported(lab, NIGHT[:1], name)
        os.utime(lab.root / "nodes" / f"{run}.md", (1e9 + number, 1e9 + number))
    digest = lab.graph.digest()
    assert (digest.series, digest.other_series) == ("a", ["c", "b"])
    assert Graph(lab.root).digest(series="b").series == "b"
    assert "no series 'z'" in lab.cli("digest", "--series", "z").err
    assert "'lr' has no pile" in lab.cli("digest", "--pile", "lr").err


def test_the_frontier_has_a_few_lines_of_it(lab):
    ids = imported(lab, NIGHT)
    band = lab.cli("frontier").out.partition("RUNS")[2]
    assert f"loss 1.0 → 0.69 ({ids[8]}) · flat for 4 runs · noise 0.0071 from 2 runs" in band
    assert band.count(ids[8]) == 1
    assert lab.graph.frontier().progress["night"].keeps_within_noise == 2


def test_run_is_reminded_at_every_tenth_run_without_a_gain(lab):
    rows = [
        *NIGHT[:3],
        (0.799, "keep", "luck"),
        *((0.9, "discard", f"idea {n}") for n in range(18)),
    ]
    told = {}
    for count in (11, 12, 13, 22):
        told[count] = reminded(lab, imported(lab, rows[:count])[-1])
    assert (told[11], told[13]) == (None, None)
    assert told[12].startswith("10 runs have brought no gain")
    assert told[22].startswith("20 runs")


def test_run_is_reminded_of_a_pile_until_it_has_a_lesson(lab):
    rows = [NIGHT[0], *((1.5, "discard", f"width 1 to {n}") for n in range(2, 10))]
    ids = imported(lab, rows[:4])
    assert reminded(lab, ids[-1]) is None
    assert reminded(lab, imported(lab, rows[:5])[-1]).startswith("width has 4 discards")
    assert reminded(lab, imported(lab, rows[:6])[-1]) is None
    lab.graph.commit("lesson", type="finding", status="alive", title="Narrow", links={"prov:wasDerivedFrom": ids[1]})  # fmt: skip
    assert reminded(lab, imported(lab, rows)[-1]) is None
    assert reminded(lab, "lesson") is None


@needs_data
def test_a_public_night(lab):
    lab.graph.import_file(DATA / "logs/autoresearch/results.tsv")
    out = " ".join(screen(lab).split())
    assert "matrix LR 0.04 to 0.045: tried twice" in out
    assert "embedding LR 0.8 to 0.9: tried twice, discarded (step 37, +0.001~), then kept" in out
    assert "One pair tells little" in out
    (warmdown,) = (each for each in lab.graph.digest().parameters if each.name == "warmdown")
    assert warmdown.values == [0.5, 0.65, 0.7, 0.75, 0.8]
    assert " warmdown (0.5, 0.65, 0.7, 0.75, 0.8); " in out


def test_a_parameter_whose_small_keeps_add_up_comes_first(lab):
    tries = [(1, 1, 20), (1, 2, 24), (1, 2, 20.1), *((lr, 1, 20 - lr) for lr in range(2, 7))]
    for lr, logs, loss in tries:
        with lab.graph.track("Try", metric="loss:min", noise=1.0, params={"lr": lr, "logs": logs}) as run:  # fmt: skip
            run.log(loss=loss)
    found = [(each.name, each.matters, each.together) for each in lab.graph.digest().parameters]
    assert found == [("lr", True, -6), ("logs", False, None)]
    assert "  lr: -6 at steps 4, 5, 6, 7, 8\n" in lab.cli("digest").out
