"""A sweep: every combination of some settings, times seeds and folds, in one folder."""

import itertools
import json
import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from ner.corpus.text import FilePath
from ner.errors import ModelError, SettingsError, TrainingError
from ner.files import write_text
from ner.runs.folder import RunFolder
from ner.runs.inputs import Inputs
from ner.studies.grid import Combination, combinations
from ner.studies.hparams import write_columns
from ner.studies.parts import Data, split_fold
from ner.studies.running import run_trials
from ner.studies.table import Row, Table
from ner.studies.trials import Trial
from ner.studies.workers import Workers, start_workers

logger = logging.getLogger(__name__)

SEEDS = 3
HELD_OUT = 0.2  # of a corpus too small for `train` to spare any; a tenth would score at random
PLAN, PLOT = "sweep.json", "plot.png"
ENDINGS = {"text": "txt", "markdown": "md", "latex": "tex", "csv": "csv", "json": "jsonl"}


def run_sweep(
    settings: dict[str, Any],
    sources: dict[str, Any],
    path: FilePath | None = None,
    *,
    vary: Mapping[str, Any],
    seeds: int | None = None,
    folds: int | None = None,
    workers: int | None = None,
    threads: int | None = None,
    address: str | None = None,
) -> tuple[Table, Path]:
    """Train what the sweep's folder still lacks. `settings` and `sources` are as for `open_run`."""
    seeds = (1 if folds else SEEDS) if seeds is None else seeds
    if seeds < 1 or (folds is not None and folds < 2):
        raise SettingsError("--seeds must be at least 1, and --folds at least 2")
    repeats = seeds * (folds or 1)
    grid = combinations(vary, settings, sources, repeats)
    large = any(each.config.pretrained for each in grid)
    grid, data = _with_data(grid, folds)

    with closing(start_workers(len(grid) * repeats, workers, threads, address, large)) as pool:
        grid = _without_idle_settings(grid, pool)
        root = _open_folder(path, grid, seeds, folds)
        trials: dict[str, list[Trial]] = {}
        for each in grid:
            own = _trials(each, data[each.config.feature_column], root, seeds, folds)
            trials.setdefault(each.name, [replace(trial, row=len(trials)) for trial in own])
        write_columns(root, [*vary], has_test=sources.get("test") is not None)
        problems = run_trials([*itertools.chain(*trials.values())], pool, root)

    rows = [
        Row.of(each.varied, [trial.folder for trial in trials[each.name]], idle=each.idle)
        for each in grid
    ]
    if not any(row.runs for row in rows):
        raise TrainingError(f"every run failed: {next(iter(problems.values()))}")
    table = Table(rows, folds=folds or 0, problems=problems)
    _write_results(table, root)
    return table, root


def _with_data(
    grid: list[Combination], folds: int | None
) -> tuple[list[Combination], dict[tuple[str, ...], Data]]:
    """The corpora, by their feature columns; and the grid, with dev data held out if need be."""
    inputs, *_ = (Inputs(**each.sources) for each in grid)  # which checks them all
    if folds and (inputs.dev is not None or inputs.held_out):
        raise SettingsError("--folds makes its own dev data; leave out --data-dev and --held-out")
    inputs = replace(inputs, held_out=0.0) if folds else inputs
    columns = dict.fromkeys(each.config.feature_column for each in grid)
    data = {each: Data.read(inputs, each) for each in columns}
    whole = next(iter(data.values())).whole
    if not whole.train and (folds or "share" in grid[0].varied):
        raise SettingsError("folds and shares are parts of your own labels; give --data-train")

    if folds:
        split_fold(whole.train, 0, folds)  # for its check
    elif inputs.train and inputs.dev is None and inputs.held_out is None:
        if not whole.dev:
            inputs = replace(inputs, held_out=HELD_OUT)
            data = {each: Data.read(replace(inputs, **data[each].corpora), each) for each in data}
            whole = next(iter(data.values())).whole
        if whole.dev:
            scored = f"With no dev data, the runs are scored on {whole.dev.source}"
            logger.warning(f"{scored}; --folds 5 would score them on all of it.")
    if not (folds or whole.dev):
        raise SettingsError("a sweep needs dev data to score; give --data-dev or --folds")
    sources = grid[0].base_sources | {"held_out": inputs.held_out}
    return [replace(each, base_sources=sources) for each in grid], data


def _without_idle_settings(grid: list[Combination], pool: Workers) -> list[Combination]:
    """A worker is asked, as it has to load TensorFlow anyway."""
    [(_, call)] = pool.map(_idle_settings, [[each.config for each in grid]])
    return [each.without(idle) for each, idle in zip(grid, call.result(), strict=True)]


def _idle_settings(configs: Sequence) -> list[set[str]]:
    from ner.training.idle import idle_settings

    return idle_settings(configs)


def _open_folder(
    path: FilePath | None, grid: list[Combination], seeds: int, folds: int | None
) -> Path:
    root = Path(path or RunFolder.timestamped("sweep").path)
    if root.is_file() or (any(root.glob("[!.]*")) and not (root / PLAN).exists()):
        raise ModelError(f"{root} exists, and is no sweep's folder; choose another --model-path")
    root.mkdir(parents=True, exist_ok=True)
    plan = {"combinations": [each.varied for each in grid], "seeds": seeds, "folds": folds}
    write_text(root / PLAN, json.dumps(plan) + "\n")
    return root


def _trials(
    each: Combination, data: Data, root: Path, seeds: int, folds: int | None
) -> list[Trial]:
    trials, varied = [], dict.fromkeys(each.varied) | each.effective
    for fold, seed in itertools.product(range(folds) if folds else [None], range(seeds)):
        name = Path(each.name, f"fold={fold}," * bool(folds) + f"seed={seed}").as_posix()
        settings, share = each.settings | {"seed": seed}, each.varied.get("share", 1.0)
        part = {"share": share, "fold": fold, "folds": folds or 0, "varied": varied}
        trials.append(Trial(name, RunFolder(root / name), settings, each.sources, data, **part))
    return trials


def _write_results(table: Table, root: Path) -> None:
    for kind, ending in ENDINGS.items():
        write_text(root / f"table.{ending}", table.format(kind) + "\n")
    try:
        table.plot(root / PLOT)
    except SettingsError as error:
        logger.warning(f"There is no plot: {error}")
