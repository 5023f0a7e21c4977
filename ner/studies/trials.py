"""One run of a study: what it is asked to be, and its training in whichever process."""

import gc
import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from logging.handlers import BufferingHandler
from typing import Any, NamedTuple

from ner import logs, machine
from ner.errors import ModelError, NerError
from ner.features.vectors import shelf
from ner.runs.folder import RunFolder
from ner.runs.inputs import Inputs
from ner.runs.opening import open_run
from ner.runs.record import amend_record, code_version, source_names
from ner.studies.parts import Data


@dataclass(frozen=True)
class Trial:
    """`settings` and `sources` are what `train` would be given."""

    name: str
    folder: RunFolder
    settings: dict[str, Any]
    sources: dict[str, Any]
    data: Data
    share: float = 1.0  # of the training data
    fold: int | None = None
    folds: int = 0
    varied: dict[str, Any] = field(default_factory=dict)  # None for a setting without effect
    row: int = 0  # in the table
    code: dict[str, Any] = field(default_factory=code_version)  # a cluster's copy has no git

    def asked(self) -> dict[str, Any]:
        """All that makes this run the one it is, as its record keeps it."""
        sources = source_names(Inputs(**self.sources).record(self.folder.path))
        data = {"data": self.data.whole.checksums, "fold": self.fold, "folds": self.folds}
        return dict(json.loads(json.dumps(self.settings | sources | data | {"share": self.share})))

    def require_own_folder(self) -> None:
        """A run that other flags began must not pass for this one."""
        if not self.folder.record_file.exists():
            return
        record, now = self.folder.record()[1], self.asked()
        if not (record["study"] or self.folder.history()):  # stopped in its first moment
            return
        then = record["study"].get("asked", {})
        if changed := [name for name in now | then if now.get(name) != then.get(name)]:
            raise ModelError(
                f"{self.folder.path} was begun with other {', '.join(changed)}; "
                "give the same flags and data, or another --model-path"
            )


class Outcome(NamedTuple):
    problem: str = ""  # why the run failed
    warnings: tuple[str, ...] = ()
    seconds: float = 0.0


def run_trial(trial: Trial, threads: int) -> Outcome:
    """Start or resume the run. Its messages go to its log, and its failure is an outcome."""
    started, problem = time.perf_counter(), ""
    with _only_warnings() as heard, machine.limited_to(threads):
        try:
            _train(trial)
        except MemoryError:
            problem = "out of memory; use fewer --workers or a smaller model"
        except (NerError, OSError) as error:
            problem = str(error)
        except Exception as error:  # whatever it is, the other runs go on
            problem = f"{type(error).__name__}: {error}".splitlines()[0]
        warnings = tuple(record.getMessage() for record in heard)
    gc.collect()  # a graph is full of cycles, and holds on to large arrays
    return Outcome(problem, warnings, time.perf_counter() - started)


def _train(trial: Trial) -> None:
    from ner.training.fit import fit

    folder, seed = trial.folder, trial.settings.get("seed", 0)
    corpora = trial.data.sources(trial.fold, trial.folds, trial.share, seed)
    sources, begun = trial.sources | corpora, folder.record_file.exists()
    with (
        shelf.reading_once(trial.data.whole.train),
        open_run(trial.settings, sources, folder.path, resume=begun) as run,
    ):
        sections = {"study": {"asked": trial.asked(), "varied": trial.varied, "row": trial.row}}
        if corpora is trial.data.corpora:  # name the files, so that `train --config` finds them
            named = Inputs(**trial.sources).record(folder.path)
            sections["inputs"] = {split: named[split] for split in corpora}
        amend_record(folder.record_file, versions=trial.code, **sections)
        fit(replace(run, chosen=set(run.chosen) - {"seed"}))  # so no warning is about that


@contextmanager
def _only_warnings() -> Iterator[list[logging.LogRecord]]:
    """Keep a run's messages off the screen, and gather its warnings."""
    levels = {handler: handler.level for handler in logs.LOGGER.handlers}
    listener = BufferingHandler(1000)
    listener.setLevel(logging.WARNING)
    try:
        for handler in levels:
            handler.setLevel(logging.CRITICAL)
        with logs.sent_to(listener):
            yield listener.buffer
    finally:
        for handler, level in levels.items():
            handler.setLevel(level)
