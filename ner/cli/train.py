"""`train`: every setting of `Config` is a flag."""

import argparse
import logging
from dataclasses import Field, fields
from typing import Any

from ner.cli.board import tensorboard_command
from ner.cli.flags import add_reading_flags, add_unlabelled_flags, reading_options
from ner.config import Config, flag
from ner.presets import PRESETS

logger = logging.getLogger(__name__)

_SOURCES = ["train", "dev", "test", "held_out", "vectors", "vocab", "gazetteer", "init_from"]
_SOURCES += ["teacher", "unlabelled", "column", "documents"]
_HELD_OUT = "share of --data-train to use as dev data (default: 0.1 of a large corpus, else 0)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--preset NAME] [-dt FILE] [-dd FILE] [-m DIR] [options]"
    add = parser.add_argument
    add("--preset", choices=PRESETS, metavar="NAME", help=f"{', '.join(PRESETS)} (default: rnn)")
    add("-m", "--model-path", metavar="DIR", help="run folder (default: results/PRESET/TIME)")
    add("--resume", action="store_true", help="go on with the run in --model-path")
    add("--config", metavar="FILE", help="repeat the run that this config.json records")
    add("--init-from", metavar="DIR", help="fine-tune the model of this run folder")

    add = parser.add_argument_group("data", "By default, the bundled sample.").add_argument
    add(
        "-dt",
        "--data-train",
        dest="train",
        metavar="FILE",
        action="append",
        help="a corpus to learn from; repeatable",
    )
    add("-dd", "--data-dev", dest="dev", metavar="FILE", help="a corpus that picks the best epoch")
    add("--held-out", type=float, metavar="SHARE", help=_HELD_OUT)
    add("--data-test", dest="test", metavar="FILE", help="a corpus to score once, at the end")
    add("-vv", "--vectors", action="append", help="a file, a hub model or auto; repeatable")
    add("-v", "--vocab", metavar="FILE", help="the words of a vector file that has only numbers")
    add("--gazetteer", metavar="FILE", action="append", help="a list of terms; repeatable")
    add("--teacher", metavar="MODEL", help="also learn from this model's labels for --unlabelled")
    add_unlabelled_flags(parser)
    add_reading_flags(parser)

    for setting in fields(Config)[1:]:
        if group := setting.metadata.get("group"):
            add = parser.add_argument_group(f"{group} (default: the preset's)").add_argument
        flags = ["-c"] * (setting.name == "cell") + [flag(setting.name)]
        add(*flags, help=setting.metadata["help"], **_parsing(setting))


def _parsing(setting: Field[Any]) -> dict[str, Any]:
    kind = setting.metadata["kind"]
    if kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    if kind is tuple:
        return {"nargs": "*", "action": "extend", "metavar": "NAME"}
    if "choices" in setting.metadata:
        return {"choices": setting.metadata["choices"]}
    return {"type": kind, "metavar": {int: "N", float: "X", str: "NAME"}[kind]}


def chosen(args: argparse.Namespace) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings and the sources that the flags give."""
    given = {name: value for name, value in vars(args).items() if value is not None}
    settings = {s.name: given[s.name] for s in fields(Config) if s.name in given}
    sources = {name: given[name] for name in _SOURCES if name in given}
    return settings, sources | {"reading": reading_options(args)}


def run(args: argparse.Namespace) -> None:
    from ner.runs.opening import open_run

    with open_run(*chosen(args), args.model_path, resume=args.resume, repeat=args.config) as opened:
        from ner.training.fit import fit  # only now, as TensorFlow takes seconds to load

        fit(opened)
    logger.info(f"\nThe model and its log are in {opened.folder.path}. To see the curves:")
    logger.info(tensorboard_command(opened.folder.events))
