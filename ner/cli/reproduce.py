"""`reproduce`: a sweep over an experiment's presets, with published figures beside ours."""

import argparse
import logging
from contextlib import closing
from pathlib import Path
from typing import Any

from ner.cli.sweep import add_worker_flags, exit_status
from ner.config import Config
from ner.errors import DataError, SettingsError
from ner.features.vectors.sources import is_model
from ner.runs.folder import RunFolder
from ner.runs.inputs import Inputs
from ner.studies.experiments import EXPERIMENTS, Experiment
from ner.studies.parts import Data
from ner.studies.plots import plot_epoch_curves
from ner.studies.running import run_trials
from ner.studies.table import HEADINGS, Row, markdown
from ner.studies.trials import Trial
from ner.studies.workers import start_workers

logger = logging.getLogger(__name__)

Trials = dict[str, dict[str, list[Trial]]]  # by preset and domain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("experiment", choices=EXPERIMENTS)
    add("--data-dir", type=Path, default="data", metavar="DIR", help="where `download` put it")
    add("-vv", "--vectors", action="append", help="in place of the experiment's own; repeatable")
    add("-v", "--vocab", metavar="FILE", help="the words of a vector file that has only numbers")
    add("--seeds", type=int, default=3, metavar="N", help="runs of each preset (default: 3)")
    add("--unroll", choices=("dynamic", "static"), help="default: static for tiny, else dynamic")
    add("--presets", nargs="+", metavar="NAME", help="only these rows of the table")
    add("-m", "--model-path", metavar="DIR", help="for the runs (default: results/EXPERIMENT/TIME)")
    add_worker_flags(parser)


def run(args: argparse.Namespace) -> int:
    experiment = EXPERIMENTS[args.experiment]
    presets = args.presets or list(experiment.published)
    if not set(presets) <= set(experiment.published):
        raise SettingsError(f"choose --presets from {', '.join(experiment.published)}")
    if args.seeds < 1:
        raise SettingsError(f"--seeds must be at least 1, not {args.seeds}")
    folder = _find_data(args.data_dir, experiment)
    vectors = _choose_vectors(args, experiment, folder)
    root = Path(args.model_path or RunFolder.timestamped(args.experiment).path)

    trials: Trials = {preset: {} for preset in presets}
    for domain in experiment.domains:
        files: dict[str, Any] = {
            split: folder / domain / n for split, n in experiment.files.items()
        }
        files["train"] = [files["train"]]
        data = Data.read(Inputs(**files))
        for preset in trials:
            sources = files | ({} if preset in experiment.without_vectors else vectors)
            trials[preset][domain] = [
                Trial(name, RunFolder(root / name), settings, sources, data)
                for name, settings in _seeds(args, experiment, preset, domain).items()
            ]

    every = [trial for row in trials.values() for cell in row.values() for trial in cell]
    large = any(Config.create(preset).pretrained for preset in presets)
    workers = start_workers(len(every), args.workers, args.threads, args.address, large)
    with closing(workers):
        problems = run_trials(every, workers, root)
    logger.info(f"\nThe runs are in {root}.")
    if experiment.epoch_curves and every[0].folder.is_finished():
        _draw(every[0].folder, root / "epoch_curves.png")

    used = sorted({Path(name).name for trial in every for name in trial.sources.get("vectors", ())})
    logger.info("")
    print(markdown(_cells(experiment, trials)))
    print(f"\nMean ± standard deviation. Vectors: {', '.join(used) or 'none'}.{experiment.note}")
    return exit_status(problems)


def _seeds(
    args: argparse.Namespace, experiment: Experiment, preset: str, domain: str
) -> dict[str, dict[str, Any]]:
    """Each run's settings, by its name."""
    settings = {"preset": preset, **experiment.settings}
    settings |= {"unroll": args.unroll} if args.unroll else {}
    name = Path(domain, preset).as_posix()
    if Config.create(preset).decoder == "hmm":  # counting is not random
        return {f"{name}-0": settings}
    return {f"{name}-{seed}": settings | {"seed": seed} for seed in range(args.seeds)}


def _cells(experiment: Experiment, trials: Trials) -> list[list[str]]:
    """Published figures stand in a column, or those of a single peer in a last row."""
    columns = [(domain, figure) for domain in experiment.domains for figure in experiment.figures]
    headings = [f"{domain} {HEADINGS[figure]}".strip() for domain, figure in columns]
    has_column = any(experiment.published.values())
    lines = [["preset", *headings, *["published"] * has_column, "seeds", "training seconds"]]
    for preset, cells in trials.items():
        rows = {domain: Row.of({}, [trial.folder for trial in cells[domain]]) for domain in cells}
        seeds = min(len(row.runs) for row in rows.values())
        seconds = " / ".join(f"{row.mean('train_seconds') or 0:.0f}" for row in rows.values())
        scores = [rows[domain].spread(figure) for domain, figure in columns]
        published = [experiment.published[preset]] * has_column
        lines.append([preset, *scores, *published, str(seeds), seconds])
    return lines + [[*experiment.peer, "", ""]] * bool(experiment.peer)


def _draw(folder: RunFolder, path: Path) -> None:
    try:
        plot_epoch_curves(folder.path, path)
        logger.info(f"The first one's loss, with a curve for each epoch, is in {path}.")
    except SettingsError as error:
        logger.warning(f"There is no plot: {error}")


def _find_data(data_dir: Path, experiment: Experiment) -> Path:
    first = Path(experiment.domains[0], experiment.files["train"])
    for folder in (data_dir / experiment.dataset, data_dir):
        if (folder / first).is_file():
            return folder
    raise DataError(
        f"{data_dir / experiment.dataset} has no {first}; "
        f"run `download {experiment.dataset}` first, or name its place with --data-dir"
    )


def _choose_vectors(args: argparse.Namespace, experiment: Experiment, data: Path) -> dict[str, Any]:
    if args.vectors or args.vocab:
        for source in args.vectors or ():  # now, since the first presets may not read them
            if not (is_model(source) or Path(source).exists()):
                raise DataError(f"{source}: no such file; check the path")
        return {"vectors": args.vectors or (), "vocab": args.vocab}
    if (data / "wordVectors.txt").is_file():
        return {"vectors": [data / "wordVectors.txt"], "vocab": data / "vocab.txt"}
    if not experiment.vectors:
        logger.warning(
            f"warning: {data} has no wordVectors.txt; without --vectors, scores are lower"
        )
    return {"vectors": experiment.vectors}
