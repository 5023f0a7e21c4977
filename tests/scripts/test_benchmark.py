import importlib
import sys
from pathlib import Path

import pytest


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    return importlib.import_module("benchmark")


def test_a_side_answers_from_its_own_process_or_names_its_fault(benchmark, tmp_path):
    from benchmarks import ours
    from benchmarks.processes import ask

    (path := tmp_path / "corpus").write_text("Ada B-PER\nran O\n")
    answer = ask(ours.read_corpus, path=path)
    assert answer["seconds"] > 0
    assert sys.platform != "linux" or 10 < answer["megabytes"] < 200  # not this process's peak
    with pytest.raises(SystemExit, match="check the path"):
        ask(ours.read_corpus, path=tmp_path / "missing")


def test_a_row_puts_their_time_over_ours(benchmark):
    ours, theirs = {"seconds": 2, "f1": 0.905, "megabytes": 7}, {"seconds": 5, "megabytes": 9}
    row = dict(
        zip(
            benchmark.HEADERS,
            benchmark.cells(benchmark.Row("job", ours, "peer", theirs)),
            strict=True,
        )
    )
    assert [*row.values()] == ["job", "peer", "2.50×", "2", "5", "90.5", "", "7", "9"]
