import json
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from ner.config import Config
from ner.runs.folder import RunFolder
from tests.tiny import FLAGS, assert_opens_tensorboard, contents, copy_of, error_line, write_data


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_data(Path())


def test_help_lists_every_setting_and_loads_nothing_slow():
    script = Path(__file__).parents[2] / "run.py"
    command = [sys.executable, "-X", "importtime", script, "train", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(f"--{s.name.replace('_', '-')}" in result.stdout for s in fields(Config))
    assert not any(name in result.stderr for name in ("tensorflow", "tensorboard", "huggingface"))


def test_what_training_shows(cli, data):
    with Path("dev.conll").open("a") as dev:
        dev.write("\nTake\tO\naspirin\tB-DRUG\n")
    result = cli("train", *data, *FLAGS, "--epochs", 3, "--data-test", "train.conll")
    [run] = Path("results/rnn").iterdir()
    assert (result.status, result.out) == (0, "")
    before, table = result.err.split("epoch  train loss  dev loss  precision  recall  dev F1")
    assert "train: train.conll (40 sentences" in before
    assert "dev has types that train lacks: DRUG" in before
    history = RunFolder(run).history()
    for row, line in zip(history, table.splitlines()[1:], strict=False):
        assert line.split()[:6:5] == [str(row["epoch"]), f"{100 * row['dev_f1']:.2f}"]
    assert result.err.count("Entity level P/R/F1") == result.err.count("On test") == 1
    assert (run / "log").read_text().count("Entity level P/R/F1") == 3 + 1
    assert_opens_tensorboard(result.err.splitlines()[-1], run)

    scores = json.loads(cli("score", run / "rnn_predictions.conll", "--json").out)
    assert scores["f1"] == max(row["dev_f1"] for row in history) > 0
    assert scores["types"]["DRUG"]["recall"] == 0
    on_test = json.loads(cli("score", run / "test_predictions.conll", "--json").out)
    assert json.loads((run / "test_scores.json").read_text())["f1"] == on_test["f1"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-dt missing.conll", "missing.conll"),
        ("-dd empty", "empty: no sentences"),
        ("--data-test malformed.conll", "malformed.conll, line 5"),
        ("-vv missing.txt", "missing.txt"),
        ("-vv numbers.txt -v vocab.txt", "vocab.txt"),
        ("-v vocab.txt", "give both"),
        ("--epochs many", "invalid int value"),
        ("--epochs 0", "--epochs must be at least 1"),
        ("--dropout 1", "--dropout must be"),
        ("--learning-rate nan", "--learning-rate must be"),
        ("--preset lstm", "invalid choice"),
        ("--epoch 3", "unrecognized arguments"),
        ("--templates wrod[0]", "cannot read the template"),
        ("--learning-rate 1e38", "NaN"),
        ("--resume", "no run folder"),
        ("--init-from nowhere", "nowhere is no run folder"),
        ("--config missing.json", "missing.json: No such file"),
        ("-m empty/run", "choose another --model-path"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_run(cli, data, flags, message):
    Path("empty").touch()
    Path("malformed.conll").write_text("Ada B-PER\nran O\nfar O\nand O\nwide\n. O\n")
    Path("numbers.txt").write_text("0.1 0.2\n0.3 0.4\n")
    Path("vocab.txt").write_text("the\nof\nin\n")
    assert message in error_line(cli("train", *data, *FLAGS, "-m", "run", *flags.split()))
    assert not Path("run").exists()


@pytest.mark.parametrize("name", ["run", "run/model", "train.conll", "."])
def test_nothing_that_exists_is_overwritten(cli, data, tmp_path, name):
    copy_of(2, tmp_path)
    before = contents(tmp_path)
    line = error_line(cli("train", *data, "-m", name))
    assert "already exists" in line
    assert ("--resume" in line) == (name == "run")
    assert contents(tmp_path) == before
