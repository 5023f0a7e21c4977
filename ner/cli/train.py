"""`train`: every setting of `Config` is a flag."""

import argparse
import logging
import shlex
from dataclasses import Field, fields
from typing import Any

from ner.cli.flags import add_reading_flags, reading_options
from ner.config import Config
from ner.presets import PRESETS

logger = logging.getLogger(__name__)

_SOURCES = ("train", "dev", "test", "vectors", "vocab", "init_from")
_GROUPS = {  # the setting that opens each group of the help
    "embed_size": "features",
    "encoder": "encoder",
    "decoder": "decoder",
    "epochs": "training",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--preset NAME] [-dt FILE] [-dd FILE] [-m DIR] [options]"
    add = parser.add_argument
    add("--preset", choices=PRESETS, metavar="NAME", help=f"{', '.join(PRESETS)} (default: rnn)")
    add("-m", "--model-path", metavar="DIR", help="run folder (default: results/PRESET/TIME)")
    add("--resume", action="store_true", help="go on with the run in --model-path")
    add("--config", metavar="FILE", help="repeat the run that this config.json records")
    add("--init-from", metavar="DIR", help="fine-tune the model of this run folder")

    add = parser.add_argument_group("data", "With no -dt, the bundled sample.").add_argument
    add("-dt", "--data-train", dest="train", metavar="FILE", action="append", help="repeatable")
    add("-dd", "--data-dev", dest="dev", metavar="FILE", help="default: a tenth of --data-train")
    add("--data-test", dest="test", metavar="FILE", help="scored once, at the end")
    add("-vv", "--vectors", action="append", help="a vector file or hub model; repeatable")
    add("-v", "--vocab", metavar="FILE", help="the words of a vector file that has only numbers")
    add_reading_flags(parser)

    for setting in fields(Config)[1:]:
        if setting.name in _GROUPS:
            title = f"{_GROUPS[setting.name]} (default: the preset's)"
            add = parser.add_argument_group(title).add_argument
        flags = ["-c"] * (setting.name == "cell") + ["--" + setting.name.replace("_", "-")]
        add(*flags, help=setting.metadata["help"], **_parsing(setting))


def _parsing(setting: Field[Any]) -> dict[str, Any]:
    kind = type(setting.default)
    if kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    if kind is tuple:
        return {"nargs": "*", "metavar": "TEMPLATE"}
    if "choices" in setting.metadata:
        return {"choices": setting.metadata["choices"]}
    return {"type": kind, "metavar": {int: "N", float: "X", str: "NAME"}[kind]}


def run(args: argparse.Namespace) -> None:
    from ner.runs import opening as runs

    given = {name: value for name, value in vars(args).items() if value is not None}
    settings = {s.name: given[s.name] for s in fields(Config) if s.name in given}
    sources = {name: given[name] for name in _SOURCES if name in given}
    sources["reading"] = reading_options(args)
    folder = runs.train(settings, sources, args.model_path, resume=args.resume, repeat=args.config)
    logger.info(f"\nThe model, its log and report.html are in {folder.path}. To see the curves:")
    logger.info(f"tensorboard --logdir {shlex.quote(str(folder.path / 'tb'))}")
