"""`reproduce`: run an experiment over several seeds, and print our figures beside the published."""

import argparse
import json
import logging
import statistics
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ner.config import Config
from ner.errors import DataError, SettingsError
from ner.features.vectors.sources import is_model
from ner.studies.experiments import EXPERIMENTS, Experiment

if TYPE_CHECKING:
    from ner.runs.folder import RunFolder

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("experiment", choices=EXPERIMENTS)
    add(
        "--data-dir", type=Path, default="data", metavar="DIR", help="where `download` put the data"
    )
    add(
        "-vv",
        "--vectors",
        action="append",
        help="in place of the experiment's own; may be repeated",
    )
    add("-v", "--vocab", metavar="FILE", help="the words of a vector file that has only numbers")
    add("--seeds", type=int, default=3, metavar="N", help="runs of each preset (default: 3)")
    add("--unroll", choices=("dynamic", "static"), help="default: static for tiny, else dynamic")
    add("--presets", nargs="+", metavar="NAME", help="only these rows of the table")
    add("-m", "--model-path", metavar="DIR", help="for the runs (default: results/EXPERIMENT/TIME)")


def run(args: argparse.Namespace) -> None:
    from tabulate import tabulate

    from ner.runs.folder import RunFolder
    from ner.runs.opening import open_run

    experiment = EXPERIMENTS[args.experiment]
    presets = args.presets or list(experiment.published)
    if not set(presets) <= set(experiment.published):
        raise SettingsError(f"choose --presets from {', '.join(experiment.published)}")
    if args.seeds < 1:
        raise SettingsError(f"--seeds must be at least 1, not {args.seeds}")
    data = _find_data(args.data_dir, experiment)
    files: dict[str, Any] = {split: data / name for split, name in experiment.files.items()}
    files["train"] = [files["train"]]
    vectors = _choose_vectors(args, experiment, data)
    root = Path(args.model_path or RunFolder.timestamped(args.experiment).path)

    rows, used = [], set()
    for preset in presets:
        settings = {"preset": preset, **experiment.settings}
        settings |= {"unroll": args.unroll} if args.unroll else {}
        config = Config.create(**settings)
        sources = files | ({} if config.templates else vectors)  # hand-made features stand alone
        used |= {Path(source).name for source in sources.get("vectors", ())}
        results = []
        for seed in range(1 if config.decoder == "hmm" else args.seeds):  # counting is not random
            logger.info(f"\n{preset}, seed {seed}")
            started = time.perf_counter()
            with open_run(settings | {"seed": seed}, sources, root / f"{preset}-{seed}") as opened:
                from ner.training.fit import fit

                fit(opened)
            results.append(_figures(opened.folder) | {"seconds": time.perf_counter() - started})
        cells = [_spread([result[name] for result in results]) for name in experiment.figures]
        seconds = statistics.mean(result["seconds"] for result in results)
        rows.append([preset, *cells, experiment.published[preset], len(results), f"{seconds:.0f}"])

    headers = ["preset", *experiment.figures, "published", "seeds", "seconds a run"]
    logger.info(f"\nThe runs are in {root}.\n")
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True))
    print(f"\nMean ± standard deviation. Vectors: {', '.join(sorted(used)) or 'none'}.")


def _find_data(data_dir: Path, experiment: Experiment) -> Path:
    for folder in (data_dir / experiment.dataset, data_dir):
        if (folder / experiment.files["train"]).is_file():
            return folder
    raise DataError(
        f"{data_dir / experiment.dataset} has no {experiment.files['train']}; "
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


def _figures(folder: "RunFolder") -> dict[str, float]:
    history, test = folder.history(), folder.test_scores
    figures = {
        "dev F1": 100 * max(row["dev_f1"] for row in history),
        "last F1": 100 * history[-1]["dev_f1"],
        "last loss": history[-1]["train_loss"],
    }
    return figures | (
        {"test F1": 100 * json.loads(test.read_bytes())["f1"]} if test.exists() else {}
    )


def _spread(values: list[float]) -> str:
    mean, digits = statistics.mean(values), 3 if max(values) < 1 else 2
    deviation = f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else ""
    return f"{mean:.{digits}f}{deviation}"
