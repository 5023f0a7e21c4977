"""The folder that holds a run: every file's name, and an order of writes that survives a crash.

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
from dataclasses import asdict
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from ner.config import Config
from ner.corpus.sentence import Corpus
from ner.errors import ModelError, NerError, SettingsError
from ner.features.featurizer import Featurizer
from ner.features.storage import read_saved, write_saved
from ner.files import sync, write_text
from ner.runs.history import History, best_epoch, last_epoch
from ner.runs.migration import upgrade_featurizer, upgrade_record
from ner.runs.record import Record, read_record
from ner.runs.taught import parse_taught


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise ModelError(f"{path}: {error.strerror}") from None
    except NerError, MemoryError:
        raise
    except Exception as error:  # parsers have no end of ways to fail on arbitrary bytes
        raise ModelError(f"{path} is missing or damaged; copy the folder again") from error


class RunFolder:
    """Where each part of a run is kept."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.record_file, self.log = self.path / "config.json", self.path / "log"
        self.metrics, self.events = self.path / "metrics.jsonl", self.path / "tb"
        self.aligned_results, self.report = self.path / "results.txt", self.path / "report.html"
        self.test_predictions = self.path / "test_predictions.conll"
        self.test_scores = self.path / "test_scores.json"
        self.taught = self.path / "taught.jsonl"
        self.projector = self.events / "projector_config.pbtxt"
        self.word_vectors, self.word_names = self.events / "vectors.tsv", self.events / "words.tsv"
        self.model, self._lock = self.path / "model", self.path / ".lock"
        self._featurizer = self.model / "featurizer.npz"
        self._entities = self.model / "entities.json"
        self._progress = self.model / "progress.json"

    @property
    def dev_predictions(self) -> Path:
        return self.path / f"{self.record()[0].preset}_predictions.conll"

    @classmethod
    def timestamped(cls, preset: str) -> RunFolder:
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
    def existing(cls, path: str | os.PathLike[str]) -> RunFolder:
        if not cls(path).record_file.is_file():
            raise ModelError(
                f"{path} is no run folder, as it has no config.json; give one that `train` made"
            )
        return cls(path)

    def is_finished(self) -> bool:
        """The report is written last, by every run that has data to be scored on."""
        return self.report.exists()

    def require_free(self) -> None:
        leftovers = (
            self._lock.name,
            f".partial-{self.record_file.name}",
        )  # of a run killed at once
        if self.path.is_file() or any(p.name not in leftovers for p in self.path.glob("*")):
            is_run = self.record_file.exists()
            hint = ", or go on with the run there with --resume" if is_run else ""
            raise ModelError(f"{self.path} already exists; choose another --model-path{hint}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only one to train here. The system frees the lock if this process dies."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._lock).acquire(blocking=False)
        except Timeout:
            raise ModelError(f"another process is training in {self.path}; let it end") from None
        with lock:
            yield

    def discard(self) -> None:
        """Remove a new run that failed before it had any result, so that its name is free again."""
        for directory in (self.model, self.events):
            shutil.rmtree(directory, ignore_errors=True)
        with suppress(OSError):
            for path in (self.log, self.record_file, self.metrics, self.taught, self._lock):
                path.unlink(missing_ok=True)
            self.path.rmdir()

    def record(self) -> tuple[Config, Record]:
        """The run's settings, and the whole of its `config.json`."""
        with _reading(self.record_file):
            try:
                record = upgrade_record(read_record(self.record_file))
                # A setting newer than the run takes its default, whatever the preset says today.
                defaults = asdict(Config(preset=record["settings"]["preset"]))
                return Config.create(**defaults | record["settings"]), record
            except SettingsError as error:
                raise ModelError(str(error)) from None

    def featurizer(self) -> Featurizer:
        config = self.record()[0]
        if not self._featurizer.exists():
            self.best_checkpoint()  # says so, if the run has not come that far
        with _reading(self._featurizer):
            saved = read_saved(self._featurizer, partial(upgrade_featurizer, config))
            return Featurizer.load(config, saved)

    def known_entities(self) -> set[str]:
        """The entities of the training data, for the report's scores on seen and unseen ones."""
        with _reading(self._entities):
            return set(json.loads(self._entities.read_bytes()))

    def read_taught(self) -> Corpus:
        """The sentences that a teacher labelled for this run."""
        with _reading(self.taught):
            return parse_taught(self.taught.read_bytes(), self.taught.name)

    def write_preprocessing(self, featurizer: Featurizer, entities: set[str]) -> None:
        self.model.mkdir(exist_ok=True)
        write_saved(self._featurizer, featurizer.save())
        write_text(self._entities, json.dumps(sorted(entities)))
        self.tidy([])

    def history(self) -> History:
        """The epochs that count."""
        if not self._checkpoint_files() and not self._progress.exists():
            return []
        with _reading(self._progress):
            history: History = json.loads(self._progress.read_bytes())
            if not isinstance(history, list) or not all(
                row["epoch"] > before["epoch"] and row["steps"] >= 0 and row.get("dev_f1", 0) >= 0
                for before, row in zip([{"epoch": 0.0}, *history], history, strict=False)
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
        for path in self.model.glob(f"*-{last_epoch(history)}.*"):
            sync(path)
        results = self.aligned_results, self.report, self.dev_predictions
        for path in (*results, self.test_predictions, self.test_scores):
            path.unlink(missing_ok=True)  # of a shorter run that this one extends
        self.tidy(history)

    def tidy(self, history: History) -> None:
        """Record the epochs that count, then bring the rest of the folder in line with them."""
        write_text(self._progress, json.dumps(history))
        kept = {f"best-{best_epoch(history)}", f"last-{last_epoch(history)}"} if history else set()
        for path in self._checkpoint_files():
            if path.stem not in kept:
                path.unlink()
        write_text(self.metrics, "".join(json.dumps(row) + "\n" for row in history))

    def _checkpoint_files(self) -> list[Path]:
        return [*self.model.glob("best-*"), *self.model.glob("last-*")]
