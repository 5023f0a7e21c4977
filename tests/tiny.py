"""Tiny data and runs, made once and shared by the tests of training."""

import functools
import shlex
import shutil
import tempfile
from pathlib import Path

import ner
from ner.runs.inputs import sample_file
from tests.quick import optimizing

SETTINGS = {"hidden_size": 8, "embed_size": 8, "batch_size": 8, "learning_rate": 0.15}
SETTINGS |= {
    "min_batches": 0,
    "dropout": 0.1,
    "half_life": 1.0,
    "warmup_steps": 3,
    "word_dropout": 0.1,
    "epoch_curves": True,
}
FLAGS = [
    f"--{name.replace('_', '-')}" + f"={value}" * (value is not True)
    for name, value in SETTINGS.items()
]
STEPS = 5  # in an epoch

_HOME = tempfile.TemporaryDirectory()


def write_data(directory):
    """40 training and 15 dev sentences of the bundled sample."""
    sentences = sample_file("train.conll").read_text(encoding="utf-8").strip().split("\n\n")
    sentences = [sentence for sentence in sentences if "-DOCSTART-" not in sentence]
    for name, part in (("train", sentences[:40]), ("dev", sentences[30:45])):
        (directory / f"{name}.conll").write_text("\n\n".join(part) + "\n", encoding="utf-8")
    return ["-dt", directory / "train.conll", "-dd", directory / "dev.conll"]


@functools.cache
def trained(epochs):
    """A finished run, to read only. Its data lies beside it."""
    home = Path(_HOME.name, str(epochs))
    home.mkdir()
    _, train, _, dev = write_data(home)
    with optimizing(True):  # whichever test asks first
        ner.train(train, dev, model_path=home / "run", epochs=epochs, verbose=False, **SETTINGS)
    return home / "run"


def copy_of(epochs, directory):
    """Such a run and its data in `directory`, to change."""
    shutil.copytree(trained(epochs).parent, directory, dirs_exist_ok=True)
    return directory / "run"


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def error_line(result):
    """The one line with which a verb failed."""
    assert result.status != 0
    assert "Traceback" not in result.err
    *earlier, line = result.err.splitlines()
    assert line.startswith("error: ")
    assert not any("error" in each.lower() for each in earlier)
    return line


def assert_opens_tensorboard(command, run):
    """Outside an activated environment, the command names the program by its path."""
    program, *arguments = shlex.split(command)
    assert Path(program).stem == "tensorboard" and shutil.which(program)
    assert arguments == ["--logdir", str(run / "tb")]
