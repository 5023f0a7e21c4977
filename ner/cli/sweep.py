"""`sweep`: the flags of `train`, some of them with several values."""

import argparse
import logging
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ner.cli import train
from ner.cli.board import tensorboard_command
from ner.config import Config, look_up
from ner.errors import SettingsError
from ner.presets import WITH_FROZEN_VECTORS
from ner.runs.migration import upgrade_record
from ner.runs.record import read_record
from ner.runs.settling import for_new_run
from ner.studies.grid import KINDS
from ner.studies.sweeping import SEEDS, run_sweep
from ner.studies.table import FORMATS

logger = logging.getLogger(__name__)

_TRUTHS = dict.fromkeys(("yes", "true", "on", "1"), True)
_TRUTHS |= dict.fromkeys(("no", "false", "off", "0"), False)
_VARY = "a flag of train, or `share` of the training data, and its values; repeatable"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("sweep", conflict_handler="resolve")
    train.add_arguments(parser)
    parser.usage = "%(prog)s [flags of train] [--vary NAME=A,B]... [--seeds N] [-m DIR] [options]"
    add = group.add_argument
    add("--vary", action="append", default=[], metavar="NAME=A,B", help=_VARY)
    add("--seeds", type=int, metavar="N", help=f"from 0 (default: {SEEDS}; with --folds, 1)")
    add("--folds", type=int, metavar="K", help="cross-validate, in place of dev data")
    add("-m", "--model-path", metavar="DIR", help="for all runs (default: results/sweep/TIME)")
    add("--resume", action="store_true", help="not needed: a sweep goes on where it stopped")
    add_worker_flags(group)
    add_format_flag(group)
    add("--json", dest="format", action="store_const", const="json", help="--format json")


def add_worker_flags(parser: Any) -> None:
    meaning = "runs at a time, each on --threads (default: one for each core; 1 with --threads)"
    parser.add_argument("--workers", type=int, metavar="N", help=meaning)
    parser.add_argument("--address", metavar="HOST:PORT", help="train on this Ray cluster")


def add_format_flag(parser: Any) -> None:
    parser.add_argument("--format", choices=FORMATS, help="of the table (default: text)")


def run(args: argparse.Namespace) -> int:
    vary: dict[str, list] = {}
    for name, values in map(_parsed, args.vary):
        vary.setdefault(name, []).extend(values)
    settings, sources = train.chosen(args)
    if args.config:
        settings, sources = _repeated(Path(args.config), settings, sources, vary)
    options = {n: getattr(args, n) for n in ("seeds", "folds", "workers", "threads", "address")}
    table, root = run_sweep(settings, sources, args.model_path, vary=vary, **options)
    logger.info(f"\nThe runs and their table are in {root}. To see the curves and HParams:")
    logger.info(f"{tensorboard_command(root)}\n")
    print(table.format(args.format or "text"))
    return exit_status(table.problems)


def exit_status(problems: dict[str, str]) -> int:
    """A table with runs missing is no success."""
    sys.stdout.flush()
    if problems:
        logger.error(f"error: {len(problems)} run(s) failed; put that right, and ask again with -m")
    return int(bool(problems))


def _parsed(text: str) -> tuple[str, list]:
    name, equals, values = text.partition("=")
    if not (equals and values.strip()):
        raise SettingsError(f"cannot read --vary {text!r}; write it as in hidden-size=100,200")
    name = name.strip().lstrip("-").replace("-", "_")
    kind = look_up("setting", name, KINDS)
    return name, [_value(name, kind, value.strip()) for value in values.split(",")]


def _value(name: str, kind: type, text: str) -> Any:
    """`none` is no file or an empty list; a list's entries have spaces between them."""
    if kind is tuple or name in ("vectors", "gazetteer", "init_from", "pretrained"):
        text = "" if text.lower() == "none" else text
    try:
        if kind is bool:
            return _TRUTHS[text.lower()]
        return text.split() if kind is tuple else kind(text)
    except KeyError, ValueError:
        wanted = {bool: "yes or no", int: "whole numbers", float: "numbers"}[kind]
        raise SettingsError(f"--vary {name} takes {wanted}, not {text!r}") from None


def _repeated(path: Path, settings: dict, sources: dict, vary: dict) -> tuple[dict, dict]:
    """What the flags give, over a `config.json` less its seed and what is varied."""
    if "preset" in vary | settings:
        raise SettingsError("--config fixes all that a preset would; leave out one of the two")
    record = upgrade_record(read_record(path))
    config, inputs, given = for_new_run({}, sources, record, path)
    # What the preset says anyway is left to it, or runs would call much of it without effect.
    usual = {} if inputs.init_from else asdict(Config.create(config.preset))
    same = {name for name in usual if usual[name] == getattr(config, name)} - {"preset"}
    same -= WITH_FROZEN_VECTORS.keys() if inputs.vectors else set()
    kept = {name: given[name] for name in given if name not in {*vary, *same, "seed"}}
    return kept | settings, {
        name: value for name, value in vars(inputs).items() if name not in vary
    }
