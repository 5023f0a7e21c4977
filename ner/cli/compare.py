"""`compare`: two systems on the same data, with a paired test; or a table of many runs."""

import argparse
import json
from pathlib import Path

from ner.cli.flags import add_force_flag, reading_options
from ner.cli.score import add_scoring_flags
from ner.cli.sweep import add_format_flag
from ner.corpus.reading import read_pair, read_predictions
from ner.corpus.sentence import Corpus
from ner.errors import DataError, SettingsError
from ner.evaluation.predictions import pair_up
from ner.evaluation.significance import SAMPLES, compare
from ner.files import require_new
from ner.runs.folder import RunFolder
from ner.studies import comparing

_ONE_METHOD = "A and B differ only in their seed, so this is the luck of training, not of a method."
_ONE_RUN_EACH = "That holds for these two runs. To judge their settings, compare several seeds."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        metavar="PATH",
        type=Path,
        nargs="+",
        help="A and B, each a run folder or a file of token, gold tag and guess; "
        "or more runs, or folders of runs, for a table",
    )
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
    add_format_flag(parser)
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the table")
    add_force_flag(parser)
    add_scoring_flags(parser)


def run(args: argparse.Namespace) -> None:
    below = (run.path != path for path in args.paths for run in comparing.find_runs(path))
    is_pair = len(args.paths) == 2 and not (args.format or args.plot or any(below))
    (_compare_pair if is_pair else _compare_runs)(args)


def _compare_runs(args: argparse.Namespace) -> None:
    if args.gold or args.strict:
        raise SettingsError("a table has the runs' own scores; --gold and --strict are for A and B")
    if args.plot:
        require_new(args.plot, args.force)
    table = comparing.compare(*args.paths, test=args.test)
    if args.plot:
        table.plot(args.plot)
    print(table.format("json" if args.json else args.format or "text"))


def _compare_pair(args: argparse.Namespace) -> None:
    options = reading_options(args)
    paths = [_predictions_in(path, args.test) for path in args.paths]
    if args.gold:
        gold, a = read_pair(args.gold, paths[0], **options)
        gold, b = read_pair(gold, paths[1], **options)
        gold, a = read_pair(gold, a)  # raw text is cut to fit the spans, now those of all three
    else:
        (gold, a), (other_gold, b) = (read_predictions(path, **options) for path in paths)
        _check_same_labels(gold, other_gold)
    a, b = pair_up(gold, a), pair_up(gold, b)
    result = compare(gold, a, b, strict=args.strict, samples=args.samples, seed=args.seed)
    folders = [RunFolder(path.parent) for path in paths]
    are_runs = all(each.record_file.is_file() and each.model.is_dir() for each in folders)
    are_runs &= all(path.name.endswith("_predictions.conll") for path in paths)
    one_method = are_runs and comparing.are_one_method(*folders)
    if args.json:
        print(json.dumps(result.as_dict() | {"same_settings": one_method}))
        return
    table, _, verdict = result.summary().rpartition("\n")
    verdict = _ONE_METHOD if one_method else verdict + f"\n{_ONE_RUN_EACH}" * are_runs
    print(f"A: {paths[0]}\nB: {paths[1]}\n\n{table}\n{verdict}")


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
