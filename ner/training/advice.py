"""Plain words before and after a run: what was derived, what is idle, and what to try next."""

import logging
from collections.abc import Iterator

from ner.config import flag
from ner.presets import LITTLE_DATA
from ner.runs.history import History, last_epoch
from ner.runs.opening import Run
from ner.training.fitter import Fitter

logger = logging.getLogger(__name__)

RISE = 0.005  # of the dev F1 in the last epoch
FEW_DEV_ENTITIES = 100  # with fewer, F1 is uncertain by ten points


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
    for word in (*_on_length(run, history), *_on_dev(run), *_on_preset(run)):
        logger.info(f"\nNote: {word}")


def _on_length(run: Run, history: History) -> Iterator[str]:
    config, updates = run.config, int(history[-1]["steps"])
    scores = [row["dev_f1"] for row in history if "dev_f1" in row]
    # Under linear decay the last epoch is meant to be the best.
    rising = len(scores) > 1 and not config.linear_decay and scores[-1] > max(scores[:-1]) + RISE
    if config.epochs and config.decoder != "hmm" and 2 * updates < config.min_updates:
        yield (
            f"{updates:,} updates are few, and the model is probably still improving; "
            f"without --epochs it would get {config.min_updates:,}."
        )
    elif rising:
        longer = 2 * last_epoch(history)
        yield f"the dev F1 was still improving; go on with --resume --epochs {longer}."


def _on_dev(run: Run) -> Iterator[str]:
    if run.data.dev and (entities := run.data.dev.count_spans()) < FEW_DEV_ENTITIES:
        yield (
            f"{entities} dev entities are too few to choose by, or to trust their score; "
            "they are worth more as training data."
        )
    if not (run.data.dev or run.data.test):
        yield "nothing was held out, so there is no score; `sweep --folds 5` estimates one."


def _on_preset(run: Run) -> Iterator[str]:
    config = run.config
    if config.pretrained or run.start or run.data.train.count_spans() >= LITTLE_DATA:
        return
    from_nothing = not (config.templates and config.decoder == "crf") and not run.sources.vectors
    quick = ", and --preset crf is quick and needs no download" * from_nothing
    yield f"on so little data --preset bert is usually far more accurate{quick}."
