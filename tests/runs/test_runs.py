import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import ner
from ner import logs
from ner.cli import main
from ner.features.templates.feature import Templates
from ner.model.runner import SessionRunner
from ner.runs.folder import RunFolder
from ner.training.summaries import Summaries
from scripts.kill_and_resume import outcome
from tests.tiny import (
    FLAGS,
    STEPS,
    assert_opens_tensorboard,
    contents,
    copy_of,
    error_line,
    trained,
    write_data,
)

ROOT = Path(__file__).parents[2]
EMBEDDINGS = "model/features/embeddings"


def test_two_epochs_and_two_more_equal_four(cli, tmp_path, monkeypatch):
    run = copy_of(2, tmp_path)
    assert outcome(run) != outcome(trained(4))
    monkeypatch.chdir(run / "model")  # the data is found from anywhere
    result = cli("train", "--resume", "-m", "..", "--epochs", 4)
    assert "Resuming after epoch 2." in result.err
    assert outcome(run) == outcome(trained(4))
    assert RunFolder(run).record() == RunFolder(trained(4)).record()


def test_ctrl_c_says_how_to_resume_and_loses_nothing(cli, tmp_path, monkeypatch):
    run, batch = tmp_path / "my run", Summaries.add_update
    command = ["train", *write_data(tmp_path), *FLAGS, "--epochs", 4, "-m", run]

    def interrupt(self, update):
        batch(self, update)
        if self.step in (2, 2 * STEPS + 2) and self.step not in seen:
            seen.add(self.step)
            raise KeyboardInterrupt

    seen = set()
    monkeypatch.setattr(Summaries, "add_update", interrupt)
    result = cli(*command)
    assert result.status == 130
    assert result.err.endswith(f"Interrupted; go on with: train --resume -m '{run}'\n")
    assert "no finished epoch" in error_line(cli("train", "--init-from", run, "-m", tmp_path / "b"))
    assert cli("train", "--resume", "-m", run).status == 130
    assert len(RunFolder(run).history()) == 2
    assert cli(*command, "--resume").status == 0  # the first command, with one more flag
    assert outcome(run) == outcome(trained(4))


@contextmanager
def files_limited_to(size):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_full_disk_gets_one_line_and_loses_nothing(cli, tmp_path, caplog):
    run = copy_of(2, tmp_path)
    for size, place in [(100, "config.json"), (3000, "log"), (3000, "tb"), (25_000, "last-3")]:
        (run / "log").write_text("x" * size * (place == "log"))
        with files_limited_to(size):
            result = cli("train", "--resume", "-m", run, "--epochs", 4)
        assert f"{place}: File too large" in error_line(result)
        assert f"train --resume -m {run}" in error_line(result)
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
    np.testing.assert_equal(ner.load(run).weights(), ner.load(trained(2)).weights())
    assert cli("train", "--resume", "-m", run).status == 0
    assert outcome(run) == outcome(trained(4))


def test_resume_refuses_what_would_not_continue_the_run(cli, tmp_path):
    run = copy_of(2, tmp_path)
    before = contents(run)

    def refusal(*flags):
        return error_line(cli("train", "--resume", "-m", run, *flags))

    assert "only --epochs and --patience" in refusal("--seed", 1)
    assert "only --epochs and --patience" in refusal("--vectors", tmp_path / "dev.conll")
    assert "preset is rnn" in refusal("--preset", "crf")
    assert "already has 2 epochs" in refusal("--epochs", 1)
    for split in ("dev", "train"):
        path = tmp_path / f"{split}.conll"
        path.write_bytes(path.read_bytes().replace(b"PER", b"ORG"))
        assert f"the {split} data has changed" in refusal()
    assert contents(run) == before


def test_another_process_gets_the_same_result_and_the_folder_to_itself(cli, tmp_path):
    run = tmp_path / "run"
    command = [sys.executable, ROOT / "run.py", "train", *write_data(tmp_path), *FLAGS]
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    with subprocess.Popen(
        [*command, "--epochs=4", "-m", run],
        env={**os.environ, "PYTHONHASHSEED": hash_seed},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        first_line = process.stderr.readline()
        process.send_signal(signal.SIGSTOP)
        try:
            second = cli("train", "--resume", "-m", run)
        finally:
            process.send_signal(signal.SIGCONT)
        screen = first_line + process.stderr.read()
        assert (process.stdout.read(), process.wait()) == ("", 0)
    assert "another process is training" in error_line(second)
    assert outcome(run) == outcome(trained(4))
    # Nothing reached the screen but the package's own messages: no word from TensorFlow.
    *lines, folder, tensorboard = screen.splitlines()
    assert set(lines) <= set((run / "log").read_text().splitlines())
    assert str(run) in folder
    assert_opens_tensorboard(tensorboard, run)


def test_a_model_loads_while_training_replaces_it(tmp_path, monkeypatch):
    run, build = copy_of(2, tmp_path), SessionRunner.build
    best = RunFolder(run).best_checkpoint()

    def build_while_training(featurizer):
        assert main(["train", "--resume", "-m", str(run), "--epochs", "4"]) == 0
        return build(featurizer)

    with monkeypatch.context() as patch:
        patch.setattr(SessionRunner, "build", build_while_training)
        loaded = ner.load(run)
    assert RunFolder(run).best_checkpoint() != best
    np.testing.assert_equal(loaded.weights(), ner.load(trained(4)).weights())


def test_a_config_copied_elsewhere_repeats_its_run(cli, tmp_path, monkeypatch):
    copy = tmp_path / "a" / "b" / "copy.json"
    copy.parent.mkdir(parents=True)
    shutil.copy(trained(2) / "config.json", copy)
    monkeypatch.chdir(tmp_path)
    assert "cannot find the train data" in error_line(cli("train", "--config", copy))
    monkeypatch.chdir(trained(2).parent)
    result = cli("train", "--config", copy, "-m", tmp_path / "again")
    assert "warning" not in result.err
    assert outcome(tmp_path / "again") == outcome(trained(2))


def test_a_config_may_be_partial_and_flags_override_it(cli, tmp_path):
    write_data(tmp_path)
    record = {"settings": {"seed": 5, "epochs": 1, "templates": ["word[0]"]}}
    record["inputs"] = {"train": "train.conll", "held_out": 0.1}
    record["checksums"] = {"train": "of other data"}
    (path := tmp_path / "mine.json").write_text(json.dumps(record), encoding="utf-8-sig")
    result = cli("train", "--config", path, "--preset", "crf", "--seed", 7, "-m", tmp_path / "run")
    config = RunFolder(tmp_path / "run").record()[0]
    assert (config.decoder, config.seed, config.templates) == ("crf", 7, ("word[0]",))
    assert "held out from train.conll" in result.err
    assert "warning: the train data is not what" in result.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"settings": {"hiden_size": 8}}', "did you mean 'hidden_size'"),
        ('{"settings": {"epochs": "4"}}', "--epochs must be of type int"),
        ('{"settings": {"preset": ["crf"]}}', "unknown preset"),
        ('{"settings": {"epochs": 4,}}', "line 1 column 26"),
        ('{"epochs": 4}', 'settings go in "settings"'),
        ('{"settings": []}', 'settings go in "settings"'),
        ("[]", "should be an object"),
        ('{"inputs": {"trian": "x"}}', "they may be train, dev"),
        ('{"inputs": {"train": [1]}}', "they may be train, dev"),
        ('{"inputs": {"reading": {"column": 1}}}', "they may be train, dev"),
        ('{"inputs": {"dev": "gone.conll"}}', "gone.conll; give -dd"),
        ('{"format": 99, "news": 1}', "newer version"),
    ],
)
def test_a_faulty_config_is_named(cli, tmp_path, text, message):
    (path := tmp_path / "mine.json").write_text(text)
    line = error_line(cli("train", "--config", path, "-m", tmp_path / "run"))
    assert message in line
    assert str(path) in line
    assert not (tmp_path / "run").exists()


def by_name(tagger):
    """Its weights, and what the rows of their growing axes stand for."""
    axes = {"tags": tagger.featurizer.tagset.tags}
    for feature in tagger.featurizer.features:
        axes |= feature.axes()
        if isinstance(feature, Templates):
            axes[feature.name] = [None, *map(feature.index.name, range(1, len(feature.index)))]
    return tagger.weights(), {axis: list(rows) for axis, rows in axes.items()}


@pytest.mark.parametrize(
    ("flags", "grown"),
    [
        (
            "--preset bilstm-crf --no-bidirectional --hidden-size 8 --char-filters 4",
            {EMBEDDINGS: ("ids", None), "model/features/characters/table": ("characters", None)}
            | {"model/output/W": (None, "tags"), "model/output/b": ("tags",)},
        ),
        ("--preset crf", {"model/features/feature_weights": ("features", "tags")}),
    ],
)
def test_fine_tuning_carries_weights_over_by_name(cli, tmp_path, flags, grown):
    old_run, new_run, data = tmp_path / "old", tmp_path / "new", tmp_path / "new.conll"
    cli("train", *write_data(tmp_path), *flags.split(), "--epochs", 1, "-m", old_run)
    data.write_text("Ålesund B-AREA\nÅsa B-PER\nzigzags O\n!! O\n!? O\n", encoding="utf-8")
    before = contents(old_run)
    tune = ["train", "--init-from", old_run, "-dt", data, "-dd", data, "-m", new_run]
    assert "keeps the model's --hidden-size" in error_line(cli(*tune, "--hidden-size", 9))
    assert cli(*tune, "--learning-rate", 0).status == 0  # so that the weights stay as they began
    assert contents(old_run) == before

    (old, old_axes), (new, axes) = by_name(ner.load(old_run)), by_name(ner.load(new_run))
    assert set(axes["tags"]) - set(old_axes["tags"]) == {f"{p}-AREA" for p in "BIES"}
    grown = grown | {"model/decoder/transitions": ("tags", "tags")}
    grown |= {"model/decoder/start": ("tags",), "model/decoder/end": ("tags",)}
    assert {name for name in old if old[name].shape != new[name].shape} == set(grown)
    for name, value in old.items():
        carried = new[name]
        for position, axis in enumerate(grown.get(name, ())):
            if axis:
                row_of = {row: index for index, row in enumerate(axes[axis])}
                carried = carried.take([row_of[row] for row in old_axes[axis]], position)
        assert value.any()
        np.testing.assert_array_equal(carried, value, err_msg=name)
    if EMBEDDINGS in grown:  # a new word starts as the unknown word that it was
        zigzags, unknown = map(axes["ids"].index, ("zigzags", "<UNK>"))
        np.testing.assert_array_equal(new[EMBEDDINGS][zigzags], new[EMBEDDINGS][unknown])


def test_fine_tuning_learns_a_new_type_and_outlives_its_source(cli, tmp_path):
    source, run, data = copy_of(2, tmp_path), tmp_path / "tuned", tmp_path / "new.conll"
    data.write_text("Take O\naspirin B-DRUG\ndaily O\n\n" * 80)
    assert cli("train", "--init-from", source, "-dt", data, "-m", run).status == 0
    shutil.rmtree(source)
    assert cli("train", "--resume", "-m", run, "--epochs", 3).status == 0
    tagger = ner.load(run)
    assert tagger.tag_tokens([["Take", "aspirin", "daily"]]) == [["O", "B-DRUG", "O"]]
    assert {"PER", "DRUG"} <= set(tagger.labels)


def test_runs_in_two_threads_keep_their_logs_apart(tmp_path):
    started, ended, level = threading.Event(), threading.Event(), logs.LOGGER.level

    def second():
        with logs.sent_to(logs.LogFile(tmp_path / "second")):
            started.set()
            logs.LOGGER.debug("two")
            ended.wait()
            logs.LOGGER.debug("still two")

    with logs.sent_to(logs.LogFile(tmp_path / "first")):
        (thread := threading.Thread(target=second)).start()
        started.wait()
        logs.LOGGER.debug("one")
    ended.set()
    thread.join()
    assert (tmp_path / "first").read_text() == "one\n"
    assert (tmp_path / "second").read_text() == "two\nstill two\n"
    assert (logs.LOGGER.level, logs.LOGGER.propagate) == (level, True)
