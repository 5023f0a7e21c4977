"""`export`: a tagger as a folder that runs without TensorFlow."""

import argparse
from pathlib import Path

from ner.cli.flags import add_force_flag, add_model_flag, add_reading_flags
from ner.cli.model_data import read_for_model
from ner.runs.exporting import FORMATS, export_tagger


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_flag(parser, "a run folder or a hub model")
    add = parser.add_argument
    add("out", metavar="OUT", type=Path, help="a new folder")
    add(
        "--format",
        choices=FORMATS,
        default="onnx",
        help="onnx, the default, works as -m; transformers is for that library's pipeline",
    )
    add("--int8", action="store_true", help="keep weights in 8 bits, and print what that costs")
    add("-d", "--data", metavar="FILE", help="labelled data to check on (default: the run's dev)")
    add_force_flag(parser)
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    data = None if args.data is None else read_for_model(args.data, args)
    export_tagger(args.model_path, args.out, args.format, args.int8, data, args.force)
