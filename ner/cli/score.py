"""`score`: gold labels against guesses, from one file or two."""

import argparse
import json
import logging

from ner.cli.flags import add_reading_flags, reading_options
from ner.corpus.reading import read_pair, read_predictions
from ner.evaluation.predictions import pair_up
from ner.evaluation.scores import score

logger = logging.getLogger(__name__)


def add_scoring_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `compare` shares."""
    parser.add_argument(
        "--strict",
        action="store_true",
        help="count only entities written as their scheme demands (default: conlleval's rules)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object, in fractions")
    add_reading_flags(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "gold", metavar="FILE", help="gold labels and guesses in one file, or gold alone"
    )
    parser.add_argument("guess", metavar="GUESS", nargs="?", help="the guesses, if FILE is gold")
    add_scoring_flags(parser)


def run(args: argparse.Namespace) -> None:
    options = reading_options(args)
    if args.guess is None:
        gold, guess = read_predictions(args.gold, **options)
    else:
        gold, guess = read_pair(args.gold, args.guess, **options)
    guess = pair_up(gold, guess)
    scores = score(gold, guess, strict=args.strict)
    if scores.mode == "strict":
        logger.info("Gold tags are held to %s, guesses to %s.", gold.scheme.name, guess.scheme.name)
    if args.json:
        print(json.dumps(scores.as_dict()))
    else:
        print(f"{scores.summary()}\n\nToken-level confusion matrix:")
        print(scores.confusion.format_matrix())
