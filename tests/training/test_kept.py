"""What TensorBoard is told of the kept model, read by TensorBoard's own code."""

import json
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.plugins.hparams import metadata
from tensorboard.plugins.projector import projector_plugin

import ner
from ner.cli.board import tensorboard_command
from ner.features.words import Words
from ner.runs import record
from ner.runs.folder import RunFolder
from scripts.kill_and_resume import events
from tests.tiny import copy_of, trained


def sessions(run):
    return [
        metadata.parse_session_start_info_plugin_data(value.metadata.plugin_data.content)
        for path in (run / "tb").glob("events.*")
        for event in LegacyEventFileLoader(str(path)).Load()
        for value in event.summary.value
        if value.tag == metadata.SESSION_START_INFO_TAG
    ]


def test_hparams_has_the_settings_and_the_kept_models_scores_once(cli, tmp_path):
    run = copy_of(4, tmp_path)
    assert cli("train", "--resume", "-m", run, "--epochs", 5).status == 0
    [session] = sessions(run)
    assert session.hparams["epochs"].number_value == 5
    assert session.hparams["bidirectional"].string_value == "no"
    assert (
        "seed" not in session.hparams and session.group_name != sessions(trained(4))[0].group_name
    )
    best = max(RunFolder(run).history(), key=lambda row: row["dev_f1"])
    for name in ("f1", "precision", "recall"):
        assert events(run / "tb")[f"kept/dev_{name}"] == [(5, np.float32(best[f"dev_{name}"]))]


def test_the_projector_has_each_word_beside_its_embedding():
    folder, tagger = RunFolder(trained(4)), ner.load(trained(4))
    config = projector_plugin.ProjectorConfig()
    [shown] = projector_plugin.text_format.Parse(folder.projector.read_text(), config).embeddings
    table = projector_plugin._read_tensor_tsv_file(str(folder.events / shown.tensor_path))
    words = (folder.events / shown.metadata_path).read_text(encoding="utf-8").splitlines()
    vocabulary = tagger.featurizer.feature(Words).vocabulary
    assert words == vocabulary.words
    rows = [vocabulary.tok2id[word] for word in words]
    assert table == pytest.approx(tagger.weights()["model/features/embeddings"][rows], rel=1e-3)


def test_the_printed_command_needs_no_activated_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    program, *_, logdir = shlex.split(tensorboard_command(tmp_path / "a b; c"))
    assert logdir == str(tmp_path / "a b; c")
    assert shutil.which(program)


def test_a_run_records_the_commit_of_a_checkout(tmp_path, monkeypatch):
    def git(*arguments):
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    versions = json.loads(RunFolder(trained(4)).record_file.read_text())["versions"]
    assert versions.items() >= record.code_version().items()
    version = record.code_version.__wrapped__
    git("init", "-q")
    (tmp_path / "code.py").write_text("1")
    git("add", ".")
    git("commit", "-qm", "First")
    (tmp_path / "results").write_text("are no change to the code")
    monkeypatch.setattr(record, "__file__", tmp_path / "ner/runs/record.py")
    assert version() == {"commit": git("rev-parse", "HEAD"), "modified": False}
    (tmp_path / "code.py").write_text("22")
    assert version()["modified"]
    (tmp_path / "installed").mkdir()
    monkeypatch.setattr(record, "__file__", tmp_path / "installed/ner/runs/record.py")
    assert version() == {}
