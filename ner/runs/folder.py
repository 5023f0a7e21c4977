"""The folder that holds a run, and the order of writes that lets it survive a crash.

An epoch's checkpoints get names of their own, and count only once `model/progress.json`, which is
replaced atomically, points at them. Whatever a broken epoch left behind is ignored, then removed.
"""

import itertools
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from ner.config import PRESETS, Config
from ner.errors import ModelError, NerError, SettingsError
from ner.features.featurizer import Featurizer
from ner.features.storage import from_arrays, to_arrays
from ner.files import replacing, sync, write_text
from ner.runs.inputs import name_from

FORMAT = 1
_LIBRARIES = ("ner", "tensorflow", "tensorflow_cpu", "numpy", "tensorboard", "tokenizers")
_SECTIONS = {"format": int, "settings": dict, "inputs": dict, "checksums": dict, "versions": dict}
_RESULTS = ("results.txt", "report.html", "test_predictions.conll", "test_scores.json")

History = list[dict[str, float]]  # a row of metrics for each finished epoch


def best_epoch(history: History) -> int:
    """The first epoch with the highest dev F1; until any is above 0, the latest."""
    best = max(history, key=lambda row: row["dev_f1"])
    return int(best["epoch"]) if best["dev_f1"] else len(history)


def read_record(path: Path) -> dict[str, Any]:
    """The sections of a `config.json`. One written by hand may leave out any."""
    try:
        record = json.loads(path.read_bytes())
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise SettingsError(f"{path} is damaged, or no JSON ({error}); mend it") from None
    if not isinstance(record, dict):
        raise SettingsError(f'{path} should be an object such as {{"settings": {{"epochs": 5}}}}')
    if isinstance(record.get("format"), int) and record["format"] > FORMAT:
        raise ModelError(f"{path} was written by a newer version of this program; upgrade it")
    for name, section in record.items():
        if not isinstance(section, _SECTIONS.get(name, ())):
            raise SettingsError(f'{path}: cannot use {name!r}; settings go in "settings": {{...}}')
    record = {name: kind() for name, kind in _SECTIONS.items()} | record
    try:
        Config.create(**record["settings"])
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None
    return record


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise ModelError(f"{path}: {error.strerror}") from None
    except (NerError, MemoryError):
        raise
    except Exception as error:  # parsers have no end of ways to fail on arbitrary bytes
        raise ModelError(f"{path} is missing or damaged; copy the folder again") from error


class RunFolder:
    """Where each part of a run is kept."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.model = self.path / "model"

    @classmethod
    def timestamped(cls, preset: str) -> "RunFolder":
        """A new folder under `results`; runs that start in the same second get one each."""
        stamp = time.strftime("%Y%m%d_%H%M%S")
        path, numbers = Path("results", preset, stamp), itertools.count(2)
        path.parent.mkdir(parents=True, exist_ok=True)
        while True:
            with suppress(FileExistsError):
                path.mkdir()
                return cls(path)
            path = path.with_name(f"{stamp}_{next(numbers)}")

    @classmethod
    def existing(cls, path: str | os.PathLike[str]) -> "RunFolder":
        if not Path(path, "config.json").is_file():
            raise ModelError(
                f"{path} is no run folder, as it has no config.json; give one that `train` made"
            )
        return cls(path)

    def require_free(self) -> None:
        leftovers = (".lock", ".partial-config.json")  # of a run killed before it could begin
        if self.path.is_file() or any(p.name not in leftovers for p in self.path.glob("*")):
            is_run = (self.path / "config.json").exists()
            hint = ", or go on with the run there with --resume" if is_run else ""
            raise ModelError(f"{self.path} already exists; choose another --model-path{hint}")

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
        with suppress(OSError):
            for name in ("log", "config.json", "metrics.jsonl", ".lock"):
                (self.path / name).unlink(missing_ok=True)
            self.path.rmdir()

    def record(self) -> tuple[Config, dict[str, Any]]:
        """The run's settings, and the whole of its `config.json`."""
        with _reading(path := self.path / "config.json"):
            try:
                record = read_record(path)
                # A setting newer than the run takes its default, whatever the preset says today.
                defaults = asdict(Config(preset=record["settings"]["preset"]))
                return Config.create(**defaults | record["settings"]), record
            except SettingsError as error:
                raise ModelError(str(error)) from None

    def as_recorded(self, config: Config) -> Config:
        """With its one setting that can be a path named from this folder."""
        return replace(config, pretrained=name_from(self.path, config.pretrained))

    def write_record(self, config: Config, inputs: dict[str, Any], sums: dict[str, str]) -> None:
        versions = {"python": python_version()} | {
            library: found.version
            for library in _LIBRARIES
            for found in metadata.distributions(name=library)
        }
        record = {"format": FORMAT, "settings": asdict(self.as_recorded(config)), "inputs": inputs}
        record |= {"checksums": sums, "versions": versions}
        write_text(self.path / "config.json", json.dumps(record, indent=2) + "\n")

    def featurizer(self) -> Featurizer:
        config, path = self.record()[0], self.model / "featurizer.npz"
        if not path.exists():
            self.best_checkpoint()  # says so, if the run has not come that far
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
        """The epochs that count."""
        path = self.model / "progress.json"
        if not self._checkpoint_files() and not path.exists():
            return []
        with _reading(path):
            history: History = json.loads(path.read_bytes())
            if not isinstance(history, list) or not all(
                row["epoch"] == epoch and row["steps"] >= 0 and row["dev_f1"] >= 0
                for epoch, row in enumerate(history, 1)
            ):
                raise ValueError("not a row for each epoch")
            return history

    def checkpoint(self, kind: str, epoch: int) -> Path:
        """The prefix of the `best` weights, or of the `last` ones with the optimiser's state."""
        return self.model / f"{kind}-{epoch}"

    def best_checkpoint(self) -> Path:
        if not (history := self.history()):
            raise ModelError(f"{self.path} has no finished epoch; continue with train --resume")
        return self.checkpoint("best", best_epoch(history))

    def load_best(self, load: Callable[[Path], None]) -> None:
        """Call `load` on the best checkpoint; again, if training replaces that meanwhile."""
        while True:
            checkpoint = self.best_checkpoint()
            try:
                return load(checkpoint)
            except ModelError:
                if checkpoint == self.best_checkpoint():
                    raise

    def commit(self, history: History) -> None:
        """Make the newest epoch count, once its checkpoints are written."""
        for path in self.model.glob(f"*-{len(history)}.*"):
            sync(path)
        for name in (*_RESULTS, *(f"{preset}_predictions.conll" for preset in PRESETS)):
            (self.path / name).unlink(missing_ok=True)  # of a shorter run that this one extends
        self.tidy(history)

    def tidy(self, history: History) -> None:
        """Record the epochs that count, then bring the rest of the folder in line with them."""
        write_text(self.model / "progress.json", json.dumps(history))
        kept = {f"best-{best_epoch(history)}", f"last-{len(history)}"} if history else set()
        for path in self._checkpoint_files():
            if path.stem not in kept:
                path.unlink()
        write_text(self.path / "metrics.jsonl", "".join(json.dumps(row) + "\n" for row in history))

    def _checkpoint_files(self) -> list[Path]:
        return [*self.model.glob("best-*"), *self.model.glob("last-*")]
