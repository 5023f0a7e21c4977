"""Training many runs: those that are not finished yet, with a line for each."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tqdm import tqdm

from ner import logs
from ner.portable import command_line
from ner.runs.figures import read_figures
from ner.studies.trials import Outcome, Trial, run_trial
from ner.studies.workers import Workers

logger = logging.getLogger(__name__)


def run_trials(trials: Sequence[Trial], workers: Workers, root: Path) -> dict[str, str]:
    """Returns why runs failed, by their names. `root` is the folder of them all."""
    try:
        return _run(trials, workers)
    except KeyboardInterrupt:
        logger.warning(f"\nInterrupted; to go on, ask again with -m {command_line(root)}")
        raise


def _run(trials: Sequence[Trial], workers: Workers) -> dict[str, str]:
    for trial in trials:
        trial.require_own_folder()
    left = [trial for trial in trials if not trial.folder.is_finished()]
    done = len(trials) - len(left)
    pace = f"{workers.count} at a time, each on {workers.threads} thread(s)"
    logger.info(f"{len(trials)} run(s), {done} of them finished" + f"; {pace}." * bool(left))

    problems: dict[str, str] = {}
    warned: set[str] = set()
    hidden = not logs.on_screen() or None  # None shows it on a terminal only
    with tqdm(total=len(trials), initial=done, unit="run", leave=False, disable=hidden) as bar:
        for trial, call in workers.map(partial(run_trial, threads=workers.threads), left):
            done += 1
            outcome = _lost(error) if (error := call.exception()) else call.result()
            bar.clear()
            for warning in sorted(set(outcome.warnings) - warned):
                logger.warning(f"{warning} ({trial.name})")
                warned.add(warning)
            place = f"[{done}/{len(trials)}] {trial.name}"
            if trial.folder.is_finished():
                logger.info(f"{place}: {_scores(trial)}{outcome.seconds:.0f} s")
            else:
                problems[trial.name] = outcome.problem or "its node does not share this folder"
                logger.warning(f"{place} failed: {problems[trial.name]}")
            bar.update()
            bar.refresh()
    return problems


def _lost(error: BaseException) -> Outcome:
    if isinstance(error, OSError):
        return Outcome(f"its node cannot use {error.filename or 'this folder'}; share it with all")
    return Outcome(f"its process died ({type(error).__name__}); for more memory, lower --workers")


def _scores(trial: Trial) -> str:
    figures = read_figures(trial.folder)
    splits = (split for split in ("dev", "test") if f"{split}_f1" in figures)
    return "".join(f"{split} F1 {100 * figures[f'{split}_f1']:.2f}, " for split in splits)
