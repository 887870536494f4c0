import contextlib

import pytest

from knoten import InvalidInput, TimeLimit
from knoten.features.queries.rdf.worker_process import WorkerEnded, WorkerProcess

JOBS = """
import os, time
from knoten.features.queries.rdf.worker_loop import serve

class Jobs:
    def number(self, text):
        return int(text)

    def data(self, text, times):
        return text.encode() * times

    def sleep(self):
        time.sleep(60)

    def end_after(self, output):
        os.write(1, output.encode())
        os._exit(1)

serve(Jobs())
"""


@pytest.fixture
def worker(tmp_path, monkeypatch):
    (tmp_path / "jobs.py").write_text(JOBS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with contextlib.closing(WorkerProcess("jobs")) as worker:
        yield worker


def test_it_goes_on_after_a_failed_job_and_after_an_answer_in_bytes(worker):
    with pytest.raises(InvalidInput, match="invalid literal"):
        worker.run("number", "x", seconds=None)
    assert worker.run("data", "é\n", 100_000, seconds=30) == "é\n".encode() * 100_000
    assert worker.run("number", "7", seconds=30) == 7


def test_a_slow_job_ends_the_child(worker):
    with pytest.raises(TimeLimit):
        worker.run("sleep", seconds=0.2)
    assert worker.is_closed


@pytest.mark.parametrize("output", ["", '{"answer": tr', '{"size": 9}\nshort'])
def test_an_answer_that_is_cut_short_is_none(worker, output):
    with pytest.raises(WorkerEnded):
        worker.run("end_after", output, seconds=30)
    assert worker.is_closed
