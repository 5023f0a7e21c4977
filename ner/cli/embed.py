"""`embed`: train skip-gram word vectors on raw text."""

import argparse
from pathlib import Path

from ner.cli.flags import add_force_flag
from ner.corpus.text import read_lines
from ner.features.vectors.skipgram import SkipGram, train_vectors
from ner.files import require_new

_SETTINGS = {
    "dimension": "numbers in a vector",
    "window": "words of context on each side",
    "min_count": "leave out words that occur less often",
    "epochs": "passes over the text",
    "workers": "threads; more are faster, but one seed no longer gives one result",
    "seed": "the random seed",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", metavar="TEXT", help="raw text, plain or gzipped; - for standard input")
    add("output", metavar="OUT", type=Path, help="a new file: .vec for text, .bin for binary")
    add("--encoding", help="the text's encoding (UTF-8)")
    for name, meaning in _SETTINGS.items():
        flag, default = f"--{name.replace('_', '-')}", getattr(SkipGram, name)
        add(flag, type=int, default=default, metavar="N", help=f"{meaning} ({default})")
    add_force_flag(parser)


def run(args: argparse.Namespace) -> None:
    settings = SkipGram(**{name: getattr(args, name) for name in _SETTINGS})
    require_new(args.output, args.force, [args.text])
    train_vectors(read_lines(args.text, args.encoding), args.output, settings)
