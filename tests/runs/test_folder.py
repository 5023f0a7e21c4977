import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import ner
from ner.config import Config
from ner.errors import ModelError
from ner.files import replacing, write_text
from ner.presets import PRESETS
from ner.runs.folder import RunFolder
from ner.runs.history import best_epoch
from ner.runs.record import FORMAT, write_record
from scripts.kill_and_resume import outcome
from tests.tiny import FLAGS, contents, copy_of, error_line, trained, write_data

TEXT = "Maria Okafor left the Red Cross in Lisbon."


def test_what_a_run_folder_holds():
    run = trained(4)
    names = {path.name for path in run.iterdir()} - {".lock"}
    results = {"report.html", "results.txt", "rnn_predictions.conll"}
    assert names == {"config.json", "log", "metrics.jsonl", "model", "tb", *results}
    record = json.loads((run / "config.json").read_text())
    assert record["format"] == FORMAT
    assert record["inputs"]["train"] == ["../train.conll"]
    assert set(record["checksums"]) == {"train", "dev"}
    assert record["versions"]["numpy"] == np.__version__
    rows = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    assert [row["epoch"] for row in rows] == [1, 2, 3, 4]
    assert {"train_loss", "train_seconds", "dev_precision", "dev_recall", "dev_f1"} < set(rows[0])
    assert {path.stem for path in run.glob("model/*-*")} == {f"best-{best_epoch(rows)}", "last-4"}


@pytest.mark.parametrize(("f1s", "best"), [([0.2, 0.5, 0.5, 0.4], 2), ([0, 0, 0], 3), ([1, 0], 1)])
def test_best_epoch(f1s, best):
    assert best_epoch([{"epoch": n, "dev_f1": f1} for n, f1 in enumerate(f1s, 1)]) == best


def test_a_moved_folder_needs_nothing_else_and_holds_no_path(cli, tmp_path):
    (home := tmp_path / "home").mkdir()
    data = write_data(home)
    words = {line.split()[0] for line in data[1].read_text("utf-8").splitlines() if line}
    rows = (f"{word} {len(word)} {ord(word[0]) % 7}\n" for word in words)
    (home / "vectors.txt").write_text("".join(rows), encoding="utf-8")
    flags = ["-vv", home / "vectors.txt", "--no-tune-vectors", "--data-test", data[3], "--epochs=2"]
    assert cli("train", *data, *FLAGS, *flags, "-m", home / "run").status == 0
    (home / "vectors.txt").unlink()
    assert cli("train", "--resume", "-m", home / "run").status == 0
    expected = ner.load(home / "run").n_best([TEXT.split()], 2)
    moved = (home / "run").rename(tmp_path / "moved")
    shutil.rmtree(home)
    assert ner.load(moved).n_best([TEXT.split()], 2) == expected
    for path, content in contents(moved).items():
        for place in (tmp_path, Path(__file__).parents[2], Path(np.__file__).parents[1]):
            assert os.fsencode(place) not in content, path


def test_a_local_pretrained_model_is_recorded_without_its_path(tmp_path):
    (tmp_path / "bert").mkdir()
    (folder := RunFolder(tmp_path / "run")).path.mkdir()
    for given, recorded in [(str(tmp_path / "bert"), "../bert"), ("org/bert", "org/bert")]:
        write_record(folder.record_file, Config.create(pretrained=given), {}, {})
        assert folder.record()[0].pretrained == recorded


def test_a_folder_may_have_any_name(cli, tmp_path):
    run = copy_of(2, tmp_path / "[a-z] größe 模型 {0} 100% it's * ?")
    assert cli("train", "--resume", "-m", run, "--epochs", 4).status == 0
    assert outcome(run) == outcome(trained(4))
    assert ner.load(run).tag(TEXT) == ner.load(trained(4)).tag(TEXT)


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 0x80]) + content[middle + 1 :]


def test_each_damaged_file_is_named(tmp_path):
    folder = RunFolder(copy_of(2, tmp_path))
    tagger = ner.load(folder.path)

    def restore(prefix):
        tagger.runner.network.weights.restore(tagger.runner.session, prefix)

    paths = [folder.path / "config.json", *folder.model.glob("[!l]*")]  # but the last weights
    assert len(paths) == 6
    for path in paths:
        content = path.read_bytes()
        strangers = [] if path.name == "entities.json" else [lambda _: b"{}", lambda _: b"[0]"]
        for damage in [lambda _: b"", lambda c: c[: len(c) // 2], flipped, *strangers, None]:
            path.write_bytes(damage(content)) if damage else path.unlink()
            with pytest.raises(ModelError, match=path.stem) as caught:
                RunFolder.existing(folder.path).featurizer()
                folder.known_entities()
                folder.load_best(restore)
            assert "\n" not in str(caught.value)
        path.write_bytes(content)


@pytest.mark.parametrize("name", ["progress.json", "last-2.data-00000-of-00001"])
def test_resuming_a_damaged_run_keeps_its_best_model(cli, tmp_path, name):
    run = copy_of(2, tmp_path)
    path = run / "model" / name
    path.unlink() if name == "progress.json" else path.write_bytes(flipped(path.read_bytes()))
    before = contents(run / "model")
    assert "missing or damaged" in error_line(cli("train", "--resume", "-m", run, "--epochs", 3))
    assert contents(run / "model") == before


def test_a_newer_format_is_refused(cli, tmp_path):
    run = copy_of(2, tmp_path)
    (run / "config.json").write_text(json.dumps({"format": FORMAT + 1, "settings": "new"}))
    with pytest.raises(ModelError, match="newer version"):
        ner.load(run)
    assert "newer version" in error_line(cli("train", "--resume", "-m", run))


def test_a_setting_newer_than_the_run_takes_its_default(tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"format": 1, "settings": {"preset": "gru"}}')
    monkeypatch.setitem(PRESETS["gru"], "layers", 3)
    assert RunFolder(tmp_path).record()[0].layers == 1


def test_load_best_follows_a_run_that_goes_on(tmp_path):
    folder, tried = RunFolder(copy_of(2, tmp_path)), []

    def load(checkpoint):
        tried.append(checkpoint.name)
        if len(tried) == 1:
            folder.commit([*folder.history(), {"epoch": 3, "steps": 15, "dev_f1": 1.0}])
            raise ModelError("gone")

    folder.load_best(load)
    assert tried[1:] == ["best-3"]
    assert not (folder.path / "rnn_predictions.conll").exists()  # they were another model's


def test_runs_of_the_same_second_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("time.strftime", lambda _: "now")
    paths = [RunFolder.timestamped("gru").path.as_posix() for _ in range(3)]
    assert paths == ["results/gru/now", "results/gru/now_2", "results/gru/now_3"]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write_text(path := tmp_path / "kept", "old")
    with pytest.raises(OSError, match=r"/kept'"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError(28, "No space left on device")
    assert contents(tmp_path) == {path: b"old"}


def test_a_write_keeps_links_pipes_and_permissions(tmp_path):
    private, link, pipe = tmp_path / "private", tmp_path / "link", tmp_path / "pipe"
    private.touch(0o600)
    link.symlink_to(private)
    write_text(link, "new")
    assert (private.read_text(), private.stat().st_mode & 0o777) == ("new", 0o600)
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_text(pipe, "piped")
        assert reader.read() == "piped"
