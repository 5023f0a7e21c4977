import importlib
import os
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


@pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity")
def test_a_side_that_yields_keeps_its_process_and_its_core(benchmark, tmp_path):
    from benchmarks.processes import on_one_core, side

    (tmp_path / "probe.py").write_text(
        "import os\n"
        "def once(): print('noise'); return {'process': os.getpid()}\n"
        "def rounds():\n"
        "    while True: yield once() | {'cores': len(os.sched_getaffinity(0))}\n"
    )
    cores = os.sched_getaffinity(0)
    with pytest.MonkeyPatch.context() as patch, on_one_core():
        patch.syspath_prepend(tmp_path)
        patch.chdir(tmp_path)
        probe = importlib.import_module("probe")
        bench = benchmark.Bench(tmp_path, tmp_path, [], "", tmp_path, rounds=3)
        kept, fresh = bench.alternate(side(probe.rounds), side(probe.once))
    assert [len({answer["process"] for answer in each}) for each in (kept, fresh)] == [1, 3]
    assert kept[-1]["cores"] == 1 and os.sched_getaffinity(0) == cores


def test_what_is_kept_is_made_again_only_after_its_source_changed(benchmark, tmp_path):
    bench = benchmark.Bench(tmp_path, tmp_path / "runs", [], "", tmp_path)
    (source := tmp_path / "source").touch()

    def kept(text):
        return bench.kept("model", lambda path: path.write_text(text), source).read_text()

    assert [kept("first"), kept("second")] == ["first", "first"]
    os.utime(source, (2**32, 2**32))
    assert kept("third") == "third"


def test_a_row_has_the_median_and_range_of_their_time_over_ours(benchmark):
    ours = [{"seconds": seconds, "f1": 0.905, "megabytes": 7} for seconds in (2, 1, 4)]
    theirs = [{"seconds": seconds, "megabytes": 9} for seconds in (5, 6, 4)]
    row = benchmark.Row("job", ours, "peer", theirs, "1 / 2")
    assert benchmark.cells(row, row._replace(ours=ours[1:2])) == [
        *("job", "peer", "2.50× (1.00–6.00)", "5.00×", "2 / 5", "90.5", "7 / 9", "1 / 2")
    ]
