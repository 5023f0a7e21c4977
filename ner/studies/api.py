"""Sweeps from Python. The package exports this under its own name."""

from collections.abc import Iterable, Mapping
from typing import Any

from ner import calls, logs
from ner.corpus.reading import Source
from ner.corpus.sentence import Corpus
from ner.corpus.text import FilePath
from ner.studies.sweeping import run_sweep
from ner.studies.table import Table


def sweep(
    train: Source | Iterable[FilePath | Corpus] | None = None,
    dev: Source | None = None,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    seeds: int | None = None,
    folds: int | None = None,
    model_path: FilePath | None = None,
    workers: int | None = None,
    threads: int | None = None,
    address: str | None = None,
    verbose: bool = True,
    **arguments: Any,
) -> Table:
    """Train every combination of some settings with several seeds, and return their table.

    Args:
        train, dev: as for `ner.train`. With no dev data and no `folds`, some is held out.
        vary: the values of each setting, as in `{"cell": ["gru", "lstm"], "share": [0.5, 1]}`.
            `share` is that of the training data.
        seeds: so many, from 0; by default 3, or 1 with `folds`.
        folds: cross-validate on `train`.
        model_path: the folder for all runs. What is finished there is not trained again.
        workers: runs at a time; by default one for each core, or 1 if `threads` is given. Only with
            1 do the runs stay in this process, and so know the cells or features defined here.
        threads: for each run; by default its share of the cores.
        address: of a Ray cluster to train on.
        verbose: show progress on standard error.
        **arguments: the others of `ner.train`, for all runs.

    Raises:
        NerError: for bad settings or data, or if all runs fail. If some do, see `Table.problems`.
    """
    settings, sources = calls.settings_and_sources(train=train, dev=dev, **arguments)
    with calls.working(verbose, threads):
        table, root = run_sweep(
            settings,
            sources,
            model_path,
            vary=vary or {},
            seeds=seeds,
            folds=folds,
            workers=workers,
            threads=threads,
            address=address,
        )
        logs.LOGGER.info(f"\nThe runs and their table are in {root}.")
    return table
