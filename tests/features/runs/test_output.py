"""What a run captures does not depend on who reads its output, or on how it arrives."""

import io
import re
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knoten.features.runs.command.capture import Output
from knoten.features.runs.repository.secrets import Secrets

LOSS = {"metric": "loss:min", "capture": {"loss": r"^loss: (\S+)"}}


class PausedReader(io.StringIO):
    """Takes nothing until the graph holds a run."""

    def __init__(self, graph):
        super().__init__()
        self.nodes = graph.root / "nodes"
        self.saw_the_run = None

    def write(self, text):
        for _ in range(600):
            if self.saw_the_run is not None or any(self.nodes.glob("run-*.md")):
                break
            threading.Event().wait(0.05)
        if self.saw_the_run is None:
            self.saw_the_run = any(self.nodes.glob("run-*.md"))
        return super().write(text)


@pytest.mark.parametrize("lines", [900, 400_000])
def test_a_run_is_filed_whole_while_its_reader_pauses(code, lines):
    script = f"print('loss: 7'); import time; time.sleep(.2); print(''.join(f'loss: {{n}} é{{\"-\" * 20}}\\n' for n in range({lines}, 0, -1)), end='')"
    reader = PausedReader(code.graph)
    ran = code.graph.run([sys.executable, "-c", script], streams=(reader, io.StringIO()), **LOSS)
    assert (ran.results, reader.saw_the_run) == ({"loss": 1}, True)
    expected = "loss: 7\n" + "".join(f"loss: {n} é{'-' * 20}\n" for n in range(lines, 0, -1))
    is_whole = reader.getvalue() == expected
    assert is_whole


def test_the_work_in_python_does_not_grow_with_the_lines(code):
    calls = []
    threading.setprofile(lambda frame, event, _: calls.append(1) if event == "call" else None)
    try:
        script = r"import os; os.write(1, b'loss: 3\n' + b'x\n' * 500_000)"
        quiet = io.StringIO(), io.StringIO()
        ran = code.graph.run([sys.executable, "-c", script], streams=quiet, **LOSS)
    finally:
        threading.setprofile(None)
    assert ran.results == {"loss": 3}
    assert len(calls) < 50_000


def test_the_last_line_counts_although_a_process_left_behind_holds_the_pipe(code):
    waiting = "for i in $(seq 300); do [ -e done ] && break; sleep .1; done"
    ran = code.graph.run(f"({waiting}) & printf 'loss: 9\\nloss: 2'", **LOSS)
    code.write("done", "")
    assert (ran.results, "left a process running" in str(ran.notes)) == ({"loss": 2}, True)


def test_a_number_in_an_endless_line_is_not_cut(code):
    script = r"import os; os.write(1, b'.' * 61_536 + b' 123456 s ' + b'.' * 3_994)"
    quiet = io.StringIO(), io.StringIO()
    ran = code.graph.run([sys.executable, "-c", script], capture={"t": r"(\d+) s"}, streams=quiet)
    assert ran.results == {"t": 123456}


@given(
    st.lists(st.text("ab12 \r\n", max_size=12), max_size=6),
    st.sampled_from([r"^a(\d+)", r"(\d+)$", r"a\s+(\d)", r"\A(\d)", r"(\d)(?!\s)", r"[^a]*(\d)b"]),
)
def test_a_pattern_matches_within_one_line_and_the_last_match_counts(blocks, pattern):
    output = Output({"x": pattern}, Secrets([]))
    for block in blocks:
        output.stdout.add_lines(block)
    lines = re.split("[\r\n]", "\n".join(blocks))
    matches = [found[1] for line in lines for found in re.finditer(pattern, line)]
    assert output.captured == ({"x": int(matches[-1])} if matches else {})


@pytest.mark.parametrize(
    "script",
    [
        "echo loss: 0.1; sleep .2; echo loss: 0.9 >&2",
        "echo loss: 0.9 >&2; sleep .2; echo loss: 0.1",
    ],
)
def test_a_match_on_standard_output_wins_and_a_disagreement_is_noted(code, script):
    ran = code.graph.run(script, **LOSS)
    note = "loss is 0.1 on standard output and 0.9 on standard error. Standard output counts."
    assert (ran.results, note in ran.notes) == ({"loss": 0.1}, True)


@pytest.mark.parametrize("start", ["echo other", "echo loss: 0.90"])
def test_a_match_on_standard_error_counts_without_a_note_if_nothing_contradicts_it(code, start):
    ran = code.graph.run(f"{start}; echo loss: 2 >&2; echo loss: 0.9 >&2", **LOSS)
    assert (ran.results, "standard error" in str(ran.notes)) == ({"loss": 0.9}, False)
