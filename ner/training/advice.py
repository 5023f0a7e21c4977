"""Plain words before and after a run: what was derived, what is idle, and what to try next."""

import logging

from ner.config import flag
from ner.runs.history import History
from ner.runs.opening import Run
from ner.training.fitter import Fitter

logger = logging.getLogger(__name__)


def describe_plan(run: Run, fitter: Fitter) -> None:
    config, schedule = run.config, fitter.schedule
    read = fitter.settings_read()
    read -= set() if run.data.dev else {"patience"}
    read -= set() if run.sources.vectors or run.start else {"tune_vectors"}
    for name in sorted(set(run.chosen) - read):
        logger.warning(f"warning: {flag(name)} has no effect on this run")
    if 0 < schedule.batch_size < config.batch_size:
        size = f"{schedule.batch_size:,} {config.batch_unit}"
        logger.info(f"Derived, for --min-batches {config.min_batches}: batches of {size}")
    if schedule.stride > 1:
        epochs = f"{schedule.epochs} epochs, saved after every {schedule.stride}"
        logger.info(f"Derived, for --min-updates {config.min_updates}: {epochs}")


def advise(run: Run, history: History) -> None:
    pass
