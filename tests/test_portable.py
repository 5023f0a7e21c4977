"""Windows, as far as it can be played here."""

import ntpath
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

from ner import portable
from ner.cli.board import tensorboard_command
from ner.runs.inputs import Inputs

RUN = Path(__file__).parents[1] / "run.py"


@pytest.mark.parametrize(
    ("path", "name"),
    [(r"C:\me\data\a.conll", "../../data/a.conll"), (r"D:\data\a.conll", "D:/data/a.conll")],
)
def test_a_file_is_named_from_any_drive(monkeypatch, path, name):
    monkeypatch.setattr(portable, "os", SimpleNamespace(path=ntpath, sep="\\", fspath=os.fspath))
    assert portable.relative_name(PureWindowsPath(path), PureWindowsPath(r"C:\me\runs\1")) == name


def test_a_record_finds_data_on_another_drive(monkeypatch, tmp_path):
    (data := tmp_path.resolve() / "a.conll").touch()
    monkeypatch.setattr(os.path, "relpath", lambda *_: ntpath.relpath(r"D:\a", r"C:\b"))
    record = Inputs(train=[data]).record(tmp_path / "run")
    assert Inputs.from_record(record, tmp_path / "run" / "config.json", {}).train == [str(data)]


def test_a_printed_command_suits_the_shell(monkeypatch):
    monkeypatch.setattr(portable, "sys", SimpleNamespace(platform="win32"))
    assert tensorboard_command(PureWindowsPath("runs/a/tb")).endswith(r" --logdir runs\a\tb")
    assert tensorboard_command(PureWindowsPath("my runs/tb")).endswith(r' --logdir "my runs\tb"')


def test_redirected_output_is_utf_8_under_any_code_page(tmp_path):
    (tmp_path / "a.conll").write_text("北京 B-地名 B-地名\n好 O O\n", encoding="utf-8")

    def run(*argv):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        command = [sys.executable, RUN, *argv]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True)

    scored, refused = run("score", "a.conll"), run("check", "没有.conll")
    assert scored.returncode == 0 and "地名" in scored.stdout.decode()
    assert refused.returncode == 1 and "没有.conll" in refused.stderr.decode()
