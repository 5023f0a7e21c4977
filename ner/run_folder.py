"""The folder that holds a run, and the order of writes that lets it survive a crash.

An epoch's checkpoints get names of their own, and count only once `model/progress.json`, which is
replaced atomically, points at them. Whatever a broken epoch left behind is ignored, then removed.
"""

import json
import os
import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from ner.config import Config
from ner.errors import ModelError, SettingsError
from ner.files import replacing, write_text
from ner.preprocessing.featurizer import Featurizer
from ner.preprocessing.storage import from_arrays, to_arrays

FORMAT = 1
_LIBRARIES = ("ner", "tensorflow", "tensorflow_cpu", "numpy", "tensorboard", "tokenizers")

History = list[dict[str, float]]  # a row of metrics for each finished epoch


def best_epoch(history: History) -> int:
    """The first epoch with the highest dev F1."""
    return int(max(history, key=lambda row: row["dev_f1"])["epoch"])


def read_record(path: Path) -> tuple[Config, dict[str, Any]]:
    """A `config.json`: its settings, and the whole of it."""
    with _reading(path):
        record = json.loads(path.read_bytes())
        if record["format"] > FORMAT:
            raise ModelError(f"{path} was written by a newer version of this program; upgrade it")
        try:
            return Config.create(**record["settings"]), record
        except SettingsError as error:
            raise SettingsError(f"{path}: {error}") from None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, ValueError, LookupError, TypeError, zipfile.BadZipFile):
        raise ModelError(f"{path} is missing or damaged; copy it again from its source") from None


class RunFolder:
    """Where each part of a run is kept."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.model = self.path / "model"

    @classmethod
    def fresh(cls, path: str | os.PathLike[str] | None, preset: str) -> "RunFolder":
        """A place for a new run: `path` if it is free, by default a new one under `results`."""
        if path is None:
            stamp, number = time.strftime("%Y%m%d_%H%M%S"), 1
            path = Path("results", preset, stamp)
            while path.exists():
                number += 1
                path = path.with_name(f"{stamp}_{number}")
        folder = cls(path)
        folder.require_free()
        return folder

    @classmethod
    def existing(cls, path: str | os.PathLike[str]) -> "RunFolder":
        if not Path(path, "config.json").is_file():
            raise ModelError(f"{path} is no run folder; give the one that `train` printed")
        return cls(path)

    def require_free(self) -> None:
        leftovers = (".lock", ".partial-config.json")  # of a run killed before it could begin
        if self.path.is_file() or any(p.name not in leftovers for p in self.path.glob("*")):
            raise ModelError(
                f"{self.path} already exists; choose another --model-path, "
                "or continue the run there with --resume"
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only one to train here. The system frees the lock if this process dies."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise ModelError(f"another process is training in {self.path}; let it end") from None
        with lock:
            yield

    def discard(self) -> None:
        """Remove a new run that failed before it had any result, so that its name is free again."""
        for name in ("model", "tb"):
            shutil.rmtree(self.path / name, ignore_errors=True)
        for name in ("log", "config.json", "metrics.jsonl", ".lock"):
            (self.path / name).unlink(missing_ok=True)

    def record(self) -> tuple[Config, dict[str, Any]]:
        return read_record(self.path / "config.json")

    def write_record(self, config: Config, inputs: dict[str, Any], sums: dict[str, str]) -> None:
        versions = {"python": python_version()} | {
            library: found.version
            for library in _LIBRARIES
            for found in metadata.distributions(name=library)
        }
        record = {"format": FORMAT, "settings": asdict(config), "inputs": inputs}
        record |= {"checksums": sums, "versions": versions}
        write_text(self.path / "config.json", json.dumps(record, indent=2) + "\n")

    def featurizer(self) -> Featurizer:
        config, path = self.record()[0], self.model / "featurizer.npz"
        with _reading(path), path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return from_arrays(config, arrays)

    def known_entities(self) -> set[str]:
        """The entities of the training data, for the report's scores on seen and unseen ones."""
        with _reading(path := self.model / "entities.json"):
            return set(json.loads(path.read_bytes()))

    def write_preprocessing(self, featurizer: Featurizer, entities: set[str]) -> None:
        self.model.mkdir(exist_ok=True)
        with replacing(self.model / "featurizer.npz") as scratch:
            np.savez(scratch, allow_pickle=False, **to_arrays(featurizer))
        write_text(self.model / "entities.json", json.dumps(sorted(entities)))

    def history(self) -> History:
        path = self.model / "progress.json"
        if not path.exists():
            return []
        with _reading(path):
            history: History = json.loads(path.read_bytes())
            best_epoch(history)  # fails on anything but a history
            return history

    def checkpoint(self, kind: str, epoch: int) -> Path:
        """The prefix of the `best` weights, or of the `last` ones with the optimiser's state."""
        return self.model / f"{kind}-{epoch}"

    def best_checkpoint(self) -> Path:
        if not (history := self.history()):
            raise ModelError(f"{self.path} has no finished epoch; continue with train --resume")
        return self.checkpoint("best", best_epoch(history))

    def commit(self, history: History) -> None:
        """Make the newest epoch count, once its checkpoints are written."""
        for path in self.model.glob(f"*-{len(history)}.*"):
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        write_text(self.model / "progress.json", json.dumps(history))
        self.tidy(history)

    def tidy(self, history: History) -> None:
        """Bring the rest of the folder in line with the epochs that count."""
        kept = {f"best-{best_epoch(history)}", f"last-{len(history)}"} if history else set()
        for path in (*self.model.glob("best-*"), *self.model.glob("last-*")):
            if path.stem not in kept:
                path.unlink()
        write_text(self.path / "metrics.jsonl", "".join(json.dumps(row) + "\n" for row in history))
