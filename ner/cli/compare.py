"""`compare`: two systems on the same data, with intervals and a paired test."""

import argparse
import json
from pathlib import Path

from ner.cli.flags import reading_options
from ner.cli.score import add_scoring_flags
from ner.corpus.reading import read_pair, read_predictions
from ner.corpus.sentence import Corpus
from ner.errors import DataError, SettingsError
from ner.evaluation.predictions import pair_up
from ner.evaluation.significance import SAMPLES, compare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "a", metavar="A", type=Path, help="a run folder, or a file of token, gold tag and guess"
    )
    parser.add_argument("b", metavar="B", type=Path, help="the same for the other system")
    parser.add_argument(
        "--gold", metavar="FILE", help="the gold tags, if A and B hold only guesses"
    )
    parser.add_argument(
        "--test", action="store_true", help="use the run folders' test predictions, not their dev"
    )
    parser.add_argument(
        "--samples", type=int, default=SAMPLES, help="random draws (default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0, help="for those draws (default: 0)")
    add_scoring_flags(parser)


def run(args: argparse.Namespace) -> None:
    options = reading_options(args)
    paths = [_predictions_in(path, args.test) for path in (args.a, args.b)]
    if args.gold:
        gold, a = read_pair(args.gold, paths[0], **options)
        gold, b = read_pair(gold, paths[1], **options)
        gold, a = read_pair(gold, a)  # raw text is cut to fit the spans, now those of all three
    else:
        (gold, a), (other_gold, b) = (read_predictions(path, **options) for path in paths)
        _check_same_labels(gold, other_gold)
    a, b = pair_up(gold, a), pair_up(gold, b)
    result = compare(gold, a, b, strict=args.strict, samples=args.samples, seed=args.seed)
    if args.json:
        print(json.dumps(result.as_dict()))
    else:
        print(f"A: {paths[0]}\nB: {paths[1]}\n\n{result.summary()}")


def _predictions_in(path: Path, test: bool) -> Path:
    """A file itself, or the predictions that training left in a run folder."""
    if not path.is_dir():
        if test and path.exists():
            raise SettingsError(f"{path} is not a run folder; leave out --test")
        return path
    files = [f for f in path.glob("*_predictions.conll") if f.name.startswith("test_") == test]
    if len(files) != 1:
        name = "test_predictions.conll" if test else "<preset>_predictions.conll"
        remedy = "train with --data-test" if test else "name a finished run, or the file itself"
        raise DataError(f"{path}: expected one {name}, found {len(files)}; {remedy}")
    return files[0]


def _check_same_labels(one: Corpus, other: Corpus) -> None:
    """A paired test means nothing unless both systems faced the same questions."""
    rows = zip(other, one.spans(), other.spans(), strict=False)  # `pair_up` checks the lengths
    for number, (sentence, ours, theirs) in enumerate(rows, 1):
        if ours != theirs:
            raise DataError(
                f"{other.source}, line {sentence.line}: the gold labels of sentence {number} are "
                f"not those of {one.source}; compare systems on the same data, or give --gold"
            )
