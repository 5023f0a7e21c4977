import json
import statistics

import numpy as np
import pytest

import ner
from ner.features.vectors import files
from ner.runs.folder import RunFolder
from ner.studies import parts, trials
from ner.studies.table import Table
from ner.training import fit
from scripts.kill_and_resume import outcome
from tests.tiny import error_line, write_data

FLAGS = ["--dropout=0", "--epochs=3", "--learning-rate=0.02", "--batch-size=4", "--threads=1"]
GRID = ["--encoder", "window", "--vary", "window-size=0,1", "--vary", "bidirectional=no,Yes"]


def lines(result):
    assert result.status == 0, result.err
    return list(map(json.loads, result.out.splitlines()))


@pytest.fixture
def data(tmp_path):
    return write_data(tmp_path)


@pytest.fixture
def calls(monkeypatch):
    """Given a module and a function's name, it returns a list that grows with each call."""

    def watch(module, name):
        seen, function = [], getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, **k: seen.append(a) or function(*a, **k))
        return seen

    return watch


@pytest.fixture
def pretend(monkeypatch):
    """Runs open their folders and read their data, but train nothing. Returns those runs."""
    runs = []

    def finish(run):
        runs.append(run)
        run.folder.model.mkdir(exist_ok=True)
        scores = dict.fromkeys(("dev_f1", "dev_precision", "dev_recall"), len(runs) / 100)
        run.folder.tidy([{"epoch": 1, "steps": 1, "train_loss": 1, "train_seconds": 1, **scores}])
        run.folder.report.touch()

    monkeypatch.setattr(fit, "fit", finish)
    monkeypatch.setattr(Table, "plot", lambda *_: None)
    return runs


def test_runs_equal_trains_and_nothing_is_read_or_trained_twice(cli, data, tmp_path, calls):
    words = sorted({token for sentence in ner.read(data[1]) for token in sentence.tokens})
    rows = zip(words, np.random.default_rng(0).normal(size=(len(words), 3)).tolist(), strict=True)
    (tmp_path / "v.txt").write_text("".join(f"{w} {a} {b} {c}\n" for w, (a, b, c) in rows))
    flags, root = [*data, *FLAGS, "-vv", tmp_path / "v.txt"], tmp_path / "sweep"
    corpora, vectors, fits = calls(parts, "read"), calls(files, "_read"), calls(fit, "fit")
    sweep = "sweep", *flags, *GRID, "--seeds", 2, "-m", root, "--json"

    table = lines(cli(*sweep))

    assert (len(corpora), len(vectors), len(fits)) == (2, 1, 4)
    assert [[*line["settings"].values()] for line in table] == [
        [size, both] for size in (0, 1) for both in (False, True)
    ]
    runs = [root / "window_size=1" / f"seed={seed}" for seed in (0, 1)]
    best = [max(row["dev_f1"] for row in RunFolder(run).history()) for run in runs]
    assert table[3]["dev_f1"] == pytest.approx(statistics.mean(best))
    assert table[3]["dev_f1_deviation"] == statistics.stdev(best) > 0
    assert (root / "plot.png").read_bytes().startswith(b"\x89PNG")

    cli("train", *flags, "--encoder", "window", "--seed", 1, "-m", tmp_path / "alone")
    assert outcome(tmp_path / "alone") == outcome(runs[1])
    assert RunFolder(runs[1]).record()[1]["inputs"]["train"] == ["../../../train.conll"]

    # It goes on where it stopped, and refuses to pass old runs off for other flags.
    RunFolder(runs[1]).report.unlink()
    fits.clear()
    assert lines(cli(*sweep)) == table
    assert [run.folder.path for (run,) in fits] == [runs[1]]
    assert "begun with other dropout" in error_line(cli(*sweep, "--dropout", 0.1))
    data[1].write_text(data[1].read_text() + "\nOslo\tB-LOC\n")
    assert "begun with other data" in error_line(cli(*sweep))


def test_a_failing_run_spares_the_others(cli, data, tmp_path, pretend, monkeypatch):
    finish = fit.fit
    monkeypatch.setattr(fit, "fit", lambda run: finish(run) if run.config.layers > 1 else 1 / 0)
    sweep = "sweep", *data, *FLAGS, "--seeds", 1, "-m", tmp_path / "sweep", "--vary"
    assert "every run failed: ZeroDivisionError" in cli(*sweep, "layers=1").err
    result = cli(*sweep, "layers=1,2")
    assert result.status == 1 and "layers=1/seed=0 failed: ZeroDivisionError" in result.err
    assert [line.split() for line in result.out.splitlines()[2:]] == [
        ["1", "0", "(1", "failed)"],
        ["2", "1.00", "1"],
    ]
    monkeypatch.setattr(fit, "fit", finish)
    assert [line["runs"] for line in lines(cli(*sweep, "layers=1,2", "--json"))] == [1, 1]


def sentences(corpus):
    return {tuple(sentence.tokens) for sentence in corpus}


@pytest.mark.parametrize("raw", [False, True])
def test_folds_score_each_sentence_once_and_shares_nest(tmp_path, pretend, raw):
    texts = [f"Ann{n % 24} ran." for n in range(30)]  # some come twice
    train = [(text.split(), ["B-PER", "O"]) for text in texts]
    if raw:
        train = [{"text": text, "label": [[0, text.index(" "), "PER"]]} for text in texts]
    vary = {"share": np.array([0.5, 1])}
    table = ner.sweep(train, vary=vary, folds=3, model_path=tmp_path, workers=1, verbose=False)

    halves, wholes = ([run.data for run in runs] for runs in (pretend[:3], pretend[3:]))
    assert sum(len(data.dev) for data in wholes) == 30
    assert len(set().union(*(sentences(data.dev) for data in wholes))) == 24
    for half, whole in zip(halves, wholes, strict=True):
        assert (len(half.train), len(whole.train), half.dev) == (10, 20, whole.dev)
        assert sentences(half.train) < sentences(whole.train)
        assert not sentences(whole.train) & sentences(whole.dev)
    assert [line["dev_f1"] for line in table] == pytest.approx([0.02, 0.05])
    assert list(ner.compare(tmp_path)) == list(table)


def test_with_no_dev_data_it_holds_out_and_says_so(cli, data, tmp_path, pretend):
    result = cli("sweep", *data[:2], *FLAGS, "--vary", "share=0.5,1", "-m", tmp_path / "sweep")
    assert "scored on 20% held out from train.conll" in result.err
    assert [len(run.data.train) for run in pretend] == [16] * 3 + [32] * 3
    assert all(sentences(run.data.dev) == sentences(pretend[0].data.dev) for run in pretend)
    assert sentences(pretend[0].data.train) != sentences(pretend[1].data.train)


def test_a_recorded_run_can_be_varied(cli, data, tmp_path, pretend):
    cli("train", *data, "--preset", "gru", "--dropout", 0.25, "--seed", 7, "-m", tmp_path / "run")
    flags = "--vary", "layers=2", "--seeds", 1, "--threads", 1, "-m", tmp_path / "sweep"
    assert cli("sweep", "--config", tmp_path / "run/config.json", *flags).status == 0
    old, new = pretend
    assert vars(new.config) == vars(old.config) | {"layers": 2, "seed": 0}
    assert new.data.checksums == old.data.checksums


def test_any_value_makes_a_folder_of_its_own(data, tmp_path, pretend):
    values = ["../a", ".._a", "a", "A"]
    vary = {"cell": values, "vectors": [None]}
    ner.sweep(data[1], data[3], vary=vary, seeds=1, model_path=tmp_path / "s", workers=1)
    assert len({str(run.folder.path).lower() for run in pretend}) == 4
    assert {run.folder.path.parents[1] for run in pretend} == {tmp_path / "s"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--vary hiden-size=1,2", "did you mean 'hidden_size'"),
        ("--vary layers", "write it as in"),
        ("--vary layers=1,two", "takes whole numbers, not 'two'"),
        ("--vary layers=1,0", "--layers must be at least 1"),
        ("--vary preset=rnn,lstm", "unknown preset 'lstm'"),
        ("--vary encoder=cnn,ccn", "unknown encoder 'ccn'"),
        ("--vary share=50,100", "at most 1"),
        ("--vary seed=1,2", "--seeds"),
        ("--vary epochs=1,2", "leave out --epochs"),
        ("--seeds 0", "at least 1"),
        ("--seeds 1000000", "10,000 is the most"),
        ("--folds 1", "at least 2"),
        ("--folds 50", "too few sentences"),
        ("--folds 2 -dd dev.conll", "leave out --data-dev"),
        ("--held-out 0", "needs dev data"),
        ("--workers 0", "--workers must be"),
        ("--address local", "no Ray cluster answers"),
        ("-m .", "is no sweep's folder"),
    ],
)
def test_bad_flags_are_refused_before_any_run(cli, data, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(trials, "_train", lambda trial: pytest.fail("it trained"))
    assert message in error_line(cli("sweep", *data[:2], *FLAGS, *flags.split()))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dev.conll", "train.conll"]
